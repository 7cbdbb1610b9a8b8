//! Inputs that the tests lay out in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{LINUX_DEADLOCK, clrdump};

pub fn write(folder: impl AsRef<Path>, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.as_ref().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

pub fn copy(folder: impl AsRef<Path>, name: &str, source: impl AsRef<Path>) -> PathBuf {
    write(folder, name, fs::read(source).unwrap())
}

/// In order.
pub fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let mut names =
        Vec::from_iter(fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

/// The report on a copy of the Linux sample that lost its last bytes.
pub fn save_partial_report(folder: impl AsRef<Path>) -> PathBuf {
    let whole = fs::read(LINUX_DEADLOCK.dump()).unwrap();
    let cut = write(&folder, "cut.dmp", &whole[..whole.len() - 8192]);
    let report = clrdump("analyze").arg(&cut).partial_json();
    fs::remove_file(cut).unwrap();
    write(folder, "partial.json", report.to_string())
}
