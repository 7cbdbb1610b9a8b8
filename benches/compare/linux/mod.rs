//! The benchmark's command line.

mod agreement;
mod cases;
mod dump;
mod floor;
mod memory;
mod programs;
mod report;
mod speed;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use cases::{CASES, Measure};
use programs::ClrMd;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Times clrdump beside the floor and beside ClrMD. Fails if a run fails or the two tools disagree.
#[derive(Parser)]
struct Args {
    /// The path of Microsoft.Diagnostics.Runtime.dll; without it, ClrMD is left out
    #[arg(long, value_name = "DLL")]
    clrmd: Option<PathBuf>,

    /// How many timed runs each median is taken from
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,

    /// Be the floor: touch each cache line of FILE once and exit
    #[arg(long, value_name = "FILE")]
    floor: Option<PathBuf>,

    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,

    /// The cases to run [default: all]
    #[arg(value_name = "CASE", value_parser = PossibleValuesParser::new(CASES.iter().map(|case| case.name)))]
    cases: Vec<String>,
}

pub fn main() -> ExitCode {
    // `cargo test --all-targets` starts benchmarks too, and must not make gigabytes of dumps.
    if !std::env::args_os().any(|arg| arg == "--bench" || arg == "--floor") {
        eprintln!("Run this with `cargo bench --bench compare`.");
        return ExitCode::SUCCESS;
    }
    let args = Args::parse();
    let outcome = match &args.floor {
        Some(file) => floor::touch_each_cache_line(file),
        None => run_cases(&args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_cases(args: &Args) -> Result<()> {
    let clrmd = args.clrmd.as_deref().map(ClrMd::build).transpose()?;
    let mut rows = Vec::new();
    for case in CASES {
        if !args.cases.is_empty() && !args.cases.iter().any(|name| name == case.name) {
            continue;
        }
        eprintln!("running {}", case.name);
        rows.extend(match &case.measure {
            Measure::Speed(race) => speed::measure(case.name, race, clrmd.as_ref(), args.runs)?,
            Measure::Memory(dumps) => memory::measure(case.name, dumps)?,
        });
    }
    table::print(&rows);
    if rows.iter().any(|row| row.outcome.is_err()) {
        return Err("clrdump failed or disagreed with ClrMD; the reasons are above the table".into());
    }
    Ok(())
}
