//! Opens a dump, whatever its format.

use std::path::Path;

use super::container::{Compression, Container};
use super::{DumpFile, Target, core_dump, map_file, minidump};
use crate::{Error, ErrorCode, Result};

/// Whether the file begins as a dump does, or as a compressed file that may hold one.
pub fn begins_as_dump(path: &Path) -> bool {
    map_file(path).is_ok_and(|bytes| Container::of(&bytes).is_ok() || Compression::of(&bytes).is_some())
}

impl Target {
    /// Opens a minidump or an ELF core, which may be compressed. `on_expanded` hears the length of
    /// each part of a compressed dump as it is written.
    pub fn open(path: &Path, on_expanded: &dyn Fn(u64)) -> Result<Self> {
        let mut bytes = map_file(path).map_err(|error| {
            Error::new(
                ErrorCode::Unreadable,
                format!("cannot read the file: {error}. Give the path of a dump file that you may read"),
            )
        })?;
        let file = DumpFile {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            bytes: bytes.len() as u64,
        };
        let mut cut_short = None;
        if let Some(compression) = Compression::of(&bytes) {
            let expanded = compression.expand(&bytes, on_expanded)?;
            (bytes, cut_short) = (expanded.bytes, expanded.cut_short);
        }
        let mut target = match Container::of(&bytes)? {
            Container::Minidump => minidump::read(bytes),
            Container::Core => core_dump::read(bytes),
        }?;
        target.file = Some(file);
        target.problems.extend(cut_short);
        target.modules.sort_by_key(|module| module.base());
        Ok(target)
    }
}
