//! The target's address space. What the dump does not hold is missing, never zero.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::live::ProcessMemory;
use crate::Address;

/// The smallest page of any system, and so the unit in which a dump holds memory.
pub const PAGE: u64 = 0x1000;

/// How much of a live process one read copies.
const LIVE_WINDOW: u64 = 1 << 20;

const STRETCH_BYTES: u64 = 1 << 14;
const RECENT_STRETCHES: usize = 1 << 12;

/// A run of target memory, and where its bytes lie in the dump.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Region {
    pub start: Address,
    pub length: u64,
    pub file_offset: u64,
}

impl Region {
    fn end(&self) -> Address {
        self.start + self.length
    }
}

enum Source {
    File(Box<dyn AsRef<[u8]> + Send + Sync>),
    Process(ProcessMemory),
}

pub struct Memory {
    source: Source,
    /// Sorted, disjoint, and within the file.
    regions: Vec<Region>,
    /// For each stretch of addresses, modulo their number, the region that last served it. The runtime's
    /// structures are read a word at a time, and a search for each would take most of that time.
    recent: Box<[AtomicU32; RECENT_STRETCHES]>,
    pointer_size: u64,
    observer: Option<Box<dyn Fn(Region) + Send + Sync>>,
}

impl Memory {
    /// The parts of `regions` that lie within `file`. Where regions overlap, the lower one serves.
    pub fn of_file(
        file: impl AsRef<[u8]> + Send + Sync + 'static,
        mut regions: Vec<Region>,
        pointer_size: u64,
    ) -> Self {
        let file_length = file.as_ref().len() as u64;
        for region in &mut regions {
            region.length = region.length.min(file_length.saturating_sub(region.file_offset));
        }
        Self::new(Source::File(Box::new(file)), regions, pointer_size)
    }

    /// A file's bytes at addresses equal to their offsets, so that one parser serves files and dumps.
    pub fn of_whole_file(file: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self::of_file(file, vec![Region { start: Address::NULL, length: u64::MAX, file_offset: 0 }], 8)
    }

    pub(super) fn of_process(
        process: ProcessMemory,
        readable: impl Iterator<Item = Range<Address>>,
        pointer_size: u64,
    ) -> Self {
        let regions = readable.map(|range| Region {
            start: range.start,
            length: range.end.since(range.start),
            file_offset: range.start.0,
        });
        Self::new(Source::Process(process), regions.collect(), pointer_size)
    }

    fn new(source: Source, regions: Vec<Region>, pointer_size: u64) -> Self {
        Self {
            source,
            regions: disjoint(regions),
            recent: Box::new([const { AtomicU32::new(0) }; RECENT_STRETCHES]),
            pointer_size,
            observer: None,
        }
    }

    /// Tells `observer` of each read from the dump's file, which shows the bytes that a result depends on.
    pub fn observe(&mut self, observer: impl Fn(Region) + Send + Sync + 'static) {
        self.observer = Some(Box::new(observer));
    }

    pub fn pointer_size(&self) -> u64 {
        self.pointer_size
    }

    pub(super) fn set_pointer_size(&mut self, pointer_size: u64) {
        self.pointer_size = pointer_size;
    }

    fn regions_from(&self, address: Address) -> &[Region] {
        &self.regions[self.regions.partition_point(|region| region.end() <= address)..]
    }

    #[inline]
    fn region_at(&self, address: Address) -> Option<&Region> {
        let holds = |region: &&Region| address.0.wrapping_sub(region.start.0) < region.length;
        let recent = &self.recent[(address.0 / STRETCH_BYTES) as usize % RECENT_STRETCHES];
        self.regions.get(recent.load(Relaxed) as usize).filter(holds).or_else(|| {
            let rest = self.regions_from(address);
            rest.first().filter(holds).inspect(|_| recent.store((self.regions.len() - rest.len()) as u32, Relaxed))
        })
    }

