//! Finds the strings that have the same text.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};

use rustc_hash::FxSeededState;

use crate::Address;
use crate::heap::Census;
use crate::heap::graph::{Bits, Graph, Id, Kinds, ObjectIndex, References, prefetch, zeroed};
use crate::report::{Amount, DuplicateString, DuplicateStrings};

const STRINGS_LISTED: usize = 10;
const STRINGS_PREFETCHED: usize = 12;
const STRINGS_IN_A_BATCH: usize = 64;
const CHARACTERS_SHOWN: u64 = 200;

/// Of the reachable strings. Garbage goes with the next collection anyway.
pub fn find(graph: &Graph, census: &Census, kinds: &Kinds, reached: &Bits) -> DuplicateStrings {
    let runtime = graph.runtime;
    let string = graph.types.method_tables().into_iter().find(|&table| runtime.tables.is_string(table));
    let Some((string, number)) = string.and_then(|table| Some((table, graph.types.number(table)?))) else {
        return DuplicateStrings::default();
    };
    let mut texts = Texts::new(graph, census.types[&string].values().map(|tally| tally.objects as usize).sum());
    let mut strings = Vec::new();
    for block in &graph.index.blocks {
        // Which objects are strings cannot be predicted, so each is written and most are overwritten.
        let mut count = 0;
        strings.resize(strings.len().max(block.ids.len()), (0, Address::NULL));
        graph.index.for_each_in(block, |id, address| {
            strings[count] = (id, address);
            count += usize::from((kinds.type_number(id) == number) & reached.contains(id));
        });
        for (place, &(id, address)) in strings[..count].iter().enumerate() {
            let (_, later) = strings[(place + STRINGS_PREFETCHED).min(count - 1)];
            [later, later + 64].into_iter().for_each(|line| texts.reader.prefetch(line));
            texts.add(id, address);
        }
    }
    texts.count_waiting();

    let mut repeated = texts.repeated;
    let wasted =
        |text: &Repeated| Amount { objects: text.copies - 1, bytes: (text.copies - 1) * kinds.size(text.first) };
    repeated.sort_unstable_by_key(|text| (Reverse(wasted(text).bytes), text.first));
    let listed = |text: &Repeated| DuplicateString {
        address: graph.index.address(text.first),
        length: (text.text.len() as u32 - 4) / 2,
        copies: text.copies,
        wasted_bytes: wasted(text).bytes,
        text: runtime.string(graph.index.address(text.first), CHARACTERS_SHOWN),
    };
    DuplicateStrings {
        wasted: repeated.iter().map(wasted).sum(),
        largest: repeated.iter().take(STRINGS_LISTED).map(listed).collect(),
    }
}

struct Repeated<'g> {
    first: Id,
    text: Cow<'g, [u8]>,
    copies: u64,
}

/// Counts equal strings in twelve bytes each, where a map of their texts would take several times that.
struct Texts<'g> {
    index: &'g ObjectIndex,
    reader: References<'g>,
    /// Apart from `reader`, which moves only forward.
    earlier_reader: References<'g>,
    hasher: FxSeededState,
    /// Open addressing.
    slots: Vec<Slot>,
    repeated: Vec<Repeated<'g>>,
    /// Strings whose slots are being loaded.
    waiting: Vec<Hashed<'g>>,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Slot {
    /// From the hash. 0 if the slot is vacant.
    tag: u32,
    /// An object, or a marked place among the repeated texts.
    entry: u32,
}

struct Hashed<'g> {
    string: Id,
    text: Cow<'g, [u8]>,
    tag: u32,
    home: usize,
}

impl<'g> Texts<'g> {
    const IS_REPEATED: u32 = 1 << 31;

    fn new(graph: &'g Graph, most: usize) -> Self {
        Self {
            index: &graph.index,
            reader: graph.references(),
            earlier_reader: graph.references(),
            // An unknown seed keeps a dump from making its strings collide.
            hasher: FxSeededState::with_seed(RandomState::new().hash_one(()) as usize),
            slots: zeroed(most + most / 2 + 1),
            repeated: Vec::new(),
            waiting: Vec::new(),
        }
    }

    fn add(&mut self, string: Id, address: Address) {
        let Some(text) = self.reader.text(address) else { return };
        let hash = self.hasher.hash_one(&text);
        let tag = (hash >> 32) as u32 | 1;
        let home = ((u64::from(hash as u32) * self.slots.len() as u64) >> 32) as usize;
        prefetch(&self.slots, home);
        self.waiting.push(Hashed { string, text, tag, home });
        if self.waiting.len() == STRINGS_IN_A_BATCH {
            self.count_waiting();
        }
    }

    fn count_waiting(&mut self) {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.drain(..).for_each(|string| self.count(string));
        self.waiting = waiting;
    }

    fn count(&mut self, Hashed { string, text, tag, home }: Hashed<'g>) {
        for slot in (home..self.slots.len()).chain(0..home) {
            match self.slots[slot] {
                Slot { tag: 0, .. } => return self.slots[slot] = Slot { tag, entry: string },
                other if other.tag != tag => {}
                Slot { entry, .. } if entry & Self::IS_REPEATED != 0 => {
                    let repeated = &mut self.repeated[(entry & !Self::IS_REPEATED) as usize];
                    if repeated.text == text {
                        return repeated.copies += 1;
                    }
                }
                Slot { entry: first, .. } => {
                    if self.earlier_reader.text(self.index.address(first)).is_some_and(|earlier| earlier == text) {
                        self.slots[slot].entry = Self::IS_REPEATED | self.repeated.len() as u32;
                        return self.repeated.push(Repeated { first, text, copies: 2 });
                    }
                }
            }
        }
    }
}
