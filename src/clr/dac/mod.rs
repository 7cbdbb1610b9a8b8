//! The reader that asks Microsoft's DAC.

mod build;
mod com;
mod data_target;
mod name_parser;
mod records;
mod roots;
mod search;
mod sos;
mod stacks;

use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, Once};

pub use com::current_dac_call;
pub use search::{DacSearch, FoundDac};

use super::RuntimeModule;
use super::descriptor::Descriptor;
use super::method_table::MethodTables;
use super::reader::*;
use super::type_name::TypeName;
use crate::target::{Memory, Target};
use crate::{Address, Error, ErrorCode, Result};
use build::Build;
use data_target::DataTarget;
use records::GenerationData;
use sos::Sos;

const ROW_BITS: u32 = 0x00ff_ffff;

pub struct DacReader<'t> {
    /// The DAC is not thread-safe.
    sos: Mutex<Sos<'t>>,
    target: &'t Target,
    tables: MethodTables<'t>,
    free_type: Address,
    descriptor: Option<Descriptor<'t>>,
    files_lent: Once,
}

fn failure(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::DacFailed, format!("{what}. Try --reader native, which needs no DAC"))
}

impl<'t> DacReader<'t> {
    pub fn load(path: &Path, target: &'t Target, runtime: &RuntimeModule, tables: MethodTables<'t>) -> Result<Self> {
        let data_target = DataTarget::new(target, runtime.module.base());
        let beside = Some(path.with_file_name(runtime.module.name()))
            .filter(|file| Build::of_file(file).is_some_and(|build| Some(build) == Build::of_runtime(target, runtime)));
        data_target.files.borrow_mut().extend(beside.and_then(|file| target.pages_from(&runtime.module.path, &file)));
        let sos = Sos::load(path, data_target)
            .map_err(|why| failure(format_args!("cannot use the DAC {}: {why}", path.display())))?;
        let free_type =
            sos.global_types().map(|types| Address::from(types.free)).filter(|&free| tables.shape(free).is_some());
        let free_type = free_type.ok_or_else(|| failure("the DAC finds no types in the dump"))?;
        Ok(Self {
            sos: Mutex::new(sos),
            target,
            tables,
            free_type,
            descriptor: Descriptor::of(target, runtime),
            files_lent: Once::new(),
        })
    }

    fn sos(&self) -> MutexGuard<'_, Sos<'t>> {
        self.sos.lock().unwrap()
    }

    fn lend_files(&self, files: &dyn Fn() -> Vec<Memory>) {
        self.files_lent.call_once(|| {
            let files = files();
            self.sos().data_target.files.borrow_mut().extend(files);
        });
    }

    /// The address of each server heap, or `None` for the workstation's one.
    fn heap_addresses(&self) -> Option<Vec<Option<Address>>> {
        let data = self.sos().gc()?;
        Some(match data.is_server {
            0 => vec![None],
            _ => self.sos().server_heaps(data.heap_count.min(MOST_HEAPS as u32))?.into_iter().map(Some).collect(),
        })
    }

    fn heap(&self, server_heap: Option<Address>) -> Option<GcHeap> {
        let sos = self.sos();
        let heap = sos.heap(server_heap)?;
        let generations = if self.tables.layout.has_pinned_heap() {
            sos.generations(server_heap)?
        } else {
            heap.generations.to_vec()
        };
        let start = |data: GenerationData| GenerationStart {
            segment: data.segment.into(),
            first_object: data.first_object.into(),
            context: data.context_start.into()..data.context_limit.into(),
        };
        Some(GcHeap {
            generations: generations.into_iter().map(start).collect(),
            ephemeral_segment: heap.ephemeral_segment.into(),
            ephemeral_end: heap.ephemeral_end.into(),
        })
    }

    fn sync_block(&self, claim: SyncClaim) -> Option<SyncBlock> {
        let data = self
            .sos()
            .sync_block(claim.index)
            .filter(|data| data.is_free == 0 && claim.object == data.object.into())?;
        let address = Address::from(data.block);
        let hash = address
            .non_null()
            .map_or(Hash::None, |block| self.tables.layout.sync_block_hash(&self.target.memory, block, claim.index));
        let holder =
            (data.held & 1 == 1).then_some(Holder { thread: ThreadRef::Address(data.owner.into()), depth: data.depth });
        // .NET 10 keeps the owner's id, which outlives the owner; the DAC turns it into a thread that may not.
        let by_id = || {
            self.tables
                .layout
                .monitor(&self.target.memory, address)?
                .holder
                .filter(|_| self.tables.layout.version.major == 10)
        };
        let holder = holder.map(|holder| by_id().unwrap_or(holder));
        Some(SyncBlock { address, hash, monitor: Monitor::Counted(LockState { holder, waiting: data.held >> 1 }) })
    }
}

