//! Finds the arrays in which each thread keeps its thread-static fields.

use rustc_hash::FxHashMap;

use super::{log_unreadable, object_elements};
use crate::Address;
use crate::clr::Runtime;
use crate::clr::layout::THREAD_BYTES;
use crate::clr::reader::{Handle, HandleKind, ManagedThread};

/// More modules, or generic types with thread statics, than this means that a word is no count.
const MOST_ENTRIES: u64 = 1 << 16;

pub struct ThreadStorage {
    pub thread: u32,
    pub object: Address,
    /// The number of the module (up to .NET 8) or of the type (from .NET 9) whose fields it holds.
    pub index: Option<u64>,
}

pub fn storage(runtime: &Runtime, handles: &[Handle]) -> Vec<ThreadStorage> {
    let threads = runtime.threads().items.iter().filter(|thread| thread.state.is_alive());
    if runtime.tables.layout.has_statics_per_type() {
        let found: Vec<_> = threads.filter_map(|thread| per_type(runtime, thread)).collect();
        if found.is_empty() {
            log_unreadable(runtime, "the thread-static fields");
        }
        return found.into_iter().flatten().collect();
    }
    let strong = handles.iter().filter(|handle| handle.kind == HandleKind::Strong);
    let arrays = strong.filter(|handle| object_elements(runtime, handle.object).is_some());
    let arrays = arrays.map(|handle| (handle.address, handle.object)).collect();
    threads.filter_map(|thread| per_module(runtime, thread, &arrays)).flatten().collect()
}

/// The thread points at a record of two counts, an array that no handle holds, a table and the thread itself.
fn per_type(runtime: &Runtime, thread: &ManagedThread) -> Option<Vec<ThreadStorage>> {
    const FIRST_INDEX: u64 = 2;
    let (memory, pointer) = (&runtime.target.memory, runtime.tables.layout.pointer);
    let members = memory.slots(thread.address.span(THREAD_BYTES)).map(|slot| slot.value);
    let mut records = members.filter(|&record| memory.pointer(record + 8 + 2 * pointer) == Some(thread.address));
    let types = records.find_map(|record| match memory.pointer(record + 8)?.non_null() {
        Some(array) => object_elements(runtime, array),
        None => (memory.u32(record)? == 0).then(Default::default),
    })?;
    let used = memory.slots(types.clone()).filter(|slot| !slot.value.is_null());
    let index = |slot: Address| Some(slot.since(types.start) / pointer + FIRST_INDEX);
    Some(used.map(|slot| ThreadStorage { thread: thread.id, object: slot.value, index: index(slot.address) }).collect())
}

/// The thread has a table by module, and its length. Each entry is a table for generic types, its length,
/// and the handle of the array for the other types. The handles are roots anyway: this only tells whose.
fn per_module(
    runtime: &Runtime,
    thread: &ManagedThread,
    arrays: &FxHashMap<Address, Address>,
) -> Option<Vec<ThreadStorage>> {
    let (memory, pointer) = (&runtime.target.memory, runtime.tables.layout.pointer);
    let table = |place: Address, stride: u64| {
        let length = memory.pointer(place + pointer).map(|length| length.0).filter(|&length| length < MOST_ENTRIES);
        let entries = memory.follow(place).zip(length).map(|(start, length)| start.span(length * stride * pointer));
        entries.into_iter().flat_map(|entries| memory.slots(entries)).map(|slot| slot.value).step_by(stride as usize)
    };
    let storage = |handle: Address, index: Option<u64>| {
        Some(ThreadStorage { thread: thread.id, object: *arrays.get(&memory.pointer(handle)?)?, index })
    };
    memory.slots(thread.address.span(THREAD_BYTES)).find_map(|member| {
        let modules = || (0..).zip(table(member.address, 1)).filter(|(_, module)| !module.is_null());
        let mut found: Vec<_> =
            modules().filter_map(|(index, module)| storage(module + 2 * pointer, Some(index))).collect();
        found.first()?;
        let generic = modules().flat_map(|(_, module)| table(module, 2)).take(MOST_ENTRIES as usize);
        found.extend(generic.filter_map(|entry| storage(entry, None)));
        Some(found)
    })
}
