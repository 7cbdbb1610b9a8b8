//! Memory that serves no purpose, or that the GC cannot put to use.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};

use rustc_hash::FxSeededState;

use crate::Address;
use crate::clr::roots::Source;
use crate::heap::graph::{Bits, Graph, Id, Kinds, zeroed};
use crate::heap::{Census, Generation};
use crate::report::{Amount, DuplicateString, DuplicateStrings, Waste};

const STRINGS_LISTED: usize = 10;
const CHARACTERS_SHOWN: u64 = 200;

pub fn measure(graph: &Graph, census: &Census, kinds: &Kinds, reached: &Bits) -> Waste {
    let rooted = |source: Source| {
        let roots = graph.roots.all.iter().filter(|root| root.source == source);
        let mut objects: Vec<Id> = roots.filter_map(|root| graph.index.id(root.target)).collect();
        objects.dedup();
        objects.into_iter().map(|id| Amount { objects: 1, bytes: kinds.size(id) }).sum()
    };
    let free = census.free.get(&Generation::Loh);
    Waste {
        duplicate_strings: duplicate_strings(graph, census, kinds, reached),
        loh_free: free.map(|free| Amount { objects: free.objects, bytes: free.bytes }).unwrap_or_default(),
        pinned: rooted(Source::PinnedHandle),
        finalizer_queue: rooted(Source::FinalizerQueue),
    }
}

/// Of the reachable strings. Garbage goes with the next collection anyway.
fn duplicate_strings(graph: &Graph, census: &Census, kinds: &Kinds, reached: &Bits) -> DuplicateStrings {
    let runtime = graph.runtime;
    let string = graph.types.method_tables().into_iter().find(|&table| runtime.tables.is_string(table));
    let Some((string, number)) = string.and_then(|table| Some((table, graph.types.number(table)?))) else {
        return DuplicateStrings::default();
    };
    let mut texts = Texts::new(graph, census.types[&string].values().map(|tally| tally.objects as usize).sum());
    let mut strings = Vec::new();
    for block in &graph.index.blocks {
        strings.clear();
        block.for_each(|id, address| {
            strings.push((id, address));
            strings.truncate(strings.len() - usize::from(kinds.type_number(id) != number));
        });
        for &(id, address) in strings.iter().filter(|&&(id, _)| reached.contains(id)) {
            texts.count(address, kinds.size(id));
        }
    }

    let pointer = runtime.tables.layout.pointer;
    let mut repeated = texts.repeated;
    let wasted = |text: &Repeated| Amount { objects: text.copies - 1, bytes: (text.copies - 1) * text.size };
    repeated.sort_unstable_by_key(|text| (Reverse(wasted(text).bytes), text.first));
    let listed = |text: &Repeated| DuplicateString {
        address: text.first,
        length: runtime.target.memory.u32(text.first + pointer).unwrap_or_default(),
        copies: text.copies,
        wasted_bytes: wasted(text).bytes,
        text: runtime.string(text.first, CHARACTERS_SHOWN),
    };
    DuplicateStrings {
        wasted: repeated.iter().map(wasted).sum(),
        largest: repeated.iter().take(STRINGS_LISTED).map(listed).collect(),
    }
}

struct Repeated {
    first: Address,
    size: u64,
    copies: u64,
}

/// Counts equal strings in eight bytes each, where a map of their texts would take several times that.
struct Texts<'g, 't> {
    graph: &'g Graph<'g, 't>,
    hasher: FxSeededState,
    /// Open addressing. Each is a tag from the hash, never 0, and an object or a place in `repeated`.
    slots: Vec<[u32; 2]>,
    repeated: Vec<Repeated>,
}

impl<'g, 't> Texts<'g, 't> {
    const IS_REPEATED: u32 = 1 << 31;

    fn new(graph: &'g Graph<'g, 't>, most: usize) -> Self {
        // An unknown seed keeps a dump from making its strings collide.
        let hasher = FxSeededState::with_seed(RandomState::new().hash_one(()) as usize);
        Self { graph, hasher, slots: zeroed(most + most / 2 + 1), repeated: Vec::new() }
    }

    /// The length and the characters.
    fn text(&self, string: Address, size: u64) -> Option<Cow<'g, [u8]>> {
        let pointer = self.graph.runtime.tables.layout.pointer;
        let memory = &self.graph.runtime.target.memory;
        let stored = memory.bytes(string + pointer, size - 2 * pointer)?;
        let used = 4 + 2 * u32::from_le_bytes(*stored.first_chunk()?) as usize;
        Some(match stored {
            Cow::Borrowed(bytes) => bytes.get(..used)?.into(),
            Cow::Owned(bytes) => bytes.get(..used)?.to_vec().into(),
        })
    }

    fn count(&mut self, string: Address, size: u64) {
        let Some(text) = self.text(string, size) else { return };
        let hash = self.hasher.hash_one(&text);
        let (tag, mut slot) =
            ((hash >> 32) as u32 | 1, ((u64::from(hash as u32) * self.slots.len() as u64) >> 32) as usize);
        while let [stored_tag @ 1..=u32::MAX, entry] = self.slots[slot] {
            if stored_tag == tag {
                let place = (entry & Self::IS_REPEATED != 0).then_some((entry & !Self::IS_REPEATED) as usize);
                let first = place.map_or_else(|| self.graph.index.address(entry), |place| self.repeated[place].first);
                if self.text(first, size).is_some_and(|other| other == text) {
                    match place {
                        Some(place) => self.repeated[place].copies += 1,
                        None => {
                            self.slots[slot][1] = Self::IS_REPEATED | self.repeated.len() as u32;
                            self.repeated.push(Repeated { first, size, copies: 2 });
                        }
                    }
                    return;
                }
            }
            slot = (slot + 1) % self.slots.len();
        }
        if let Some(id) = self.graph.index.id(string) {
            self.slots[slot] = [tag, id];
        }
    }
}
