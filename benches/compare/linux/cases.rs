//! What is measured and what it must reach. Dumps are named as in `scripts/make-bench-dumps`.

use std::fmt;

use Baseline::{Cat, ClrMd, Floor};
use Target::{AtMost, FasterThan};

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    warm("regions",    "regions",    ANALYZE, &[AtMost(2.5, Floor), FasterThan(20.0, ClrMd)]),
    warm("segments",   "segments",   ANALYZE, &[AtMost(5.0, Floor)]),
    warm("hashed",     "hashed",     ANALYZE, &[FasterThan(4.0, ClrMd)]),
    warm("small",      "small",      ANALYZE, &[FasterThan(4.0, ClrMd)]),
    warm("powershell", "powershell", ANALYZE, &[]),
    warm("threads",    "threads",    THREADS, &[FasterThan(2.0, ClrMd)]),
    memory("memory",   &["small", "regions", "hashed"]),
    cold("cold",       "regions",    ANALYZE, &[AtMost(1.3, Cat)]),
];

pub const ANALYZE: Job = Job { command: "analyze", clrmd_mode: "analyze", readers: &[Reader::Dac, Reader::Native] };

/// Only the DAC walks live stacks.
const THREADS: Job = Job { command: "threads", clrmd_mode: "stacks", readers: &[Reader::Dac] };

pub struct Case {
    pub name: &'static str,
    pub measure: Measure,
}

pub enum Measure {
    Speed(Race),
    /// The private memory that `analyze` needs for each of these dumps, the smallest first.
    Memory(&'static [&'static str]),
}

pub struct Race {
    pub dump: &'static str,
    pub job: Job,
    pub cache: Cache,
    pub baselines: &'static [Baseline],
    pub targets: &'static [Target],
}

/// One piece of work, as each tool is asked for it.
pub struct Job {
    pub command: &'static str,
    pub clrmd_mode: &'static str,
    pub readers: &'static [Reader],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Dac,
    Native,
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

const fn warm(name: &'static str, dump: &'static str, job: Job, targets: &'static [Target]) -> Case {
    let measure = Measure::Speed(Race { dump, job, cache: Cache::Warm, baselines: &[Floor, ClrMd], targets });
    Case { name, measure }
}

const fn cold(name: &'static str, dump: &'static str, job: Job, targets: &'static [Target]) -> Case {
    let measure = Measure::Speed(Race { dump, job, cache: Cache::Cold, baselines: &[Cat], targets });
    Case { name, measure }
}

const fn memory(name: &'static str, dumps: &'static [&'static str]) -> Case {
    Case { name, measure: Measure::Memory(dumps) }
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

/// As `--reader` spells it.
impl fmt::Display for Reader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Dac => "dac",
            Self::Native => "native",
        })
    }
}
