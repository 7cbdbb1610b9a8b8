//! The command line.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use clrdump::Address;
use clrdump::analysis::{DEFAULT_ROWS, Input, Settings, TypeFilter};
use clrdump::clr::{Options, ReaderChoice};
use clrdump::heap::Generation;
use clrdump::render::TypeOrder;
use clrdump::report::{FindingCode, HeaderState, Kind};

use super::gate::Gates;

const DUMP_HELP: &str = "A Windows minidump or a Linux core, plain or in gzip, zstd or zip";

const EXAMPLES: &str = "\
Examples:
  clrdump analyze app.dmp                               what went wrong, in one screen
  clrdump analyze app.dmp -o app.json -o app.html       reports for a ticket
  clrdump analyze dumps/ --json --fail-on deadlock      a gate for a pipeline
  clrdump stats app.dmp --sort -count:gen2 --limit 20   the commonest old types
  clrdump retained app.dmp                              what keeps the memory alive
  clrdump inspect app.dmp 0x7f3a1c2d4e50                one object and its header

Exit codes:
  0 complete   1 no result   2 wrong usage   3 partial   4 a finding named by --fail-on";

/// Reads .NET crash dumps offline: the heap, object headers, locks and threads
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Dump(Box<DumpCommand>),
    /// The JSON Schema of a command's output
    Schema {
        #[arg(default_value = "analyze", ignore_case = true)]
        command: Kind,
    },
    /// A script that completes clrdump's arguments in a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub enum DumpCommand {
    /// The whole report: findings, heap, headers, locks and threads
    Analyze(Analyze),
    /// Count and size per type, as SOS's `dumpheap -stat`
    Stats {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        filter: Filter,
        /// + is ascending and - descending; with GEN, by that generation's share [default: +size]
        #[arg(long, value_name = "[+-]size|count[:GEN]", allow_hyphen_values = true)]
        sort: Option<TypeOrder>,
        /// Keep the N largest rows; totals do not change
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// One row per object
    Objects {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        filter: Filter,
        /// Only objects of at least this many bytes
        #[arg(long, value_name = "BYTES", default_value_t = 0, value_parser = byte_count)]
        min_size: u64,
        /// Only objects whose header shows this
        #[arg(long, ignore_case = true)]
        header: Option<HeaderState>,
        /// Only objects that a root reaches
        #[arg(long, conflicts_with_all = ["dead", "pid"])]
        live: bool,
        /// Only garbage: objects that no root reaches
        #[arg(long, conflicts_with = "pid")]
        dead: bool,
    },
    /// One object: its header bit by bit, its sync block and its fields
    Inspect {
        #[arg(help = DUMP_HELP)]
        dump: PathBuf,
        /// In hex: the object's address, or one inside it
        address: Address,
        #[command(flatten)]
        reading: Reading,
    },
    /// Held and awaited locks, with owners, waiters and deadlocks
    Locks {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        gates: Gates,
    },
    /// Managed threads: what each waits for, its exception and its stack
    Threads {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        gates: Gates,
    },
    /// What keeps the memory alive, largest first
    Retained {
        #[arg(help = DUMP_HELP)]
        dump: PathBuf,
        /// Keep the N largest retainers and types; totals do not change
        #[arg(long, value_name = "N", default_value_t = DEFAULT_ROWS)]
        limit: usize,
        #[command(flatten)]
        gates: Gates,
        #[command(flatten)]
        reading: Reading,
    },
    /// The shortest path from a GC root to an object, as SOS's `gcroot`
    Roots {
        #[arg(help = DUMP_HELP)]
        dump: PathBuf,
        /// In hex: the object's address, or one inside it
        #[arg(required_unless_present = "type_name")]
        address: Option<Address>,
        /// Instead, the commonest paths to the types whose name contains this, in any letter case
        #[arg(long = "type", value_name = "TEXT", conflicts_with = "address")]
        type_name: Option<String>,
        /// With --type, keep the N commonest paths; totals do not change
        #[arg(long, value_name = "N", default_value_t = 10)]
        limit: usize,
        #[command(flatten)]
        reading: Reading,
    },
    /// Growth per type between two dumps or saved reports
    Diff {
        /// The earlier dump, or its JSON from `analyze` or `stats`
        old: PathBuf,
        /// The later one
        new: PathBuf,
        /// Keep the N types that grew most; totals do not change
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        reading: Reading,
    },
}

