//! A working command line for each kind of report, so that a new kind joins the tests that cover them all.

use clap::ValueEnum;
use clrdump::report::Kind;
use serde_json::json;

use crate::common::{Clrdump, Json, SAMPLES, Sample, clrdump, hex};

/// The commands that read a dump. Each is also a kind of report.
pub fn reading_commands() -> impl Iterator<Item = String> {
    Kind::value_variants().iter().map(|kind| json!(kind).text().to_owned())
}

pub fn invocation(command: &str, sample: &Sample) -> Clrdump {
    let started = clrdump(command).arg(sample.dump());
    match command {
        "inspect" | "roots" => started.arg(hex(sample.truth().object("hash").address)),
        "diff" => started.arg(SAMPLES.iter().find(|other| other.name != sample.name).unwrap().dump()),
        _ => started,
    }
}
