//! Which release of .NET a runtime module is.

use std::fmt;

use super::metadata::Metadata;
use crate::target::{FileVersion, Module, Target, pe};

/// .NET Framework has major version 4, which .NET Core skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
    pub patch: Option<u16>,
}

pub const CORE_LIBRARY: &str = "System.Private.CoreLib.dll";

impl Version {
    pub fn is_framework(self) -> bool {
        self.major == 4
    }

    pub(super) fn of(target: &Target, runtime: &Module) -> Option<Self> {
        let of_file = file_version(target, runtime).map(Self::from_file_version);
        of_file
            .filter(|version| version.patch.is_some())
            .or_else(|| of_core_library(target, runtime))
            .or_else(|| of_folder(runtime).filter(|folder| of_file.is_none_or(|file| file.major == folder.major)))
            .or(of_file)
    }

    fn from_file_version(FileVersion([major, minor, build, _]): FileVersion) -> Self {
        match (major, minor) {
            // .NET Core 3's files are numbered after the Framework's, and do not tell the patch.
            (4, 700) => Self { major: 3, minor: 1, patch: None },
            (..=4, _) => Self { major, minor, patch: Some(build) },
            // The last two digits are the year.
            _ => Self { major, minor, patch: Some(build / 100) },
        }
    }

    /// Reads `8.0.15`, with or without a label or a commit after it.
    fn parse(text: &str) -> Option<Self> {
        let numbers = text.split(['-', '+']).next()?.split('.').map(|number| number.parse::<u16>().ok());
        let [major, minor, patch] = numbers.collect::<Option<Vec<u16>>>()?.try_into().ok()?;
        Some(Self { major, minor, patch: Some(patch) })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(formatter, ".{patch}"))
    }
}

fn file_version(target: &Target, runtime: &Module) -> Option<FileVersion> {
    const RESOURCE_LENGTH: u64 = 96;
    let memory = &target.memory;
    // A single-file app carries its own version, and the runtime's in an export.
    if let Some(info) = target.export(runtime, "DotNetRuntimeInfo")
        && memory.u32(info + 20).is_some_and(|format| format >= 2)
    {
        let number = |place: u64| memory.u16(info + RESOURCE_LENGTH + 4 * place);
        return Some(FileVersion([number(0)?, number(1)?, number(2)?, number(3)?]));
    }
    let marked = || {
        const MARK: &[u8] = b"@(#)Version ";
        let found = target.writable_data(runtime).into_iter().find_map(|data| memory.find(data, MARK).next())?;
        let text = memory.c_string(found + MARK.len() as u64, 256)?;
        let numbers: Option<Vec<u16>> =
            text.split(' ').next()?.split('.').map(|part| part.parse::<u16>().ok()).collect();
        numbers?.try_into().ok().map(FileVersion)
    };
    let of_runtime_itself = !runtime.name().to_ascii_lowercase().ends_with(".exe");
    let of_resource = || pe::Image::loaded(memory, runtime.base())?.file_version();
    runtime.version.or_else(of_resource).filter(|_| of_runtime_itself).or_else(marked)
}

fn of_core_library(target: &Target, runtime: &Module) -> Option<Version> {
    let beside_runtime = |module: &&Module| module.folder() == runtime.folder() && module.name() == CORE_LIBRARY;
    target.modules.iter().filter(beside_runtime).find_map(|module| {
        let metadata = Metadata::of_image(&target.memory, module.base())?;
        Version::parse(&metadata.assembly_attribute("AssemblyInformationalVersionAttribute")?)
    })
}

/// The host picks a shared runtime by its folder's name.
fn of_folder(runtime: &Module) -> Option<Version> {
    let mut folders = runtime.folder().rsplit(['/', '\\']);
    Version::parse(folders.next()?).filter(|_| folders.next() == Some("Microsoft.NETCore.App"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_versions_give_the_release() {
        let release = |numbers| Version::from_file_version(FileVersion(numbers)).to_string();
        assert_eq!(release([10, 0, 1526, 100]), "10.0.15");
        assert_eq!(release([10, 0, 25, 52411]), "10.0.0");
        assert_eq!(release([4, 700, 22, 55902]), "3.1");
        assert_eq!(release([4, 8, 9181, 0]), "4.8.9181");
    }
}
