//! What the GC starts from when it looks for live objects.

mod collectible;
mod stacks;
mod static_names;
mod thread_statics;

use std::ops::Range;

pub use collectible::LoaderAllocators;
pub use static_names::StaticNames;

use super::Runtime;
use super::reader::{Handle, HandleKind};
use super::structure::Structure;
use crate::{Address, Problem, ProblemCode};
use thread_statics::ThreadStorage;

#[derive(Debug, Clone, Copy)]
pub struct Root {
    /// From a stack, this may lie inside the object, or in none.
    pub target: Address,
    pub source: Source,
    /// It may keep nothing alive.
    pub is_conservative: bool,
}

/// In the order in which they are preferred as the start of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// An element of an array in which the runtime keeps static fields and string literals.
    Static {
        slot: Address,
    },
    /// With no slot, the storage itself.
    ThreadStatic {
        thread: u32,
        slot: Option<Address>,
    },
    PinnedHandle,
    StrongHandle,
    Stack {
        thread: u32,
    },
    FinalizerQueue,
}

pub struct Roots {
    /// In order of source.
    pub all: Vec<Root>,
    pub handles: Vec<Handle>,
    /// The elements of the arrays that hold static fields, in order of address.
    static_storage: Vec<Range<Address>>,
    /// In order of address.
    thread_storage: Vec<ThreadStorage>,
}

impl Roots {
    /// Logs a problem for each kind of root that cannot be read.
    pub fn read(
        runtime: &Runtime,
        is_in_heap: impl Fn(Address) -> bool,
        is_in_pinned_heap: impl Fn(Address) -> bool,
    ) -> Self {
        let memory = &runtime.target.memory;
        let handles = runtime.reader.handles();
        if !handles.whole {
            log_unreadable(runtime, "the GC's handles, which also hold the static fields");
        }
        let handles = handles.items;
        let mut all: Vec<Root> = handles.iter().filter_map(Root::of_handle).collect();

        // A program cannot pin an array of references with a handle, so these are the runtime's.
        let is_fixed = |handle: &&Handle| {
            handle.kind == HandleKind::Pinned || handle.kind == HandleKind::Strong && is_in_pinned_heap(handle.object)
        };
        let mut static_storage: Vec<_> =
            handles.iter().filter(is_fixed).filter_map(|handle| object_elements(runtime, handle.object)).collect();
        static_storage.sort_by_key(|elements| elements.start);
        static_storage.dedup_by(|later, earlier| later.start < earlier.end);
        let statics = static_storage.iter().flat_map(|elements| memory.slots(elements.clone()));
        all.extend(statics.map(|slot| Root::exact(slot.value, Source::Static { slot: slot.address })));

        let mut thread_storage = thread_statics::storage(runtime, &handles);
        thread_storage.sort_by_key(|storage| storage.object);
        for &ThreadStorage { thread, object, .. } in &thread_storage {
            all.push(Root::exact(object, Source::ThreadStatic { thread, slot: None }));
            let fields = object_elements(runtime, object).into_iter().flat_map(|elements| memory.slots(elements));
            all.extend(
                fields.map(|slot| Root::exact(slot.value, Source::ThreadStatic { thread, slot: Some(slot.address) })),
            );
        }

        let is_held = |queue: &Range<Address>| memory.bytes(queue.start, queue.end.since(queue.start)).is_some();
        match runtime.reader.finalizer_queues().filter(|queues| queues.iter().all(is_held)) {
            Some(queues) => {
                let waiting = queues.into_iter().flat_map(|queue| memory.slots(queue));
                all.extend(waiting.map(|slot| Root::exact(slot.value, Source::FinalizerQueue)));
            }
            None => log_unreadable(runtime, "the finalizer queue"),
        }
        all.extend(stacks::roots(runtime, is_in_heap));
        all.retain(|root| !root.target.is_null());
        all.sort_unstable_by_key(|root| (root.source, root.target));
        Self { all, handles, static_storage, thread_storage }
    }

    fn is_static_slot(&self, address: Address) -> bool {
        let storage = &self.static_storage;
        storage.get(storage.partition_point(|slots| slots.end <= address)).is_some_and(|slots| slots.contains(&address))
    }
}

impl Root {
    fn exact(target: Address, source: Source) -> Self {
        Self { target, source, is_conservative: false }
    }

    fn of_handle(handle: &Handle) -> Option<Self> {
        let source = match handle.kind {
            HandleKind::Strong | HandleKind::Counted => Source::StrongHandle,
            HandleKind::Pinned => Source::PinnedHandle,
            HandleKind::Weak | HandleKind::Dependent => return None,
        };
        Some(Self { target: handle.object, source, is_conservative: handle.kind == HandleKind::Counted })
    }
}

/// Where the elements lie, if this is an `object[]`.
fn object_elements(runtime: &Runtime, array: Address) -> Option<Range<Address>> {
    let (tables, pointer) = (runtime.tables, runtime.tables.layout.pointer);
    let table = runtime.type_of(array)?;
    let Structure::Vector(element) = tables.structure(table)? else { return None };
    let length = u64::from(tables.memory.u32(array + pointer)?);
    (element == tables.root(table)).then(|| (array + 2 * pointer).span(length * pointer))
}

fn log_unreadable(runtime: &Runtime, what: &str) {
    let message = format!("cannot read {what}, so live objects may count as garbage and retained sizes may be off");
    runtime.log.problem(Problem::new(ProblemCode::DamagedRuntime, message));
}