    /// Up to `limit` bytes from `address` on: as many as can be had in one piece, which for a
    /// dump means without a copy.
    #[inline]
    pub fn window(&self, address: Address, limit: u64) -> Cow<'_, [u8]> {
        let Some(region) = self.region_at(address) else {
            return Cow::Borrowed(&[]);
        };
        let length = limit.min(region.end().since(address));
        match &self.source {
            Source::File(file) => {
                let offset = region.file_offset + address.since(region.start);
                self.observer
                    .iter()
                    .for_each(|observe| observe(Region { start: address, length, file_offset: offset }));
                Cow::Borrowed(&file.as_ref().as_ref()[offset as usize..][..length as usize])
            }
            Source::Process(process) => {
                let mut copy = vec![0; length.min(LIVE_WINDOW) as usize];
                let read = process.read(address, &mut copy);
                copy.truncate(read);
                Cow::Owned(copy)
            }
        }
    }

    /// Fills as much of `buffer` as the dump holds without a gap, and says how much that is.
    pub fn read(&self, address: Address, buffer: &mut [u8]) -> usize {
        let mut filled = 0;
        while filled < buffer.len() {
            let piece = self.window(address + filled as u64, (buffer.len() - filled) as u64);
            if piece.is_empty() {
                break;
            }
            buffer[filled..][..piece.len()].copy_from_slice(&piece);
            filled += piece.len();
        }
        filled
    }

    /// Up to `limit` bytes, ending early only at a gap.
    pub fn prefix(&self, address: Address, limit: u64) -> Cow<'_, [u8]> {
        let mut bytes = self.window(address, limit);
        while (bytes.len() as u64) < limit {
            let more = self.window(address + bytes.len() as u64, limit - bytes.len() as u64);
            if more.is_empty() {
                break;
            }
            bytes.to_mut().extend_from_slice(&more);
        }
        bytes
    }

    /// Exactly `length` bytes.
    pub fn bytes(&self, address: Address, length: u64) -> Option<Cow<'_, [u8]>> {
        Some(self.prefix(address, length)).filter(|bytes| bytes.len() as u64 == length)
    }

    /// The parts of `range` that the dump holds.
    pub fn present(&self, range: Range<Address>) -> impl Iterator<Item = Range<Address>> {
        self.regions_from(range.start)
            .iter()
            .map(move |region| region.start.max(range.start)..region.end().min(range.end))
            .take_while(|part| !part.is_empty())
    }

    #[inline]
    pub fn array<const N: usize>(&self, address: Address) -> Option<[u8; N]> {
        if let Some(whole) = self.window(address, N as u64).first_chunk() {
            return Some(*whole);
        }
        let mut bytes = [0; N];
        (self.read(address, &mut bytes) == N).then_some(bytes)
    }

    pub fn u8(&self, address: Address) -> Option<u8> {
        self.array(address).map(u8::from_le_bytes)
    }

    pub fn u16(&self, address: Address) -> Option<u16> {
        self.array(address).map(u16::from_le_bytes)
    }

    pub fn u32(&self, address: Address) -> Option<u32> {
        self.array(address).map(u32::from_le_bytes)
    }

    pub fn u64(&self, address: Address) -> Option<u64> {
        self.array(address).map(u64::from_le_bytes)
    }

    pub fn pointer(&self, address: Address) -> Option<Address> {
        if self.pointer_size == 4 { self.u32(address).map(u64::from) } else { self.u64(address) }.map(Address)
    }

    /// The pointer at `address`, unless it is missing or null.
    pub fn follow(&self, address: Address) -> Option<Address> {
        self.pointer(address)?.non_null()
    }

    /// Every aligned pointer that the dump holds in `range`, with its address.
    pub fn slots(&self, range: Range<Address>) -> impl Iterator<Item = Slot> {
        let size = self.pointer_size;
        self.present(range).flat_map(move |part| {
            let start = part.start + (part.start.0.wrapping_neg() % size);
            // A slot may begin in this part and end in the next.
            let bytes = self.prefix(start, part.end.since(start).next_multiple_of(size));
            (0..bytes.len() as u64 / size).map(move |index| {
                let mut value = [0; 8];
                value[..size as usize].copy_from_slice(&bytes[(index * size) as usize..][..size as usize]);
                Slot { address: start + index * size, value: Address(u64::from_le_bytes(value)) }
            })
        })
    }

    /// Where `needle` occurs in `range`.
    pub fn find(&self, range: Range<Address>, needle: &[u8]) -> impl Iterator<Item = Address> {
        self.present(range.clone()).flat_map(move |part| {
            // A match may begin in this part and end in the next.
            let end = (part.end + (needle.len() as u64 - 1)).clamp(part.end, range.end);
            let bytes = self.prefix(part.start, end.since(part.start));
            memchr::memmem::find_iter(&bytes, needle).map(|offset| part.start + offset as u64).collect::<Vec<_>>()
        })
    }

    /// UTF-8 text that ends with a zero within `limit` bytes.
    pub fn c_string(&self, address: Address, limit: u64) -> Option<String> {
        let bytes = self.prefix(address, limit);
        Some(String::from_utf8_lossy(&bytes[..memchr::memchr(0, &bytes)?]).into_owned())
    }

    /// UTF-16 text of `length` code units.
    pub fn utf16(&self, address: Address, length: u64) -> Option<String> {
        let bytes = self.bytes(address, length.checked_mul(2)?)?;
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        Some(String::from_utf16_lossy(&units))
    }
}

