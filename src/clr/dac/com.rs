//! The little of COM that the DAC needs.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};

pub type Status = i32;
pub const OK: Status = 0;
pub const NOT_IMPLEMENTED: Status = 0x8000_4001_u32 as Status;
pub const NO_INTERFACE: Status = 0x8000_4002_u32 as Status;
pub const FAILED: Status = 0x8000_4005_u32 as Status;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Guid(u32, u16, u16, [u8; 8]);

impl Guid {
    /// From the digits in the order in which a GUID is written.
    pub const fn new(digits: u128) -> Self {
        Self((digits >> 96) as u32, (digits >> 80) as u16, (digits >> 64) as u16, (digits as u64).to_be_bytes())
    }
}

/// Goes up on each entry to the DAC and each return, so it is odd while the DAC runs.
static CROSSINGS: AtomicU64 = AtomicU64::new(0);

/// A number that names the call into the DAC that is under way, if one is. A watchdog that sees
/// the same number for long has found a hang.
pub fn current_dac_call() -> Option<u64> {
    Some(CROSSINGS.load(Ordering::Relaxed)).filter(|crossings| crossings % 2 == 1)
}

pub fn enter<T>(foreign: impl FnOnce() -> T) -> T {
    CROSSINGS.fetch_add(1, Ordering::Relaxed);
    let result = foreign();
    CROSSINGS.fetch_add(1, Ordering::Relaxed);
    result
}

/// Calls the method in a slot of an interface's table. The arguments must have that method's types.
macro_rules! call {
    (@type $argument:expr) => { _ };
    ($interface:expr, $slot:expr $(, $argument:expr)*) => {{
        let interface: &$crate::clr::dac::com::Interface = &$interface;
        type This = *mut std::ffi::c_void;
        let method = interface.method::<unsafe extern "system" fn(This $(, call!(@type $argument))*) -> i32>($slot);
        $crate::clr::dac::com::enter(|| method(interface.this() $(, $argument)*))
    }};
}
pub(super) use call;

/// One counted reference to an object of the DAC.
#[repr(transparent)]
pub struct Interface(NonNull<c_void>);

// SAFETY: the DAC's objects may be used from any thread, one at a time.
unsafe impl Send for Interface {}

impl Interface {
    pub fn this(&self) -> *mut c_void {
        self.0.as_ptr()
    }

    /// # Safety
    /// The interface must have a method of type `F` in this slot.
    pub unsafe fn method<F: Copy>(&self, slot: usize) -> F {
        // SAFETY: an object begins with a pointer to its table of methods.
        unsafe { self.0.cast::<*const F>().read().add(slot).read() }
    }

    pub fn query(&self, id: Guid) -> Option<Self> {
        let mut found: Option<Self> = None;
        // SAFETY: slot 0 of every interface is QueryInterface.
        unsafe { call!(self, 0, &raw const id, &raw mut found) };
        found
    }
}

impl Drop for Interface {
    fn drop(&mut self) {
        // SAFETY: slot 2 of every interface is Release.
        unsafe { call!(self, 2) };
    }
}
