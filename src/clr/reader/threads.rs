//! The runtime's threads.

use std::ops::Range;

use super::Listed;
use crate::Address;

#[derive(Debug, Clone)]
pub struct ManagedThread {
    pub address: Address,
    pub id: u32,
    pub os_id: u32,
    pub state: ThreadState,
    pub is_finalizer: bool,
    pub allocation_context: Range<Address>,
    pub stack: Range<Address>,
    /// The word, usually a GC handle, that refers to the exception that it is throwing or handling.
    pub exception_handle: Option<Address>,
}

#[derive(Debug, Clone, Copy)]
pub struct ThreadState(pub u32);

impl ThreadState {
    pub fn is_background(self) -> bool {
        self.0 & 0x200 != 0
    }

    pub fn is_unstarted(self) -> bool {
        self.0 & 0x400 != 0
    }

    pub fn is_alive(self) -> bool {
        const DEAD_OR_DETACHED: u32 = 0x8001_0800;
        self.0 & DEAD_OR_DETACHED == 0 && !self.is_unstarted()
    }

    pub fn is_in_pool(self) -> bool {
        const WORKER_OR_COMPLETION_PORT: u32 = 0x0900_0000;
        self.0 & WORKER_OR_COMPLETION_PORT != 0
    }
}

pub struct Stack {
    pub os_id: u32,
    /// Method descriptors, innermost first.
    pub frames: Listed<Address>,
}
