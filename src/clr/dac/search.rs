//! Finds a DAC that may be loaded. A DAC is code, so it comes only from where the user installed or
//! put it, never from a path in the dump or from beside the dump.

use std::path::{Path, PathBuf};

use super::build::Build;
use super::places::{installations, symbol_caches};
use crate::clr::RuntimeModule;
use crate::target::{Arch, Os, Target};
use crate::{Error, ErrorCode, Result};

pub struct FoundDac {
    pub path: PathBuf,
    /// False if it is taken on the user's word.
    pub is_matched: bool,
}

pub struct DacSearch<'a> {
    target: &'a Target,
    runtime: &'a RuntimeModule,
    build: Option<Build>,
    dac_builds: Vec<Build>,
    dac_file: &'static str,
    runtime_file: &'static str,
}

impl<'a> DacSearch<'a> {
    /// Fails if no DAC for this dump can run in this program.
    pub fn new(target: &'a Target, runtime: &'a RuntimeModule) -> Result<Self> {
        if (Os::HOST, Arch::HOST) != (Some(target.os), Some(target.arch)) {
            let (os, arch) = (target.os, target.arch);
            let next = if runtime.version.is_framework() {
                ".NET Framework has no other reader"
            } else {
                "Leave out --reader and --dac: the native reader needs no DAC"
            };
            let message = format!("the DAC for this dump runs only in a {os} {arch} build of clrdump. {next}");
            return Err(Error::new(ErrorCode::NoDac, message));
        }
        let (dac_file, runtime_file) = match target.os {
            Os::Linux => ("libmscordaccore.so", "libcoreclr.so"),
            Os::Windows if runtime.version.is_framework() => ("mscordacwks.dll", "clr.dll"),
            Os::Windows => ("mscordaccore.dll", "coreclr.dll"),
        };
        Ok(Self {
            target,
            runtime,
            build: Build::of_runtime(target, runtime),
            dac_builds: Build::of_dac(target, runtime),
            dac_file,
            runtime_file,
        })
    }

    /// The DAC that the user named, by its file, its folder or the root of its installation.
    pub fn given(&self, path: &Path) -> Result<FoundDac> {
        let refuse = |why: &str| {
            let message = format!("--dac {} {why}. The dump needs {}", path.display(), self.needed());
            Err(Error::new(ErrorCode::NoDac, message))
        };
        // The system would look for a bare file name in its own folders.
        let Ok(path) = std::path::absolute(path) else { return refuse("is not a path") };
        let file = if path.is_dir() { path.join(self.dac_file) } else { path.clone() };
        match (file.is_file(), self.matches(&file)) {
            (true, Some(false)) => refuse("belongs to another build of the runtime"),
            (true, matches) => Ok(FoundDac { path: file, is_matched: matches.is_some() }),
            (false, _) => self.in_installation(&path).map_or_else(|| refuse("holds no DAC for this dump"), Ok),
        }
    }

    pub fn installed(&self, symbol_paths: &[String]) -> Result<FoundDac> {
        let (roots, caches) = (installations(), symbol_caches(symbol_paths));
        let found = roots
            .iter()
            .find_map(|root| self.in_installation(root))
            .or_else(|| caches.iter().find_map(|cache| self.in_cache(cache)));
        found.ok_or_else(|| {
            let places: Vec<String> = roots.iter().chain(&caches).map(|place| place.display().to_string()).collect();
            let dump = self.target.file.as_ref().map_or("DUMP", |file| &file.name);
            let other = if self.runtime.version.is_framework() {
                ""
            } else {
                "\nOr leave out --reader dac: the native reader needs no DAC"
            };
            Error::new(
                ErrorCode::NoDac,
                format!(
                    "no DAC was found. The dump needs {}. Looked in: {}.\nFetch it, then name it:\n  \
                 dotnet-symbol --debugging --output dac \"{dump}\"\n  clrdump analyze \"{dump}\" --dac dac{other}",
                    self.needed(),
                    places.join(", ")
                ),
            )
        })
    }

    fn needed(&self) -> String {
        let build =
            self.build.as_ref().map_or_else(|| "a build that the dump does not name".to_owned(), Build::to_string);
        format!("{} of .NET {} ({}: {build})", self.dac_file, self.runtime.version, self.runtime_file)
    }

    /// `None` if there is nothing to judge by.
    fn matches(&self, dac: &Path) -> Option<bool> {
        if !self.dac_builds.is_empty() && Build::of_file(dac).is_some_and(|own| self.dac_builds.contains(&own)) {
            return Some(true);
        }
        match Build::of_file(&dac.with_file_name(self.runtime_file)) {
            Some(beside) => Some(*self.build.as_ref()? == beside),
            None => (!self.dac_builds.is_empty()).then_some(false),
        }
    }

    fn in_installation(&self, root: &Path) -> Option<FoundDac> {
        let folders = [root.to_owned()].into_iter().chain(entries(&root.join("shared").join("Microsoft.NETCore.App")));
        let path = folders
            .map(|folder| folder.join(self.dac_file))
            .find(|dac| dac.is_file() && self.matches(dac) == Some(true))?;
        Some(FoundDac { path, is_matched: true })
    }

    /// A cache holds `NAME/KEY/NAME`, where NAME may go on to give processors and a version.
    fn in_cache(&self, cache: &Path) -> Option<FoundDac> {
        let stem = self.dac_file.split('.').next()?;
        let processor = match self.target.arch {
            Arch::X64 => "amd64",
            Arch::X86 => "x86",
            Arch::Arm64 => "arm64",
        };
        let host = format!("{stem}_{processor}_{processor}_");
        let path = entries(cache).find_map(|folder| {
            let name = folder.file_name()?.to_str()?;
            let is_dac = name.eq_ignore_ascii_case(self.dac_file) || name.to_lowercase().starts_with(&host);
            let keys = self.build.iter().chain(&self.dac_builds).filter(|_| is_dac);
            keys.map(|build| folder.join(build.symbol_key()).join(name)).find(|dac| dac.is_file())
        })?;
        Some(FoundDac { path, is_matched: true })
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
