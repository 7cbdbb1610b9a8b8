//! Arguments, progress and exit codes. The only code that prints.

mod args;
mod batch;
mod commands;
mod diagnostics;
mod exit;
mod folder;
mod gate;
mod output;
mod progress;
mod sink;
mod supervisor;
mod worker;

use std::io::Write;

use clap::{CommandFactory, Parser};
use clrdump::Result;
use clrdump::report::{FindingCode, schema};

use args::{Cli, Command, DumpCommand};
use diagnostics::wrong_usage;
use exit::Exit;
use output::Output;
use worker::Assignment;

pub fn run() -> Exit {
    // Windows shells leave wildcards to the program.
    let outcome = match Cli::parse_from(wild::args_os()).command {
        Command::Dump(command) => read_dumps(&command),
        Command::Schema { command } => print(format!("{:#}\n", schema(command).as_value()).as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            print(&script)
        }
    };
    outcome.unwrap_or_else(|error| {
        diagnostics::print_error(&error);
        Exit::NoResult
    })
}

fn print(text: &[u8]) -> Result<Exit> {
    sink::to_stdout(|out| out.write_all(text)).map(|()| Exit::Complete)
}

fn read_dumps(command: &DumpCommand) -> Result<Exit> {
    match (Assignment::from_environment(), command) {
        (Some(assignment), _) => worker::work(command, assignment),
        (None, DumpCommand::Analyze(analyze)) if batch::is_batch(analyze) => batch::run(command, analyze),
        (None, _) => check_usage(command).and_then(|()| supervisor::supervise(command, None)),
    }
}

/// Refuses at once what would otherwise fail, or pass unexamined, after the analysis.
fn check_usage(command: &DumpCommand) -> Result<()> {
    use FindingCode::{Deadlock, LeakSuspect, LockConvoy, NativeFault, OrphanedLock, UnhandledException};
    let (gates, unseen) = match command {
        DumpCommand::Analyze(analyze) if analyze.pid.is_some() && analyze.wants_retention() => wrong_usage(
            "references cannot be followed in a process that keeps changing them. Take a dump: `dotnet-dump collect -p PID`",
        ),
        DumpCommand::Analyze(analyze) => return Output::all(analyze, &analyze.inputs).map(drop),
        DumpCommand::Locks { gates, .. } => (gates, &[UnhandledException, NativeFault, LeakSuspect][..]),
        DumpCommand::Threads { gates, .. } => (gates, &[LeakSuspect][..]),
        DumpCommand::Retained { gates, .. } => {
            (gates, &[UnhandledException, NativeFault, Deadlock, OrphanedLock, LockConvoy][..])
        }
        _ => return Ok(()),
    };
    match unseen.iter().find(|&&code| gates.name(code)) {
        Some(code) => {
            wrong_usage(&format!("this command does not look for {code}. Use `clrdump analyze --fail-on {code}`"))
        }
        None => Ok(()),
    }
}
