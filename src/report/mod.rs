//! The reports, as they are written in JSON. Nothing here reads a dump. What is unknown is absent.

mod batch;
mod diff;
mod findings;
mod headers;
mod heap;
mod inspect;
mod objects;
mod process;
mod retention;
mod saved;
mod schema;
mod threads;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub use batch::*;
pub use diff::*;
pub use findings::*;
pub use headers::*;
pub use heap::*;
pub use inspect::*;
pub use objects::*;
pub use process::*;
pub use retention::*;
pub use saved::*;
pub use schema::schema;
pub use threads::*;

use crate::Problem;

pub const SCHEMA_VERSION: u32 = 1;

/// The command that made a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Analyze,
    Stats,
    Objects,
    Inspect,
    Locks,
    Threads,
    Retained,
    Roots,
    Diff,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// What every report begins with.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Envelope {
    pub schema_version: u32,
    pub kind: Kind,
    /// False if anything could not be read.
    pub complete: bool,
    /// What could not be read.
    pub problems: Vec<Problem>,
    /// Advice that leaves the result complete.
    pub notes: Vec<Problem>,
}

impl Envelope {
    pub fn new(kind: Kind, problems: Vec<Problem>, notes: Vec<Problem>) -> Self {
        Self { schema_version: SCHEMA_VERSION, kind, complete: problems.is_empty(), problems, notes }
    }
}

/// The whole report on one process.
#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Analysis {
    #[serde(flatten)]
    pub envelope: Envelope,
    /// The path as it was given, when several inputs were.
    pub input: Option<String>,
    pub tool: Tool,
    pub dump: Dump,
    pub process: Process,
    pub runtime: Runtime,
    pub modules: Vec<Module>,
    /// Absent, with `headers`, `locks` and `deadlocks`, if the dump holds no heap.
    pub heap: Option<Heap>,
    pub headers: Option<Headers>,
    pub locks: Option<Vec<Lock>>,
    pub threads: Vec<Thread>,
    pub deadlocks: Option<Vec<Deadlock>>,
    /// Only with `--retained`.
    pub retained: Option<Retention>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// A fingerprint of the failure, if there was one, that is equal across runs, machines and readers.
    pub signature: Option<String>,
}

impl Analysis {
    /// Removes the process's data, leaving what a report holds by default.
    pub fn remove_values(&mut self) {
        self.process.command_line = None;
        self.modules.iter_mut().for_each(|module| module.path = None);
        self.threads.iter_mut().for_each(Thread::remove_values);
        self.retained.iter_mut().for_each(Retention::remove_values);
    }
}

#[derive(Serialize, JsonSchema)]
pub struct StatsReport {
    #[serde(flatten)]
    pub envelope: Envelope,
    /// `--limit`, `--type` or `--gen` left types out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub filtered: bool,
    pub heap: Heap,
    /// The free blocks as a type, which is how the text shows them.
    #[serde(skip)]
    pub free: Option<TypeTotals>,
}

#[derive(Serialize, JsonSchema)]
pub struct LocksReport {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub locks: Vec<Lock>,
    pub deadlocks: Vec<Deadlock>,
    /// The threads that hold or wait for a lock.
    pub threads: Vec<Thread>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
pub struct ThreadsReport {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub process: Process,
    pub threads: Vec<Thread>,
    pub findings: Vec<Finding>,
}
