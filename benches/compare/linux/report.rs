//! The parts of `analyze --json` and `retained --json` that the ClrMD driver writes too.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, de};

#[derive(Deserialize)]
pub struct Report {
    pub heap: Heap,
    pub headers: Headers,
}

#[derive(Deserialize)]
pub struct Retention {
    pub reachable: Tally,
}

#[derive(Deserialize)]
pub struct Heap {
    pub generations: BTreeMap<Generation, FreeBlocks>,
    pub types: Vec<TypeRow>,
}

impl Heap {
    pub fn objects(&self) -> u64 {
        self.types.iter().flat_map(|row| row.generations.values()).map(|tally| tally.objects).sum()
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Generation {
    Gen0,
    Gen1,
    Gen2,
    Loh,
    Poh,
    Frozen,
    Unknown,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
pub struct FreeBlocks {
    free_objects: u64,
    free_bytes: u64,
}

#[derive(Deserialize)]
pub struct TypeRow {
    pub method_table: Hex,
    pub generations: BTreeMap<Generation, Tally>,
}

#[derive(Debug, Deserialize, PartialEq)]
pub struct Tally {
    pub objects: u64,
    pub bytes: u64,
}

#[derive(Deserialize)]
pub struct Headers {
    pub objects: Vec<MarkedObject>,
}

#[derive(Debug, Deserialize, PartialEq)]
pub struct MarkedObject {
    pub address: Hex,
    size: u64,
    generation: Generation,
    header: Hex,
    state: HeaderState,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum HeaderState {
    ThinLock,
    HashCode,
    SyncBlock,
}

/// A number written as a `0x` string, so that leading zeros make no difference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hex(u64);

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = <&str>::deserialize(deserializer)?.trim_start_matches("0x");
        u64::from_str_radix(digits, 16).map(Self).map_err(de::Error::custom)
    }
}

impl fmt::Debug for Hex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}
