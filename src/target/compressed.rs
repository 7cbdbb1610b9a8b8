//! Expands a compressed dump into a temporary file that has no name, so that no exit leaves it behind.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};

use memmap2::Mmap;
use ruzstd::decoding::StreamingDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};

use super::container::{Compression, Container};
use super::errors::damaged;
use super::file::map;
use crate::{Error, ErrorCode, Problem, ProblemCode, Result};

/// The most that a compressed dump may expand to.
const LIMIT: u64 = 256 << 30;
const BLOCK: usize = 1 << 18;

pub struct Expanded {
    pub bytes: Mmap,
    /// Set if the compressed data ends too early.
    pub cut_short: Option<Problem>,
}

impl Compression {
    pub fn expand(self, packed: &[u8], on_expanded: &dyn Fn(u64)) -> Result<Expanded> {
        self.expand_up_to(LIMIT, packed, on_expanded)
    }

    fn expand_up_to(self, limit: u64, packed: &[u8], on_expanded: &dyn Fn(u64)) -> Result<Expanded> {
        let mut out = Output { file: tempfile::tempfile().map_err(no_room)?, length: 0, limit, on_expanded };
        let outcome = match self {
            Self::Gzip => gzip_members(packed, &mut out),
            Self::Zstd => zstd_frames(packed, &mut out),
            Self::Zip => zipped_dump(packed, &mut out),
        };
        let cut_short = match outcome {
            Ok(()) => None,
            // What came before a cut is sound. After any other fault, none of it can be trusted.
            Err(Failure::CutShort) if out.length > 0 => {
                let message = format!(
                    "the compressed file is truncated: it ends after {} bytes of the dump. Copy it again",
                    out.length
                );
                Some(Problem::new(ProblemCode::Truncated, message))
            }
            Err(Failure::CutShort) => return Err(damaged("the compressed data ends before the dump begins")),
            Err(Failure::Fatal(error)) => return Err(error),
        };
        out.file.set_len(out.length).map_err(no_room)?;
        Ok(Expanded { bytes: map(&out.file).map_err(no_room)?, cut_short })
    }
}

enum Failure {
    CutShort,
    Fatal(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

struct Output<'a> {
    file: File,
    length: u64,
    limit: u64,
    on_expanded: &'a dyn Fn(u64),
}

impl Output<'_> {
    fn append(&mut self, mut decoder: impl Read) -> std::result::Result<(), Failure> {
        let mut block = Vec::with_capacity(BLOCK);
        loop {
            block.clear();
            let read = decoder.by_ref().take(BLOCK as u64).read_to_end(&mut block);
            self.write(&block)?;
            match read {
                Ok(0) => return Ok(()),
                Ok(_) => {}
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Err(Failure::CutShort),
                Err(error) => return Err(undecodable(error).into()),
            }
        }
    }

    fn write(&mut self, block: &[u8]) -> Result<()> {
        if self.length == 0 && block.len() == BLOCK {
            Container::of(block)?;
        }
        self.length += block.len() as u64;
        if self.length > self.limit {
            let message = format!(
                "the dump expands to more than {} GiB, the limit for compressed input. Unpack it first",
                self.limit >> 30
            );
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        (self.on_expanded)(block.len() as u64);
        // Much of a dump is zeros, which need no disk space.
        if block.iter().fold(0, |any, byte| any | byte) == 0 {
            self.file.seek_relative(block.len() as i64)
        } else {
            self.file.write_all(block)
        }
        .map_err(no_room)
    }
}

/// As `gzip -d` does, this ignores what a transfer has added after the last member.
fn gzip_members(mut packed: &[u8], out: &mut Output) -> std::result::Result<(), Failure> {
    while let Some(Compression::Gzip) = Compression::of(packed) {
        out.append(flate2::bufread::GzDecoder::new(&mut packed))?;
    }
    Ok(())
}

fn zstd_frames(mut packed: &[u8], out: &mut Output) -> std::result::Result<(), Failure> {
    while !packed.is_empty() {
        // `zstd --long=31` is how people shrink large dumps.
        let checksums = match StreamingDecoder::new_with_max_window_size(&mut packed, 1 << 31) {
            Ok(mut frame) => out
                .append(&mut frame)
                .map(|()| frame.decoder.get_checksum_from_data().zip(frame.decoder.get_calculated_checksum())),
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                packed = packed.get(length as usize..).ok_or(Failure::CutShort)?;
                Ok(None)
            }
            Err(error) => Err(undecodable(error).into()),
        };
        match checksums {
            Ok(Some((stored, calculated))) if stored != calculated => {
                return Err(undecodable("its checksum is wrong").into());
            }
            // The decoder does not tell the end of its input from other faults.
            Err(Failure::Fatal(error)) if error.code == ErrorCode::DamagedDump && packed.is_empty() => {
                return Err(Failure::CutShort);
            }
            other => _ = other?,
        }
    }
    Ok(())
}

/// Expands the one entry that is a dump, whatever its name, passing over logs and the like.
fn zipped_dump(packed: &[u8], out: &mut Output) -> std::result::Result<(), Failure> {
    let unzip = |error| {
        Error::new(
            ErrorCode::Unreadable,
            format!("cannot read the zip file: {error}. Unpack it first, or copy it again"),
        )
    };
    let mut archive = zip::ZipArchive::new(Cursor::new(packed)).map_err(unzip)?;
    let mut dumps = Vec::new();
    for index in 0..archive.len() {
        let mut start = Vec::new();
        archive.by_index(index).map_err(unzip)?.take(64).read_to_end(&mut start).map_err(undecodable)?;
        if Container::of(&start).is_ok() {
            dumps.push(index);
        }
    }
    match dumps[..] {
        [only] => out.append(archive.by_index(only).map_err(unzip)?),
        _ => Err(Error::new(
            ErrorCode::NotADump,
            format!("the zip file holds {} dumps, not one. Unpack it, and name the dump to read", dumps.len()),
        )
        .into()),
    }
}

fn undecodable(error: impl std::fmt::Display) -> Error {
    damaged(format!("it does not decompress ({error})"))
}

fn no_room(error: io::Error) -> Error {
    let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
    Error::new(
        ErrorCode::Unreadable,
        format!("cannot expand the dump into a temporary file: {error}. Set {variable} to a folder with room for it"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dump_that_expands_past_the_limit_is_refused() {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(b"MDMP").unwrap();
        packer.write_all(&vec![0; 4 * BLOCK]).unwrap();
        let packed = packer.finish().unwrap();
        let expand = |limit| Compression::Gzip.expand_up_to(limit, &packed, &|_| ());
        assert_eq!(expand(2 * BLOCK as u64).err().unwrap().code, ErrorCode::TooLarge);
        assert_eq!(expand(5 * BLOCK as u64).unwrap().bytes.len(), 4 * BLOCK + 4);
    }
}
