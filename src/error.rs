//! Why there is no result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that leaves nothing to report. The message names the cause and the next step.
#[derive(Debug, Clone, thiserror::Error, Deserialize, Serialize, JsonSchema)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    /// The file or process could not be opened or read.
    Unreadable,
    NotADump,
    /// A dump whose own structure is cut off or broken.
    DamagedDump,
    TooLarge,
    /// An operating system, processor or runtime that clrdump does not read.
    Unsupported,
    NoRuntime,
    SeveralRuntimes,
    NoDac,
    DacFailed,
    /// The runtime's structures are missing from the dump, or were not recognised.
    RuntimeUnreadable,
    NoHeap,
    NoTypeData,
    NoSuchObject,
    /// JSON that is not a saved report of the kind needed.
    BadReport,
    Unwritable,
    /// The analysis itself ended abnormally.
    Crashed,
}
