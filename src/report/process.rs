//! What identifies a dump: its file, process, runtime and modules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Address;
use crate::clr::reader::ReaderKind;
use crate::target::{Arch, Format, Os};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: String,
    pub version: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Dump {
    pub file: Option<String>,
    pub bytes: Option<u64>,
    pub format: Format,
    pub os: Os,
    /// The process's own, whoever took the dump.
    pub arch: Arch,
    /// In RFC 3339, if the dump itself says.
    pub taken_at: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Process {
    pub name: Option<String>,
    pub pid: Option<u32>,
    /// Only with `--show-values`.
    pub command_line: Option<String>,
    /// Only if the process crashed.
    pub fault: Option<Fault>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    /// A Windows exception code such as `0xc0000005`, or a signal such as `SIGSEGV`.
    pub code: Option<String>,
    /// The managed id of the thread, if it has one.
    pub thread: Option<u32>,
    pub os_thread: u32,
    /// With `offset`, where native code faulted.
    pub module: Option<String>,
    pub offset: Option<Address>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Runtime {
    /// Without the patch level if the dump does not tell it.
    pub version: String,
    pub reader: ReaderKind,
    pub gc: Option<Gc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Gc {
    pub mode: GcMode,
    pub heaps: usize,
    /// A blocking collection was moving objects.
    pub in_progress: bool,
    /// A background collection was under way, which leaves the result exact.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_background: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GcMode {
    Workstation,
    Server,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Module {
    pub name: String,
    /// The file version.
    pub version: Option<String>,
    pub managed: bool,
    /// Only with `--show-values`.
    pub path: Option<String>,
}
