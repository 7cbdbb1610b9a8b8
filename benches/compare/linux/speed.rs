//! Times whole processes side by side.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::cases::{ANALYZE, Baseline, Cache, Race, Reader, Target};
use super::dump::Dump;
use super::programs::{self, ClrMd};
use super::report::Report;
use super::table::{Measurement, Row, Verdict};
use super::{Result, agreement};

struct Runner {
    command: Command,
    /// The first failure ends this runner's race.
    times: Result<Vec<Duration>>,
}

struct BaselineTime {
    baseline: Baseline,
    time: Duration,
}

pub fn measure(case: &str, race: &Race, clrmd: Option<&ClrMd>, runs: u16) -> Result<Vec<Row>> {
    let dump = Dump::make(race.dump)?;
    let mut readers = reader_runners(race, clrmd, &dump)?;
    let mut baselines = baseline_runners(race, clrmd, &dump)?;

    // Taking turns spreads the machine's drift evenly. The extra first round only warms up.
    for _ in 0..=runs {
        let baselines = baselines.iter_mut().map(|(_, runner)| runner);
        for runner in baselines.chain(readers.iter_mut().map(|(_, runner)| runner)) {
            if race.cache == Cache::Cold {
                dump.evict_from_page_cache()?;
            }
            runner.run_once();
        }
    }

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
    let expected = clrmd.map(|clrmd| Report::printed_by(clrmd.command(&ANALYZE, dump))).transpose()?;
    let check = |reader| match &expected {
        Some(expected) => agreement::check(&Report::printed_by(programs::clrdump(&ANALYZE, reader, dump))?, expected),
        None => Ok(()),
    };
    let runner = |reader| Runner {
        command: programs::clrdump(&race.job, reader, dump),
        times: check(reader).map(|()| Vec::new()),
    };
    Ok(race.job.readers.iter().map(|&reader| (reader, runner(reader))).collect())
}

fn baseline_runners(race: &Race, clrmd: Option<&ClrMd>, dump: &Dump) -> Result<Vec<(Baseline, Runner)>> {
    let mut runners = Vec::new();
    for &baseline in race.baselines {
        let command = match (baseline, clrmd) {
            (Baseline::Floor, _) => programs::floor(dump)?,
            (Baseline::Cat, _) => programs::cat(dump),
            (Baseline::ClrMd, Some(clrmd)) => clrmd.command(&race.job, dump),
            (Baseline::ClrMd, None) => continue,
        };
        runners.push((baseline, Runner { command, times: Ok(Vec::new()) }));
    }
    Ok(runners)
}

impl Runner {
    fn run_once(&mut self) {
        let Ok(times) = &mut self.times else { return };
        let start = Instant::now();
        match programs::run(self.command.stdout(Stdio::null())) {
            Ok(_) => times.push(start.elapsed()),
            Err(error) => self.times = Err(error),
        }
    }

    /// Of all runs but the warm-up.
    fn median(self) -> Result<Duration> {
        let times = &mut self.times?[1..];
        times.sort();
        Ok((times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2)
    }
}

fn judge(time: Duration, baselines: &[BaselineTime], targets: &[Target]) -> Measurement {
    let verdict_on = |target: &Target| match baselines.iter().find(|it| it.baseline == target.baseline()) {
        Some(baseline) => Verdict::met_if(target.is_met_by(time.div_duration_f64(baseline.time))),
        None => Verdict::NeedsClrMd,
    };
    let describe_ratio = |it: &BaselineTime| match time.div_duration_f64(it.time) {
        ratio if ratio < 1.0 => format!("{:.1}x faster than {}", ratio.recip(), it.baseline),
        ratio => format!("{ratio:.2}x {}", it.baseline),
    };
    Measurement {
        value: seconds(time),
        ratios: list(baselines.iter().map(describe_ratio)),
        verdict: targets.iter().map(verdict_on).max().unwrap_or(Verdict::NoTarget),
    }
}

fn seconds(time: Duration) -> String {
    format!("{:.3} s", time.as_secs_f64())
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
