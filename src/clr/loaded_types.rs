//! Finds the method table of a type from its place in metadata.

use super::Runtime;
use super::fields::{Field, FieldKind};
use super::metadata::TypeReference;
use super::method_table::Structure;
use super::reader::{Definition, Listed};
use crate::Address;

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

    /// `None` if the process has not loaded the type.
    pub fn loaded_type(&self, map: TypeMap, definition: Definition) -> Option<Address> {
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        let read = |block| {
            Some(((memory.pointer(block + pointer)?, memory.u32(block + 2 * pointer)?), memory.pointer(block)?))
        };
        let mut row = definition.row;
        for (array, count) in Listed::follow(definition.module + map.offset, read).items {
            if row < count {
                let table = Address(memory.pointer(array + u64::from(row) * pointer)?.0 & !3);
                return self.tables.is_valid(table).then_some(table);
            }
            row -= count;
        }
        None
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
