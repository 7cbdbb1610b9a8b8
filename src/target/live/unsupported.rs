//! A system whose processes cannot be read.

use crate::target::{Arch, Target};
use crate::{Address, Error, ErrorCode, Result};

pub enum ProcessMemory {}

impl ProcessMemory {
    pub fn read(&self, _: Address, _: &mut [u8]) -> usize {
        match *self {}
    }
}

pub fn attach(_: u32, _: Arch) -> Result<Target> {
    Err(Error::new(ErrorCode::Unsupported, "live processes can be read only on Linux and Windows. Give a dump instead"))
}
