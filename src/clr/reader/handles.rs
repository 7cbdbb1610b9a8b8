//! The GC's handles.

use crate::Address;

#[derive(Debug, Clone, Copy)]
pub struct Handle {
    pub address: Address,
    pub object: Address,
    pub kind: HandleKind,
    /// What a dependent handle keeps alive for as long as `object` lives.
    pub dependent: Address,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HandleKind {
    Weak,
    Strong,
    Pinned,
    Dependent,
    /// Strong while native code holds a reference, which only the DAC can tell.
    Counted,
}

impl HandleKind {
    /// From the GC's number for it.
    pub fn of(code: u32) -> Option<Self> {
        Some(match code {
            // Short, long, for native COM, and to an object's interior.
            0 | 1 | 9 | 10 => Self::Weak,
            // Plain, and one that records its object's size.
            2 | 8 => Self::Strong,
            // Plain, and for asynchronous I/O.
            3 | 7 => Self::Pinned,
            // Of variable strength, reference-counted, and shared with another runtime.
            4 | 5 | 11 => Self::Counted,
            6 => Self::Dependent,
            _ => return None,
        })
    }
}
