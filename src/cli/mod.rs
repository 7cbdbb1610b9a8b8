//! Arguments, progress and exit codes. The only code that prints.

mod args;
mod batch;
mod commands;
mod gate;
mod output;
mod progress;
mod supervisor;
mod worker;

use std::io::Write;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use clrdump::Result;
use clrdump::report::FindingCode;

use args::{Cli, Command};
use gate::{Exit, Gate};
use output::Outputs;
use worker::Assignment;

pub fn run() -> Exit {
    // Windows shells leave wildcards to the program.
    let command = Cli::parse_from(wild::args_os()).command;
    let outcome = match Assignment::from_environment() {
        Some(assignment) => worker::work(&command, assignment),
        None => direct(&command),
    };
    outcome.unwrap_or_else(|error| {
        output::print_error(&error);
        Exit::NoResult
    })
}

fn direct(command: &Command) -> Result<Exit> {
    match command {
        Command::Schema { command } => {
            output::to_stdout(|out| writeln!(out, "{:#}", clrdump::report::schema(*command).as_value()))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            output::to_stdout(|out| out.write_all(&script))
        }
        Command::Analyze(analyze) if batch::is_batch(analyze) => return batch::run(command, analyze),
        _ => {
            check_usage(command)?;
            return supervisor::supervise(command, None);
        }
    }
    .map(|()| Exit::Complete)
}

/// Refuses at once what would otherwise fail, or pass unexamined, after the analysis.
fn check_usage(command: &Command) -> Result<()> {
    use FindingCode::{Deadlock, LeakSuspect, LockConvoy, NativeFault, OrphanedLock, UnhandledException};
    let (gates, unseen) = match command {
        Command::Analyze(analyze) if analyze.pid.is_some() && analyze.wants_retention() => wrong_usage(
            "references cannot be followed in a process that keeps changing them. Take a dump: `dotnet-dump collect -p PID`".into(),
        ),
        Command::Analyze(analyze) => return Outputs::of(analyze, &analyze.inputs).map(drop),
        Command::Locks { gates, .. } => (gates, &[UnhandledException, NativeFault, LeakSuspect][..]),
        Command::Threads { gates, .. } => (gates, &[LeakSuspect][..]),
        Command::Retained { gates, .. } => (gates, &[UnhandledException, NativeFault, Deadlock, OrphanedLock, LockConvoy][..]),
        _ => return Ok(()),
    };
    match unseen.iter().find(|&&code| gates.fail_on.contains(&Gate::Code(code))) {
        Some(code) => {
            wrong_usage(format!("this command does not look for {code}. Use `clrdump analyze --fail-on {code}`"))
        }
        None => Ok(()),
    }
}

fn wrong_usage(message: String) -> ! {
    Cli::command().error(ErrorKind::ArgumentConflict, clrdump::render::plain(&message)).exit()
}
