//! A time counts only if clrdump found exactly what ClrMD found.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use clrdump::Address;
use clrdump::heap::Generation;
use clrdump::report::Amount;

use super::Result;
use super::dump::Dump;
use super::job::{Check, ClrMdMode, Format, Reader, Subcommand};
use super::programs::{self, ClrMd, run_for_json};
use super::report::{FreeBlocks, MarkedObject, Objects, Report, Retention};

const SHOWN_DIFFERENCES: usize = 10;

/// What ClrMD found.
pub enum Expected {
    Census(Report),
    Reachable(Retention),
    LiveObjects(BTreeSet<Address>),
}

impl Expected {
    pub fn ask(clrmd: &ClrMd, check: Check, dump: &Dump) -> Result<Self> {
        Ok(match check {
            Check::Census => Self::Census(run_for_json(clrmd.command(ClrMdMode::Analyze, dump))?),
            Check::Reachable => Self::Reachable(run_for_json(clrmd.command(ClrMdMode::MarkAll, dump))?),
            Check::LiveObjects => Self::LiveObjects(addresses(run_for_json(clrmd.command(ClrMdMode::ListLive, dump))?)),
        })
    }

    pub fn require_of(&self, reader: Reader, dump: &Dump) -> Result<()> {
        let clrdump = |subcommand| programs::clrdump(subcommand, Format::Json, reader, dump);
        match self {
            Self::Census(expected) => compare_census(&run_for_json(clrdump(Subcommand::Analyze)?)?, expected),
            Self::Reachable(expected) => {
                let found: Retention = run_for_json(clrdump(Subcommand::Retained)?)?;
                compare_reachable(reader, &found.reachable, &expected.reachable)
            }
            Self::LiveObjects(expected) => {
                let mut command = clrdump(Subcommand::Objects)?;
                command.arg("--live");
                compare_live(reader, &addresses(run_for_json(command)?), expected)
            }
        }
    }
}

fn compare_reachable(reader: Reader, clrdump: &Amount, clrmd: &Amount) -> Result<()> {
    let agrees = match reader {
        Reader::Dac => clrdump == clrmd,
        // It scans stacks conservatively, so it may reach more.
        Reader::Native => clrdump.objects >= clrmd.objects && clrdump.bytes >= clrmd.bytes,
    };
    if agrees { Ok(()) } else { Err(format!("clrdump reaches {clrdump:?}, and ClrMD {clrmd:?}").into()) }
}

fn addresses(list: Objects) -> BTreeSet<Address> {
    list.objects.iter().map(|object| object.address).collect()
}

fn compare_live(reader: Reader, clrdump: &BTreeSet<Address>, clrmd: &BTreeSet<Address>) -> Result<()> {
    let [missing, extra] = [clrmd - clrdump, clrdump - clrmd];
    eprintln!(
        "{reader}: of ClrMD's {} live objects {} are missing, and {} more are live",
        clrmd.len(),
        missing.len(),
        extra.len()
    );
    let wrong = missing.iter().chain(extra.iter().filter(|_| reader == Reader::Dac));
    let shown: Vec<_> = wrong.take(SHOWN_DIFFERENCES).collect();
    if shown.is_empty() { Ok(()) } else { Err(format!("the tools disagree on whether these live: {shown:?}").into()) }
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

fn tallies(report: &Report) -> Index<'_, (Address, Generation), Amount> {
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

fn headers(report: &Report) -> Index<'_, Address, MarkedObject> {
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
