//! What is measured and what it must reach. Dumps are named as in `scripts/make-bench-dumps`.

use std::fmt;

use super::job::{ANALYZE, Check, ClrMdMode, Job, RETAINED, ROOTS, Subcommand, THREADS};
use Baseline::{Cat, ClrMd, Floor};
use Subcommand::{Analyze, Retained, Roots};
use Target::{AtMost, FasterThan};

#[rustfmt::skip]
pub const DEFAULT_CASES: &[Case] = &[
    warm("regions",    "regions",    ANALYZE,  &[AtMost(2.5, Floor), FasterThan(20.0, ClrMd)]),
    warm("segments",   "segments",   ANALYZE,  &[AtMost(5.0, Floor)]),
    warm("hashed",     "hashed",     ANALYZE,  &[FasterThan(4.0, ClrMd)]),
    warm("small",      "small",      ANALYZE,  &[FasterThan(4.0, ClrMd)]),
    warm("powershell", "powershell", ANALYZE,  &[]),
    warm("threads",    "threads",    THREADS,  &[FasterThan(2.0, ClrMd)]),
    warm("reachable",  "powershell", Job { check: Check::LiveObjects, ..RETAINED }, &[]),
    warm("retained",   "regions",    plainly(RETAINED), &[FasterThan(3.0, ClrMd)]),
    warm("roots",      "regions",    plainly(ROOTS),    &[FasterThan(10.0, ClrMd)]),
    warm("shop",       "shop",       plainly(RETAINED), &[FasterThan(3.0, ClrMd)]),
    warm("retained-tuned", "regions", RETAINED, &[]),
    warm("roots-tuned",    "regions", ROOTS,    &[]),
    warm("shop-tuned",     "shop",    RETAINED, &[]),
    Case { name: "memory",          measure: Measure::AnalyzeMemory(&["small", "regions", "hashed"]) },
    Case { name: "retained-memory", measure: Measure::RetainedMemory(&["regions", "shop"]) },
    growth("list",  ["list-quarter", "list"],   &[Retained, Roots]),
    growth("array", ["array-quarter", "array"], &[Retained, Roots]),
    cold("cold",       "regions",    ANALYZE,  &[AtMost(1.3, Cat)]),
];

/// These take long, and `sweep-huge` needs 11 GB of memory and of disk.
pub const CASES_ON_DEMAND: &[Case] = &[
    Case { name: "sweep-regions", measure: Measure::Sweep("regions") },
    Case { name: "sweep-shop", measure: Measure::Sweep("shop") },
    sweep("sweep-types"),
    sweep("sweep-sync-blocks"),
    sweep("sweep-threads"),
    sweep("sweep-loh"),
    sweep("sweep-fragmented"),
    sweep("sweep-ranges"),
    sweep("sweep-huge"),
    growth("huge-growth", ["sweep-huge-tenth", "sweep-huge"], &[Analyze, Retained, Roots]),
];

pub struct Case {
    pub name: &'static str,
    pub measure: Measure,
}

pub enum Measure {
    Speed(Race),
    /// The private memory that `analyze` needs for each of these dumps, the smallest first.
    AnalyzeMemory(&'static [&'static str]),
    /// The private memory that `retained` needs for each object of these dumps.
    RetainedMemory(&'static [&'static str]),
    /// How time and private memory grow from the smaller dump of a shape to the larger.
    Growth([&'static str; 2], &'static [Subcommand]),
    /// The time of every command on this dump.
    Sweep(&'static str),
}

pub struct Race {
    pub dump: &'static str,
    pub job: Job,
    pub cache: Cache,
    pub baselines: &'static [Baseline],
    pub targets: &'static [Target],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cache {
    Warm,
    Cold,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Baseline {
    Floor,
    ClrMd,
    Cat,
}

/// A bound on clrdump's time, as a factor of a baseline's.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64, Baseline),
    FasterThan(f64, Baseline),
}

/// Against ClrMD marking on one core with a hash set, and not on all cores with a bitmap.
const fn plainly(job: Job) -> Job {
    Job { clrmd_mode: ClrMdMode::MarkPlainly, ..job }
}

const fn warm(name: &'static str, dump: &'static str, job: Job, targets: &'static [Target]) -> Case {
    let measure = Measure::Speed(Race { dump, job, cache: Cache::Warm, baselines: &[Floor, ClrMd], targets });
    Case { name, measure }
}

const fn cold(name: &'static str, dump: &'static str, job: Job, targets: &'static [Target]) -> Case {
    let measure = Measure::Speed(Race { dump, job, cache: Cache::Cold, baselines: &[Cat], targets });
    Case { name, measure }
}

const fn growth(name: &'static str, dumps: [&'static str; 2], subcommands: &'static [Subcommand]) -> Case {
    Case { name, measure: Measure::Growth(dumps, subcommands) }
}

const fn sweep(dump: &'static str) -> Case {
    Case { name: dump, measure: Measure::Sweep(dump) }
}

impl Target {
    pub fn baseline(self) -> Baseline {
        let (AtMost(_, baseline) | FasterThan(_, baseline)) = self;
        baseline
    }

    /// `ratio` is clrdump's time over the baseline's.
    pub fn is_met_by(self, ratio: f64) -> bool {
        match self {
            AtMost(factor, _) => ratio <= factor,
            FasterThan(factor, _) => ratio * factor <= 1.0,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            AtMost(factor, baseline) => write!(f, "at most {factor}x {baseline}"),
            FasterThan(factor, baseline) => write!(f, "{factor}x faster than {baseline}"),
        }
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Floor => "the floor",
            ClrMd => "ClrMD",
            Cat => "`cat`",
        })
    }
}
