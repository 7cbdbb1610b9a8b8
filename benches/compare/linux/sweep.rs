//! Times every command on one dump, in text and JSON, through each reader.

use clap::ValueEnum;

use super::cases::Baseline;
use super::dump::Dump;
use super::job::{Format, Subcommand};
use super::limits::within_the_machine;
use super::table::{Measurement, Row, Verdict};
use super::timing::{Runner, describe_ratio, seconds, take_turns};
use super::{Result, programs};

pub fn measure(case: &str, dump: &str, runs: u16) -> Result<Vec<Row>> {
    let dump = Dump::make(dump)?;
    let mut floor = Runner::new(programs::floor(&dump));
    take_turns([&mut floor], runs, None)?;
    let floor = floor.median()?;

    // No turns here: a command that needs much memory evicts the dump, so each has its own warm-up.
    let mut rows = Vec::new();
    for &subcommand in Subcommand::value_variants() {
        for format in [Format::Text, Format::Json] {
            let flag = format.flag().map(|flag| format!(" {flag}")).unwrap_or_default();
            for &reader in dump.readers() {
                let command = programs::clrdump(subcommand, format, reader, &dump);
                let mut runner = Runner::new(command.and_then(within_the_machine));
                take_turns([&mut runner], runs, None)?;
                rows.push(Row {
                    case: format!("{case}: `{subcommand}{flag}`"),
                    reader,
                    baselines: format!("{} {}", Baseline::Floor, seconds(floor)),
                    target: String::new(),
                    outcome: runner.median().map(|time| Measurement {
                        value: seconds(time),
                        ratios: describe_ratio(time, Baseline::Floor, floor),
                        verdict: Verdict::NoTarget,
                    }),
                });
            }
        }
    }
    Ok(rows)
}
