//! The median time of whole processes that take turns.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::cases::Baseline;
use super::dump::Dump;
use super::{Result, programs};

/// A command and its times so far, until its first failure.
pub struct Runner(Result<(Command, Vec<Duration>)>);

impl Runner {
    pub fn new(command: Result<Command>) -> Self {
        Self(command.map(|command| (command, Vec::new())))
    }

    fn run_once(&mut self) {
        let Ok((command, times)) = &mut self.0 else { return };
        let start = Instant::now();
        match programs::run(command.stdout(Stdio::null())) {
            Ok(_) => times.push(start.elapsed()),
            Err(error) => self.0 = Err(error),
        }
    }

    /// Of all runs but the warm-up.
    pub fn median(self) -> Result<Duration> {
        let times = &mut self.0?.1[1..];
        times.sort();
        Ok((times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2)
    }
}

/// Taking turns spreads the machine's drift evenly. An extra first round only warms up.
pub fn take_turns<'a>(
    runners: impl IntoIterator<Item = &'a mut Runner>,
    runs: u16,
    evicting: Option<&Dump>,
) -> Result<()> {
    let mut runners: Vec<_> = runners.into_iter().collect();
    for _ in 0..=runs {
        for runner in &mut runners {
            if let Some(dump) = evicting {
                dump.evict_from_page_cache()?;
            }
            runner.run_once();
        }
    }
    Ok(())
}

pub fn seconds(time: Duration) -> String {
    format!("{:.3} s", time.as_secs_f64())
}

pub fn describe_ratio(time: Duration, baseline: Baseline, baseline_time: Duration) -> String {
    match time.div_duration_f64(baseline_time) {
        ratio if ratio < 1.0 => format!("{:.1}x faster than {baseline}", ratio.recip()),
        ratio => format!("{ratio:.2}x {baseline}"),
    }
}
