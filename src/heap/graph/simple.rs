//! Most types have a few references at fixed places, or none. Their objects are read without a branch.

use super::types::{Type, Types};
use crate::Address;
use crate::heap::machine::scatter;

const FEW: usize = 4;
/// The bytes that any offset and the pointer there can reach.
pub const REACH: usize = u8::MAX as usize + 8;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Simple {
    method_table: Address,
    type_number: u32,
    /// Clears the word that holds no length in a type without elements.
    length_mask: u32,
    offsets: [u8; FEW],
    /// 0 for a place that is not needed.
    masks: [u64; FEW],
}

pub struct SimpleObject {
    pub type_number: u32,
    pub length: u32,
    /// Filled up with nulls.
    pub references: [Address; FEW],
}

/// Of two types that want one slot, the one with more objects has it.
pub struct SimpleTypes {
    slots: Vec<Simple>,
    pointer: u8,
    table_mask: u64,
}

impl SimpleTypes {
    pub fn new(types: &Types, pointer: u64) -> Self {
        const MOST_SLOTS: usize = 1 << 16;
        let pointer_mask = u64::MAX >> (64 - 8 * pointer);
        let mut slots = vec![Simple::VACANT; (32 * types.all.len()).next_power_of_two().min(MOST_SLOTS)];
        let mut by_count: Vec<(u32, &Type)> = (0..).zip(&types.all).collect();
        by_count.sort_by_key(|(_, described)| described.objects);
        for (type_number, described) in by_count {
            if let Some(simple) = Simple::of(type_number, described, pointer as u32, pointer_mask) {
                let slot = scatter(simple.method_table.0, slots.len());
                slots[slot] = simple;
            }
        }
        // The GC marks objects in the low bits.
        Self { slots, pointer: pointer as u8, table_mask: pointer_mask & !(pointer - 1) }
    }

    /// `bytes` begin at the object's address.
    #[inline(always)]
    pub fn read(&self, bytes: &[u8; REACH]) -> Option<SimpleObject> {
        let word = |offset: u8| u64::from_le_bytes(*bytes[usize::from(offset)..].first_chunk().unwrap());
        let method_table = word(0) & self.table_mask;
        let simple = &self.slots[scatter(method_table, self.slots.len())];
        (simple.method_table.0 == method_table).then(|| SimpleObject {
            type_number: simple.type_number,
            length: word(self.pointer) as u32 & simple.length_mask,
            references: std::array::from_fn(|place| Address(word(simple.offsets[place]) & simple.masks[place])),
        })
    }
}

impl Simple {
    const VACANT: Self =
        Self { method_table: Address(u64::MAX), type_number: 0, length_mask: 0, offsets: [0; FEW], masks: [0; FEW] };

    fn of(type_number: u32, described: &Type, pointer: u32, pointer_mask: u64) -> Option<Self> {
        let has_elements = described.shape.component_size != 0;
        if described.allocator.is_some() || has_elements && !described.references.is_empty() {
            return None;
        }
        let length_mask = if has_elements { u32::MAX } else { 0 };
        let mut simple = Self { method_table: described.method_table, type_number, length_mask, ..Self::VACANT };
        let runs = described.references.iter();
        for (place, offset) in runs.flat_map(|run| (0..run.count).map(|word| run.offset + word * pointer)).enumerate() {
            *simple.offsets.get_mut(place)? = u8::try_from(offset).ok()?;
            simple.masks[place] = pointer_mask;
        }
        Some(simple)
    }
}
