//! What a reader says about the runtime, as plain data.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::type_name::TypeName;
use crate::target::Memory;
use crate::{Address, Error, ErrorCode, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReaderKind {
    Dac,
    Native,
}

/// Describes the runtime. It never walks the heap.
pub trait Reader: Sync {
    fn kind(&self) -> ReaderKind;
    fn gc(&self) -> Result<Gc>;
    fn segment(&self, address: Address) -> Option<Segment>;
    /// The allocation context that threads share on a machine with one processor, if the runtime publishes it.
    fn shared_context(&self) -> Option<Range<Address>>;
    /// The method table of the GC's free blocks.
    fn free_type(&self) -> Address;
    fn is_method_table(&self, address: Address) -> bool;
    /// Where a type is defined. An array has the definition of its innermost element.
    fn type_definition(&self, method_table: Address) -> Option<Definition>;
    /// The runtime's own name for a type, if this reader can ask it.
    fn type_name(&self, method_table: Address) -> Option<TypeName>;
    fn method_definition(&self, method_desc: Address) -> Option<Definition>;
    fn modules(&self) -> Listed<Address>;
    fn module(&self, address: Address) -> ManagedModule;
    fn threads(&self) -> Listed<ManagedThread>;
    /// A way to look up sync blocks. `sample` holds some of the claims that it will be asked about.
    fn sync_table(&self, sample: &[SyncClaim]) -> SyncTable<'_>;
    /// The managed frames of each thread, if this reader can unwind stacks. `files` gives pages of
    /// assemblies that the dump lacks.
    fn stacks(&self, files: &dyn Fn() -> Vec<Memory>) -> Option<Vec<Stack>>;
    /// The handles that hold an object.
    fn handles(&self) -> Listed<Handle>;
    /// For each heap, the entries for the objects that wait for the finalizer thread.
    fn finalizer_queues(&self) -> Option<Vec<Range<Address>>>;
    /// What a thread's frames refer to, if this reader can unwind its whole stack. `files` is as for `stacks`.
    fn stack_references(&self, thread: &ManagedThread, files: &dyn Fn() -> Vec<Memory>) -> Option<Vec<Address>>;
}

pub type SyncTable<'a> = Box<dyn Fn(SyncClaim) -> Option<SyncBlock> + 'a>;

/// The entries of one of the runtime's lists, as far as it could be followed.
pub struct Listed<T> {
    pub items: Vec<T>,
    pub whole: bool,
}

impl<T> Listed<T> {
    pub fn unreadable() -> Self {
        Self { items: Vec::new(), whole: false }
    }

    /// Follows a linked list from `first`. `read` gives a node's entry and the next node.
    pub fn follow(first: Address, mut read: impl FnMut(Address) -> Option<(T, Address)>) -> Self {
        const MOST_NODES: usize = 1 << 22;
        let (mut items, mut seen, mut node) = (Vec::new(), rustc_hash::FxHashSet::default(), first);
        while !node.is_null() && items.len() < MOST_NODES && seen.insert(node) {
            let Some((item, next)) = read(node) else { break };
            items.push(item);
            node = next;
        }
        Self { items, whole: node.is_null() }
    }
}

pub const TAKE_FULL_DUMP: &str =
    "Take a full dump: `dotnet-dump collect -p PID`, `procdump -ma PID`, or DOTNET_DbgMiniDumpType=4 for a crash";

pub fn no_type_data() -> Error {
    Error::new(
        ErrorCode::NoTypeData,
        format!(
            "the dump lacks the runtime's type data (method tables), without which no object can be read. {TAKE_FULL_DUMP}"
        ),
    )
}

/// More heaps than this means a damaged count.
pub const MOST_HEAPS: usize = 4096;

pub struct Gc {
    pub server: bool,
    /// A blocking collection has the heap in a state that cannot be walked.
    pub in_progress: bool,
    pub heaps: Vec<GcHeap>,
}

pub struct GcHeap {
    /// Gen0, gen1, gen2, LOH and, from .NET 5, POH.
    pub generations: Vec<GenerationStart>,
    pub ephemeral_segment: Address,
    /// Where objects end in the ephemeral segment, whose own record lags behind.
    pub ephemeral_end: Address,
}

pub struct GenerationStart {
    pub segment: Address,
    /// Meaningless with regions.
    pub first_object: Address,
    pub context: Range<Address>,
}

/// A segment or a region.
pub struct Segment {
    pub objects: Range<Address>,
    pub committed_end: Address,
    pub flags: u64,
    pub next: Address,
}

/// A row of a module's metadata.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Definition {
    pub module: Address,
    pub row: u32,
}

#[derive(Default)]
pub struct ManagedModule {
    pub path: Option<String>,
    /// Where its file is mapped, which may be in several places. A module made by Reflection.Emit has none.
    pub images: Vec<Address>,
}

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
        self.0 & 0x0900_0000 != 0
    }
}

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
            0 | 1 | 9 | 10 => Self::Weak,
            2 | 8 => Self::Strong,
            3 | 7 => Self::Pinned,
            4 | 5 | 11 => Self::Counted,
            6 => Self::Dependent,
            _ => return None,
        })
    }
}

/// A finalization queue has a part for each generation, then two of objects that are ready. `ends` says
/// where each part ends.
pub fn ready_for_finalization(ends: &[Address]) -> Option<Range<Address>> {
    let &[start, _, end] = ends.last_chunk()?;
    (ends.is_sorted() && !start.is_null()).then_some(start..end)
}

pub struct Stack {
    pub os_id: u32,
    /// Method descriptors, innermost first.
    pub frames: Listed<Address>,
}
