//! Lists objects, reading each as it is written out.

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::{Session, TypeFilter};
use crate::Address;
use crate::clr::Runtime;
use crate::heap::header::Header;
use crate::heap::{Census, ObjectReader, Span};
use crate::report::{HeaderList, HeaderState, Kind, ObjectRow, ObjectsReport, PackedObject};

#[derive(Debug, Clone, Default)]
pub struct ObjectFilter {
    pub types: TypeFilter,
    pub min_size: u64,
    pub header: Option<HeaderState>,
}

pub struct ObjectRows<'s, 't> {
    runtime: &'s Runtime<'t>,
    filter: ObjectFilter,
    /// Of the types that the filter takes, by method table.
    names: FxHashMap<Address, String>,
    runs: Vec<Span>,
    headers: HeaderList,
}

impl<'s, 't> Session<'s, 't> {
    pub fn objects(&self, mut census: Census, filter: ObjectFilter) -> ObjectsReport<ObjectRows<'s, 't>> {
        let runtime = self.runtime;
        let headers = self.headers_and_locks(&mut census).0.objects;
        let mut names: FxHashMap<Address, String> =
            census.types.keys().map(|&table| (table, runtime.type_name(table))).collect();
        names.retain(|_, name| filter.types.takes_name(name));
        census.runs.retain(|run| filter.types.takes_generation(run.generation) && !names.is_empty());
        ObjectsReport {
            envelope: self.envelope(Kind::Objects),
            objects: ObjectRows { runtime, filter, names, runs: census.runs, headers },
        }
    }
}

impl ObjectRows<'_, '_> {
    /// Gives each row to `write`, in order of address.
    pub fn try_for_each<E>(&self, mut write: impl FnMut(&ObjectRow) -> Result<(), E>) -> Result<(), E> {
        let filter = &self.filter;
        if filter.header.is_some() {
            let names: Vec<bool> = self.headers.type_names.iter().map(|name| filter.types.takes_name(name)).collect();
            let taken =
                self.headers.runs.iter().flat_map(|run| &run.objects).map(|object| names[object.type_index as usize]);
            let rows = self.headers.rows().zip(taken).filter_map(|(row, taken)| taken.then_some(row));
            let mut rows = rows.filter(|row| {
                row.state == filter.header
                    && row.size >= filter.min_size
                    && filter.types.takes_generation(row.generation)
            });
            return rows.try_for_each(|row| write(&row));
        }
        let (mut reader, mut details) = (ObjectReader::new(self.runtime), self.headers.detailed().peekable());
        let pointer = self.runtime.tables.layout.pointer;
        for run in &self.runs {
            for object in reader.walk(run.range.start, run) {
                let size = object.size(pointer);
                let Some(name) = self.names.get(&object.method_table).filter(|_| size >= filter.min_size) else {
                    continue;
                };
                let mut detail = None;
                if Header::of(object.header) != Header::Plain {
                    while details.next_if(|&(address, _)| address < object.address).is_some() {}
                    detail = details.next_if(|&(address, _)| address == object.address).map(|(_, detail)| detail);
                }
                let packed = PackedObject { address: object.address, size, header: object.header, type_index: 0 };
                write(&ObjectRow::new(&packed, name.into(), run.generation, detail.unwrap_or_default()))?;
            }
        }
        Ok(())
    }
}

impl Serialize for ObjectRows<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut list = serializer.serialize_seq(None)?;
        self.try_for_each(|row| list.serialize_element(row))?;
        list.end()
    }
}
