//! What is missing from a result, and advice that goes with one.

use std::ops::Range;
use std::sync::Mutex;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Address;

/// Something that could not be read, or, among a report's notes, advice.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub code: ProblemCode,
    /// Where the bytes that could not be read begin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    /// How many bytes could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    pub message: String,
}

impl Problem {
    pub fn new(code: ProblemCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), address: None, bytes: None }
    }

    pub fn at(self, lost: Range<Address>) -> Self {
        Self { address: Some(lost.start), bytes: Some(lost.end.since(lost.start)), ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProblemCode {
    Truncated,
    GcInProgress,
    AllocationInProgress,
    HeapChanged,
    NoHeap,
    MissingMemory,
    CorruptHeap,
    DamagedRuntime,
    BadSyncBlock,
    AmbiguousLock,
    MissingMetadata,
    UnknownHashCodes,
    UnknownWaiters,
    UnverifiedDac,
    DacFailed,
    SeveralRuntimes,
    NoStacks,
}

/// Collects problems and notes from any thread. They come out sorted, so that a report does not
/// depend on which thread found what first.
#[derive(Default)]
pub struct Log {
    problems: Mutex<Vec<Problem>>,
    notes: Mutex<Vec<Problem>>,
}

impl Log {
    pub fn problem(&self, problem: Problem) {
        self.problems.lock().unwrap().push(problem);
    }

    pub fn note(&self, note: Problem) {
        self.notes.lock().unwrap().push(note);
    }

    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = self.problems.lock().unwrap().clone();
        // A collection moves objects and relinks the runtime's lists, which looks like damage.
        if problems.iter().any(|problem| problem.code == ProblemCode::GcInProgress) {
            for problem in problems.iter_mut().filter(|problem| problem.code.is_damage()) {
                problem.code = ProblemCode::GcInProgress;
                problem.message.insert_str(0, "in the middle of the collection, ");
            }
        }
        sorted(problems)
    }

    pub fn notes(&self) -> Vec<Problem> {
        sorted(self.notes.lock().unwrap().clone())
    }
}

fn sorted(mut list: Vec<Problem>) -> Vec<Problem> {
    list.sort();
    list.dedup();
    list
}

impl ProblemCode {
    fn is_damage(self) -> bool {
        matches!(self, Self::CorruptHeap | Self::DamagedRuntime | Self::BadSyncBlock)
    }
}

impl std::fmt::Display for ProblemCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}
