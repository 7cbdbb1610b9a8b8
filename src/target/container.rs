//! Tells what a file is by how it begins.

use crate::{Error, ErrorCode, Result};

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zstd,
    Zip,
}

impl Compression {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            _ => None,
        }
    }
}

pub enum Container {
    Minidump,
    Core,
}

impl Container {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let not_a_dump = |what: &str| {
            let advice =
                "clrdump reads Windows minidumps and Linux core files; take one with `dotnet-dump collect -p PID`";
            Err(Error::new(ErrorCode::NotADump, format!("not a dump: {what}. {advice}")))
        };
        match bytes {
            [b'M', b'D', b'M', b'P', ..] => Ok(Self::Minidump),
            [0x7f, b'E', b'L', b'F', rest @ ..] => match rest.get(12..14) {
                Some([4, 0] | [0, 4]) | None => Ok(Self::Core),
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
