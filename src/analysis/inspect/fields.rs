//! Lists the values in an object's fields or an array's elements.

use crate::Address;
use crate::clr::Runtime;
use crate::clr::fields::{DEEPEST_STRUCT, Field, FieldKind};
use crate::heap::Object;
use crate::report::FieldValue;

const ELEMENTS_SHOWN: u32 = 100;
const CHARACTERS_SHOWN: u64 = 100;
const MOST_FIELDS: usize = 10_000;

pub fn list(runtime: &Runtime, object: &Object) -> Option<Vec<FieldValue>> {
    let mut lister = Lister { runtime, object: object.address, values: Vec::new() };
    let pointer = runtime.tables.layout.pointer;
    if object.shape.component_size == 0 {
        lister.add_fields("", &runtime.instance_fields(object.method_table)?, pointer, 0);
    } else {
        let (kind, element) = runtime.element_kind(object.method_table)?;
        let members = (kind == FieldKind::Struct).then(|| runtime.instance_fields(element)).flatten();
        let first = u64::from(object.shape.base_size) - pointer;
        for index in 0..object.length.min(ELEMENTS_SHOWN) {
            let offset = first + u64::from(index) * u64::from(object.shape.component_size);
            lister.add(format!("[{index}]"), kind, members.as_deref(), offset, 0);
        }
    }
    Some(lister.values)
}

struct Lister<'r, 't> {
    runtime: &'r Runtime<'t>,
    object: Address,
    values: Vec<FieldValue>,
}

impl Lister<'_, '_> {
    fn add_fields(&mut self, prefix: &str, fields: &[Field], start: u64, depth: usize) {
        for field in fields {
            let members = self.runtime.struct_type(field).and_then(|table| self.runtime.instance_fields(table));
            self.add(format!("{prefix}{}", field.name), field.kind, members.as_deref(), start + field.offset, depth);
        }
    }

    /// A struct is listed as its `members`, if they are known.
    fn add(&mut self, name: String, kind: FieldKind, members: Option<&[Field]>, offset: u64, depth: usize) {
        match members {
            _ if self.values.len() >= MOST_FIELDS => {}
            Some([only]) if is_wrapped_value(only) => self.add_value(name, only.kind, offset + only.offset),
            Some(members) if depth < DEEPEST_STRUCT => self.add_fields(&(name + "."), members, offset, depth + 1),
            _ => self.add_value(name, kind, offset),
        }
    }

    fn add_value(&mut self, name: String, kind: FieldKind, offset: u64) {
        let (runtime, place) = (self.runtime, self.object + offset);
        let referent = runtime.target.memory.follow(place).filter(|_| kind == FieldKind::Reference);
        let table = referent.and_then(|referent| runtime.type_of(referent));
        let text = referent
            .filter(|_| table.is_some_and(|table| runtime.tables.is_string(table)))
            .and_then(|string| runtime.string(string, CHARACTERS_SHOWN));
        self.values.push(FieldValue {
            name,
            offset,
            value: value(runtime, kind, place),
            type_name: table.map(|table| runtime.type_name(table)),
            text,
        });
    }
}

/// A primitive or an enum is a struct of one field, which is shown under the outer name.
fn is_wrapped_value(field: &Field) -> bool {
    field.kind != FieldKind::Struct && ["m_value", "_value", "value__"].contains(&field.name.as_str())
}

fn value(runtime: &Runtime, kind: FieldKind, place: Address) -> Option<String> {
    let memory = &runtime.target.memory;
    let unsigned =
        |bytes: u64| Some(memory.bytes(place, bytes)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)));
    Some(match kind {
        FieldKind::Boolean => (memory.u8(place)? != 0).to_string(),
        FieldKind::Char => memory.utf16(place, 1)?,
        FieldKind::Signed { bytes } => ((unsigned(bytes)? << (64 - 8 * bytes)) as i64 >> (64 - 8 * bytes)).to_string(),
        FieldKind::Unsigned { bytes } => unsigned(bytes)?.to_string(),
        FieldKind::Float { bytes: 4 } => format!("{:?}", f32::from_bits(memory.u32(place)?)),
        FieldKind::Float { .. } => format!("{:?}", f64::from_bits(memory.u64(place)?)),
        FieldKind::Pointer => memory.pointer(place)?.to_string(),
        FieldKind::Reference => {
            memory.pointer(place)?.non_null().map_or_else(|| "null".to_owned(), |object| object.to_string())
        }
        FieldKind::Struct => return None,
    })
}
