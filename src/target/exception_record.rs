//! Finds the crash behind a minidump that names none. On a crash the runtime starts `createdump.exe`
//! and waits for it, without telling it of the exception, whose record is still on that thread's stack.

use std::collections::BTreeSet;

use super::{Fault, FaultCause, Memory, Thread};
use crate::Address;

/// The handlers' frames lie between the stack pointer and the record.
const HANDLER_BYTES: u64 = 1 << 16;
/// The call that started the process has left its arguments this near the stack pointer.
const CALL_BYTES: u64 = 1 << 13;
const RUNTIME_ERRORS: u32 = 0x8013;

pub fn fault_on_stack(memory: &Memory, thread: &Thread) -> Option<Fault> {
    let (top, pointer) = (thread.registers.as_ref()?.stack_pointer(), memory.pointer_size());
    let stack = memory.present(top.span(HANDLER_BYTES)).next()?;
    // A code that means an error, flags, a nested record, the instruction, and a count of parameters.
    let record_at = |record: Address| {
        let code = memory.u32(record).filter(|&code| code >> 30 == 3 || code >> 16 == RUNTIME_ERRORS)?;
        let is_record = memory.u32(record + 4)? < 0x100 && memory.u32(record + 8 + 2 * pointer)? <= 15;
        let instruction = memory.follow(record + 8 + pointer).filter(|_| is_record)?;
        Some(Fault {
            cause: FaultCause::WindowsException(code),
            os_thread: thread.os_id,
            instruction: Some(instruction),
        })
    };
    let records: BTreeSet<Address> =
        memory.slots(stack.clone()).map(|slot| slot.value).filter(|value| stack.contains(value)).collect();
    let mut faults = records.into_iter().filter_map(record_at);
    // To end the process, the runtime makes a second record with the first one's code and its own address.
    let latest = faults.next()?;
    let fault = faults.rfind(|earlier| earlier.cause == latest.cause).unwrap_or(latest);
    let writer: Vec<u8> = "createdump.exe".encode_utf16().flat_map(u16::to_le_bytes).collect();
    // The command line begins with the writer's path, and holds no zero before it ends.
    let names_writer = |text: Address| {
        let is_text = |end: Address| {
            memory.utf16(text, end.since(text) / 2).is_some_and(|path| path.contains('\\') && !path.contains('\0'))
        };
        memory.find(text.span(0x800), &writer).next().is_some_and(is_text)
    };
    memory.slots(top - CALL_BYTES..top + CALL_BYTES / 4).any(|slot| names_writer(slot.value)).then_some(fault)
}
