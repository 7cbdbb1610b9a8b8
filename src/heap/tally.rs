//! Counts objects by type and generation, in a table that also serves the walk its shapes.

use super::machine::scatter;
use super::{Generation, header};
use crate::Address;
use crate::clr::method_table::Shape;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tally {
    pub objects: u64,
    pub bytes: u64,
    /// The highest possible address if there are no objects.
    pub lowest: Address,
}

impl Tally {
    pub const EMPTY: Self = Self { objects: 0, bytes: 0, lowest: Address(u64::MAX) };

    #[inline(always)]
    pub fn count(&mut self, address: Address, size: u64) {
        self.objects += 1;
        self.bytes += size;
        if address < self.lowest {
            std::hint::cold_path();
            self.lowest = address;
        }
    }

    pub fn add(&mut self, other: &Self) {
        *self = Self {
            objects: self.objects + other.objects,
            bytes: self.bytes + other.bytes,
            lowest: self.lowest.min(other.lowest),
        };
    }
}

/// A method table and a generation in one word, so that a look-up is one comparison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key(u64);

impl Key {
    const VACANT: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn new<const P: usize>(method_table: Address, generation: Generation) -> Self {
        Self(if P == 8 { method_table.0 } else { method_table.0 << 3 } | generation as u64)
    }

    pub fn parts(self, pointer: u64) -> (Address, Generation) {
        (Address(if pointer == 8 { self.0 & !7 } else { self.0 >> 3 }), Generation::ALL[self.0 as usize & 7])
    }
}

/// Objects that the walk sets aside whatever their header says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Lock,
    Thread,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Entry {
    pub key: Key,
    pub shape: Shape,
    /// The header bits that make an object worth setting aside.
    pub header_mask: u32,
    pub watch: Option<Watch>,
    /// False for free blocks.
    pub is_object: bool,
    pub tally: Tally,
}

impl Entry {
    /// Counts as set in every header, so that one test finds both marked and watched objects.
    const ALWAYS: u32 = 1 << 31;

    pub fn new(key: Key, shape: Shape, is_listed: bool, watch: Option<Watch>) -> Self {
        let header_mask = if is_listed { header::MARKED } else { 0 } | watch.map_or(0, |_| Self::ALWAYS);
        Self { key, shape, header_mask, watch, is_object: true, tally: Tally::EMPTY }
    }

    #[inline(always)]
    pub fn is_notable(&self, header: u32) -> bool {
        (header | Self::ALWAYS) & self.header_mask != 0
    }
}

/// Open addressing. The standard map takes twice as long for the walk's one look-up per object.
pub struct TallyTable {
    entries: Vec<Entry>,
    used: usize,
}

impl TallyTable {
    pub fn new() -> Self {
        Self::with_slots(1 << 10)
    }

    fn with_slots(slots: usize) -> Self {
        Self { entries: vec![Entry::new(Key::VACANT, Shape::default(), false, None); slots], used: 0 }
    }

    /// The key's slot, or the vacant one where it would go.
    #[inline(always)]
    pub fn slot(entries: &[Entry], key: Key) -> Result<usize, usize> {
        let mut slot = scatter(key.0, entries.len());
        loop {
            match entries[slot].key {
                found if found == key => return Ok(slot),
                Key::VACANT => return Err(slot),
                _ => {
                    std::hint::cold_path();
                    slot = (slot + 1) & (entries.len() - 1)
                }
            }
        }
    }

    pub fn entries(&mut self) -> &mut [Entry] {
        &mut self.entries
    }

    pub fn get_or_insert(&mut self, key: Key, entry: impl FnOnce() -> Entry) -> &mut Entry {
        // A collision costs a mispredicted branch on every object of the type, so small tables stay sparse.
        let sparseness = if self.entries.len() < 1 << 15 { 8 } else { 2 };
        if self.used * sparseness >= self.entries.len() {
            let smaller = std::mem::replace(self, Self::with_slots(2 * self.entries.len()));
            self.used = smaller.used;
            for entry in smaller.into_entries() {
                let (Ok(slot) | Err(slot)) = Self::slot(&self.entries, entry.key);
                self.entries[slot] = entry;
            }
        }
        let slot = Self::slot(&self.entries, key).unwrap_or_else(|vacant| {
            self.entries[vacant] = entry();
            self.used += 1;
            vacant
        });
        &mut self.entries[slot]
    }

    pub fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.entries.into_iter().filter(|entry| entry.key != Key::VACANT)
    }
}
