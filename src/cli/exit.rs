//! Exit codes.

use clrdump::report::Envelope;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Complete = 0,
    NoResult = 1,
    Usage = 2,
    Partial = 3,
    GateFailed = 4,
}

impl Exit {
    pub fn from_code(code: i32) -> Option<Self> {
        [Self::Complete, Self::NoResult, Self::Usage, Self::Partial, Self::GateFailed]
            .into_iter()
            .find(|&exit| exit as i32 == code)
    }

    pub fn of(envelope: &Envelope) -> Self {
        if envelope.complete { Self::Complete } else { Self::Partial }
    }

    pub fn of_batch(exits: &[Self]) -> Self {
        let all = |wanted: Self| exits.iter().all(|&exit| exit == wanted);
        match exits.contains(&Self::GateFailed) {
            true => Self::GateFailed,
            false if all(Self::NoResult) => Self::NoResult,
            false if all(Self::Complete) => Self::Complete,
            false => Self::Partial,
        }
    }
}

/// Skips the exit handlers, among which a hung DAC's could wait for ever.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: both calls only end this process.
    #[cfg(unix)]
    unsafe {
        libc::_exit(code)
    }
    #[cfg(windows)]
    unsafe {
        use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
        TerminateProcess(GetCurrentProcess(), code as u32);
        std::process::abort()
    }
}
