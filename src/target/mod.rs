//! A process's memory, modules and threads, from a minidump, an ELF core or a live process.
//! Nothing here knows of .NET.

mod compressed;
mod container;
mod core_dump;
pub mod elf;
mod errors;
mod exception_record;
mod file;
mod live;
mod memory;
mod minidump;
mod module;
mod open;
pub mod pe;
mod platform;
mod registers;
mod signal_frame;

use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use file::map_file;
pub use memory::{Memory, PAGE, Region, Slot};
pub use module::{Module, file_name};
pub use open::begins_as_dump;
pub use pe::FileVersion;
pub use platform::{Arch, Os};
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
            Some(cut) if error.code != ErrorCode::NoDac => Error::new(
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
