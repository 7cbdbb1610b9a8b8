//! The roots on threads' stacks: exact if the reader can unwind them, and otherwise every word.

use super::{Root, Source, log_unreadable};
use crate::Address;
use crate::clr::Runtime;
use crate::clr::reader::ManagedThread;
use crate::target::Registers;

const LARGEST_STACK: u64 = 1 << 31;
/// A signal's handler runs on a small stack of its own, where the interrupted registers are saved.
const SIGNAL_STACK: u64 = 1 << 16;

pub fn roots(runtime: &Runtime, is_in_heap: impl Fn(Address) -> bool) -> Vec<Root> {
    let registers = runtime.target.registers();
    let mut roots = Vec::new();
    for thread in runtime.live_threads() {
        let is_sound =
            runtime.tables.layout.dac_finds_roots_in_handlers() || runtime.current_exception(thread).is_none();
        let exact = is_sound.then(|| runtime.reader.stack_references(thread, &|| runtime.assembly_pages())).flatten();
        let is_conservative = exact.is_none();
        let mut targets = exact.unwrap_or_else(|| words(runtime, thread, registers.get(&thread.os_id).copied()));
        targets.retain(|&target| is_in_heap(target));
        targets.sort_unstable();
        targets.dedup();
        let source = Source::Stack { thread: thread.id };
        roots.extend(targets.into_iter().map(|target| Root { target, source, is_conservative }));
    }
    roots
}

fn words(runtime: &Runtime, thread: &ManagedThread, registers: Option<&Registers>) -> Vec<Address> {
    let (memory, stack) = (&runtime.target.memory, &thread.stack);
    let in_use = match registers.map(Registers::stack_pointer) {
        Some(top) if stack.contains(&top) => [top..stack.end, top..top],
        Some(top) => [stack.clone(), top.span(SIGNAL_STACK)],
        None => [stack.clone(), stack.end..stack.end],
    };
    if in_use[0].end.since(in_use[0].start) > LARGEST_STACK || memory.present(in_use[0].clone()).next().is_none() {
        log_unreadable(runtime, "the stacks of some threads");
        return Vec::new();
    }
    let saved = registers.into_iter().flat_map(|registers| registers.context().chunks(memory.pointer_size() as usize));
    let saved = saved.map(|bytes| Address(bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))));
    let words = in_use.into_iter().flat_map(|range| memory.slots(range)).map(|slot| slot.value);
    words.chain(saved).filter(|word| !word.is_null()).collect()
}
