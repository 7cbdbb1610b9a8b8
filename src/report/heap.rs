//! Counts and sizes, by generation and by type.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::heap::Generation;
use crate::{Address, Word};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Heap {
    /// Every object was counted. Names may still be missing.
    pub complete: bool,
    /// Free blocks are not objects.
    pub objects: u64,
    pub bytes: u64,
    pub committed_bytes: u64,
    pub generations: BTreeMap<Generation, GenerationTotals>,
    /// One for each method table, most bytes first.
    pub types: Vec<TypeTotals>,
}

impl Heap {
    pub fn free(&self) -> Amount {
        self.generations.values().map(|totals| Amount { objects: totals.free_objects, bytes: totals.free_bytes }).sum()
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct GenerationTotals {
    pub objects: u64,
    pub bytes: u64,
    pub free_objects: u64,
    pub free_bytes: u64,
    pub committed_bytes: u64,
    /// The free bytes' share of objects and free blocks together, in percent to one decimal.
    pub fragmentation_percent: Option<f64>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TypeTotals {
    /// As SOS spells it or, without metadata, `Shop.dll!0x02000012`.
    pub name: String,
    pub module: Option<String>,
    pub token: Option<Word>,
    pub method_table: Address,
    pub objects: u64,
    /// Without padding, as SOS counts.
    pub bytes: u64,
    /// Empty generations are left out.
    pub generations: BTreeMap<Generation, Amount>,
    /// SOS orders types of equal size by this.
    #[serde(skip)]
    pub lowest_address: Address,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Amount {
    pub objects: u64,
    pub bytes: u64,
}

impl std::iter::Sum for Amount {
    /// Saturates, as a saved report may hold any numbers.
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), |sum, one| Self {
            objects: sum.objects.saturating_add(one.objects),
            bytes: sum.bytes.saturating_add(one.bytes),
        })
    }
}
