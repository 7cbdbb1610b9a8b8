//! A time counts only if clrdump found exactly what ClrMD found.

use std::collections::BTreeMap;
use std::fmt::Debug;

use super::Result;
use super::report::{FreeBlocks, Generation, Hex, MarkedObject, Report, Tally};

const SHOWN_DIFFERENCES: usize = 10;

pub fn check(clrdump: &Report, clrmd: &Report) -> Result<()> {
    let differences = [
        describe_differences("types", &tallies(clrdump), &tallies(clrmd)),
        describe_differences("free blocks", &free_blocks(clrdump), &free_blocks(clrmd)),
        describe_differences("headers", &headers(clrdump), &headers(clrmd)),
    ]
    .concat();
    if differences.is_empty() {
        return Ok(());
    }
    Err(format!("clrdump disagrees with ClrMD\n{}", differences.join("\n")).into())
}

/// Each key has a list, so that a row written twice shows as a difference.
type Index<'a, K, V> = BTreeMap<K, Vec<&'a V>>;

fn index<'a, K: Ord, V>(entries: impl Iterator<Item = (K, &'a V)>) -> Index<'a, K, V> {
    let mut index = Index::new();
    for (key, value) in entries {
        index.entry(key).or_default().push(value);
    }
    index
}

fn tallies(report: &Report) -> Index<'_, (Hex, Generation), Tally> {
    index(
        report
            .heap
            .types
            .iter()
            .flat_map(|row| row.generations.iter().map(|(&generation, tally)| ((row.method_table, generation), tally))),
    )
}

/// The tools list different empty generations, so those are left out.
fn free_blocks(report: &Report) -> Index<'_, &Generation, FreeBlocks> {
    index(report.heap.generations.iter().filter(|(_, free)| **free != FreeBlocks::default()))
}

fn headers(report: &Report) -> Index<'_, Hex, MarkedObject> {
    index(report.headers.objects.iter().map(|object| (object.address, object)))
}

fn describe_differences<K: Ord + Debug, V: PartialEq + Debug>(
    subject: &str,
    clrdump: &Index<K, V>,
    clrmd: &Index<K, V>,
) -> Vec<String> {
    if clrdump == clrmd {
        return Vec::new();
    }
    let keys: Vec<&K> = clrdump
        .keys()
        .filter(|key| clrdump.get(key) != clrmd.get(key))
        .chain(clrmd.keys().filter(|key| !clrdump.contains_key(key)))
        .collect();
    let mut lines = vec![format!("  {subject}: {} differ", keys.len())];
    lines.extend(keys.into_iter().take(SHOWN_DIFFERENCES).map(|key| {
        let [ours, theirs] = [clrdump, clrmd].map(|index| index.get(key).map_or(&[][..], Vec::as_slice));
        format!("    {key:?}: clrdump {ours:?}, ClrMD {theirs:?}")
    }));
    lines
}
