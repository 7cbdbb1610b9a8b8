//! The fields of a type: their names from metadata, and their places from the runtime.

use super::Runtime;
use super::structure::Structure;
use crate::Address;

/// How far structs within structs are opened.
pub const DEEPEST_STRUCT: usize = 8;

#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    pub row: u32,
    pub declared_by: Address,
    /// From the first field's place or, for a static field, from the base of its kind.
    pub offset: u64,
    pub kind: FieldKind,
    pub storage: Storage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    Boolean,
    Char,
    Signed { bytes: u64 },
    Unsigned { bytes: u64 },
    Float { bytes: u64 },
    Pointer,
    Reference,
    Struct,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Instance,
    Static,
    ThreadStatic,
    /// Constant data in the assembly's file.
    Image,
}

impl FieldKind {
    fn of(element_type: u32) -> Self {
        match element_type {
            0x02 => Self::Boolean,
            0x03 => Self::Char,
            code @ (0x04 | 0x06 | 0x08 | 0x0a) => Self::Signed { bytes: 1 << ((code - 4) / 2) },
            code @ (0x05 | 0x07 | 0x09 | 0x0b) => Self::Unsigned { bytes: 1 << ((code - 5) / 2) },
            0x0c => Self::Float { bytes: 4 },
            0x0d => Self::Float { bytes: 8 },
            0x0e | 0x12 | 0x14 | 0x1c | 0x1d => Self::Reference,
            0x11 => Self::Struct,
            _ => Self::Pointer,
        }
    }
}

impl Runtime<'_> {
    /// The fields that the type itself declares, static ones included.
    pub fn declared_fields(&self, table: Address) -> Option<Vec<Field>> {
        const UNPACKED: u32 = 1 << 30;
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        if self.tables.innermost(table)? != table {
            return Some(Vec::new());
        }
        let definition = self.tables.definition(table)?;
        let declared = self.assembly(definition.module).metadata.as_ref()?.fields(definition.row)?;
        let read = |index: usize| {
            let description = memory.follow(self.tables.class(table)? + 3 * pointer)? + index as u64 * (pointer + 8);
            let (identity, place) = (memory.u32(description + pointer)?, memory.u32(description + pointer + 4)?);
            // Older runtimes keep a hash of the name in the upper bits of a small row number.
            let packed = (identity & UNPACKED == 0).then_some(identity & 0x1_ffff);
            let by_row = |row: u32| declared.binary_search_by_key(&row, |field| field.row).ok();
            let declared = &declared[by_row(identity & 0xff_ffff).or_else(|| by_row(packed?))?];
            let storage = match identity >> 24 & 7 {
                0 => Storage::Instance,
                1 => Storage::Static,
                3 => Storage::ThreadStatic,
                _ => Storage::Image,
            };
            Some(Field {
                name: declared.name.clone(),
                row: declared.row,
                declared_by: table,
                offset: (place & 0x07ff_ffff).into(),
                kind: FieldKind::of(place >> 27),
                storage,
            })
        };
        (0..declared.len()).map(read).collect()
    }

    /// The fields of an instance, those of its base types included, in order of place.
    pub fn instance_fields(&self, table: Address) -> Option<Vec<Field>> {
        let mut fields = Vec::new();
        for ancestor in self.tables.ancestry(table) {
            fields
                .extend(self.declared_fields(ancestor)?.into_iter().filter(|field| field.storage == Storage::Instance));
        }
        fields.sort_by_key(|field| field.offset);
        Some(fields)
    }

    /// How far from an object's address the field of this name lies. A base type's field comes before a
    /// derived type's of the same name.
    pub fn field_offset(&self, table: Address, name: &str) -> Option<u64> {
        let fields = self.tables.ancestry(table).filter_map(|ancestor| self.declared_fields(ancestor)).flatten();
        let field = fields.filter(|field| field.name == name && field.storage == Storage::Instance).last()?;
        Some(self.tables.layout.pointer + field.offset)
    }

    /// What an array holds, and the element's type.
    pub fn element_kind(&self, array: Address) -> Option<(FieldKind, Address)> {
        let (Structure::Vector(element) | Structure::Array { element, .. }) = self.tables.structure(array)? else {
            return None;
        };
        let kind = if self.tables.is_value_type(element) {
            FieldKind::Struct
        } else if self.tables.shape(array)?.has_references {
            FieldKind::Reference
        } else {
            FieldKind::Pointer
        };
        Some((kind, element))
    }

    /// The field or element that lies `offset` bytes from an object's address: `_items`, `[3]`, `[3].value`.
    pub fn reference_name(&self, table: Address, offset: u64) -> Option<String> {
        let (shape, pointer) = (self.tables.shape(table)?, self.tables.layout.pointer);
        let (mut parts, mut owner, mut offset) = (Vec::new(), Some(table), offset.checked_sub(pointer)?);
        if shape.component_size != 0 {
            let (past_first, size) =
                ((offset + 2 * pointer).checked_sub(shape.base_size.into())?, u64::from(shape.component_size));
            parts.push(format!("[{}]", past_first / size));
            owner = self.element_kind(table).filter(|&(kind, _)| kind == FieldKind::Struct).map(|(_, element)| element);
            offset = past_first % size;
        }
        while let Some(table) = owner.filter(|_| parts.len() < DEEPEST_STRUCT) {
            let fields = self.instance_fields(table).unwrap_or_default();
            let holds = |field: &&Field| match field.kind {
                FieldKind::Struct => field.offset <= offset,
                kind => kind == FieldKind::Reference && field.offset == offset,
            };
            let Some(field) = fields.iter().rfind(holds) else { break };
            parts.push(field.name.clone());
            owner = self.struct_type(field);
            offset -= field.offset;
        }
        (!parts.is_empty()).then(|| parts.join("."))
    }

    /// The first `limit` characters of a `System.String`.
    pub fn string(&self, object: Address, limit: u64) -> Option<String> {
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        memory.utf16(object + pointer + 4, limit.min(memory.u32(object + pointer)?.into()))
    }

    /// The method table of the object at `address`.
    pub fn type_of(&self, object: Address) -> Option<Address> {
        let table = Address(self.target.memory.pointer(object)?.0 & !(self.tables.layout.pointer - 1));
        self.reader.is_method_table(table).then_some(table)
    }
}
