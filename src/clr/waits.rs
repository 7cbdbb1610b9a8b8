//! What a thread is blocked on, from the record that the runtime leaves on its stack.

use std::ops::Range;

use super::Runtime;
use super::layout::THREAD_BYTES;
use super::reader::ManagedThread;
use crate::Address;

#[derive(Debug, Clone, Copy)]
pub struct Wait {
    pub on: Awaited,
    /// For a pulse, rather than to enter.
    pub for_pulse: bool,
    pub timeout_ms: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Awaited {
    SyncBlock(Address),
    /// A `System.Threading.Lock`.
    Lock(Address),
}

impl Runtime<'_> {
    /// The waits that a thread's records claim, innermost first. One on a sync block counts only if
    /// there is such a block. `any_lock_object` says whether some `System.Threading.Lock` is in use.
    pub fn waits(&self, thread: &ManagedThread, stack_pointer: Option<Address>, any_lock_object: bool) -> Vec<Wait> {
        let in_use =
            stack_pointer.filter(|top| thread.stack.contains(top)).unwrap_or(thread.stack.start)..thread.stack.end;
        let major = self.tables.layout.version.major;
        let mut waits = Vec::new();
        if major <= 10 {
            let members = self.target.memory.slots(thread.address.span(THREAD_BYTES));
            waits.extend(
                members.filter(|slot| in_use.contains(&slot.value)).filter_map(|slot| self.monitor_wait(slot.value)),
            );
        }
        // This reads the whole stack. From .NET 11 it also finds the waits for a pulse, which hold no lock.
        if any_lock_object || major >= 11 {
            waits.extend(self.lock_wait(in_use));
        }
        waits
    }

    /// The record holds the monitor, the domain, the kind of wait and the timeout.
    fn monitor_wait(&self, record: Address) -> Option<Wait> {
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        memory.follow(record + pointer)?;
        let kind = memory.u32(record + 2 * pointer).filter(|&kind| kind <= 1)?;
        Some(Wait {
            on: Awaited::SyncBlock(memory.follow(record)?),
            for_pulse: kind == 1,
            timeout_ms: finite(memory.u32(record + 2 * pointer + 4)?),
        })
    }

    /// The record begins with a pointer to the word below it, which holds the object. The kind of
    /// wait and the timeout follow.
    fn lock_wait(&self, stack: Range<Address>) -> Option<Wait> {
        const LOCK: u32 = 2;
        const CONDITION: u32 = 3;
        const LARGEST_STACK: u64 = 1 << 28;
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        let stack = Some(stack).filter(|stack| stack.end.since(stack.start) <= LARGEST_STACK)?;
        memory.slots(stack).filter(|slot| slot.value == slot.address - pointer).find_map(|record| {
            let kind = memory.u32(record.address + pointer).filter(|&kind| kind == LOCK || kind == CONDITION)?;
            let object = memory.follow(record.value)?;
            let lock = if kind == LOCK { object } else { memory.follow(object + pointer)? };
            let timeout_ms = finite(memory.u32(record.address + pointer + 4)?);
            self.type_of(lock).map(|_| Wait { on: Awaited::Lock(lock), for_pulse: kind == CONDITION, timeout_ms })
        })
    }
}

fn finite(timeout: u32) -> Option<u32> {
    (timeout != u32::MAX).then_some(timeout)
}
