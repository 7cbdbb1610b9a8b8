//! Totals per generation and per type.

use std::collections::BTreeMap;

use crate::Address;
use crate::clr::{NamedType, Runtime};
use crate::heap::{Census, Generation, Tally};
use crate::report::{Amount, GenerationTotals, Heap, TypeTotals};

/// Which objects to count. Totals cover only these.
#[derive(Debug, Clone, Default)]
pub struct TypeFilter {
    pub generation: Option<Generation>,
    /// Part of the type's name, in any letter case.
    pub name: Option<String>,
}

impl TypeFilter {
    pub fn takes_name(&self, name: &str) -> bool {
        // People leave out the spaces between type arguments.
        let plain = |text: &str| text.to_lowercase().replace(' ', "");
        self.name.as_ref().is_none_or(|part| plain(name).contains(&plain(part)))
    }

    pub fn takes_generation(&self, generation: Generation) -> bool {
        self.generation.is_none_or(|wanted| wanted == generation)
    }
}

/// The heap, and its free blocks as if they were a type.
pub fn heap(runtime: &Runtime, census: &Census, filter: &TypeFilter) -> (Heap, Option<TypeTotals>) {
    let row = |method_table: Address, tallies: &BTreeMap<Generation, Tally>, name: &dyn Fn() -> NamedType| {
        let tallies = tallies.iter().filter(|&(&generation, _)| filter.takes_generation(generation));
        let lowest_address = tallies.clone().map(|(_, tally)| tally.lowest).min()?;
        let NamedType { name, module, token } = Some(name()).filter(|named| filter.takes_name(&named.name))?;
        let generations: BTreeMap<_, _> = tallies
            .map(|(&generation, tally)| (generation, Amount { objects: tally.objects, bytes: tally.bytes }))
            .collect();
        let Amount { objects, bytes } = generations.values().copied().sum();
        Some(TypeTotals { name, module, token, method_table, objects, bytes, generations, lowest_address })
    };
    let free =
        row(runtime.reader.free_type(), &census.free, &|| NamedType { name: "Free".into(), module: None, token: None });
    // Types that lie side by side are named with fewer cache misses.
    let mut tables: Vec<_> = census.types.iter().map(|(&table, tallies)| (table, tallies)).collect();
    tables.sort_unstable_by_key(|&(table, _)| table);
    let mut types: Vec<TypeTotals> =
        tables.into_iter().filter_map(|(table, tallies)| row(table, tallies, &|| runtime.named_type(table))).collect();
    types.sort_by(|one, other| {
        (other.bytes, &one.name, one.method_table).cmp(&(one.bytes, &other.name, other.method_table))
    });

    let totals = |(&generation, &committed_bytes): (&Generation, &u64)| {
        let used: Amount = types.iter().filter_map(|row| row.generations.get(&generation).copied()).sum();
        let free = free.as_ref().and_then(|free| free.generations.get(&generation).copied()).unwrap_or_default();
        let per_mille = (1000 * free.bytes + (used.bytes + free.bytes) / 2).checked_div(used.bytes + free.bytes);
        let fragmentation_percent =
            per_mille.filter(|_| filter.name.is_none()).map(|per_mille| per_mille as f64 / 10.0);
        let (objects, bytes, free_objects, free_bytes) = (used.objects, used.bytes, free.objects, free.bytes);
        (
            generation,
            GenerationTotals { objects, bytes, free_objects, free_bytes, committed_bytes, fragmentation_percent },
        )
    };
    let generations: BTreeMap<_, _> = census
        .map
        .committed
        .iter()
        .filter(|&(&generation, _)| filter.takes_generation(generation))
        .map(totals)
        .collect();
    let sum = |part: fn(&GenerationTotals) -> u64| generations.values().map(part).sum();
    let (objects, bytes, committed_bytes) =
        (sum(|totals| totals.objects), sum(|totals| totals.bytes), sum(|totals| totals.committed_bytes));
    (Heap { complete: census.problems.is_empty(), objects, bytes, committed_bytes, generations, types }, free)
}