/// A pointer-sized word of the target.
#[derive(Debug, Clone, Copy)]
pub struct Slot {
    pub address: Address,
    pub value: Address,
}

/// Sorts, trims overlaps, and joins neighbours that are also neighbours in the file.
fn disjoint(mut regions: Vec<Region>) -> Vec<Region> {
    regions.sort_by_key(|region| region.start);
    let mut joined: Vec<Region> = Vec::with_capacity(regions.len());
    for mut region in regions {
        region.length = region.length.min(u64::MAX - region.start.0);
        let overlap = joined.last().map_or(0, |last| last.end().since(region.start));
        if overlap >= region.length {
            continue;
        }
        region = Region {
            start: region.start + overlap,
            length: region.length - overlap,
            file_offset: region.file_offset + overlap,
        };
        match joined.last_mut() {
            Some(last) if last.end() == region.start && last.file_offset + last.length == region.file_offset => {
                last.length += region.length
            }
            _ => joined.push(region),
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_agree_with_a_byte_by_byte_model() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let mut file = Vec::new();
            let mut regions = Vec::new();
            for _ in 0..random.usize(1..8) {
                let (start, length) = (random.u64(0..200), random.u64(0..40));
                regions.push(Region { start: Address(start), length, file_offset: file.len() as u64 });
                file.extend((start..start + length).map(|address| address as u8));
            }
            file.truncate(file.len().saturating_sub(random.usize(0..20)));
            let held = |address: u64| {
                regions.iter().any(|region| {
                    (region.start..region.end()).contains(&Address(address))
                        && region.file_offset + address - region.start.0 < file.len() as u64
                })
            };
            let memory = Memory::of_file(file.clone(), regions.clone(), 8);
            for start in 0..240 {
                let expected: Vec<u8> =
                    (start..start + 16).take_while(|&address| held(address)).map(|address| address as u8).collect();
                let mut buffer = [0; 16];
                let filled = memory.read(Address(start), &mut buffer);
                assert_eq!(buffer[..filled], expected);
                assert_eq!(*memory.prefix(Address(start), 16), expected);
                let needle = [0, 1, 2, 3].map(|offset| (start + offset) as u8);
                let found = Vec::from_iter(memory.find(Address(0)..Address(256), &needle));
                assert_eq!(found, Vec::from_iter(expected.starts_with(&needle).then_some(Address(start))));
            }
            let slots: Vec<u64> = memory.slots(Address(0)..Address(256)).map(|slot| slot.address.0).collect();
            let whole: Vec<u64> = (0..256).step_by(8).filter(|&start| (start..start + 8).all(held)).collect();
            assert_eq!(slots, whole);
        }
    }

    #[test]
    fn a_region_at_the_top_of_the_address_space_does_not_wrap() {
        let region = Region { start: Address(u64::MAX - 3), length: 8, file_offset: 0 };
        let memory = Memory::of_file(vec![1; 8], vec![region], 8);
        assert_eq!(memory.u16(Address(u64::MAX - 3)), Some(0x0101));
        assert_eq!(memory.u8(Address(0)), None);
    }
}
