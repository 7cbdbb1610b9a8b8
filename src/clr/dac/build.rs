//! Which build of the runtime a dump holds, and whether a file belongs to that build.

use std::fmt;
use std::path::Path;

use crate::Address;
use crate::clr::RuntimeModule;
use crate::target::elf::{self, BuildId};
use crate::target::pe::{self, Stamp};
use crate::target::{Memory, Os, Target, map_file};

#[derive(PartialEq, Eq)]
pub enum Build {
    Elf(BuildId),
    Pe(Stamp),
}

impl Build {
    pub fn of_runtime(target: &Target, runtime: &RuntimeModule) -> Option<Self> {
        let (memory, module) = (&target.memory, &runtime.module);
        // A single-file app names the shared runtime that was built with it.
        let shared =
            target.export(module, "DotNetRuntimeInfo").filter(|_| runtime.is_single_file()).map(|info| info + 24);
        Some(match (target.os, shared) {
            (Os::Linux, Some(id)) => Self::Elf(BuildId(memory.bytes(id + 1, memory.u8(id)?.into())?.into_owned())),
            (Os::Linux, None) => Self::Elf(elf::Image::at(memory, module.base())?.build_id()?),
            (Os::Windows, Some(id)) => Self::Pe(stamp_at(memory, id + 1)?),
            (Os::Windows, None) => {
                Self::Pe(module.stamp.or_else(|| Some(pe::Image::loaded(memory, module.base())?.stamp))?)
            }
        })
    }

    /// The DAC's own builds, one for each host, which a Windows runtime lists in its resources.
    pub fn of_dac(target: &Target, runtime: &RuntimeModule) -> Vec<Self> {
        const CORE: [u8; 16] =
            [0x0d, 0x76, 0xee, 0xb1, 0x4a, 0x6c, 0x33, 0x45, 0xba, 0x41, 0x6f, 0x4f, 0x66, 0x1f, 0xab, 0xaf];
        const FRAMEWORK: [u8; 16] =
            [0x89, 0x39, 0x7f, 0x26, 0x86, 0xd7, 0x9a, 0x4b, 0x9a, 0xf6, 0xd1, 0x9e, 0x42, 0xd5, 0x57, 0xec];
        let memory = &target.memory;
        let image = pe::Image::loaded(memory, runtime.module.base());
        let resources =
            image.and_then(|image| image.directory(object::pe::IMAGE_DIRECTORY_ENTRY_RESOURCE)).unwrap_or_default();
        let mark = if runtime.version.is_framework() { &FRAMEWORK } else { &CORE };
        memory.find(resources, mark).filter_map(|found| stamp_at(memory, found + 16)).map(Self::Pe).collect()
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        let file = map_file(path).ok()?;
        BuildId::of_file(&file).map(Self::Elf).or_else(|| {
            Some(Self::Pe(pe::Image::at(&Memory::of_whole_file(file), Address::NULL, pe::Layout::Flat)?.stamp))
        })
    }

    /// The folder under which a symbol cache keeps this build's DAC.
    pub fn symbol_key(&self) -> String {
        match self {
            Self::Elf(id) => format!("elf-buildid-coreclr-{id}"),
            Self::Pe(stamp) => stamp.to_string(),
        }
    }
}

fn stamp_at(memory: &Memory, address: Address) -> Option<Stamp> {
    Some(Stamp { timestamp: memory.u32(address)?, image_size: memory.u32(address + 4)? })
}

impl fmt::Display for Build {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Elf(id) => write!(formatter, "build id {id}"),
            Self::Pe(stamp) => write!(formatter, "timestamp and size {stamp}"),
        }
    }
}
