//! Finds the method table of a type from its place in metadata.

use super::Runtime;
use super::reader::{Definition, Listed};
use crate::Address;

/// No version's module structure is longer.
pub const MODULE_BYTES: u64 = 0x800;

/// Where every module keeps its method tables by row: a chain of blocks, each a link, an array and a count.
#[derive(Clone, Copy)]
pub struct TypeMap {
    offset: u64,
}

impl Runtime<'_> {
    /// Learns the map's place from `System.Object`, which is the root of any `known` type.
    pub fn type_map(&self, known: Address) -> Option<TypeMap> {
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        let object = self.tables.root(known);
        let Definition { module, row } = self.tables.definition(object)?;
        let array = memory
            .slots(module.span(128 * pointer))
            .find(|array| memory.pointer(array.value + u64::from(row) * pointer) == Some(object))?;
        Some(TypeMap { offset: (array.address - pointer).since(module) })
    }

    /// The map's arrays, each with its length.
    fn map_blocks(&self, map: TypeMap, module: Address) -> Vec<(Address, u32)> {
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        let read = |block| {
            Some(((memory.pointer(block + pointer)?, memory.u32(block + 2 * pointer)?), memory.pointer(block)?))
        };
        Listed::follow(module + map.offset, read).items
    }

    fn mapped_type(&self, entry: Address) -> Option<Address> {
        Address(entry.0 & !3).non_null().filter(|&table| self.tables.is_valid(table))
    }

    /// `None` if the process has not loaded the type.
    pub fn loaded_type(&self, map: TypeMap, definition: Definition) -> Option<Address> {
        let mut row = definition.row;
        for (array, count) in self.map_blocks(map, definition.module) {
            if row < count {
                return self
                    .mapped_type(self.target.memory.pointer(array + u64::from(row) * self.tables.layout.pointer)?);
            }
            row -= count;
        }
        None
    }

    /// The types that a module defines and the process has loaded.
    pub fn loaded_types(&self, map: TypeMap, module: Address) -> impl Iterator<Item = Address> {
        const MOST_ROWS: usize = 1 << 24;
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        let blocks = self.map_blocks(map, module).into_iter();
        let entries = blocks.flat_map(move |(array, count)| memory.slots(array.span(u64::from(count) * pointer)));
        entries.take(MOST_ROWS).filter_map(|entry| self.mapped_type(entry.value))
    }

    /// The instantiations of generic types that live with a module.
    pub fn instantiations(&self, module: Address) -> impl Iterator<Item = Address> {
        const MOST_ENTRIES: usize = 1 << 22;
        const LONGEST_CHAIN: usize = 1 << 8;
        let (memory, layout) = (&self.target.memory, self.tables.layout);
        // The module has several hash tables, which each begin with the module, and one holds these types. The
        // one by name holds types too, so it does not do to stop at the first that has any.
        let members = memory.slots(module.span(MODULE_BYTES)).map(|member| member.value);
        let tables = members.filter(move |&table| memory.pointer(table) == Some(module));
        let heads =
            tables.filter_map(move |table| layout.hash_buckets(memory, table)).flat_map(|all| memory.slots(all));
        // An entry is a type and a link. A chain ends with null or an odd number.
        let entry = move |link: Address| link.non_null().filter(|link| link.is_aligned(layout.pointer));
        let entries = heads.take(MOST_ENTRIES).flat_map(move |head| {
            std::iter::successors(entry(head.value), move |&at| entry(memory.pointer(at + layout.pointer)?))
                .take(LONGEST_CHAIN)
        });
        let types = entries.take(MOST_ENTRIES).filter_map(|at| self.mapped_type(memory.pointer(at)?));
        types.filter(|&table| self.tables.is_generic(table))
    }
}
