//! Finds an assembly's file, for dumps that lack its metadata.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cildec::TableId;
use rustc_hash::FxHashMap;

use super::{Bytes, Metadata, locate};
use crate::Address;
use crate::target::pe::{Image, Layout, Stamp};
use crate::target::{Memory, Os, Target, file_name, map_file};

/// What tells the assembly that the process loaded from other builds of it.
#[derive(Clone, Copy)]
pub enum Evidence {
    Stamp(Stamp),
    /// The runtime's record of the module, for dumps that lack even the PE header.
    Record(Address),
}

pub struct AssemblyFiles<'t> {
    target: &'t Target,
    folders: Vec<PathBuf>,
    by_lowercase_name: OnceLock<FxHashMap<String, Vec<PathBuf>>>,
}

impl<'t> AssemblyFiles<'t> {
    pub fn new(target: &'t Target, folders: Vec<PathBuf>) -> Self {
        Self { target, folders, by_lowercase_name: OnceLock::new() }
    }

    /// The metadata and the file of the same build, from the user's folders or the recorded path.
    pub fn find(&self, recorded_path: &str, evidence: Evidence) -> Option<(Metadata<'t>, PathBuf)> {
        let given =
            self.by_lowercase_name.get_or_init(|| index(&self.folders)).get(&file_name(recorded_path).to_lowercase());
        let recorded = (Os::HOST == Some(self.target.os) && is_local(recorded_path, self.target.os))
            .then(|| Path::new(recorded_path));
        given
            .into_iter()
            .flatten()
            .map(PathBuf::as_path)
            .chain(recorded)
            .find_map(|path| Some((self.read(path, evidence)?, path.to_owned())))
    }

    fn read(&self, path: &Path, evidence: Evidence) -> Option<Metadata<'t>> {
        let file = Memory::of_whole_file(map_file(path).ok()?);
        let stamp = Image::at(&file, Address::NULL, Layout::Flat)?.stamp;
        let range = locate(&file, Address::NULL, &[Layout::Flat])?;
        Metadata::parse(Bytes::File { file, range }).filter(|metadata| match evidence {
            Evidence::Stamp(loaded) => loaded == stamp,
            Evidence::Record(module) => was_parsed_by(&self.target.memory, module, metadata),
        })
    }
}

fn index(folders: &[PathBuf]) -> FxHashMap<String, Vec<PathBuf>> {
    let mut files: FxHashMap<String, Vec<PathBuf>> = FxHashMap::default();
    for entry in
        folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name()).flatten()
    {
        files.entry(entry.file_name().to_string_lossy().to_lowercase()).or_default().push(entry.into_path());
    }
    files
}

/// Opening a UNC path would send the user's credentials to a host of the dump's choosing.
fn is_local(path: &str, os: Os) -> bool {
    match os {
        Os::Windows => matches!(path.as_bytes(), [drive, b':', b'\\', ..] if drive.is_ascii_alphabetic()),
        Os::Linux => path.starts_with('/'),
    }
}

/// The runtime's metadata reader, two pointers from the module's record, keeps every table's row
/// count and every heap's size.
fn was_parsed_by(memory: &Memory, module: Address, metadata: &Metadata) -> bool {
    const TABLES: u8 = 45;
    const READER_BYTES: u64 = 0x1000;
    let count = |table: u8| TableId::from_u8(table).map_or(0, |table| metadata.row_count(table));
    let counts: Vec<u8> = (0..TABLES).flat_map(|table| count(table).to_le_bytes()).collect();
    let tables = metadata.borrow_dependent();
    let heap_sizes = [tables.strings().len(), tables.blobs().len()].map(|size| (size as u32).to_le_bytes());
    let pointers =
        |record: Address, words: u64| memory.slots(record.span(words * memory.pointer_size())).map(|slot| slot.value);
    pointers(module, 48).flat_map(|assembly| pointers(assembly, 8)).any(|reader| {
        memory.find(reader.span(0x200), &counts).next().is_some()
            && heap_sizes.iter().all(|size| memory.find(reader.span(READER_BYTES), size).next().is_some())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_local_paths_are_opened() {
        assert!(is_local(r"C:\app\Shop.dll", Os::Windows));
        for path in [
            r"\\host\share\Shop.dll",
            "//host/share/Shop.dll",
            r"\\?\UNC\host\a.dll",
            r"\\.\pipe\a",
            r"\??\UNC\h\a",
            "Shop.dll",
        ] {
            assert!(!is_local(path, Os::Windows), "{path}");
        }
        assert!(!is_local("Shop.dll", Os::Linux));
    }
}
