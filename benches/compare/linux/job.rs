//! What clrdump is asked to do, and how the same is asked of ClrMD.

use std::fmt;

use Subcommand::{Analyze, Retained, Roots, Threads};
/// Each kind of report is named for its command.
pub use clrdump::report::Kind as Subcommand;

pub const BOTH_READERS: &[Reader] = &[Reader::Dac, Reader::Native];

pub const ANALYZE: Job =
    Job { subcommand: Analyze, clrmd_mode: ClrMdMode::Analyze, readers: BOTH_READERS, check: Check::Census };
pub const RETAINED: Job =
    Job { subcommand: Retained, clrmd_mode: ClrMdMode::Mark, readers: BOTH_READERS, check: Check::Reachable };
pub const ROOTS: Job = Job { subcommand: Roots, ..RETAINED };
/// Only the DAC walks live stacks.
pub const THREADS: Job = Job { subcommand: Threads, clrmd_mode: ClrMdMode::Stacks, readers: &[Reader::Dac], ..ANALYZE };

/// One piece of work, as each tool is asked for it.
pub struct Job {
    pub subcommand: Subcommand,
    pub clrmd_mode: ClrMdMode,
    pub readers: &'static [Reader],
    pub check: Check,
}

/// What the two tools must agree on before a job is timed.
#[derive(Clone, Copy)]
pub enum Check {
    Census,
    /// The number and the size of the live objects.
    Reachable,
    /// The address of each.
    LiveObjects,
}

/// Named as the driver's `Program.cs` names them.
#[derive(Clone, Copy, Debug)]
pub enum ClrMdMode {
    Analyze,
    Stacks,
    Mark,
    MarkPlainly,
    MarkAll,
    ListLive,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Dac,
    Native,
}

impl Format {
    pub fn flag(self) -> Option<&'static str> {
        (self == Self::Json).then_some("--json")
    }
}

/// As `--reader` spells it.
impl fmt::Display for Reader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Dac => "dac",
            Self::Native => "native",
        })
    }
}
