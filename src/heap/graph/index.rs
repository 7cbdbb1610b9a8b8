//! Numbers the objects. A bit for each word says whether an object begins there, and an object's number
//! is the count of the bits before its own.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use super::column::{ones, prefetch};
use super::{Types, on_all_cores};
use crate::clr::Runtime;
use crate::clr::method_table::Shape;
use crate::heap::object::{HEADER_BYTES, Head, padded, size};
use crate::heap::{Census, Generation, ObjectReader, Span};
use crate::{Address, Error, ErrorCode, Progress, Result};

pub type Id = u32;

/// Leaves a bit of each number free.
const MOST_OBJECTS: u64 = (1 << 31) - 2;
const LANES: usize = 4;
const PREFETCHED_BYTES: u64 = 512;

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
    bits: Vec<u64>,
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
    pub fn build(runtime: &Runtime, census: &Census, types: &Types, progress: &dyn Progress) -> Result<Self> {
        let bytes = check_size(runtime, census)?;
        progress.begin("numbering the objects", Some(bytes));
        let mut shapes: FxHashMap<Address, (Shape, bool)> =
            types.all.iter().map(|described| (described.method_table, (described.shape, true))).collect();
        let free = runtime.reader.free_type();
        shapes.extend(runtime.tables.shape(free).map(|shape| (free, (shape, false))));
        let next = AtomicUsize::new(0);
        let found = on_all_cores(census.runs.len().div_ceil(LANES), || {
            let runs = std::iter::from_fn(|| census.runs.get(next.fetch_add(1, Ordering::Relaxed)));
            match runtime.tables.layout.pointer {
                8 => find_starts::<8>(runtime, &shapes, runs, progress),
                _ => find_starts::<4>(runtime, &shapes, runs, progress),
            }
        });
        let mut blocks: Vec<Block> = found.into_iter().flatten().filter(|block| !block.ids.is_empty()).collect();
        blocks.sort_by_key(|block| block.start);
        let mut count = 0;
        for block in &mut blocks {
            block.ids = count..count + block.ids.end;
            count = block.ids.end;
        }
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
        let word = address.since(block.start) >> block.word_shift;
        let entry = usize::try_from(word / 64).ok()?;
        let through = (block.bits.get(entry)? << (63 - word % 64)).count_ones();
        let id = block.ids.start + (block.before[entry] + through).checked_sub(1)?;
        Some((id, block.address_of(id)))
    }
}

/// The runs' bytes, if it is safe to size tables by them.
fn check_size(runtime: &Runtime, census: &Census) -> Result<u64> {
    // A dump may leave out pages that were never written, so that honest runs are longer than the file.
    const MOST_BYTES_PER_BYTE_HELD: u64 = 64;
    const MOST_BYTES_NOT_HELD: u64 = 1 << 35;
    let objects: u64 = census.types.values().flat_map(|tallies| tallies.values()).map(|tally| tally.objects).sum();
    if objects > MOST_OBJECTS {
        let message = format!("references can be followed among {MOST_OBJECTS} objects, and this heap has {objects}");
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    let parts = census.runs.iter().flat_map(|run| runtime.target.memory.present(run.range.clone()));
    let held: u64 = parts.map(|part| part.end.since(part.start)).sum();
    let bytes = census.runs.iter().map(Span::length).sum();
    if bytes > held.saturating_mul(MOST_BYTES_PER_BYTE_HELD).saturating_add(MOST_BYTES_NOT_HELD) {
        let message = format!("the heap claims {bytes} bytes, of which the dump holds {held}. Take a full dump");
        return Err(Error::new(ErrorCode::DamagedDump, message));
    }
    Ok(bytes)
}

struct Lane<'r> {
    run: &'r Span,
    /// From the run's start.
    offset: u64,
    /// From the first header on, as far as the dump has it in one piece.
    window: Cow<'r, [u8]>,
    bits: Vec<u64>,
}

/// The census has vouched for the runs. Taking turns between them hides the wait for memory, as it does there.
fn find_starts<'r, const P: usize>(
    runtime: &'r Runtime,
    shapes: &FxHashMap<Address, (Shape, bool)>,
    runs: impl Iterator<Item = &'r Span>,
    progress: &dyn Progress,
) -> Vec<Block> {
    let (pointer, mut reader) = (P as u64, ObjectReader::new(runtime));
    let mut waiting = runs.map(|run| Lane {
        run,
        offset: 0,
        window: runtime.target.memory.window(run.range.start - HEADER_BYTES, run.length()),
        bits: vec![0; run.length().div_ceil(64 * pointer) as usize],
    });
    let (mut lanes, mut blocks) = (Vec::new(), Vec::new());
    loop {
        lanes.extend(waiting.by_ref().take(LANES - lanes.len()));
        if lanes.is_empty() {
            return blocks;
        }
        let finished = 'turns: loop {
            for (turn, lane) in lanes.iter_mut().enumerate() {
                let near = usize::try_from(lane.offset).ok().and_then(|at| Head::parse::<P>(lane.window.get(at..)?));
                let head = near.map(|head| (head.method_table, head.length)).or_else(|| {
                    let object = reader.object(lane.run.range.start + lane.offset, lane.run)?;
                    Some((object.method_table, object.length))
                });
                let Some((&(shape, is_object), length)) = head.and_then(|head| Some((shapes.get(&head.0)?, head.1)))
                else {
                    break 'turns turn;
                };
                let word = lane.offset / pointer;
                lane.bits[(word / 64) as usize] |= u64::from(is_object) << (word % 64);
                lane.offset += padded(size(shape, length, pointer), lane.run.generation, pointer);
                prefetch(&lane.window, lane.offset + PREFETCHED_BYTES);
            }
        };
        let Lane { run, bits, .. } = lanes.swap_remove(finished);
        let mut count = 0;
        let before = bits
            .iter()
            .map(|bits| {
                let before = count;
                count += bits.count_ones();
                before
            })
            .collect();
        let (start, generation) = (run.range.start, run.generation);
        blocks.push(Block { start, generation, ids: 0..count, word_shift: P.ilog2(), bits, before });
        progress.advance(run.length());
    }
}
