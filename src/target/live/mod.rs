//! A running process, read without suspending it or attaching a debugger.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "unsupported.rs")]
mod system;

pub(super) use system::ProcessMemory;

use super::{Arch, Target};
use crate::{Error, ErrorCode, Result};

impl Target {
    /// Opens a running process of this machine, read-only.
    pub fn attach(pid: u32) -> Result<Self> {
        let message = "processes on this processor cannot be read. Give a dump of an x64, x86 or ARM64 process instead";
        system::attach(pid, Arch::HOST.ok_or_else(|| Error::new(ErrorCode::Unsupported, message))?)
    }
}
