//! One object: its header bit by bit, its lock and its fields.

mod fields;
mod header_bits;

use super::Session;
use crate::clr::Runtime;
use crate::heap::{Census, Object};
use crate::report::{InspectReport, Kind, ObjectRow, PackedObject, WaitKind};
use crate::{Address, Result};

const CHARACTERS_SHOWN: u64 = 4096;

impl Session<'_, '_> {
    pub fn inspect(&self, mut census: Census, address: Address) -> Result<InspectReport> {
        let runtime = self.runtime;
        let object = census.object_at(runtime, address)?;
        forget_other_headers(runtime, &mut census, &object);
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
        let fields = if is_string { None } else { fields::list(runtime, &object) };
        Ok(InspectReport {
            envelope: self.envelope(Kind::Inspect),
            object: ObjectRow::new(&packed, named.name.into(), object.generation, detail.unwrap_or_default()),
            offset: address.since(object.address),
            method_table: object.method_table,
            module: named.module,
            header_bits: header_bits::explain(runtime, object.header),
            awaiting_pulse: pulse.map(|(&thread, _)| thread).collect(),
            locks: locking.locks.into_iter().filter(|lock| lock.object == object.address).collect(),
            length: (object.shape.component_size != 0).then_some(object.length),
            text: is_string.then(|| runtime.string(object.address, CHARACTERS_SHOWN)).flatten(),
            fields,
        })
    }
}

/// Only a `Lock` needs them: from .NET 11 it may be another object's monitor, and then is no lock in its own right.
fn forget_other_headers(runtime: &Runtime, census: &mut Census, object: &Object) {
    if !runtime.is_core_type(object.method_table, "System.Threading.Lock") {
        census.marked.iter_mut().for_each(|run| run.objects.retain(|marked| marked.address == object.address));
        census.locks.clear();
    }
}