#[derive(Args)]
pub struct Analyze {
    /// Dumps, saved JSON reports, or folders of either
    #[arg(value_name = "DUMP", required_unless_present = "pid")]
    pub inputs: Vec<PathBuf>,
    /// Read this running process instead, without stopping it
    #[arg(long, value_name = "N", conflicts_with = "inputs")]
    pub pid: Option<u32>,
    /// [default: text, or what the extension of -o names]
    #[arg(long, conflicts_with = "json", ignore_case = true)]
    pub format: Option<Format>,
    /// Write to a .json, .md, .html or .txt file, or to stdout with -; may be repeated
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Add what keeps the memory alive, which takes longer; --fail-on leak_suspect implies it
    #[arg(long)]
    retained: bool,
    #[command(flatten)]
    pub gates: Gates,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
}

#[derive(Args)]
pub struct Source {
    #[arg(required_unless_present = "pid", help = DUMP_HELP)]
    pub dump: Option<PathBuf>,
    /// Read this running process instead, without stopping it
    #[arg(long, value_name = "N", conflicts_with = "dump")]
    pub pid: Option<u32>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Filter {
    /// Only types whose name contains this, in any letter case
    #[arg(long = "type", value_name = "TEXT")]
    type_name: Option<String>,
    /// Only this generation: 0, 1, 2, loh, poh or frozen
    #[arg(long = "gen", value_name = "GEN")]
    generation: Option<Generation>,
}

#[derive(Args)]
pub struct Reading {
    /// Write JSON
    #[arg(long)]
    pub json: bool,
    /// Include the process's own data: messages, strings, paths and the command line
    #[arg(long)]
    pub show_values: bool,
    /// How to read the runtime's state
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "Reading")]
    pub reader: ReaderChoice,
    /// The DAC's file or folder; its code is run
    #[arg(long, value_name = "PATH", help_heading = "Reading")]
    pub dac: Option<PathBuf>,
    /// A local symbol cache to look in for the DAC, spelled as in _NT_SYMBOL_PATH; may be repeated
    #[arg(long, value_name = "PATH", help_heading = "Reading")]
    pub symbol_path: Vec<String>,
    /// A folder with the process's assemblies, for a dump that lacks metadata; may be repeated
    #[arg(long, value_name = "DIR", value_parser = existing_path(), help_heading = "Reading")]
    pub assemblies: Vec<PathBuf>,
    /// Which runtime to read, such as 4 or 8.0, if the process has several
    #[arg(long, value_name = "VERSION", help_heading = "Reading")]
    pub runtime: Option<String>,
    /// Say on stderr which DAC is used and how long each stage takes
    #[arg(short, long)]
    pub verbose: bool,
}

fn existing_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| path.metadata().map(|_| path))
}

/// Also with the commas that clrdump and SOS print.
fn byte_count(text: &str) -> Result<u64, &'static str> {
    let is_grouped_by_thousands = text.trim().split(',').skip(1).all(|group| group.len() == 3);
    let count = text.trim().replace(',', "").parse().ok().filter(|_| is_grouped_by_thousands);
    count.ok_or("expected a whole number of bytes in decimal, such as 85000")
}

impl DumpCommand {
    pub fn reading(&self) -> &Reading {
        match self {
            Self::Analyze(Analyze { reading, .. })
            | Self::Inspect { reading, .. }
            | Self::Retained { reading, .. }
            | Self::Roots { reading, .. }
            | Self::Diff { reading, .. } => reading,
            Self::Stats { source, .. }
            | Self::Objects { source, .. }
            | Self::Locks { source, .. }
            | Self::Threads { source, .. } => &source.reading,
        }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::Analyze(analyze) => analyze.inputs.clone(),
            Self::Inspect { dump, .. } | Self::Retained { dump, .. } | Self::Roots { dump, .. } => vec![dump.clone()],
            Self::Diff { old, new, .. } => vec![old.clone(), new.clone()],
            Self::Stats { source, .. }
            | Self::Objects { source, .. }
            | Self::Locks { source, .. }
            | Self::Threads { source, .. } => source.dump.iter().cloned().collect(),
        }
    }
}

impl Analyze {
    pub fn wants_retention(&self) -> bool {
        self.retained || self.gates.name(FindingCode::LeakSuspect)
    }
}

impl Source {
    pub fn input(&self) -> Input {
        self.pid.map_or_else(|| Input::Dump(self.dump.clone().unwrap_or_default()), Input::Process)
    }
}

impl Filter {
    pub fn types(&self) -> TypeFilter {
        TypeFilter { generation: self.generation, name: self.type_name.clone() }
    }
}

impl Reading {
    pub fn settings(&self) -> Settings {
        let reading = Options {
            reader: self.reader,
            dac: self.dac.clone(),
            symbol_paths: self.symbol_path.clone(),
            assemblies: self.assemblies.clone(),
        };
        Settings { reading, runtime: self.runtime.clone(), show_values: self.show_values }
    }
}
