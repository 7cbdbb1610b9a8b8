//! Finds the type of a field that holds a struct. The runtime keeps none with the field, so it follows from
//! the field's signature.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Runtime;
use super::candidates::only;
use super::fields::{Field, FieldKind};
use super::memo::Memo;
use super::metadata::{FieldType, TypeReference};
use super::reader::Definition;
use super::type_name::Nesting;
use crate::Address;

/// All that a type argument does to a layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Content {
    Reference,
    /// By its canonical method table.
    Value(Address),
}

#[derive(Default)]
pub struct StructTypes {
    by_name: Memo<Nesting, Option<Address>>,
    generic: OnceLock<FxHashMap<(Definition, Vec<Content>), Address>>,
}

impl Runtime<'_> {
    /// A method table with the struct's layout. Of a generic struct, it is the one that instantiations over
    /// classes share, as the process may have loaded no other.
    pub fn struct_type(&self, field: &Field) -> Option<Address> {
        let module = self.tables.definition(field.declared_by).filter(|_| field.kind == FieldKind::Struct)?.module;
        let declared = self.assembly(module).metadata.as_ref()?.field_type(field.row)?;
        match self.content(&declared, field.declared_by)? {
            Content::Value(table) => Some(table),
            Content::Reference => None,
        }
    }

    fn content(&self, declared: &FieldType, owner: Address) -> Option<Content> {
        let (definition, arguments) = match declared {
            FieldType::Reference => return Some(Content::Reference),
            FieldType::Argument(place) => return self.content_of(*self.tables.arguments(owner)?.get(*place)?),
            FieldType::Value { definition, arguments } => (definition, arguments),
        };
        let defined = match definition {
            &TypeReference::Own(row) => {
                self.loaded_type(self.type_map(owner)?, Definition { row, ..self.tables.definition(owner)? })
            }
            TypeReference::Foreign(name) => self.struct_types.by_name.get(name.clone(), || self.named(name, owner)),
        }?;
        if arguments.is_empty() {
            return Some(Content::Value(defined));
        }
        let contents = arguments.iter().map(|argument| self.content(argument, owner)).collect::<Option<_>>()?;
        let generic = self.struct_types.generic.get_or_init(|| self.generic_structs());
        generic.get(&(self.tables.definition(defined)?, contents)).copied().map(Content::Value)
    }

    fn content_of(&self, handle: Address) -> Option<Content> {
        match self.tables.is_value_type(handle) {
            true => self.tables.canonical(handle).map(Content::Value),
            false => Some(Content::Reference),
        }
    }

    /// `known` is any type.
    fn named(&self, name: &Nesting, known: Address) -> Option<Address> {
        let map = self.type_map(known)?;
        // Two assemblies may each have a type of one name.
        only(self.reader.modules().items.into_iter().filter_map(|module| {
            let row = self.assembly(module).metadata.as_ref()?.find_type(name)?;
            self.loaded_type(map, Definition { module, row })
        }))
    }

    fn generic_structs(&self) -> FxHashMap<(Definition, Vec<Content>), Address> {
        let tables = self.tables;
        let keyed = |table: Address| {
            // A type parameter, which has no method table, marks a type that no field has.
            let content = |handle| self.content_of(handle).filter(|_| tables.has_method_table(handle));
            let contents = tables.arguments(table)?.into_iter().map(content).collect::<Option<_>>()?;
            Some(((tables.definition(table)?, contents), table))
        };
        let all = self.reader.modules().items.into_iter().flat_map(|module| self.instantiations(module));
        all.filter(|&table| tables.is_value_type(table) && tables.canonical(table) == Some(table))
            .filter_map(keyed)
            .collect()
    }
}
