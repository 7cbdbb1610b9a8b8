//! Rebuilds a Reflection.Emit module's metadata from the emitter's own tables. Early patches of
//! .NET 6 keep no copy for debuggers.

use super::{Bytes, Metadata, SIGNATURE};
use crate::Address;
use crate::clr::reader::Listed;
use crate::target::Memory;

const TABLES: u64 = 45;
const TYPE_TABLE: usize = 2;
/// A type's row while every index takes two bytes. The emitter widens them all at once, which the
/// file format cannot express.
const NARROW_TYPE_ROW: usize = 14;

impl<'t> Metadata<'t> {
    pub fn of_emitter(memory: &'t Memory, module: Address) -> Option<Self> {
        let pointer = memory.pointer_size();
        let members = |record: Address| memory.slots(record.span(12 * pointer)).map(|slot| slot.value);
        // From the module to its file, that file's emitter, and the emitter's store.
        let stores = members(memory.follow(module + 2 * pointer)?).flat_map(members);
        let mut pools = stores.flat_map(|store| memory.slots(store.span(0x800))).filter(|slot| !slot.value.is_null());
        let (first, stride) = pools.find_map(|pool| {
            let repeats = |&stride: &u64| {
                (1..TABLES).all(|table| memory.pointer(pool.address + table * stride) == Some(pool.value))
            };
            let stride = (8..16).map(|words| words * pointer).find(repeats)?;
            (memory.u32(pool.address + (TYPE_TABLE as u64 + 1) * stride - pointer)? as usize == NARROW_TYPE_ROW)
                .then_some((pool.address, stride))
        })?;

        let mut tables = [&[0, 0, 0, 0, 2, 0, 0, 1][..], &((1_u64 << TABLES) - 1).to_le_bytes(), &[0; 8]].concat();
        let mut rows = Vec::new();
        for pool in (0..TABLES).map(|table| first + table * stride) {
            let bytes = contents(memory, pool)?;
            tables.extend(
                (bytes.len() as u32).checked_div(memory.u32(pool + stride - pointer)?).unwrap_or(0).to_le_bytes(),
            );
            rows.extend(bytes);
        }
        tables.extend(rows);
        // The pools of strings and of blobs come a little later. Each begins with one empty entry.
        let table_methods = memory.pointer(first)?;
        let is_pool = |methods: Address| methods.0.abs_diff(table_methods.0) < 1 << 20;
        let later = memory.slots((first + TABLES * stride).span(128 * pointer)).filter(|slot| is_pool(slot.value));
        let mut heaps =
            later.filter_map(|pool| contents(memory, pool.address).filter(|bytes| bytes.first() == Some(&0)));
        Self::parse(Bytes::Dump(
            assemble([(b"#-\0\0", tables), (b"#Strings\0\0\0\0", heaps.next()?), (b"#Blob\0\0\0", heaps.next()?)])
                .into(),
        ))
    }
}

/// A pool is a table of methods, then a chain of segments: data, link, capacity and length.
fn contents(memory: &Memory, pool: Address) -> Option<Vec<u8>> {
    const MOST_BYTES: u32 = 1 << 20;
    let (pointer, mut bytes) = (memory.pointer_size(), Vec::new());
    let segments = Listed::follow(pool + pointer, |segment| {
        let length =
            memory.u32(segment + 2 * pointer + 4).filter(|&length| length <= MOST_BYTES - bytes.len() as u32)?;
        bytes.extend_from_slice(&memory.bytes(memory.pointer(segment)?, length.into())?);
        Some(((), memory.pointer(segment + pointer)?))
    });
    segments.whole.then_some(bytes)
}

/// The streams under a metadata root, as ECMA-335 II.24.2 lays it out.
fn assemble(streams: [(&[u8], Vec<u8>); 3]) -> Vec<u8> {
    let mut root = [&SIGNATURE[..], &[1, 0, 1, 0, 0, 0, 0, 0, 4, 0, 0, 0], b"v4\0\0", &[0, 0, 3, 0]].concat();
    let mut offset = root.len() + streams.iter().map(|(name, _)| 8 + name.len()).sum::<usize>();
    for (name, bytes) in &streams {
        root.extend([&(offset as u32).to_le_bytes()[..], &(bytes.len() as u32).to_le_bytes(), name].concat());
        offset += bytes.len();
    }
    streams.into_iter().for_each(|(_, bytes)| root.extend(bytes));
    root
}
