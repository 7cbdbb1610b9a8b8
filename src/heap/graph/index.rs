//! Numbers the objects. A bit for each word says whether an object begins there, and an object's number
//! is the count of the bits before its own.

use std::ops::Range;
use std::sync::Arc;

use super::column::ones;
use crate::heap::{Census, Generation};
use crate::{Address, Error, ErrorCode, Result};

pub type Id = u32;

/// Leaves a bit of each number free.
const MOST_OBJECTS: u64 = (1 << 31) - 2;

pub struct ObjectIndex {
    /// In order of address.
    pub blocks: Vec<Block>,
    starts: Vec<Address>,
}

/// The objects of one run.
pub struct Block {
    pub start: Address,
    pub generation: Generation,
    pub ids: Range<Id>,
    word_shift: u32,
    bits: Arc<[u64]>,
    /// How many objects of this block come before each entry of `bits`.
    before: Vec<u32>,
}

impl Block {
    #[inline(always)]
    pub fn id(&self, address: Address) -> Option<Id> {
        // A misaligned address becomes a huge number.
        let word = address.0.wrapping_sub(self.start.0).rotate_right(self.word_shift);
        let entry = usize::try_from(word / 64).ok()?;
        let through = self.bits.get(entry)? << (63 - word % 64);
        (through >> 63 == 1).then(|| self.ids.start + self.before[entry] + through.count_ones() - 1)
    }

    #[inline(always)]
    fn address(&self, entry: usize, bit: u32) -> Address {
        self.start + ((64 * entry as u64 + u64::from(bit)) << self.word_shift)
    }

    fn address_of(&self, id: Id) -> Address {
        let place = id - self.ids.start;
        let entry = self.before.partition_point(|&before| before <= place) - 1;
        self.address(entry, ones(self.bits[entry]).nth((place - self.before[entry]) as usize).unwrap_or(0))
    }

    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(Id, Address)) {
        // Gathering a batch without a branch on each bit spares a misprediction for each entry.
        const BATCH: usize = 64;
        let (mut id, mut words) = (self.ids.start, [0_u16; 64 * BATCH + 64]);
        for (batch, entries) in self.bits.chunks(BATCH).enumerate() {
            let mut count = 0;
            for (entry, &bits) in (0..).zip(entries) {
                let (mut left, mut place) = (bits, count);
                while left != 0 {
                    for word in &mut words[place..place + 16] {
                        *word = 64 * entry + left.trailing_zeros() as u16;
                        left &= left.wrapping_sub(1);
                    }
                    place += 16;
                }
                count += bits.count_ones() as usize;
            }
            for &word in &words[..count] {
                visit(id, self.address(batch * BATCH, word.into()));
                id += 1;
            }
        }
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
        let mut count = 0;
        let blocks = census.runs.iter().zip(&census.starts).map(|(run, bits)| {
            let first = count;
            let before = bits.iter().map(|bits| {
                let before = count - first;
                count += bits.count_ones();
                before
            });
            let (before, bits) = (before.collect(), bits.clone());
            Block {
                start: run.range.start,
                generation: run.generation,
                ids: first..count,
                word_shift: pointer.ilog2(),
                bits,
                before,
            }
        });
        let blocks: Vec<Block> = blocks.filter(|block| !block.ids.is_empty()).collect();
        Ok(Self { starts: blocks.iter().map(|block| block.start).collect(), blocks })
    }

    pub fn len(&self) -> usize {
        self.blocks.last().map_or(0, |block| block.ids.end as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The only block that could hold `address`.
    #[inline(always)]
    pub fn block_at(&self, address: Address) -> Option<&Block> {
        self.blocks.get(self.starts.partition_point(|&start| start <= address).checked_sub(1)?)
    }

    /// The object that begins at `address`.
    #[inline(always)]
    pub fn id(&self, address: Address) -> Option<Id> {
        self.block_at(address)?.id(address)
    }

    /// The same for each of many addresses, of which neighbours are mostly in one block.
    #[inline(always)]
    pub fn ids(&self, addresses: &[Address]) -> impl Iterator<Item = Option<Id>> {
        let mut block = self.blocks.first();
        addresses.iter().map(move |&address| {
            block.and_then(|block| block.id(address)).or_else(|| {
                block = self.block_at(address);
                block?.id(address)
            })
        })
    }

    pub fn address(&self, id: Id) -> Address {
        self.blocks[self.blocks.partition_point(|block| block.ids.end <= id)].address_of(id)
    }

    pub(super) fn at_or_before(&self, address: Address) -> Option<(Id, Address)> {
        let block = self.block_at(address)?;
        // The bits may stop short of the end of a huge last object.
        let word = (address.since(block.start) >> block.word_shift).min(64 * block.bits.len() as u64 - 1);
        let entry = usize::try_from(word / 64).ok()?;
        let through = (block.bits.get(entry)? << (63 - word % 64)).count_ones();
        let id = block.ids.start + (block.before[entry] + through).checked_sub(1)?;
        Some((id, block.address_of(id)))
    }
}
