//! Times whole processes side by side.

use std::time::Duration;

use super::Result;
use super::agreement::Expected;
use super::cases::{Baseline, Cache, Race, Target};
use super::dump::Dump;
use super::job::{Format, Reader};
use super::programs::{self, ClrMd};
use super::table::{Measurement, Row, Verdict};
use super::timing::{Runner, describe_ratio, seconds, take_turns};

struct BaselineTime {
    baseline: Baseline,
    time: Duration,
}

pub fn measure(case: &str, race: &Race, clrmd: Option<&ClrMd>, runs: u16) -> Result<Vec<Row>> {
    let dump = Dump::make(race.dump)?;
    let mut readers = reader_runners(race, clrmd, &dump)?;
    let mut baselines = baseline_runners(race, clrmd, &dump)?;

    let runners = baselines.iter_mut().map(|(_, runner)| runner).chain(readers.iter_mut().map(|(_, runner)| runner));
    take_turns(runners, runs, (race.cache == Cache::Cold).then_some(&dump))?;

    let baselines = baselines
        .into_iter()
        .map(|(baseline, runner)| Ok(BaselineTime { baseline, time: runner.median()? }))
        .collect::<Result<Vec<_>>>()?;
    let row = |(reader, runner): (Reader, Runner)| Row {
        case: case.to_owned(),
        reader,
        baselines: list(baselines.iter().map(|it| format!("{} {}", it.baseline, seconds(it.time)))),
        target: list(race.targets.iter().map(Target::to_string)),
        outcome: runner.median().map(|time| judge(time, &baselines, race.targets)),
    };
    Ok(readers.into_iter().map(row).collect())
}

/// A reader that disagrees with ClrMD starts out as failed, and so is never timed.
fn reader_runners(race: &Race, clrmd: Option<&ClrMd>, dump: &Dump) -> Result<Vec<(Reader, Runner)>> {
    let expected = clrmd.map(|clrmd| Expected::ask(clrmd, race.job.check, dump)).transpose()?;
    let checked_command = |reader| {
        if let Some(expected) = &expected {
            expected.require_of(reader, dump)?;
        }
        programs::clrdump(race.job.subcommand, Format::Json, reader, dump)
    };
    Ok(race.job.readers.iter().map(|&reader| (reader, Runner::new(checked_command(reader)))).collect())
}

fn baseline_runners(race: &Race, clrmd: Option<&ClrMd>, dump: &Dump) -> Result<Vec<(Baseline, Runner)>> {
    let mut runners = Vec::new();
    for &baseline in race.baselines {
        let command = match (baseline, clrmd) {
            (Baseline::Floor, _) => programs::floor(dump)?,
            (Baseline::Cat, _) => programs::cat(dump),
            (Baseline::ClrMd, Some(clrmd)) => clrmd.command(race.job.clrmd_mode, dump),
            (Baseline::ClrMd, None) => continue,
        };
        runners.push((baseline, Runner::new(Ok(command))));
    }
    Ok(runners)
}

fn judge(time: Duration, baselines: &[BaselineTime], targets: &[Target]) -> Measurement {
    let verdict_on = |target: &Target| match baselines.iter().find(|it| it.baseline == target.baseline()) {
        Some(baseline) => Verdict::met_if(target.is_met_by(time.div_duration_f64(baseline.time))),
        None => Verdict::NeedsClrMd,
    };
    Measurement {
        value: seconds(time),
        ratios: list(baselines.iter().map(|it| describe_ratio(time, it.baseline, it.time))),
        verdict: targets.iter().map(verdict_on).max().unwrap_or(Verdict::NoTarget),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
