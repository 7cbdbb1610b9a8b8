//! Reads the GC's handle tables. A map lists buckets, a bucket has a table for each processor, and a
//! table is a chain of segments, each with blocks of handles of one kind.

use crate::Address;
use crate::clr::reader::{Handle, HandleKind, Listed, MOST_HEAPS};
use crate::target::Memory;

const BUCKETS_IN_A_MAP: u64 = 10;
const SEGMENT_BYTES: u64 = 0x1_0000;
const SEGMENT_HEADER_BYTES: u64 = 0x1000;
const HANDLES_IN_A_BLOCK: u64 = 64;

pub fn read(memory: &Memory, map: Address, is_server: bool) -> Option<Listed<Handle>> {
    let pointer = memory.pointer_size();
    // .NET Core has one domain, and so only the first map's buckets are ever used.
    let buckets = memory.slots(memory.follow(map)?.span(BUCKETS_IN_A_MAP * pointer));
    let mut tables = Vec::new();
    for bucket in buckets.filter_map(|slot| slot.value.non_null()) {
        // The number of tables is published nowhere, so they end with the first word that is not one.
        let listed = memory.slots(memory.follow(bucket)?.span(if is_server { MOST_HEAPS as u64 } else { 1 } * pointer));
        tables.extend(listed.map_while(|slot| Table::at(memory, slot.value)));
    }
    tables.sort_by_key(|table| table.first_segment);
    tables.dedup_by_key(|table| table.first_segment);
    let mut handles = Listed { items: Vec::new(), whole: !tables.is_empty() };
    for table in tables {
        let segments = Listed::follow(table.first_segment, |segment| {
            Some((table.handles(segment)?, memory.pointer(segment + table.next_segment())?))
        });
        handles.whole &= segments.whole;
        handles.items.extend(segments.items.into_iter().flatten());
    }
    Some(handles)
}

struct Table<'t> {
    memory: &'t Memory,
    address: Address,
    /// How many kinds of handle the build has room for, which moves all that follows an array of them.
    kinds: u64,
    first_segment: Address,
}

impl<'t> Table<'t> {
    fn at(memory: &'t Memory, address: Address) -> Option<Self> {
        // Up to .NET 7, a mutex of the system's own size comes before the list of segments.
        memory.slots(address.span(0x200)).find_map(|member| {
            let mut readings = (12..=16).map(|kinds| Self { memory, address, kinds, first_segment: member.value });
            readings.find(|table| table.owns(member.value))
        })
    }

    fn block_bytes(&self) -> u64 {
        HANDLES_IN_A_BLOCK * self.memory.pointer_size()
    }

    fn blocks(&self) -> u64 {
        (SEGMENT_BYTES - SEGMENT_HEADER_BYTES) / self.block_bytes()
    }

    /// The packed header has 16 bytes for each block and 6 for each kind. Its owner follows this link.
    fn next_segment(&self) -> u64 {
        16 * self.blocks() + 6 * self.kinds
    }

    fn owns(&self, segment: Address) -> bool {
        segment.is_aligned(SEGMENT_BYTES)
            && self.memory.pointer(segment + self.next_segment() + self.memory.pointer_size()) == Some(self.address)
    }

    fn handles(&self, segment: Address) -> Option<Vec<Handle>> {
        let (memory, blocks) = (self.memory, self.blocks());
        let codes = memory.bytes(segment + 13 * blocks, blocks).filter(|_| self.owns(segment))?;
        let partners = memory.bytes(segment + 14 * blocks, blocks)?;
        let block = |index: u8| segment + SEGMENT_HEADER_BYTES + u64::from(index) * self.block_bytes();
        let mut handles = Vec::new();
        for (index, (&code, &partner)) in (0..=u8::MAX).zip(codes.iter().zip(&*partners)) {
            // The last kind marks a block that holds another's second words.
            let Some(kind) = HandleKind::of(code.into()).filter(|_| u64::from(code) < self.kinds - 1) else { continue };
            memory.bytes(block(index), self.block_bytes())?;
            // A free handle is null.
            for slot in memory.slots(block(index).span(self.block_bytes())).filter(|slot| !slot.value.is_null()) {
                let dependent = match kind {
                    HandleKind::Dependent => memory.pointer(block(partner) + slot.address.since(block(index)))?,
                    _ => Address::NULL,
                };
                handles.push(Handle { address: slot.address, object: slot.value, kind, dependent });
            }
        }
        Some(handles)
    }
}
