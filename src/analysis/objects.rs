//! Lists objects, reading each as it is written out.

use rustc_hash::FxHashSet;
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::headers::Decoder;
use super::{Session, TypeFilter};
use crate::clr::Runtime;
use crate::heap::header::Header;
use crate::heap::selection::{self, Criteria, Run, RunReader, WantedType, WantedTypes};
use crate::heap::{Census, Collect, Marked, Object};
use crate::report::{HeaderDetail, HeaderList, HeaderState, Kind, ObjectRow, ObjectsReport, PackedObject, has_detail};
use crate::{Address, Result};

#[derive(Debug, Clone, Default)]
pub struct ObjectFilter {
    pub types: TypeFilter,
    pub min_size: u64,
    pub header: Option<HeaderState>,
    pub liveness: Option<Liveness>,
}

/// Whether a root reaches an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Liveness {
    Live,
    Dead,
}

impl ObjectFilter {
    /// What the census must gather for these objects to be listed.
    pub fn collect(&self) -> Collect {
        let needs_starts = self.header.is_none() || self.liveness.is_some();
        if needs_starts { Collect::HEADERS.with_starts() } else { Collect::HEADERS }
    }
}

pub struct ObjectRows<'s, 't> {
    runtime: &'s Runtime<'t>,
    types: WantedTypes,
    /// `None` under a filter on headers, when `headers` is the whole list.
    runs: Option<Vec<Run>>,
    headers: HeaderList,
}

impl<'s, 't> Session<'s, 't> {
    pub fn objects(&self, mut census: Census, filter: &ObjectFilter) -> Result<ObjectsReport<ObjectRows<'s, 't>>> {
        let live = filter.liveness.map(|_| self.live_objects(&census)).transpose()?;
        let takes_address = |address| {
            live.as_ref().is_none_or(|live| live.contains(address) == (filter.liveness == Some(Liveness::Live)))
        };
        let (runtime, decoder) = (self.runtime, Decoder::new(self.runtime, &census));
        let takes_header = |object: &Marked| match filter.header {
            None => has_detail(object.header),
            state => HeaderState::of(Header::of(object.header)) == state,
        };
        let mut marked = std::mem::take(&mut census.marked);
        marked.retain(|run| filter.types.takes_generation(run.generation));
        marked.iter_mut().for_each(|run| run.objects.retain(takes_header));

        let tables: FxHashSet<Address> = match filter.header {
            Some(_) => marked.iter().flat_map(|run| &run.objects).map(|object| object.method_table).collect(),
            None => census.types.keys().copied().collect(),
        };
        let wanted = |table| {
            let name = Some(runtime.type_name(table)).filter(|name| filter.types.takes_name(name))?;
            Some((table, WantedType { name, shape: runtime.tables.shape(table)? }))
        };
        let types: WantedTypes = tables.into_iter().filter_map(wanted).collect();
        let takes_object = |object: &Marked| {
            let size = |wanted: &WantedType| object.size(wanted.shape, runtime.tables.layout.pointer);
            types.get(&object.method_table).is_some_and(|wanted| size(wanted) >= filter.min_size)
                && takes_address(object.address)
        };
        marked.iter_mut().for_each(|run| run.objects.retain(takes_object));

        let headers = decoder.decode_all(marked).list;
        let takes_address = live.is_some().then_some(&takes_address as _);
        let criteria = Criteria { generation: filter.types.generation, min_size: filter.min_size, takes_address };
        let runs = filter.header.is_none().then(|| selection::select(runtime, census, &types, criteria));
        let objects = ObjectRows { runtime, types, runs, headers };
        Ok(ObjectsReport { envelope: self.envelope(Kind::Objects), objects })
    }
}

impl ObjectRows<'_, '_> {
    pub fn matches_no_type(&self) -> bool {
        self.types.is_empty()
    }

    /// Gives each row to `write`, in order of address.
    pub fn try_for_each<E>(&self, mut write: impl FnMut(&ObjectRow) -> Result<(), E>) -> Result<(), E> {
        let Some(runs) = &self.runs else { return self.headers.rows().try_for_each(|row| write(&row)) };
        let (mut reader, mut details) = (RunReader::new(self.runtime, &self.types), self.headers.detailed().peekable());
        for run in runs {
            for (object @ Object { address, header, .. }, name) in reader.objects(run) {
                let mut detail = HeaderDetail::default();
                if has_detail(header) {
                    while details.next_if(|&(marked, _)| marked < address).is_some() {}
                    detail = details.next_if(|&(marked, _)| marked == address).unwrap_or_default().1;
                }
                let size = object.size(self.runtime.tables.layout.pointer);
                let packed = PackedObject { address, size, header, type_index: 0 };
                write(&ObjectRow::new(&packed, name.into(), object.generation, detail))?;
            }
        }
        Ok(())
    }
}

impl Serialize for ObjectRows<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        self.try_for_each(|row| list.serialize_element(row))?;
        list.end()
    }
}
