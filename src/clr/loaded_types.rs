//! Finds the method table of a type from its place in metadata.

use super::Runtime;
use super::fields::{Field, FieldKind};
use super::metadata::TypeReference;
use super::method_table::Structure;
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
        let object = self.tables.ancestry(known).last()?;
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

    /// From .NET 9: the instantiations and arrays that live with a module. Its hash table of them begins with the
    /// module, a heap and the buckets. Those begin with their count, and an entry is a type and a link.
    pub fn constructed_types(&self, module: Address) -> Vec<Address> {
        const MOST_TYPES: usize = 1 << 22;
        const LONGEST_CHAIN: usize = 1 << 8;
        const WORDS_BEFORE_BUCKETS: u64 = 3;
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        // A chain ends with an odd number.
        let entry = move |link: Address| link.non_null().filter(|link| link.is_aligned(pointer));
        let read = |table: Address| {
            let buckets = memory.follow(table + 2 * pointer).filter(|_| memory.pointer(table) == Some(module))?;
            let count = memory.pointer(buckets).filter(|count| count.0 < MOST_TYPES as u64)?.0;
            let chains = memory.slots((buckets + WORDS_BEFORE_BUCKETS * pointer).span(count * pointer));
            let entries = chains.flat_map(|head| {
                std::iter::successors(entry(head.value), move |&at| entry(memory.pointer(at + pointer)?))
                    .take(LONGEST_CHAIN)
            });
            let types: Vec<Address> =
                entries.take(MOST_TYPES).filter_map(|at| self.mapped_type(memory.pointer(at)?)).collect();
            (!types.is_empty()).then_some(types)
        };
        memory.slots(module.span(MODULE_BYTES)).find_map(|member| read(member.value)).unwrap_or_default()
    }

    /// The type of a struct field that `owner` has. The runtime's table of generic structs is not read.
    pub fn struct_type(&self, owner: Address, field: &Field) -> Option<Address> {
        let module = self.tables.definition(field.declared_by)?.module;
        let definition = match self.assembly(module).metadata.as_ref()?.field_type(field.row)? {
            TypeReference::Argument(place) => {
                let Structure::Defined { arguments } = self.tables.structure(field.declared_by)? else { return None };
                return arguments.get(place).copied();
            }
            TypeReference::Own(row) => Definition { module, row },
            TypeReference::Foreign(nesting) => {
                let named = |module: Address| {
                    Some(Definition { module, row: self.assembly(module).metadata.as_ref()?.find_type(&nesting)? })
                };
                let map = self.type_map(owner)?;
                let mut loaded =
                    self.reader.modules().items.into_iter().filter_map(|module| self.loaded_type(map, named(module)?));
                // Two assemblies may each have a type of one name.
                return loaded.next().filter(|_| loaded.next().is_none());
            }
        };
        self.loaded_type(self.type_map(owner)?, definition)
    }

    /// What an array holds, and the element's type.
    pub fn element_kind(&self, array: Address) -> Option<(FieldKind, Address)> {
        let (Structure::Vector(element) | Structure::Array { element, .. }) = self.tables.structure(array)? else {
            return None;
        };
        let kind = if element.is_aligned(4) && self.tables.is_value_type(element) {
            FieldKind::Struct
        } else if self.tables.shape(array)?.has_references {
            FieldKind::Reference
        } else {
            FieldKind::Pointer
        };
        Some((kind, element))
    }
}
