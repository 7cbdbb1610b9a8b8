//! The reader that asks Microsoft's DAC.

mod build;
mod com;
mod data_target;
mod name_parser;
mod places;
mod records;
mod roots;
mod search;
mod sos;
mod stacks;
mod thread_search;

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

pub use com::current_dac_call;
pub use search::{DacSearch, FoundDac};

use super::RuntimeModule;
use super::descriptor::Descriptor;
use super::method_table::MethodTables;
use super::native::NativeReader;
use super::reader::*;
use super::type_name::TypeName;
use crate::target::{Memory, Target};
use crate::{Address, Error, ErrorCode, Result};
use build::Build;
use data_target::DataTarget;
use records::GenerationData;
use sos::Sos;
use stacks::Unwinder;
use thread_search::ask_each;

const ROW_BITS: u32 = 0x00ff_ffff;

pub struct DacReader<'t> {
    /// The DAC is not thread-safe.
    sos: Mutex<Sos<'t>>,
    target: &'t Target,
    tables: MethodTables<'t>,
    free_type: Address,
    runtime: RuntimeModule,
    /// For the tables that the DAC reads slowly or only in part.
    native: OnceLock<Option<NativeReader<'t>>>,
    files_lent: Once,
    /// By OS thread id.
    stack_references: OnceLock<FxHashMap<u32, Vec<Address>>>,
}

fn failure(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::DacFailed, format!("{what}. Try --reader native, which needs no DAC"))
}

impl<'t> DacReader<'t> {
    pub fn load(path: &Path, target: &'t Target, runtime: &RuntimeModule, tables: MethodTables<'t>) -> Result<Self> {
        let data_target = DataTarget::new(target, runtime.module.base());
        // A kernel core lacks the runtime's unchanged pages, which the file beside the DAC can supply.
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
            runtime: runtime.clone(),
            native: OnceLock::new(),
            files_lent: Once::new(),
            stack_references: OnceLock::new(),
        })
    }

    fn sos(&self) -> MutexGuard<'_, Sos<'t>> {
        let sos = self.sos.lock().unwrap();
        sos.trim_cache();
        sos
    }

    fn native(&self) -> Option<&NativeReader<'t>> {
        self.native.get_or_init(|| NativeReader::open(self.target, &self.runtime, self.tables).ok()).as_ref()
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

    /// Where the GC's objects lie, in order of address.
    fn object_ranges(&self) -> Arc<[Range<Address>]> {
        let generations = self.gc().into_iter().flat_map(|gc| gc.heaps).flat_map(|heap| heap.generations);
        let range = |address| self.segment(address).map(|one| (one.objects.start..one.committed_end, one.next));
        let mut ranges = Vec::from_iter(generations.flat_map(|start| Listed::follow(start.segment, range).items));
        ranges.sort_by_key(|range| range.start);
        ranges.into()
    }

    fn all_stack_references(&self) -> FxHashMap<u32, Vec<Address>> {
        // Up to .NET 7 the DAC walks a whole segment for each pointer into an object. Without the heap, it
        // gives the pointer as it is.
        let walks_heap = self.tables.layout.version.major <= 7;
        let hidden = if walks_heap { self.object_ranges() } else { Arc::default() };
        let (threads, sos) = (self.threads().items, self.sos());
        let ask = |thread: &ManagedThread| Some((thread.os_id, roots::stack_references(&sos, thread.os_id, &hidden)?));
        match walks_heap {
            // To prepare that walk it reads every thread each time, so a shorter search would gain nothing.
            true => threads.iter().filter(|thread| thread.state.is_alive()).filter_map(ask).collect(),
            false => ask_each(&sos, &self.target.memory, &threads, ask).into_iter().collect(),
        }
    }

    fn assemblies(&self) -> Option<Vec<Address>> {
        let sos = self.sos();
        // The Framework keeps domain-neutral assemblies, its core library among them, in a shared domain.
        let shared = sos.domain_store().and_then(|store| sos.assemblies(Address::from(store.shared).non_null()?));
        let mut assemblies = shared.unwrap_or_default();
        for domain in sos.domains()? {
            assemblies.extend(sos.assemblies(domain)?);
        }
        Some(assemblies)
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
            // The DAC's own word on this is "marking" for an idle .NET 10.
            let in_background = self.native().is_some_and(|native| native.gc().is_ok_and(|gc| gc.in_background));
            Some(Gc { server: data.is_server != 0, in_progress: data.is_valid == 0, in_background, heaps })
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
        let read = || {
            let assemblies = self.assemblies()?.into_iter();
            let modules = assemblies.map(|assembly| self.sos().modules(assembly)).collect::<Option<Vec<_>>>()?;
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
        let Some(store) = self.sos().thread_store() else { return Listed::unreadable() };
        Listed::follow(store.first_thread.into(), |address| {
            let sos = self.sos();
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

    /// The DAC takes a call for each block, and gives neither hash codes, nor the id of an owner that has died,
    /// nor .NET 11's `Lock`. So it is asked only about what cannot be read directly.
    fn sync_table(&self, sample: &[SyncClaim]) -> SyncTable<'_> {
        let direct = self.native().map(|native| native.sync_table(sample)).or_else(|| {
            let descriptor = Descriptor::of(self.target, &self.runtime)?;
            Some(Box::new(move |claim| descriptor.sync_block(claim)))
        });
        Box::new(move |claim| direct.as_ref().and_then(|table| table(claim)).or_else(|| self.sync_block(claim)))
    }

    fn stacks(&self, files: &dyn Fn() -> Vec<Memory>) -> Option<Vec<Stack>> {
        self.lend_files(files);
        let dumped: FxHashSet<u32> = self.target.threads.iter().map(|thread| thread.os_id).collect();
        let (threads, sos) = (self.threads().items, self.sos());
        let mut unwinder = Unwinder::new(&sos, self.target.arch);
        Some(ask_each(&sos, &self.target.memory, &threads, |&ManagedThread { os_id, .. }| {
            dumped.contains(&os_id).then(|| Stack { os_id, frames: unwinder.unwind(os_id) })
        }))
    }

    fn handles(&self) -> Listed<Handle> {
        let mut handles = roots::handles(&self.sos(), &self.target.memory).unwrap_or_else(Listed::unreadable);
        // The server GC has a table for each processor. Up to .NET 10 the DAC reads one for each heap, and
        // DATAS or GCHeapCount leaves fewer heaps.
        let is_server = self.sos().gc().is_some_and(|gc| gc.is_server != 0);
        if is_server && let Some(native) = self.native() {
            roots::complete(&mut handles, native.handles());
        }
        handles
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
        self.stack_references.get_or_init(|| self.all_stack_references()).get(&thread.os_id).cloned()
    }
}
