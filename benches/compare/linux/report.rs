//! The parts of clrdump's JSON that the ClrMD driver writes too.

use std::collections::BTreeMap;

use clrdump::heap::Generation;
use clrdump::report::{Amount, HeaderState};
use clrdump::{Address, Word};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Report {
    pub heap: Heap,
    pub headers: Headers,
}

#[derive(Deserialize)]
pub struct Retention {
    pub reachable: Amount,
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

#[derive(Debug, Default, Deserialize, PartialEq)]
pub struct FreeBlocks {
    free_objects: u64,
    free_bytes: u64,
}

#[derive(Deserialize)]
pub struct TypeRow {
    pub method_table: Address,
    pub generations: BTreeMap<Generation, Amount>,
}

#[derive(Deserialize)]
pub struct Headers {
    pub objects: Vec<MarkedObject>,
}

#[derive(Debug, Deserialize, PartialEq)]
pub struct MarkedObject {
    pub address: Address,
    size: u64,
    generation: Generation,
    header: Word,
    state: HeaderState,
}

#[derive(Deserialize)]
pub struct Objects {
    pub objects: Vec<Object>,
}

#[derive(Deserialize)]
pub struct Object {
    pub address: Address,
}
