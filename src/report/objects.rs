//! Single objects with their headers, and a list that holds millions of them.

use std::borrow::Cow;
use std::fmt;

use rustc_hash::FxHashMap;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_with::skip_serializing_none;

use super::Envelope;
use crate::heap::Generation;
use crate::heap::header::Header;
use crate::{Address, Word};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ObjectRow<'a> {
    pub address: Address,
    #[serde(rename = "type")]
    pub type_name: Cow<'a, str>,
    pub size: u64,
    pub generation: Generation,
    pub header: Word,
    /// Absent if the header shows nothing.
    pub state: Option<HeaderState>,
    pub sync_block: Option<SyncBlockRef>,
    /// From the header, or from the sync block that it moved into.
    pub hash_code: Option<u32>,
    /// Only while the object's monitor is held or waited for.
    pub lock: Option<Hold>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum HeaderState {
    #[value(alias = "thin_lock")]
    ThinLock,
    #[value(alias = "hash_code")]
    HashCode,
    #[value(alias = "sync_block")]
    SyncBlock,
}

impl HeaderState {
    pub fn of(header: Header) -> Option<Self> {
        match header {
            Header::Plain => None,
            Header::ThinLock => Some(Self::ThinLock),
            Header::HashCode(_) => Some(Self::HashCode),
            Header::SyncBlock { .. } => Some(Self::SyncBlock),
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct SyncBlockRef {
    pub index: u32,
    pub address: Option<Address>,
}

/// Who holds a lock, and how many wait for it.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    /// A managed thread id.
    pub owner: Option<u32>,
    /// How many times the owner entered. Absent if nobody holds the lock.
    pub depth: Option<u32>,
    /// Threads blocked in Enter, not those in `Monitor.Wait`.
    pub waiting: u32,
}

/// What a header's word does not itself say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HeaderDetail {
    pub sync_block: Address,
    pub hash_code: Option<u32>,
    pub lock: Option<Hold>,
}

impl<'a> ObjectRow<'a> {
    pub fn new(object: &PackedObject, type_name: Cow<'a, str>, generation: Generation, detail: HeaderDetail) -> Self {
        let header = Header::of(object.header);
        let (sync_block, hash_code) = match header {
            Header::SyncBlock { index } => {
                (Some(SyncBlockRef { index, address: detail.sync_block.non_null() }), detail.hash_code)
            }
            Header::HashCode(code) => (None, Some(code)),
            _ => (None, None),
        };
        let (address, size, state) = (object.address, object.size, HeaderState::of(header));
        Self {
            address,
            type_name,
            size,
            generation,
            header: Word(object.header),
            state,
            sync_block,
            hash_code,
            lock: detail.lock,
        }
    }
}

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

#[derive(Clone, Copy)]
pub struct PackedObject {
    pub address: Address,
    pub size: u64,
    pub header: u32,
    /// An index into the list's type names.
    pub type_index: u32,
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
        let mut indices: FxHashMap<String, u32> = FxHashMap::default();
        while let Some(row) = rows.next_element::<ObjectRow>()? {
            let type_index = *indices.entry(row.type_name.into_owned()).or_insert_with_key(|name| {
                self.type_names.push(name.clone());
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

/// `L` writes the rows as they are found, so that none is kept.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ObjectsReport")]
pub struct ObjectsReport<L> {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub objects: L,
}
