//! Checks that time and private memory grow no faster than the heap.

use std::time::Duration;

use super::Result;
use super::dump::Dump;
use super::job::{BOTH_READERS, Format, Reader, Subcommand};
use super::limits::{MB, least_private_memory, within_the_machine};
use super::programs::{self, run_for_json};
use super::report::Report;
use super::table::{Measurement, Row, Verdict};
use super::timing::{Runner, seconds, take_turns};

/// Room for noise and for caches that a larger heap outgrows. At four times the size, quadratic growth gives 4.
const MOST_COST_PER_OBJECT: f64 = 1.5;

struct Cost {
    objects: u64,
    time: Duration,
    bytes: u64,
}

pub fn measure(case: &str, dumps: [&str; 2], subcommands: &[Subcommand], runs: u16) -> Result<Vec<Row>> {
    let [smaller, larger] = [Dump::make(dumps[0])?, Dump::make(dumps[1])?];
    let mut rows = Vec::new();
    for &subcommand in subcommands {
        for &reader in BOTH_READERS {
            let cost = |dump| find_cost(subcommand, reader, dump, runs);
            let costs = cost(&smaller).and_then(|smaller| Ok((smaller, cost(&larger)?)));
            rows.push(Row {
                case: format!("{case}: `{subcommand}`"),
                reader,
                baselines: costs.as_ref().map(|(smaller, _)| describe(smaller)).unwrap_or_default(),
                target: format!("at most {MOST_COST_PER_OBJECT}x the cost per object"),
                outcome: costs.map(|(smaller, larger)| judge(&smaller, &larger)),
            });
        }
    }
    Ok(rows)
}

fn find_cost(subcommand: Subcommand, reader: Reader, dump: &Dump, runs: u16) -> Result<Cost> {
    let census: Report = run_for_json(programs::clrdump(Subcommand::Analyze, Format::Json, reader, dump)?)?;
    let command = || programs::clrdump(subcommand, Format::Json, reader, dump);
    let mut runner = Runner::new(command().and_then(within_the_machine));
    take_turns([&mut runner], runs, None)?;
    Ok(Cost { objects: census.heap.objects(), time: runner.median()?, bytes: least_private_memory(command)? })
}

fn judge(smaller: &Cost, larger: &Cost) -> Measurement {
    let objects = larger.objects as f64 / smaller.objects as f64;
    let time = larger.time.div_duration_f64(smaller.time);
    let memory = larger.bytes as f64 / smaller.bytes as f64;
    Measurement {
        value: describe(larger),
        ratios: format!("{time:.1}x the time and {memory:.1}x the memory for {objects:.1}x the objects"),
        verdict: Verdict::met_if(time.max(memory) <= MOST_COST_PER_OBJECT * objects),
    }
}

fn describe(cost: &Cost) -> String {
    format!("{}, {} MB for {} objects", seconds(cost.time), cost.bytes / MB, cost.objects)
}
