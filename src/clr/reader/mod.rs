//! What a reader says about the runtime, as plain data.

mod gc;
mod handles;
mod listed;
mod sync;
mod threads;

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use gc::*;
pub use handles::*;
pub use listed::Listed;
pub use sync::*;
pub use threads::*;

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
