//! The dumps that `scripts/make-bench-dumps` makes.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use super::Result;
use super::job::{BOTH_READERS, Reader};
use super::programs::run_script;

pub struct Dump {
    pub path: PathBuf,
    pub dotnet_root: PathBuf,
    pub dac: PathBuf,
}

impl Dump {
    /// Makes the dump, unless an earlier run left it.
    pub fn make(name: &str) -> Result<Self> {
        let path = PathBuf::from(run_script("scripts/make-bench-dumps", name.as_ref())?.trim_end());
        let dotnet_root = path.with_extension("runtime").canonicalize()?;
        let dac = only_runtime_in(&dotnet_root)?.join("libmscordaccore.so");
        // Writeback would disturb the timings, and dirty pages cannot be evicted.
        File::open(&path)?.sync_all()?;
        Ok(Self { path, dotnet_root, dac })
    }

    /// A Windows runtime's DAC does not load here.
    pub fn readers(&self) -> &'static [Reader] {
        if self.dac.exists() { BOTH_READERS } else { &[Reader::Native] }
    }

    /// The address of an object far from the roots, as the dumped program stated it.
    pub fn far_object(&self) -> Result<String> {
        let path = self.path.with_extension("address");
        let line = fs::read_to_string(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        Ok(line.trim_end().to_owned())
    }

    pub fn evict_from_page_cache(&self) -> io::Result<()> {
        let file = File::open(&self.path)?;
        // SAFETY: the descriptor is open, and the call touches no memory of ours.
        match unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) } {
            0 => Ok(()),
            code => Err(io::Error::from_raw_os_error(code)),
        }
    }
}

fn only_runtime_in(dotnet_root: &Path) -> Result<PathBuf> {
    let mut versions = fs::read_dir(dotnet_root.join("shared/Microsoft.NETCore.App"))?;
    match (versions.next(), versions.next()) {
        (Some(version), None) => Ok(version?.path()),
        _ => Err(format!("{} must hold exactly one runtime", dotnet_root.display()).into()),
    }
}
