//! The reader that needs no DAC. It reads the runtime's own structures, as .NET 11 describes them
//! or, before that, as they can be recognised.

mod gc;
mod handles;
mod modules;
mod threads;
mod variables;

use std::ops::Range;

use super::RuntimeModule;
use super::candidates::{best, only};
use super::descriptor::Descriptor;
use super::layout::pointer_range;
use super::method_table::MethodTables;
use super::reader::*;
use super::type_name::TypeName;
use crate::target::{Memory, Target};
use crate::{Address, Error, ErrorCode, Result};
use gc::GcPlaces;
use modules::ModulePlaces;
use threads::ThreadPlaces;
use variables::Variables;

const NEWEST_KNOWN: u16 = 11;

pub struct NativeReader<'t> {
    tables: MethodTables<'t>,
    source: Source<'t>,
    free_type: Address,
    gc: Option<GcPlaces>,
    threads: Option<ThreadPlaces>,
    modules: ModulePlaces,
}

enum Source<'t> {
    Described(Descriptor<'t>),
    Discovered(Variables),
}

fn unreadable(what: &str) -> Error {
    Error::new(
        ErrorCode::RuntimeUnreadable,
        format!("cannot find {what}: the dump lacks it or is damaged there. {TAKE_FULL_DUMP}"),
    )
}

impl<'t> NativeReader<'t> {
    pub fn open(target: &'t Target, runtime: &RuntimeModule, tables: MethodTables<'t>) -> Result<Self> {
        let (memory, version) = (tables.memory, runtime.version);
        if !matches!((version.major, version.minor), (3, 1) | (5..=NEWEST_KNOWN, _)) {
            let product = if version.is_framework() { ".NET Framework" } else { ".NET" };
            return Err(Error::new(
                ErrorCode::Unsupported,
                format!(
                    "{product} {version} can be read only through its DAC; the native reader knows .NET Core 3.1 and .NET 5 to {NEWEST_KNOWN}. \
                 Run clrdump on a {} {} machine that has that runtime, or name its DAC with --dac",
                    target.os, target.arch
                ),
            ));
        }
        if version.major == NEWEST_KNOWN {
            let descriptor =
                Descriptor::of(target, runtime).ok_or_else(|| unreadable("the runtime's contract descriptor"))?;
            return Ok(Self {
                tables,
                free_type: descriptor.pointer("FreeObjectMethodTable").ok_or_else(no_type_data)?,
                gc: GcPlaces::described(memory, &descriptor),
                threads: ThreadPlaces::described(tables, &descriptor),
                modules: ModulePlaces::described(&descriptor).unwrap_or_default(),
                source: Source::Described(descriptor),
            });
        }
        let variables = Variables::of(target, runtime);
        let gc = GcPlaces::discovered(memory, tables.layout, &variables);
        let free_type = only(variables.values().filter(|&table| tables.is_free_type(table)));
        let free_type = free_type
            .ok_or_else(|| if gc.is_some() { no_type_data() } else { unreadable("the runtime's global variables") })?;
        let core =
            variables.values().find(|&table| tables.is_string(table)).and_then(|string| tables.definition(string));
        Ok(Self {
            tables,
            free_type,
            gc,
            threads: ThreadPlaces::discovered(target, tables, &variables),
            modules: core
                .and_then(|core| ModulePlaces::discovered(target, &variables, core.module))
                .unwrap_or_default(),
            source: Source::Discovered(variables),
        })
    }

    fn sync_block(&self, table: Address, claim: SyncClaim) -> Option<SyncBlock> {
        let MethodTables { memory, layout } = self.tables;
        let address = claim.block(memory, table)?;
        let (hash, state) = match address.non_null() {
            Some(block) => (layout.sync_block_hash(memory, block, claim.index), layout.monitor(memory, block)?),
            None => (Hash::None, LockState::default()),
        };
        Some(SyncBlock { address, hash, monitor: Monitor::Counted(state) })
    }
}

impl Reader for NativeReader<'_> {
    fn kind(&self) -> ReaderKind {
        ReaderKind::Native
    }

    fn gc(&self) -> Result<Gc> {
        self.gc
            .as_ref()
            .and_then(|gc| gc.read(self.tables.memory, self.tables.layout))
            .ok_or_else(|| unreadable("the GC's state"))
    }

    fn segment(&self, address: Address) -> Option<Segment> {
        gc::segment(self.tables.memory, address)
    }

    fn shared_context(&self) -> Option<Range<Address>> {
        let Source::Described(descriptor) = &self.source else { return None };
        pointer_range(
            self.tables.memory,
            descriptor.variable("GlobalAllocContext")? + descriptor.offset("EEAllocContext", "GCAllocationContext")?,
        )
    }

    fn free_type(&self) -> Address {
        self.free_type
    }

    fn is_method_table(&self, address: Address) -> bool {
        self.tables.is_valid(address)
    }

    fn type_definition(&self, method_table: Address) -> Option<Definition> {
        self.tables.definition(method_table)
    }

    fn type_name(&self, _: Address) -> Option<TypeName> {
        None
    }

    fn method_definition(&self, method_desc: Address) -> Option<Definition> {
        self.tables.method_definition(method_desc)
    }

    fn modules(&self) -> Listed<Address> {
        self.modules.list(self.tables.memory).unwrap_or_else(Listed::unreadable)
    }

    fn module(&self, address: Address) -> ManagedModule {
        self.modules.read(self.tables.memory, address)
    }

    fn threads(&self) -> Listed<ManagedThread> {
        self.threads.as_ref().map_or_else(Listed::unreadable, |threads| threads.read(self.tables))
    }

    fn sync_table(&self, sample: &[SyncClaim]) -> SyncTable<'_> {
        match &self.source {
            Source::Described(descriptor) => Box::new(|claim| descriptor.sync_block(claim)),
            Source::Discovered(variables) => {
                let confirmed =
                    |table| sample.iter().filter(|claim| claim.block(self.tables.memory, table).is_some()).count();
                let table = best(variables.values(), confirmed);
                Box::new(move |claim| self.sync_block(table?, claim))
            }
        }
    }

    fn stacks(&self, _: &dyn Fn() -> Vec<Memory>) -> Option<Vec<Stack>> {
        None
    }

    fn handles(&self) -> Listed<Handle> {
        self.gc.as_ref().and_then(|gc| gc.handles(self.tables.memory)).unwrap_or_else(Listed::unreadable)
    }

    fn finalizer_queues(&self) -> Option<Vec<Range<Address>>> {
        self.gc.as_ref()?.finalizer_queues(self.tables.memory, self.tables.layout)
    }

    fn stack_references(&self, _: &ManagedThread, _: &dyn Fn() -> Vec<Memory>) -> Option<Vec<Address>> {
        None
    }
}
