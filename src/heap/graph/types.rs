//! What reading an object needs to know of its type.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Id;
use crate::clr::Runtime;
use crate::clr::method_table::Shape;
use crate::clr::reference_map::Series;
use crate::heap::{Census, Tally};
use crate::{Address, Error, ErrorCode, Problem, ProblemCode, Result};

pub const TYPE_BITS: u32 = 24;

pub struct Type {
    pub method_table: Address,
    pub shape: Shape,
    pub objects: u64,
    /// Once, or in each element of an array.
    pub references: Vec<Series>,
    /// The object that an unloadable type keeps alive.
    pub allocator: Option<Id>,
    /// No fewer than the references in all its objects together.
    pub most_references: u64,
}

/// The types that have objects, numbered in order of method table.
pub struct Types {
    pub all: Vec<Type>,
    numbers: FxHashMap<Address, u32>,
}

impl Types {
    pub fn read(runtime: &Runtime, census: &Census) -> Result<Self> {
        let tables = runtime.tables;
        if census.types.len() >> TYPE_BITS != 0 {
            return Err(Error::new(ErrorCode::TooLarge, "the heap has too many types to follow its references"));
        }
        let describe = |(&method_table, tallies): (&Address, &BTreeMap<_, Tally>)| {
            let shape = tables.shape(method_table)?;
            let series = tables.reference_map(method_table, shape).unwrap_or_else(|| {
                let message = "the dump lacks the reference maps of some types, or they are damaged, so what their objects hold counts as garbage";
                runtime.log.problem(Problem::new(ProblemCode::DamagedRuntime, message));
                Vec::new()
            });
            let repeats = tallies.values().map(|tally| match u64::from(shape.component_size) {
                0 => tally.objects,
                element => tally.bytes.saturating_sub(tally.objects * u64::from(shape.base_size)) / element,
            });
            let objects: u64 = tallies.values().map(|tally| tally.objects).sum();
            let most_references = repeats.sum::<u64>() * series.iter().map(|run| u64::from(run.count)).sum::<u64>()
                + if tables.is_collectible(method_table) { objects } else { 0 };
            Some(Type { method_table, shape, objects, references: series, allocator: None, most_references })
        };
        let mut all: Vec<Type> = census.types.iter().filter_map(describe).collect();
        all.sort_by_key(|described| described.method_table);
        Ok(Self { numbers: all.iter().map(|described| described.method_table).zip(0..).collect(), all })
    }

    pub fn set_allocators(&mut self, allocator: impl Fn(Address) -> Option<Id>) {
        self.all.iter_mut().for_each(|described| described.allocator = allocator(described.method_table));
    }

    #[inline(always)]
    pub fn number(&self, method_table: Address) -> Option<u32> {
        self.numbers.get(&method_table).copied()
    }

    pub fn method_tables(&self) -> Vec<Address> {
        self.all.iter().map(|described| described.method_table).collect()
    }
}
