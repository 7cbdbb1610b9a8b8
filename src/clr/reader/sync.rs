//! Sync blocks, and the state of a lock.

use crate::Address;
use crate::target::Memory;

pub type SyncTable<'a> = Box<dyn Fn(SyncClaim) -> Option<SyncBlock> + 'a>;

/// An object whose header names a sync block.
#[derive(Debug, Clone, Copy)]
pub struct SyncClaim {
    pub object: Address,
    pub index: u32,
}

impl SyncClaim {
    /// The block that the sync table at `table` has for this index, if its entry points back at the object.
    pub fn block(self, memory: &Memory, table: Address) -> Option<Address> {
        let entry = table + 2 * memory.pointer_size() * u64::from(self.index);
        memory.pointer(entry + memory.pointer_size()).filter(|&object| object == self.object)?;
        memory.pointer(entry)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct SyncBlock {
    /// Null if the table's entry has no block yet.
    pub address: Address,
    pub hash: Hash,
    pub monitor: Monitor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hash {
    None,
    Code(u32),
    /// The block's layout is not one that is known.
    Unknown,
}

impl Hash {
    pub fn of(stored: Option<u32>) -> Self {
        stored.map_or(Self::Unknown, |code| if code == 0 { Self::None } else { Self::Code(code) })
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Monitor {
    Counted(LockState),
    /// From .NET 11: the bits of a thin lock, moved here from the header.
    Thin(u32),
    /// From .NET 11: a `System.Threading.Lock`.
    Object(Address),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct LockState {
    pub holder: Option<Holder>,
    /// Threads blocked in Enter.
    pub waiting: u32,
}

impl LockState {
    pub fn is_in_use(self) -> bool {
        self.holder.is_some() || self.waiting > 0
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Holder {
    pub thread: ThreadRef,
    pub depth: u32,
}

/// The runtime names a lock's owner in one of three ways.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ThreadRef {
    Id(u32),
    OsId(u32),
    Address(Address),
}
