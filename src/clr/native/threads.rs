//! Finds the runtime's list of threads, and the members of each.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::variables::Variables;
use crate::Address;
use crate::clr::candidates::{SAMPLED_THREADS, best, only};
use crate::clr::descriptor::Descriptor;
use crate::clr::layout::{ContextPlace, pointer_range};
use crate::clr::method_table::MethodTables;
use crate::clr::reader::{Listed, ManagedThread, ThreadState};
use crate::target::Target;

pub struct ThreadPlaces {
    first_link: Address,
    /// Where in a thread its predecessor's link points.
    link_target: u64,
    link: u64,
    state: u64,
    id: u64,
    os_id: u64,
    context: ContextPlace,
    /// The stack's high end, which its low end follows.
    stack: u64,
    exception: ExceptionPlace,
    finalizer: Option<Address>,
}

enum ExceptionPlace {
    /// Where the last exception's handle may be. It shows only in a thread that has one.
    Among(Range<u64>),
    /// The tracker of a dispatch under way holds the exception itself. The handle is set only after that.
    Tracked { tracker: u64, thrown: u64, handle: u64 },
}

impl ExceptionPlace {
    /// The word that refers to the thread's exception.
    fn find(&self, tables: MethodTables, thread: Address) -> Option<Address> {
        let memory = tables.memory;
        let is_used = |&word: &Address| holds_exception(tables, word) == Some(true);
        match *self {
            Self::Among(Range { start, end }) => {
                memory.slots(thread + start..thread + end).map(|slot| slot.value).find(is_used)
            }
            Self::Tracked { tracker, thrown, handle } => {
                let in_flight = memory.follow(thread + tracker).map(|tracker| tracker + thrown);
                in_flight.into_iter().chain(memory.follow(thread + handle)).find(is_used)
            }
        }
    }
}

impl ThreadPlaces {
    pub fn described(tables: MethodTables, descriptor: &Descriptor) -> Option<Self> {
        let member = |name| descriptor.offset("Thread", name);
        let offset = descriptor
            .offset("RuntimeThreadLocals", "AllocContext")?
            .wrapping_add(descriptor.offset("EEAllocContext", "GCAllocationContext")?);
        let handle = member("LastThrownObject")?;
        // Previews of .NET 11 set the handle at once, as earlier versions do.
        let exception = match member("ExceptionTracker").zip(descriptor.offset("ExceptionInfo", "ThrownObject")) {
            Some((tracker, thrown)) => ExceptionPlace::Tracked { tracker, thrown, handle },
            None => ExceptionPlace::Among(handle..handle.wrapping_add(tables.layout.pointer)),
        };
        Some(Self {
            first_link: tables
                .memory
                .pointer(descriptor.pointer("ThreadStore")? + descriptor.offset("ThreadStore", "FirstThreadLink")?)?,
            link_target: 0,
            link: member("LinkNext")?,
            state: member("State")?,
            id: member("Id")?,
            os_id: member("OSId")?,
            context: ContextPlace::ThreadLocal { pointer: member("RuntimeThreadLocals")?, offset },
            stack: member("CachedStackBase")?,
            exception,
            finalizer: descriptor.pointer("FinalizerThread"),
        })
    }

    pub fn discovered(target: &Target, tables: MethodTables, variables: &Variables) -> Option<Self> {
        let (memory, pointer) = (tables.memory, tables.layout.pointer);
        // The list's head is a link, followed by that link's own address.
        let heads = variables
            .values()
            .flat_map(|store| memory.slots(store.span(0x100)))
            .filter(|slot| slot.value == slot.address - pointer);
        let heads: FxHashSet<Address> = heads.map(|slot| slot.value).collect();
        only(heads.into_iter().filter_map(|head| Self::of_list(target, tables, variables, head)))
    }

