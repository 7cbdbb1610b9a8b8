//! The copy of its metadata that a Reflection.Emit module keeps for debuggers.

use super::{Metadata, SIGNATURE};
use crate::Address;
use crate::target::Memory;

/// No version's module record is longer than this many pointers.
const MODULE_WORDS: u64 = 320;
/// The assembly's name is among the record's first pointers.
const NAME_WORDS: u64 = 48;

impl<'t> Metadata<'t> {
    pub fn of_dynamic_module(memory: &'t Memory, module: Address) -> Option<Self> {
        let pointer = memory.pointer_size();
        let copy_at = |buffer: Address| {
            // From .NET 9 the bytes follow their length. Before, a pointer to them follows three numbers.
            let starts = [Some(buffer + 4), memory.follow(buffer + 12_u64.next_multiple_of(pointer))];
            let start = starts.into_iter().flatten().find(|&start| memory.array(start) == Some(SIGNATURE))?;
            Self::in_dump(memory, start.span(memory.u32(buffer)?.into()))
        };
        // The search may run on into the next module's record.
        let is_own = |metadata: &Self| {
            let name = metadata.assembly_name();
            name.is_some()
                && memory.slots(module.span(NAME_WORDS * pointer)).any(|slot| memory.c_string(slot.value, 1024) == name)
        };
        memory.slots(module.span(MODULE_WORDS * pointer)).filter_map(|slot| copy_at(slot.value)).find(is_own)
    }
}
