//! The supervised child: it does the work, and ends itself if its parent goes or the DAC hangs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, io, thread};

use clrdump::Result;
use clrdump::clr::{ReaderChoice, current_dac_call};

use super::args::DumpCommand;
use super::commands::Job;
use super::exit::{Exit, exit_at_once};
use super::progress::Bar;
use super::sink;

pub const DAC_HUNG: i32 = 70;
const PATIENCE_SECONDS: u32 = 10;

const ROLE: &str = "CLRDUMP_WORKER";
const BATCH_INPUT: &str = "CLRDUMP_WORKER_INPUT";
const AFTER_DAC_FAILURE: &str = "after-dac-failure";

/// What the child is told, beyond the arguments that it shares with its parent.
pub struct Assignment {
    pub batch_input: Option<PathBuf>,
    pub after_dac_failure: bool,
}

impl Assignment {
    pub fn from_environment() -> Option<Self> {
        Some(Self {
            after_dac_failure: env::var_os(ROLE)? == AFTER_DAC_FAILURE,
            batch_input: env::var_os(BATCH_INPUT).map(PathBuf::from),
        })
    }

    pub fn environment(&self) -> impl Iterator<Item = (&'static str, OsString)> {
        let role = (ROLE, if self.after_dac_failure { AFTER_DAC_FAILURE } else { "first" }.into());
        [role].into_iter().chain(self.batch_input.clone().map(|input| (BATCH_INPUT, input.into())))
    }
}

pub fn work(command: &DumpCommand, assignment: Assignment) -> Result<Exit> {
    let reading = command.reading();
    let small = || thread::Builder::new().stack_size(1 << 16);
    _ = small().spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        sink::abandon()
    });
    _ = small().spawn(watch_dac);
    let mut settings = reading.settings();
    if assignment.after_dac_failure {
        settings.reading.reader = ReaderChoice::NativeAfterDacFailure;
    }
    let job = Job { settings, json: reading.json, verbose: reading.verbose, bar: Bar::new(reading.verbose) };
    match (command, assignment.batch_input) {
        (DumpCommand::Analyze(analyze), Some(input)) => job.batch_line(analyze, &input),
        _ => job.run(command),
    }
}

/// Counts its own wakings, not the clock, so that a suspended process is not taken for a hung one.
fn watch_dac() {
    let (mut seen, mut seconds) = (None, 0);
    while seconds < PATIENCE_SECONDS {
        thread::sleep(Duration::from_secs(1));
        let call = current_dac_call();
        seconds = if call.is_some() && call == seen { seconds + 1 } else { 0 };
        seen = call;
    }
    exit_at_once(DAC_HUNG)
}
