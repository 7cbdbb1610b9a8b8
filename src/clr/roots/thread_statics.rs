//! Finds the arrays in which each thread keeps its thread-static fields.

use rustc_hash::FxHashMap;

use super::{log_unreadable, object_elements};
use crate::Address;
use crate::clr::Runtime;
use crate::clr::candidates::{SAMPLED_THREADS, best};
use crate::clr::layout::THREAD_BYTES;
use crate::clr::reader::{Handle, HandleKind, ManagedThread};
use crate::target::Memory;

/// More modules, or generic types with thread statics, than this means that a word is no count.
const MOST_ENTRIES: u64 = 1 << 14;

pub struct ThreadStorage {
    pub thread: u32,
    pub object: Address,
    pub owner: Owner,
}

/// Whose fields an array holds, by the runtime's numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    /// From .NET 9.
    Type(u64),
    /// From .NET 9: no fields, but the thread's other arrays.
    Thread,
    Module(u64),
    Instantiation {
        module: u64,
        number: u64,
    },
}

pub fn storage(runtime: &Runtime, handles: &[Handle]) -> Vec<ThreadStorage> {
    if runtime.tables.layout.has_statics_per_type() {
        return of_all_threads(runtime, |thread, member| per_type(runtime, thread, member)).unwrap_or_else(|| {
            log_unreadable(runtime, "the thread-static fields");
            Vec::new()
        });
    }
    let strong = handles.iter().filter(|handle| handle.kind == HandleKind::Strong);
    let arrays = strong.filter(|handle| object_elements(runtime, handle.object).is_some());
    let arrays = arrays.map(|handle| (handle.address, handle.object)).collect();
    // The handles are roots anyway: this only tells whose they are.
    of_all_threads(runtime, |thread, member| per_module(runtime, thread, member, &arrays)).unwrap_or_default()
}

/// `read` tries one member of a thread. All threads have it in the same place, so they vote: one thread alone
/// could be misled by a stray word, or by the thread that follows it in memory.
fn of_all_threads(
    runtime: &Runtime,
    read: impl Fn(&ManagedThread, Address) -> Option<Vec<ThreadStorage>>,
) -> Option<Vec<ThreadStorage>> {
    let at = |offset: u64| {
        let read = &read;
        move |thread: &ManagedThread| read(thread, thread.address + offset)
    };
    let offset = best((0..THREAD_BYTES).step_by(runtime.tables.layout.pointer as usize), |offset| {
        let found = runtime.live_threads().take(SAMPLED_THREADS).filter_map(at(offset));
        found.map(|storage| 1 + usize::from(!storage.is_empty())).sum()
    })?;
    Some(runtime.live_threads().filter_map(at(offset)).flatten().collect())
}

/// The member points at a record of two counts, an array that no handle holds, a table and the thread itself.
fn per_type(runtime: &Runtime, thread: &ManagedThread, member: Address) -> Option<Vec<ThreadStorage>> {
    const FIRST_INDEX: u64 = 2;
    let (memory, pointer) = (&runtime.target.memory, runtime.tables.layout.pointer);
    let record = memory.follow(member)?;
    memory.pointer(record + 8 + 2 * pointer).filter(|&owner| owner == thread.address)?;
    let Some(array) = memory.pointer(record + 8)?.non_null() else {
        return (memory.u32(record)? == 0).then(Vec::new);
    };
    let types = object_elements(runtime, array)?;
    let used = memory.slots(types.clone()).filter(|slot| !slot.value.is_null());
    let owner = |slot: Address| Owner::Type(slot.since(types.start) / pointer + FIRST_INDEX);
    let arrays = used.map(|slot| (slot.value, owner(slot.address))).chain([(array, Owner::Thread)]);
    Some(arrays.map(|(object, owner)| ThreadStorage { thread: thread.id, object, owner }).collect())
}

/// The member is a table by module, and its length. Each entry points at a table for generic types, its length,
/// and the handle of the array for the other types.
fn per_module(
    runtime: &Runtime,
    thread: &ManagedThread,
    member: Address,
    arrays: &FxHashMap<Address, Address>,
) -> Option<Vec<ThreadStorage>> {
    let (memory, pointer) = (&runtime.target.memory, runtime.tables.layout.pointer);
    let storage =
        |handle: Address, owner| Some(ThreadStorage { thread: thread.id, object: *arrays.get(&handle)?, owner });
    let mut found = Vec::new();
    for (module, record) in used_entries(memory, member, pointer) {
        if let Some(handle) = memory.pointer(record + 2 * pointer)?.non_null() {
            found.push(storage(handle, Owner::Module(module))?);
        }
        let generic = used_entries(memory, record, 2 * pointer);
        found.extend(
            generic
                .filter_map(|(number, entry)| storage(memory.follow(entry)?, Owner::Instantiation { module, number })),
        );
    }
    (!found.is_empty()).then_some(found)
}

/// `place` has a table and its length. Gives each entry's number and first word, unless that is null.
fn used_entries(memory: &Memory, place: Address, entry_bytes: u64) -> impl Iterator<Item = (u64, Address)> {
    let length = memory.pointer(place + memory.pointer_size()).filter(|length| length.0 < MOST_ENTRIES);
    memory.follow(place).zip(length).into_iter().flat_map(move |(start, length)| {
        (0..length.0).filter_map(move |number| Some((number, memory.follow(start + number * entry_bytes)?)))
    })
}
