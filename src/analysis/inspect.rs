//! One object: its header bit by bit, its lock and its fields.

use super::Session;
use super::headers::{Owners, thin_lock_reading};
use crate::clr::Runtime;
use crate::clr::fields::FieldKind;
use crate::clr::layout::ThinLockBits;
use crate::heap::header::{HASH_OR_INDEX, Header};
use crate::heap::{Census, Object};
use crate::report::{BitGroup, FieldValue, InspectReport, Kind, ObjectRow, PackedObject, WaitKind};
use crate::{Address, Result};

const ELEMENTS_SHOWN: u32 = 100;
const CHARACTERS_SHOWN: u64 = 4096;
const CHARACTERS_IN_A_FIELD: u64 = 100;
const MOST_FIELDS: usize = 10_000;
const DEEPEST_STRUCT: usize = 8;

impl Session<'_, '_> {
    pub fn inspect(&self, mut census: Census, address: Address) -> Result<InspectReport> {
        let runtime = self.runtime;
        let object = census.object_at(runtime, address)?;
        let (headers, locking) = self.headers_and_locks(&mut census);
        let detail = headers.objects.detailed().find(|&(marked, _)| marked == object.address).map(|(_, detail)| detail);
        let packed = PackedObject {
            address: object.address,
            size: object.size(runtime.tables.layout.pointer),
            header: object.header,
            type_index: 0,
        };
        let named = runtime.named_type(object.method_table);
        let pulse =
            locking.blocked.iter().filter(|(_, wait)| wait.object == object.address && wait.kind == WaitKind::Wait);
        let is_string = runtime.tables.is_string(object.method_table);
        let fields = if is_string { None } else { fields(runtime, &object) };
        Ok(InspectReport {
            envelope: self.envelope(Kind::Inspect),
            object: ObjectRow::new(&packed, named.name.into(), object.generation, detail.unwrap_or_default()),
            offset: address.since(object.address),
            method_table: object.method_table,
            module: named.module,
            header_bits: header_bits(runtime, object.header),
            awaiting_pulse: pulse.map(|(&thread, _)| thread).collect(),
            locks: locking.locks.into_iter().filter(|lock| lock.object == object.address).collect(),
            length: (object.shape.component_size != 0).then_some(object.length),
            text: is_string.then(|| runtime.string(object.address, CHARACTERS_SHOWN)).flatten(),
            fields,
        })
    }
}

fn header_bits(runtime: &Runtime, word: u32) -> Vec<BitGroup> {
    let (mut groups, mut high) = (Vec::new(), 32);
    let mut down_to = |low: u32, meaning: &dyn Fn(u32) -> String| {
        let value = word >> low & ((1 << (high - low)) - 1);
        groups.push(BitGroup { high: high - 1, low, value, meaning: meaning(value) });
        high = low;
    };
    let flag =
        |clear: &'static str, set: &'static str| move |value: u32| if value == 0 { clear } else { set }.to_owned();
    down_to(31, &flag("unused", "unused, or a string flag of old runtimes"));
    down_to(30, &flag("no finalizer has run or been suppressed", "the finalizer has run or is suppressed"));
    down_to(29, &flag("not pinned by a collection", "pinned by the collection under way"));
    down_to(28, &flag("no thread is changing the header", "a thread is changing the header"));
    down_to(27, &flag("the rest is a thin lock", "the rest is a hash code or a sync block index"));
    if word & HASH_OR_INDEX != 0 {
        down_to(26, &flag("it is a sync block index", "it is a hash code"));
        down_to(0, &|value| {
            if matches!(Header::of(word), Header::HashCode(_)) {
                format!("hash code {value}")
            } else {
                format!("sync block {value}")
            }
        });
    } else if let Some(bits) = thin_lock_reading(runtime, &Owners::new(runtime), word) {
        let unused = if runtime.module.version.is_framework() { "the AppDomain's index" } else { "unused" };
        down_to(bits.owner_bits + ThinLockBits::RECURSION_BITS, &|_| unused.to_owned());
        down_to(bits.owner_bits, &|again| {
            if again == 0 {
                "not re-entered".to_owned()
            } else {
                format!("re-entries: {again}, so the depth is {}", again + 1)
            }
        });
        down_to(0, &|owner| {
            if owner == 0 { "no owner: not locked".to_owned() } else { format!("owned by thread {owner}") }
        });
    } else {
        down_to(0, &|_| "an owner and a depth, divided in one of two ways".to_owned());
    }
    groups
}

fn fields(runtime: &Runtime, object: &Object) -> Option<Vec<FieldValue>> {
    let mut lister = Lister { runtime, object: object.address, values: Vec::new() };
    let pointer = runtime.tables.layout.pointer;
    if object.shape.component_size == 0 {
        lister.add_fields("", object.method_table, pointer, 0)?;
    } else {
        let (kind, element) = runtime.element_kind(object.method_table)?;
        let first = u64::from(object.shape.base_size) - pointer;
        for index in 0..object.length.min(ELEMENTS_SHOWN) {
            let offset = first + u64::from(index) * u64::from(object.shape.component_size);
            lister.add(format!("[{index}]"), kind, Some(element), offset, 0);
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
    fn add_fields(&mut self, prefix: &str, table: Address, start: u64, depth: usize) -> Option<()> {
        for field in self.runtime.instance_fields(table)? {
            let inner = (field.kind == FieldKind::Struct).then(|| self.runtime.struct_type(table, &field)).flatten();
            self.add(format!("{prefix}{}", field.name), field.kind, inner, start + field.offset, depth);
        }
        Some(())
    }

    /// A struct is listed as its own fields.
    fn add(&mut self, name: String, kind: FieldKind, struct_type: Option<Address>, offset: u64, depth: usize) {
        let (runtime, place) = (self.runtime, self.object + offset);
        // A primitive is a struct of one field, which is shown under the outer name.
        let own = struct_type.filter(|_| kind == FieldKind::Struct).and_then(|table| runtime.instance_fields(table));
        let kind = match own.as_deref() {
            Some([only])
                if only.kind != FieldKind::Struct && ["m_value", "_value", "value__"].contains(&&*only.name) =>
            {
                only.kind
            }
            _ => kind,
        };
        let opened = struct_type.filter(|_| kind == FieldKind::Struct && depth < DEEPEST_STRUCT);
        if self.values.len() >= MOST_FIELDS
            || opened.and_then(|table| self.add_fields(&format!("{name}."), table, offset, depth + 1)).is_some()
        {
            return;
        }
        let referent = runtime.target.memory.follow(place).filter(|_| kind == FieldKind::Reference);
        let table = referent.and_then(|referent| runtime.type_of(referent));
        let text = referent
            .filter(|_| table.is_some_and(|table| runtime.tables.is_string(table)))
            .and_then(|string| runtime.string(string, CHARACTERS_IN_A_FIELD));
        self.values.push(FieldValue {
            name,
            offset,
            value: value(runtime, kind, place),
            type_name: table.map(|table| runtime.type_name(table)),
            text,
        });
    }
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
