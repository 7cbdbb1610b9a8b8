//! Opens a dump, telling its format by content.

use std::fs::File;
use std::io;
use std::path::Path;

use memmap2::Mmap;

use super::compressed::Compression;
use super::{DumpFile, Target, core_dump, minidump};
use crate::{Error, ErrorCode, Problem, ProblemCode, Result};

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

/// Whether the file begins as a dump does, or as a compressed file that may hold one.
pub fn begins_as_dump(path: &Path) -> bool {
    map_file(path).is_ok_and(|bytes| Container::of(&bytes).is_ok() || Compression::of(&bytes).is_some())
}

pub(super) fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the map is only read, and its bytes are treated as untrusted. Nothing can keep
    // another process from changing the file meanwhile.
    unsafe { Mmap::map(file) }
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

pub(super) enum Container {
    Minidump,
    Core,
}

impl Container {
    pub(super) fn of(bytes: &[u8]) -> Result<Self> {
        let not_a_dump = |what: &str| {
            let advice =
                "clrdump reads Windows minidumps and Linux core files; take one with `dotnet-dump collect -p PID`";
            Err(Error::new(ErrorCode::NotADump, format!("not a dump: {what}. {advice}")))
        };
        match bytes {
            [b'M', b'D', b'M', b'P', ..] => Ok(Self::Minidump),
            [0x7f, b'E', b'L', b'F', rest @ ..] => match rest.get(12) {
                Some(4) | None => Ok(Self::Core),
                Some(_) => not_a_dump("the file is a Linux program or library"),
            },
            [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] => Err(Error::new(
                ErrorCode::Unsupported,
                "this is a macOS (Mach-O) file, and clrdump reads only Windows and Linux dumps. Open a macOS core with `dotnet-dump analyze` on a Mac",
            )),
            [] => not_a_dump("the file is empty"),
            [b'M', b'Z', ..] => not_a_dump("the file is a Windows program or a .NET assembly"),
            [b'P', b'A', b'G', b'E', b'D', b'U', ..] => {
                not_a_dump("the file is a Windows kernel dump, not the dump of one process")
            }
            [b'!', b'F', b'a', b's', b't', ..] | [_, _, _, _, b'!', b'F', b'a', b's', b't', ..] => {
                not_a_dump("the file is a .gcdump, which holds no memory")
            }
            [b'7', b'z', 0xbc, 0xaf, ..]
            | [0xfd, b'7', b'z', b'X', b'Z', ..]
            | [4, 0x22, 0x4d, 0x18, ..]
            | [b'B', b'Z', b'h', ..]
            | [b'R', b'a', b'r', b'!', ..]
            | [b'M', b'S', b'C', b'F', ..] => {
                not_a_dump("the file is compressed with something other than gzip, zstd or zip, so unpack it first")
            }
            _ if bytes.get(257..262) == Some(b"ustar") => not_a_dump("the file is a tar archive, so unpack it first"),
            _ if Compression::of(bytes).is_some() => not_a_dump("the file is compressed twice, so unpack it first"),
            _ => not_a_dump("the file begins like neither a minidump nor an ELF core"),
        }
    }
}

const RETAKE: &str = "Copy the dump again, or take it again with enough free disk space";

/// The problem of a file that is shorter than its own tables say.
pub(super) fn truncation(actual: u64, expected: u64) -> Option<Problem> {
    (expected > actual).then(|| Problem {
        bytes: Some(expected - actual),
        ..Problem::new(
            ProblemCode::Truncated,
            format!("the dump is truncated: it has {actual} bytes and should have {expected}. {RETAKE}"),
        )
    })
}

pub(super) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::DamagedDump, format!("the dump is truncated or damaged: {what}. {RETAKE}"))
}

pub(super) fn unsupported(what: impl std::fmt::Display) -> Error {
    let supported = "clrdump reads Windows x64 and x86, and Linux x64 and ARM64";
    Error::new(
        ErrorCode::Unsupported,
        format!(
            "this is a dump of {what}. {supported}; open this one with `dotnet-dump analyze` on a machine of its kind"
        ),
    )
}
