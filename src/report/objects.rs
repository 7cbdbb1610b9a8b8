//! Single objects with their headers.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Envelope;
use crate::heap::Generation;
use crate::heap::header::Header;
use crate::{Address, Word};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ObjectRow<'a> {
    pub address: Address,
    #[serde(rename = "type", borrow)]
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
    #[inline(always)]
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

#[derive(Clone, Copy)]
pub struct PackedObject {
    pub address: Address,
    pub size: u64,
    pub header: u32,
    /// An index into the type names of a list of headers.
    pub type_index: u32,
}

/// `L` writes the rows as they are found, so that none is kept.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ObjectsReport")]
pub struct ObjectsReport<L> {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub objects: L,
}