impl Reader for DacReader<'_> {
    fn kind(&self) -> ReaderKind {
        ReaderKind::Dac
    }

    fn gc(&self) -> Result<Gc> {
        let read = || {
            let data = self.sos().gc()?;
            let heaps = self.heap_addresses()?.into_iter().map(|heap| self.heap(heap)).collect::<Option<_>>()?;
            Some(Gc { server: data.is_server != 0, in_progress: data.is_valid == 0, heaps })
        };
        read().ok_or_else(|| {
            Error::new(
                ErrorCode::NoHeap,
                format!("the DAC cannot read the GC's state, which a triage dump lacks. {TAKE_FULL_DUMP}"),
            )
        })
    }

    fn segment(&self, address: Address) -> Option<Segment> {
        let data = self.sos().segment(address)?;
        let objects = data.start.into()..data.allocated.into();
        Some(Segment {
            objects,
            committed_end: data.committed.into(),
            flags: data.flags as u64,
            next: data.next.into(),
        })
    }

    fn shared_context(&self) -> Option<Range<Address>> {
        self.sos().global_allocation_context()
    }

    fn free_type(&self) -> Address {
        self.free_type
    }

    fn is_method_table(&self, address: Address) -> bool {
        // The Framework's precompiled images put indirections between a method table and its class.
        self.tables.is_valid(address)
            || self.tables.layout.version.is_framework()
                && self.sos().method_table(address).is_some_and(|data| data.is_free == 0)
    }

    fn type_definition(&self, method_table: Address) -> Option<Definition> {
        let data = self.sos().method_table(self.tables.innermost(method_table)?)?;
        Some(Definition { module: data.module.into(), row: data.token & ROW_BITS })
    }

    fn type_name(&self, method_table: Address) -> Option<TypeName> {
        name_parser::parse(&self.sos().type_name(method_table)?)
    }

    fn method_definition(&self, method_desc: Address) -> Option<Definition> {
        let data = self.sos().method(method_desc)?;
        Some(Definition {
            module: data.module.into(),
            row: if data.is_dynamic == 0 { data.token & ROW_BITS } else { 0 },
        })
    }

    fn modules(&self) -> Listed<Address> {
        let sos = self.sos();
        let read = || {
            // The Framework keeps domain-neutral assemblies, its core library among them, in a shared domain.
            let shared = sos.domain_store().and_then(|store| sos.assemblies(Address::from(store.shared).non_null()?));
            let mut assemblies = shared.unwrap_or_default();
            for domain in sos.domains()? {
                assemblies.extend(sos.assemblies(domain)?);
            }
            let modules = assemblies.into_iter().map(|assembly| sos.modules(assembly)).collect::<Option<Vec<_>>>()?;
            Some(Listed { items: modules.concat(), whole: true })
        };
        read().unwrap_or_else(Listed::unreadable)
    }

    fn module(&self, address: Address) -> ManagedModule {
        let sos = self.sos();
        let Some(data) = sos.module(address).filter(|data| data.is_dynamic == 0) else {
            return ManagedModule::default();
        };
        // From .NET 9 the DAC takes the module itself where it took its file.
        let file = if self.tables.layout.version.major >= 9 { address } else { data.file.into() };
        ManagedModule {
            // For an assembly with no file, older DACs give its display name.
            path: sos.file_path(file).filter(|path| !path.contains(", Version=")),
            images: Address::from(data.image).non_null().into_iter().collect(),
        }
    }

    fn threads(&self) -> Listed<ManagedThread> {
        let sos = self.sos();
        let Some(store) = sos.thread_store() else { return Listed::unreadable() };
        Listed::follow(store.first_thread.into(), |address| {
            let data = sos.thread(address)?;
            let thread = ManagedThread {
                address,
                id: data.id,
                os_id: data.os_id,
                state: ThreadState(data.state),
                is_finalizer: address == store.finalizer_thread.into(),
                allocation_context: data.context_start.into()..data.context_limit.into(),
                stack: sos.stack_range(address).unwrap_or_default(),
                exception_handle: Address::from(data.last_thrown_handle).non_null(),
            };
            Some((thread, data.next.into()))
        })
    }

    fn sync_table(&self, _: &[SyncClaim]) -> SyncTable<'_> {
        match &self.descriptor {
            // The DAC gives neither the hash code nor the `Lock` that its waiters name.
            Some(descriptor) => Box::new(|claim| descriptor.sync_block(claim)),
            None => Box::new(|claim| self.sync_block(claim)),
        }
    }

    fn stacks(&self, files: &dyn Fn() -> Vec<Memory>) -> Option<Vec<Stack>> {
        self.lend_files(files);
        let count = self.threads().items.len();
        stacks::unwind_all(&self.sos(), self.target.arch, count)
    }

    fn handles(&self) -> Listed<Handle> {
        roots::handles(&self.sos(), &self.target.memory).unwrap_or_else(Listed::unreadable)
    }

    fn finalizer_queues(&self) -> Option<Vec<Range<Address>>> {
        let ready = |heap| match self.tables.layout.has_pinned_heap() {
            true => ready_for_finalization(&self.sos().finalization_ends(heap)?),
            false => ready_for_finalization(&self.sos().heap(heap)?.finalization_ends.map(Address::from)),
        };
        self.heap_addresses()?.into_iter().map(ready).collect()
    }

    fn stack_references(&self, thread: &ManagedThread, files: &dyn Fn() -> Vec<Memory>) -> Option<Vec<Address>> {
        self.lend_files(files);
        roots::stack_references(&self.sos(), thread.os_id)
    }
}
