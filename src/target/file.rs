//! Maps files into memory.

use std::fs::File;
use std::io;
use std::path::Path;

use memmap2::Mmap;

/// Maps a regular file. Anything else is refused before it is opened, as opening a pipe can block.
pub fn map_file(path: &Path) -> io::Result<Mmap> {
    let kind = std::fs::metadata(path)?.file_type();
    if !kind.is_file() {
        return Err(io::Error::other(if kind.is_dir() {
            "it is a folder"
        } else {
            "it is a pipe or a device, not a regular file"
        }));
    }
    map(&File::open(path)?)
}

pub(super) fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the map is only read, and its bytes are treated as untrusted. Nothing can keep
    // another process from changing the file meanwhile.
    unsafe { Mmap::map(file) }
}
