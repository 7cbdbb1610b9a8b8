//! The benchmark's command line.

mod agreement;
mod cases;
mod dump;
mod floor;
mod growth;
mod job;
mod limits;
mod memory;
mod programs;
mod report;
mod speed;
mod sweep;
mod table;
mod timing;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use cases::{CASES_ON_DEMAND, Case, DEFAULT_CASES, Measure};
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

    /// The cases to run [default: all but the sweeps and huge-growth]
    #[arg(value_name = "CASE", value_parser = PossibleValuesParser::new(all_cases().map(|case| case.name)))]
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

fn all_cases() -> impl Iterator<Item = &'static Case> {
    DEFAULT_CASES.iter().chain(CASES_ON_DEMAND)
}

fn chosen_cases(names: &[String]) -> Vec<&'static Case> {
    if names.is_empty() {
        return DEFAULT_CASES.iter().collect();
    }
    all_cases().filter(|case| names.iter().any(|name| name == case.name)).collect()
}

fn run_cases(args: &Args) -> Result<()> {
    let clrmd = args.clrmd.as_deref().map(ClrMd::build).transpose()?;
    let mut has_failed = false;
    table::print_heading();
    for case in chosen_cases(&args.cases) {
        let rows = match &case.measure {
            Measure::Speed(race) => speed::measure(case.name, race, clrmd.as_ref(), args.runs)?,
            Measure::AnalyzeMemory(dumps) => memory::of_analyze(case.name, dumps)?,
            Measure::RetainedMemory(dumps) => {
                let rows = dumps.iter().map(|dump| memory::of_retained(case.name, dump));
                rows.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
            }
            Measure::Growth(dumps, subcommands) => growth::measure(case.name, *dumps, subcommands, args.runs)?,
            Measure::Sweep(dump) => sweep::measure(case.name, dump, args.runs)?,
        };
        table::print(&rows);
        has_failed |= rows.iter().any(|row| row.outcome.is_err());
    }
    if has_failed {
        return Err("clrdump failed or disagreed with ClrMD; the reasons are above".into());
    }
    Ok(())
}
