//! The objects whose header shows something, in a list that holds millions of them.

use std::borrow::Cow;
use std::fmt;

use rustc_hash::FxHashMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{HeaderDetail, ObjectRow, PackedObject};
use crate::Address;
use crate::heap::Generation;
use crate::heap::header::Header;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Headers {
    pub counts: HeaderCounts,
    /// Every object whose header shows something, by address.
    pub objects: HeaderList,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct HeaderCounts {
    pub thin_lock: u64,
    pub hash_code: u64,
    pub sync_block: u64,
}

pub struct PackedRun {
    pub generation: Generation,
    pub objects: Vec<PackedObject>,
}

/// Rows at 24 bytes each.
#[derive(Default)]
pub struct HeaderList {
    pub type_names: Vec<String>,
    pub runs: Vec<PackedRun>,
    /// One for each thin lock and sync block, in the rows' order.
    pub details: Vec<HeaderDetail>,
}

impl HeaderList {
    /// The address and the detail of each thin lock and sync block.
    pub fn detailed(&self) -> impl Iterator<Item = (Address, HeaderDetail)> {
        let objects = self.runs.iter().flat_map(|run| &run.objects).filter(|object| has_detail(object.header));
        self.details.iter().zip(objects).map(|(&detail, object)| (object.address, detail))
    }

    pub fn rows(&self) -> impl Iterator<Item = ObjectRow<'_>> {
        let mut details = self.details.iter().copied();
        self.runs.iter().flat_map(|run| run.objects.iter().map(|object| (object, run.generation))).map(
            move |(object, generation)| {
                let detail = if has_detail(object.header) { details.next() } else { None };
                ObjectRow::new(
                    object,
                    self.type_names[object.type_index as usize].as_str().into(),
                    generation,
                    detail.unwrap_or_default(),
                )
            },
        )
    }
}

pub fn has_detail(header: u32) -> bool {
    matches!(Header::of(header), Header::ThinLock | Header::SyncBlock { .. })
}

impl Serialize for HeaderList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}

impl<'de> Deserialize<'de> for HeaderList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> de::Visitor<'de> for HeaderList {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of objects")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut rows: A) -> Result<Self, A::Error> {
        let mut indices: FxHashMap<Cow<str>, u32> = FxHashMap::default();
        while let Some(row) = rows.next_element::<ObjectRow>()? {
            let type_index = *indices.entry(row.type_name).or_insert_with_key(|name| {
                self.type_names.push(name.to_string());
                self.type_names.len() as u32 - 1
            });
            let object = PackedObject { address: row.address, size: row.size, header: row.header.0, type_index };
            match self.runs.last_mut().filter(|run| run.generation == row.generation) {
                Some(run) => run.objects.push(object),
                None => self.runs.push(PackedRun { generation: row.generation, objects: vec![object] }),
            }
            let sync_block = row.sync_block.and_then(|block| block.address).unwrap_or_default();
            self.details.extend(has_detail(object.header).then_some(HeaderDetail {
                sync_block,
                hash_code: row.hash_code,
                lock: row.lock,
            }));
        }
        Ok(self)
    }
}

impl JsonSchema for HeaderList {
    fn schema_name() -> Cow<'static, str> {
        "HeaderList".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<ObjectRow>::json_schema(generator)
    }
}
