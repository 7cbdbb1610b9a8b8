//! Finds the GC's heaps, from the variables that it publishes for debuggers.

use std::ops::Range;

use super::handles;
use super::variables::Variables;
use crate::Address;
use crate::clr::candidates::only;
use crate::clr::descriptor::Descriptor;
use crate::clr::layout::{Layout, pointer_range};
use crate::clr::reader::{Gc, GcHeap, GenerationStart, Handle, Listed, MOST_HEAPS, Segment, ready_for_finalization};
use crate::target::Memory;

/// The states before this one are marking and sweeping.
const NO_BACKGROUND_COLLECTION: u32 = 2;

/// Where the GC keeps its state.
pub struct GcPlaces {
    server: bool,
    invalid_count: Address,
    background_state: Option<Address>,
    generation_size: u64,
    heaps: Vec<HeapPlaces>,
    handle_map: Option<Address>,
}

struct HeapPlaces {
    generations: Address,
    ephemeral_segment: Address,
    ephemeral_end: Address,
    finalize_queue: Option<Address>,
}

/// The members of `GcDacVars`, in pointers from its start.
#[derive(Clone, Copy)]
enum Published {
    GenerationTable = 6,
    OldestGeneration = 7,
    BackgroundState = 9,
    EphemeralSegment = 10,
    EphemeralEnd = 15,
    FinalizeQueue = 18,
    HeapCount = 22,
    Heaps = 23,
    InvalidCount = 24,
    HandleMap = 29,
    HeapFieldOffsets = 30,
}

impl GcPlaces {
    pub fn described(memory: &Memory, descriptor: &Descriptor) -> Option<Self> {
        let server = descriptor.variable("NumHeaps").zip(descriptor.variable("Heaps"));
        let of_heap = |place: &dyn Fn(&str) -> Option<Address>| {
            Some(HeapPlaces {
                generations: place("GenerationTable")?,
                ephemeral_segment: place("EphemeralHeapSegment")?,
                ephemeral_end: place("AllocAllocated")?,
                finalize_queue: place("FinalizeQueue"),
            })
        };
        let heaps = match server {
            None => vec![of_heap(&|name| descriptor.variable(&format!("GCHeap{name}")))?],
            Some((count, heaps)) => server_heaps(memory, count, heaps, |heap| {
                of_heap(&|name| Some(heap + descriptor.offset("GCHeap", name)?))
            })?,
        };
        let (invalid_count, generation_size) =
            (descriptor.variable("StructureInvalidCount")?, descriptor.offset("Generation", "!")?);
        let handle_map = descriptor.variable("HandleTableMap");
        let background_state = descriptor.variable("CurrentGCState");
        Some(Self { server: server.is_some(), invalid_count, background_state, generation_size, heaps, handle_map })
    }

    pub fn discovered(memory: &Memory, layout: Layout, variables: &Variables) -> Option<Self> {
        only(variables.values().filter_map(|candidate| Self::published_at(memory, layout, candidate)))
    }

