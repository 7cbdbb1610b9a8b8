//! Finds the fault behind a dump that a signal handler asked for. The thread's own registers then
//! show only the handler, waiting for the dump's writer; the kernel saved the others on its stack.

use super::{Arch, Memory, Registers};
use crate::Address;

/// The handler's frames lie between the stack pointer and what the kernel saved.
const HANDLER_BYTES: u64 = 1 << 15;

pub struct Interrupted {
    pub signal: u32,
    pub instruction: Address,
}

/// `registers` is Linux's `user_regs_struct`.
pub fn waits_for_child(arch: Arch, registers: &[u8]) -> bool {
    let (call_register, wait4) = if arch == Arch::Arm64 { (8, 260_u64) } else { (15, 61) };
    registers.get(8 * call_register..).is_some_and(|rest| rest.starts_with(&wait4.to_le_bytes()))
}

/// What each signal that the thread is handling interrupted, the latest first.
pub fn interruptions(memory: &Memory, arch: Arch, registers: &Registers) -> impl Iterator<Item = Interrupted> {
    const X64_SEGMENT_REGISTERS: u64 = 0x002b_0000_0000_0033;
    const ARM64_VECTOR_RECORD: u64 = 0x0000_0210_4650_8001;
    memory.slots(registers.stack_pointer().span(HANDLER_BYTES)).filter_map(move |slot| {
        let (signal, instruction) = match (arch, slot.value.0) {
            (Arch::X64, X64_SEGMENT_REGISTERS) => (slot.address + 120, slot.address - 16),
            (Arch::Arm64, ARM64_VECTOR_RECORD) => (slot.address - 592, slot.address - 24),
            _ => return None,
        };
        Some(Interrupted { signal: memory.u32(signal)?, instruction: memory.pointer(instruction)? })
    })
}
