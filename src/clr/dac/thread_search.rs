//! Asks the DAC about every thread in linear time.
//!
//! It finds a thread by searching the runtime's list from the start, which for thousands of threads takes
//! far longer than unwinding them. So it is shown a list whose first link leads to the threads that are next.

use super::sos::Sos;
use crate::Address;
use crate::clr::layout::THREAD_BYTES;
use crate::clr::reader::ManagedThread;
use crate::target::{Memory, Slot};

const BATCH: usize = 16;

/// The answers about each live thread. `threads` is the whole list, in order.
pub fn ask_each<T>(
    sos: &Sos,
    memory: &Memory,
    threads: &[ManagedThread],
    mut ask: impl FnMut(&ManagedThread) -> Option<T>,
) -> Vec<T> {
    let link = FirstLink::of(memory, threads);
    let show = |link: Option<Slot>| {
        sos.data_target.substitute.set(link);
        sos.empty_cache();
    };
    let mut answers = Vec::new();
    for (index, batch) in threads.chunks(BATCH).enumerate() {
        if let Some(link) = link.as_ref().filter(|_| index > 0) {
            show(Some(link.leading_to(&batch[0])));
        }
        answers.extend(batch.iter().filter(|thread| thread.state.is_alive()).filter_map(&mut ask));
    }
    show(None);
    answers
}

struct FirstLink {
    address: Address,
    /// Where in a thread a link points: at its own link or, from .NET 11, at its start.
    target_offset: u64,
}

impl FirstLink {
    fn of(memory: &Memory, threads: &[ManagedThread]) -> Option<Self> {
        let [first, second, ..] = threads else { return None };
        let pointing_at = |target_offset: &dyn Fn(Slot) -> u64| {
            let mut members = memory.slots(first.address.span(THREAD_BYTES));
            let link = members.find(|&slot| slot.value == second.address + target_offset(slot))?;
            Some(Self { address: link.address, target_offset: target_offset(link) })
        };
        pointing_at(&|slot| slot.address.since(first.address)).or_else(|| pointing_at(&|_| 0))
    }

    fn leading_to(&self, thread: &ManagedThread) -> Slot {
        Slot { address: self.address, value: thread.address + self.target_offset }
    }
}
