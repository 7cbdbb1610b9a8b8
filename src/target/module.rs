//! The files that a process has loaded.

use std::ops::Range;

use super::Region;
use super::pe::{FileVersion, Stamp};
use crate::Address;

/// One mapping of a file. A file that is mapped twice is two modules.
#[derive(Debug, Clone)]
pub struct Module {
    /// As the target's system spells it, which may not be how the host does.
    pub path: String,
    pub range: Range<Address>,
    /// From a minidump's module list.
    pub stamp: Option<Stamp>,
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

/// A run of pages of one file, as Linux lists it.
pub(super) struct Mapping {
    pub range: Range<Address>,
    pub file_offset: u64,
    pub path: String,
}

/// Joins the mappings of each loaded file, and drops those of memory that has no real file.
pub(super) fn modules_of(mut mappings: Vec<Mapping>) -> Vec<Module> {
    mappings.sort_by_key(|mapping| mapping.range.start);
    let mut modules: Vec<Module> = Vec::new();
    for mapping in mappings {
        let path = undeleted(&mapping.path);
        if !path.starts_with('/')
            || path.starts_with("/dev/")
            || path.starts_with("/SYSV")
            || file_name(path).starts_with("memfd:")
        {
            continue;
        }
        let Mapping { range, file_offset, .. } = &mapping;
        let region = Region { start: range.start, length: range.end.since(range.start), file_offset: *file_offset };
        match modules.last_mut().filter(|last| last.path == path && region.file_offset != 0) {
            Some(last) => {
                last.range.end = range.end;
                last.mappings.push(region);
            }
            None => modules.push(Module {
                path: path.to_owned(),
                range: range.clone(),
                stamp: None,
                version: None,
                mappings: vec![region],
            }),
        }
    }
    modules
}

/// Linux marks the path of a file that has been removed or replaced since, as by a deployment.
pub(super) fn undeleted(path: &str) -> &str {
    path.strip_suffix(" (deleted)").unwrap_or(path)
}