    fn of_list(target: &Target, tables: MethodTables, variables: &Variables, head: Address) -> Option<Self> {
        let (memory, pointer, known) = (tables.memory, tables.layout.pointer, tables.layout.thread());
        // The number of threads follows the list's tail. A damaged list falls short of it.
        let (first_link, count) =
            (memory.follow(head)?, memory.u32(head + 3 * pointer).filter(|count| (2..1 << 22).contains(count))?);
        let Listed { items: mut links, .. } = Listed::follow(first_link, |link| Some((link, memory.pointer(link)?)));
        if links.len() > count as usize + 1 {
            return None;
        }
        links.truncate(SAMPLED_THREADS);
        let is_thread = |&thread: &Address| {
            let is_top = |frame: Address| frame.0 == u64::MAX >> (64 - 8 * pointer);
            let has_frame = memory
                .follow(thread + known.frame)
                .is_some_and(|frame| is_top(frame) || frame.is_aligned(pointer) && frame.0 > 0xffff);
            has_frame && memory.u32(thread + known.state + 4).is_some_and(|cooperative| cooperative <= 1)
        };
        let is_background =
            |thread: Address| memory.u32(thread + known.state).is_some_and(|state| ThreadState(state).is_background());
        // The finalizer thread, which has a variable of its own, shows where a thread begins.
        let (link, finalizer) = only((pointer..0x200).step_by(pointer as usize).filter_map(|link| {
            let threads = || links.iter().map(move |&address| address - link).filter(is_thread);
            let finalizer = threads().find(|&thread| variables.holds(thread) && is_background(thread))?;
            let ids: FxHashSet<u32> = threads()
                .filter_map(|thread| memory.u32(thread + known.id))
                .filter(|id| (1..1 << 24).contains(id))
                .collect();
            (ids.len() >= 2 && 4 * ids.len() > 3 * links.len()).then_some((link, finalizer))
        }))?;

        let dumped: FxHashMap<u32, Option<Address>> = target
            .threads
            .iter()
            .map(|thread| (thread.os_id, thread.registers.as_ref().map(|registers| registers.stack_pointer())))
            .collect();
        let dumped_as = |address: Address, offset: u64| dumped.get(&memory.u32(address + offset)?);
        // The dump's ids may be those of another PID namespace, and then only the usual place is left.
        let offsets = [known.os_id_after_link].into_iter().chain((0..0x140).step_by(4));
        // A word that all threads share, such as a pointer's high half, may equal one thread's id by chance.
        let distinct_ids = |offset: u64| {
            let ids = links.iter().filter_map(|&address| memory.u32(address + offset));
            ids.filter(|id| dumped.contains_key(id)).collect::<FxHashSet<u32>>().len().saturating_sub(1)
        };
        let os_id = best(offsets, distinct_ids).unwrap_or(known.os_id_after_link);
        let is_stack = |address: Address, offset: u64| {
            let ends = pointer_range(memory, address + offset)?;
            let within =
                dumped_as(address, os_id).copied().flatten().is_none_or(|top| (ends.end..ends.start).contains(&top));
            Some(within && ends.end.is_aligned(0x1000) && (1 << 14..1 << 32).contains(&ends.start.since(ends.end)))
        };
        let offsets = (1..16).map(|word| word * pointer);
        let stack =
            best(offsets, |offset| links.iter().filter(|&&address| is_stack(address, offset) == Some(true)).count())
                .unwrap_or(pointer);
        Some(Self {
            first_link,
            link_target: link,
            link,
            state: known.state,
            id: known.id,
            os_id: link + os_id,
            context: known.context,
            stack: link + stack,
            exception: ExceptionPlace::Among(link + os_id..link + os_id + 0x80),
            finalizer: Some(finalizer),
        })
    }

    pub fn read(&self, tables: MethodTables) -> Listed<ManagedThread> {
        let memory = tables.memory;
        Listed::follow(self.first_link, |link| {
            let address = link - self.link_target;
            let context = match self.context {
                ContextPlace::Inline(offset) => Some(address + offset),
                ContextPlace::ThreadLocal { pointer, offset } => {
                    memory.follow(address + pointer).map(|locals| locals + offset)
                }
            };
            let thread = ManagedThread {
                address,
                id: memory.u32(address + self.id)?,
                os_id: memory.u32(address + self.os_id)?,
                state: ThreadState(memory.u32(address + self.state)?),
                is_finalizer: Some(address) == self.finalizer,
                allocation_context: context.and_then(|context| pointer_range(memory, context)).unwrap_or_default(),
                stack: pointer_range(memory, address + self.stack).map(|ends| ends.end..ends.start).unwrap_or_default(),
                exception_handle: self.exception.find(tables, address),
            };
            Some((thread, memory.pointer(address + self.link)?))
        })
    }
}

/// The handles nearby hold the `Thread` object, whose base type has no fields. `Exception` has a dozen.
fn holds_exception(tables: MethodTables, handle: Address) -> Option<bool> {
    let table = Address(tables.memory.follow(tables.memory.follow(handle)?)?.0 & !3);
    let below_object = tables.ancestry(table).filter(|&ancestor| tables.parent(ancestor).is_some()).last()?;
    Some(tables.is_valid(table) && u64::from(tables.shape(below_object)?.base_size) > 12 * tables.layout.pointer)
}
