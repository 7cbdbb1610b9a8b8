//! Numbers the objects. A bit for each word says whether an object begins there, and an object's number
//! is the count of the bits before its own.

use std::ops::Range;

use super::column::with_room;
use crate::heap::starts::ones;
use crate::heap::{Census, Generation};
use crate::{Address, Error, ErrorCode, Result};

pub type Id = u32;

/// Leaves a bit of each number free.
const MOST_OBJECTS: u64 = (1 << 31) - 2;
const STRETCH_BYTES: u64 = 1 << 17;
const OBJECTS_PER_SIGNPOST: usize = 128;

pub struct ObjectIndex {
    /// In order of address.
    pub blocks: Vec<Block>,
    cells: Vec<Cell>,
    /// For each stretch of addresses, modulo their number, a block that lies there. References lead all over
    /// the heap, and a search for each would take most of the time.
    hints: Vec<u32>,
    signposts: Vec<Signpost>,
    word_shift: u32,
}

/// Where one in so many objects lies, which shortens the way from a number to its address.
#[derive(Clone, Copy)]
struct Signpost {
    block: usize,
    cell: usize,
}

/// The objects of one run.
pub struct Block {
    pub start: Address,
    pub generation: Generation,
    pub ids: Range<Id>,
    cells: Range<usize>,
}

/// The bits of 64 words. The count lies beside them, so that both cost one cache miss.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Cell {
    bits: u64,
    first: Id,
}

impl Cell {
    /// Leaves the bits up to that of `word`, which becomes the highest.
    #[inline(always)]
    fn through(self, word: u64) -> u64 {
        self.bits << (63 - word % 64)
    }
}

impl ObjectIndex {
    /// The census must have collected the objects' starts.
    pub fn new(census: &Census, pointer: u64) -> Result<Self> {
        let objects: u64 = census.types.values().flat_map(|tallies| tallies.values()).map(|tally| tally.objects).sum();
        if objects > MOST_OBJECTS {
            let message =
                format!("references can be followed among {MOST_OBJECTS} objects, and this heap has {objects}");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        assert_eq!(census.starts.len(), census.runs.len(), "the census needs Collect::with_starts");
        let (mut blocks, mut signposts, mut count) = (Vec::new(), Vec::new(), 0);
        let mut cells = with_room(census.starts.iter().map(|bits| bits.len()).sum());
        for (run, starts) in census.runs.iter().zip(&census.starts) {
            let (first_id, first_cell) = (count, cells.len());
            for &bits in starts.iter() {
                cells.push(Cell { bits, first: count });
                count += bits.count_ones();
                if signposts.len() * OBJECTS_PER_SIGNPOST < count as usize {
                    signposts.push(Signpost { block: blocks.len(), cell: cells.len() - 1 });
                }
            }
            let (ids, cells) = (first_id..count, first_cell..cells.len());
            blocks.extend((!ids.is_empty()).then_some(Block {
                start: run.range.start,
                generation: run.generation,
                ids,
                cells,
            }));
        }
        Ok(Self { hints: hints(&blocks, pointer), blocks, cells, signposts, word_shift: pointer.ilog2() })
    }

    pub fn len(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.ids.end as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The only block that could hold `address`.
    fn block_at(&self, address: Address) -> Option<&Block> {
        self.blocks.get(self.blocks.partition_point(|block| block.start <= address).checked_sub(1)?)
    }

    #[inline(always)]
    fn likely_block(&self, address: Address) -> Option<&Block> {
        self.blocks.get(self.hints[(address.0 / STRETCH_BYTES) as usize & (self.hints.len() - 1)] as usize)
    }

    /// The object that begins at `address`.
    #[inline(always)]
    pub fn id(&self, address: Address) -> Option<Id> {
        self.id_in(self.likely_block(address)?, address).or_else(|| {
            std::hint::cold_path();
            self.id_in(self.block_at(address)?, address)
        })
    }

    #[inline(always)]
    fn id_in(&self, block: &Block, address: Address) -> Option<Id> {
        // A misaligned address becomes a huge number.
        let word = address.0.wrapping_sub(block.start.0).rotate_right(self.word_shift);
        let cell = *self.cells[block.cells.clone()].get(usize::try_from(word / 64).ok()?)?;
        (cell.through(word) >> 63 == 1).then(|| cell.first + cell.through(word).count_ones() - 1)
    }

    /// Readies a call of [`Self::id`].
    #[inline(always)]
    pub fn prefetch(&self, address: Address) {
        if let Some(block) = self.likely_block(address) {
            let cell = address.0.wrapping_sub(block.start.0) >> self.word_shift >> 6;
            super::prefetch(&self.cells, block.cells.start.wrapping_add(cell as usize));
        }
    }

    pub fn address(&self, id: Id) -> Address {
        let nearest = id as usize / OBJECTS_PER_SIGNPOST;
        let Signpost { block, cell: low } = self.signposts[nearest];
        let high = self.signposts.get(nearest + 1).map_or(self.cells.len(), |next| next.cell + 1);
        let place = low + self.cells[low..high].partition_point(|cell| cell.first <= id) - 1;
        let Cell { bits, first } = self.cells[place];
        let block = self.blocks[block..].iter().find(|block| id < block.ids.end).expect("an object's own number");
        let bit = ones(bits).nth((id - first) as usize).unwrap_or(0);
        block.start + ((64 * (place - block.cells.start) as u64 + u64::from(bit)) << self.word_shift)
    }

    /// The last object that begins at or before `address`, in the same block.
    pub(super) fn at_or_before(&self, address: Address) -> Option<Id> {
        let block = self.block_at(address)?;
        // The bits may stop short of the end of a huge last object.
        let word = (address.since(block.start) >> self.word_shift).min(64 * block.cells.len() as u64 - 1);
        let cell = self.cells[block.cells.start + (word / 64) as usize];
        (cell.first + cell.through(word).count_ones()).checked_sub(1).filter(|id| block.ids.contains(id))
    }

    #[inline(always)]
    pub fn for_each_in(&self, block: &Block, mut visit: impl FnMut(Id, Address)) {
        // Gathering a batch without a branch on each bit spares a misprediction for each cell.
        const BATCH: usize = 64;
        let (mut id, mut words) = (block.ids.start, [0_u16; 64 * BATCH + 64]);
        for (first_word, cells) in (0..).step_by(64 * BATCH).zip(self.cells[block.cells.clone()].chunks(BATCH)) {
            let mut count = 0;
            for (cell, &Cell { bits, .. }) in (0..).zip(cells) {
                let (mut left, mut place) = (bits, count);
                while left != 0 {
                    for word in &mut words[place..place + 12] {
                        *word = 64 * cell + left.trailing_zeros() as u16;
                        left &= left.wrapping_sub(1);
                    }
                    place += 12;
                }
                count += bits.count_ones() as usize;
            }
            for &word in &words[..count] {
                visit(id, block.start + ((first_word + u64::from(word)) << self.word_shift));
                id += 1;
            }
        }
    }
}

fn hints(blocks: &[Block], pointer: u64) -> Vec<u32> {
    let stretches = |block: &Block| {
        let end = block.start + 64 * pointer * block.cells.len() as u64;
        block.start.0 / STRETCH_BYTES..=end.0 / STRETCH_BYTES
    };
    let mut hints = vec![0; (4 * blocks.iter().flat_map(stretches).count()).next_power_of_two()];
    let mask = hints.len() - 1;
    for (place, block) in (0..).zip(blocks) {
        stretches(block).for_each(|stretch| hints[stretch as usize & mask] = place);
    }
    hints
}
