//! A time counts only if clrdump found exactly what ClrMD found.

use std::collections::BTreeMap;
use std::fmt::Debug;

use super::Result;
use super::dump::Dump;
use super::job::{ANALYZE, Check, Format, Job, RETAINED, Reader};
use super::programs::{self, ClrMd, run_for_json};
use super::report::{FreeBlocks, Generation, Hex, MarkedObject, Report, Retention, Tally};

const SHOWN_DIFFERENCES: usize = 10;

/// What ClrMD found.
pub enum Expected {
    Census(Report),
    Reachable(Retention),
}

impl Expected {
    pub fn ask(clrmd: &ClrMd, check: Check, dump: &Dump) -> Result<Self> {
        Ok(match check {
            Check::Census => Self::Census(run_for_json(clrmd.command(&ANALYZE, dump))?),
            Check::Reachable => {
                Self::Reachable(run_for_json(clrmd.command(&Job { clrmd_mode: "mark-all", ..RETAINED }, dump))?)
            }
        })
    }

    pub fn require_of(&self, reader: Reader, dump: &Dump) -> Result<()> {
        let clrdump = |subcommand| programs::clrdump(subcommand, Format::Json, reader, dump);
        match self {
            Self::Census(expected) => compare_census(&run_for_json(clrdump(ANALYZE.subcommand)?)?, expected),
            Self::Reachable(expected) => {
                let found: Retention = run_for_json(clrdump(RETAINED.subcommand)?)?;
                compare_reachable(reader, &found.reachable, &expected.reachable)
            }
        }
    }
}

fn compare_reachable(reader: Reader, clrdump: &Tally, clrmd: &Tally) -> Result<()> {
    let agrees = match reader {
        Reader::Dac => clrdump == clrmd,
        // It scans stacks conservatively, so it may reach more.
        Reader::Native => clrdump.objects >= clrmd.objects && clrdump.bytes >= clrmd.bytes,
    };
    if agrees { Ok(()) } else { Err(format!("clrdump reaches {clrdump:?}, and ClrMD {clrmd:?}").into()) }
}

fn compare_census(clrdump: &Report, clrmd: &Report) -> Result<()> {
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
