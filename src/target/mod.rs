//! A process's memory, modules and threads, from a minidump, an ELF core or a live process.
//! Nothing here knows of .NET.

mod compressed;
mod core_dump;
pub mod elf;
mod exception_record;
mod file;
mod live;
mod memory;
mod minidump;
pub mod pe;
mod registers;
mod signal_frame;

use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use file::{begins_as_dump, map_file};
pub use memory::{Memory, Region, Slot};
pub use registers::Registers;

use crate::{Address, Error, ErrorCode, Problem, Word};

pub struct Target {
    pub format: Format,
    pub os: Os,
    pub arch: Arch,
    pub memory: Memory,
    /// In order of address.
    pub modules: Vec<Module>,
    pub threads: Vec<Thread>,
    pub process: Process,
    /// The dump's file, unless the process is live.
    pub file: Option<DumpFile>,
    /// Seconds since 1970, if the dump itself says.
    pub taken_at: Option<u64>,
    pub problems: Vec<Problem>,
}

pub struct DumpFile {
    pub name: String,
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Minidump,
    Elf,
    Process,
}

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

/// One mapping of a file. A file that is mapped twice is two modules.
#[derive(Debug, Clone)]
pub struct Module {
    /// As the target's system spells it, which may not be how the host does.
    pub path: String,
    pub range: Range<Address>,
    /// From a minidump's module list.
    pub stamp: Option<pe::Stamp>,
    /// The file version, from a minidump's module list.
    pub version: Option<FileVersion>,
    /// Where each part of the file is mapped, on Linux.
    pub mappings: Vec<Region>,
}

impl Module {
    pub fn base(&self) -> Address {
        self.range.start
    }

    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    pub fn folder(&self) -> &str {
        self.path.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder)
    }
}

/// The last part of a Windows or Linux path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileVersion(pub [u16; 4]);

impl FileVersion {
    fn from_halves(high: u32, low: u32) -> Self {
        Self([(high >> 16) as u16, high as u16, (low >> 16) as u16, low as u16])
    }
}

impl fmt::Display for FileVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, build, revision] = self.0;
        write!(formatter, "{major}.{minor}.{build}.{revision}")
    }
}

pub struct Thread {
    pub os_id: u32,
    pub registers: Option<Registers>,
    /// It is in `wait4`, as a thread is while the dump that it asked for is written.
    pub waits_for_child: bool,
}

#[derive(Default)]
pub struct Process {
    pub name: Option<String>,
    pub pid: Option<u32>,
    pub command_line: Option<String>,
    pub fault: Option<Fault>,
}

/// The signal or exception that ended the process.
pub struct Fault {
    pub cause: FaultCause,
    pub os_thread: u32,
    /// The instruction that faulted.
    pub instruction: Option<Address>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultCause {
    Signal(&'static str),
    WindowsException(u32),
}

impl fmt::Display for FaultCause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Signal(name) => formatter.write_str(name),
            Self::WindowsException(code) => Word(code).fmt(formatter),
        }
    }
}

impl Target {
    /// Linux lists every mapped file as a module, be it a library, a font or the user's data.
    pub fn is_native_library(&self, module: &Module) -> bool {
        let starts_as_elf = self.memory.array(module.base()).map(|magic| magic == *b"\x7fELF");
        self.os == Os::Windows || starts_as_elf.unwrap_or_else(|| module.name().contains(".so"))
    }

    /// The pages that the process mapped from `recorded_path`, served from a copy of that file.
    pub fn pages_from(&self, recorded_path: &str, copy: &std::path::Path) -> Option<Memory> {
        let mappings = self
            .modules
            .iter()
            .filter(|module| module.path == recorded_path)
            .flat_map(|module| module.mappings.clone());
        Some(Memory::of_file(map_file(copy).ok()?, mappings.collect(), self.memory.pointer_size()))
    }

    /// Whatever goes wrong in a truncated dump, the cut is the likely cause.
    pub fn explain(&self, error: Error) -> Error {
        match self.problems.first() {
            Some(cut) if !matches!(error.code, ErrorCode::NoDac | ErrorCode::SeveralRuntimes) => Error::new(
                ErrorCode::DamagedDump,
                format!("{}. The runtime's own state is in the lost part", cut.message),
            ),
            _ => error,
        }
    }

    /// By OS thread id, for the threads whose registers the dump holds.
    pub fn registers(&self) -> FxHashMap<u32, &Registers> {
        self.threads.iter().filter_map(|thread| Some((thread.os_id, thread.registers.as_ref()?))).collect()
    }

    pub fn module_at(&self, address: Address) -> Option<&Module> {
        let after = self.modules.partition_point(|module| module.base() <= address);
        self.modules[..after].last().filter(|module| module.range.contains(&address))
    }

    /// Corrects the processor, for a 32-bit process whose dump was written by a 64-bit one.
    /// The registers in such a dump are those of the 64-bit layer beneath it.
    pub fn set_arch(&mut self, arch: Arch) {
        if arch != self.arch {
            self.arch = arch;
            self.memory.set_pointer_size(arch.pointer_size());
            self.threads.iter_mut().for_each(|thread| thread.registers = None);
        }
    }

    /// The address of a symbol that a module exports.
    pub fn export(&self, module: &Module, symbol: &str) -> Option<Address> {
        match self.os {
            Os::Windows => pe::Image::loaded(&self.memory, module.base())?.export(symbol),
            Os::Linux => elf::Image::at(&self.memory, module.base())?.export(symbol),
        }
    }

    /// Where a module keeps its variables.
    pub fn writable_data(&self, module: &Module) -> Vec<Range<Address>> {
        match self.os {
            Os::Windows => pe::Image::loaded(&self.memory, module.base()).map(|image| image.writable_data()),
            Os::Linux => elf::Image::at(&self.memory, module.base()).map(|image| image.writable_data()),
        }
        .unwrap_or_default()
    }
}
