//! A thread's registers, kept in the layout of a Windows `CONTEXT`, which the DAC uses on every system.

use super::Arch;
use crate::Address;

pub struct Registers {
    arch: Arch,
    context: Vec<u8>,
}

struct Layout {
    instruction_pointer: usize,
    stack_pointer: usize,
}

impl Registers {
    pub fn from_context(arch: Arch, context: Vec<u8>) -> Option<Self> {
        let layout = Self::layout(arch);
        let needed = layout.instruction_pointer.max(layout.stack_pointer) + arch.pointer_size() as usize;
        (context.len() >= needed).then_some(Self { arch, context })
    }

    /// From Linux's `user_regs_struct`.
    pub(super) fn from_linux(arch: Arch, words: &[u8]) -> Option<Self> {
        let mut context = vec![0; 0x4d0];
        if arch == Arch::Arm64 {
            const CONTROL_AND_INTEGER: u32 = 0x0040_0003;
            context[..4].copy_from_slice(&CONTROL_AND_INTEGER.to_le_bytes());
            // x0 to x30, sp and pc are in the same order in both.
            context[8..8 + 33 * 8].copy_from_slice(words.get(..33 * 8)?);
        } else {
            const CONTROL_AND_INTEGER: u32 = 0x0010_0003;
            // Linux's index of rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15, and rip.
            const ORDER: [usize; 17] = [10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0, 16];
            context[0x30..0x34].copy_from_slice(&CONTROL_AND_INTEGER.to_le_bytes());
            for (place, index) in ORDER.into_iter().enumerate() {
                context[0x78 + 8 * place..][..8].copy_from_slice(words.get(8 * index..8 * index + 8)?);
            }
        }
        Some(Self { arch, context })
    }

    fn layout(arch: Arch) -> Layout {
        match arch {
            Arch::X64 => Layout { instruction_pointer: 0xf8, stack_pointer: 0x98 },
            Arch::X86 => Layout { instruction_pointer: 0xb8, stack_pointer: 0xc4 },
            Arch::Arm64 => Layout { instruction_pointer: 0x108, stack_pointer: 0x100 },
        }
    }

    pub fn context(&self) -> &[u8] {
        &self.context
    }

    pub fn instruction_pointer(&self) -> Address {
        self.word(Self::layout(self.arch).instruction_pointer)
    }

    pub fn stack_pointer(&self) -> Address {
        self.word(Self::layout(self.arch).stack_pointer)
    }

    fn word(&self, offset: usize) -> Address {
        let size = self.arch.pointer_size() as usize;
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&self.context[offset..offset + size]);
        Address(u64::from_le_bytes(bytes))
    }
}