    fn published_at(memory: &Memory, layout: Layout, start: Address) -> Option<Self> {
        let pointer = layout.pointer;
        memory.u8(start).filter(|major| (1..=2).contains(major))?;
        let generation_size =
            memory.pointer(start + pointer).map(|size| size.0).filter(|size| (0x60..=0x400).contains(size))?;
        // The number of generations was added to the front with the POH.
        let member =
            |member: Published| memory.follow(start + (member as u64 - u64::from(!layout.has_pinned_heap())) * pointer);
        memory.u32(member(Published::OldestGeneration)?).filter(|&oldest| oldest == 2)?;
        let server = member(Published::HeapCount).zip(member(Published::Heaps));
        let heaps = match server {
            None => vec![HeapPlaces {
                generations: member(Published::GenerationTable)?,
                ephemeral_segment: member(Published::EphemeralSegment)?,
                ephemeral_end: member(Published::EphemeralEnd)?,
                finalize_queue: member(Published::FinalizeQueue),
            }],
            Some((count, heaps)) if layout.version.major >= 6 => server_heaps(memory, count, heaps, |heap| {
                let field =
                    |index: u64| Some(heap + memory.u32(member(Published::HeapFieldOffsets)? + 4 * index)?.into());
                Some(HeapPlaces {
                    ephemeral_end: field(0)?,
                    ephemeral_segment: field(1)?,
                    finalize_queue: field(2),
                    generations: field(18)?,
                })
            })?,
            Some((count, heaps)) => server_heaps(memory, count, heaps, |heap| {
                // Gen0 and gen1 both begin in the ephemeral segment.
                let ephemeral = memory.follow(heap + pointer)?;
                let begins_there = |generation: Address| {
                    memory.pointer(generation + layout.generation_start_segment()) == Some(ephemeral)
                };
                let generations = (3..512)
                    .map(|word| heap + word * pointer)
                    .find(|&table| begins_there(table) && begins_there(table + generation_size))?;
                Some(HeapPlaces {
                    ephemeral_end: heap,
                    ephemeral_segment: heap + pointer,
                    finalize_queue: Some(heap + 2 * pointer),
                    generations,
                })
            })?,
        };
        Some(Self {
            server: server.is_some(),
            invalid_count: member(Published::InvalidCount)?,
            background_state: member(Published::BackgroundState),
            generation_size,
            heaps,
            handle_map: member(Published::HandleMap),
        })
    }

    pub fn handles(&self, memory: &Memory) -> Option<Listed<Handle>> {
        handles::read(memory, self.handle_map?, self.server)
    }

    pub fn finalizer_queues(&self, memory: &Memory, layout: Layout) -> Option<Vec<Range<Address>>> {
        let ready = |heap: &HeapPlaces| {
            let queue = memory.follow(heap.finalize_queue?)?;
            let ends = (0..layout.generation_count() + 2).map(|part| memory.pointer(queue + part * layout.pointer));
            ready_for_finalization(&ends.collect::<Option<Vec<_>>>()?)
        };
        self.heaps.iter().map(ready).collect()
    }

    pub fn read(&self, memory: &Memory, layout: Layout) -> Option<Gc> {
        let generation = |record: Address| {
            let start = record + layout.generation_start_segment();
            Some(GenerationStart {
                segment: memory.pointer(start)?,
                first_object: memory.pointer(start + layout.pointer)?,
                context: pointer_range(memory, record)?,
            })
        };
        let heap = |places: &HeapPlaces| {
            let records = (0..layout.generation_count())
                .map(|index| places.generations + index.wrapping_mul(self.generation_size));
            Some(GcHeap {
                generations: records.map(generation).collect::<Option<_>>()?,
                ephemeral_segment: memory.pointer(places.ephemeral_segment)?,
                ephemeral_end: memory.pointer(places.ephemeral_end)?,
            })
        };
        Some(Gc {
            server: self.server,
            in_progress: memory.u32(self.invalid_count)? != 0,
            in_background: self
                .background_state
                .and_then(|state| memory.u32(state))
                .is_some_and(|state| state < NO_BACKGROUND_COLLECTION),
            heaps: self.heaps.iter().map(heap).collect::<Option<_>>()?,
        })
    }
}

fn server_heaps(
    memory: &Memory,
    count: Address,
    array: Address,
    places: impl Fn(Address) -> Option<HeapPlaces>,
) -> Option<Vec<HeapPlaces>> {
    let (count, array) =
        (memory.u32(count).filter(|&count| (1..=MOST_HEAPS).contains(&(count as usize)))?, memory.follow(array)?);
    (0..u64::from(count)).map(|index| places(memory.follow(array + index * memory.pointer_size())?)).collect()
}

pub fn segment(memory: &Memory, address: Address) -> Option<Segment> {
    let word = |index: u64| memory.pointer(address + index * memory.pointer_size());
    Some(Segment { objects: word(4)?..word(0)?, committed_end: word(1)?, flags: word(5)?.0, next: word(6)? })
}
