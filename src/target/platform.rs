//! The systems and processors whose dumps can be read.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Os {
    Windows,
    Linux,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Arch {
    X64,
    X86,
    Arm64,
}

impl Os {
    /// The system that this program runs on, if dumps of it can be read.
    pub const HOST: Option<Self> = if cfg!(windows) {
        Some(Self::Windows)
    } else if cfg!(target_os = "linux") {
        Some(Self::Linux)
    } else {
        None
    };
}

impl Arch {
    /// The processor that this program was built for, if dumps of it can be read.
    pub const HOST: Option<Self> = if cfg!(target_arch = "x86_64") {
        Some(Self::X64)
    } else if cfg!(target_arch = "x86") {
        Some(Self::X86)
    } else if cfg!(target_arch = "aarch64") {
        Some(Self::Arm64)
    } else {
        None
    };

    pub fn pointer_size(self) -> u64 {
        if self == Self::X86 { 4 } else { 8 }
    }

    /// The number by which PE headers name this processor.
    pub fn pe_machine(self) -> u16 {
        match self {
            Self::X64 => 0x8664,
            Self::X86 => 0x014c,
            Self::Arm64 => 0xaa64,
        }
    }

    pub fn from_pe_machine(machine: u16) -> Option<Self> {
        [Self::X64, Self::X86, Self::Arm64].into_iter().find(|arch| arch.pe_machine() == machine)
    }
}

impl fmt::Display for Os {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::X64 => "x64",
            Self::X86 => "x86",
            Self::Arm64 => "ARM64",
        })
    }
}
