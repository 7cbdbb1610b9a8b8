//! A running process, read without suspending it or attaching a debugger.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "unsupported.rs")]
mod system;

pub(super) use system::ProcessMemory;

use super::Target;
use crate::Result;

impl Target {
    /// Opens a running process of this machine, read-only.
    pub fn attach(pid: u32) -> Result<Self> {
        system::attach(pid)
    }
}
