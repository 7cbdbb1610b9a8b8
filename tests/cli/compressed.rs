//! Dumps in gzip, zstd and zip, told by their content.

use std::fs;
use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::common::{WINDOWS_CRASH, clrdump, scratch};
use crate::files::{names_in, write};

fn dump() -> Vec<u8> {
    fs::read(WINDOWS_CRASH.dump()).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut packer = ZipWriter::new(Cursor::new(Vec::new()));
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Deflated).compression_level(Some(1));
    for (name, bytes) in entries {
        packer.start_file(*name, options).unwrap();
        packer.write_all(bytes).unwrap();
    }
    packer.finish().unwrap().into_inner()
}

/// Also asserts that no expanded copy is left behind.
fn assert_reads_as_the_plain_dump(packed: &[u8]) {
    let folder = scratch();
    let analyze = clrdump("analyze").arg(write(&folder, "attachment", packed));
    let mut report = analyze.env("TMPDIR", folder.path()).env("TMP", folder.path()).json();
    for key in ["file", "bytes"] {
        report["dump"][key] = WINDOWS_CRASH.report()["dump"][key].clone();
    }
    assert!(report == *WINDOWS_CRASH.report());
    assert_eq!(names_in(&folder), ["attachment"]);
}

#[test]
fn gzip_is_read_across_its_members() {
    assert_reads_as_the_plain_dump(&dump().chunks(10 << 20).flat_map(gzip).collect::<Vec<_>>());
}

#[test]
fn zstd_is_read() {
    assert_reads_as_the_plain_dump(&fs::read(WINDOWS_CRASH.compressed()).unwrap());
}

#[test]
fn the_one_dump_in_a_zip_is_read() {
    assert_reads_as_the_plain_dump(&zip(&[("app.log", b"it crashed"), ("dumps/app.bin", &dump())]));
}

#[test]
fn an_archive_without_exactly_one_dump_is_refused() {
    let (folder, start) = (scratch(), &dump()[..4096]);
    for (packed, reason) in [
        (zip(&[("app.log", b"it crashed")]), "0 dumps"),
        (zip(&[("a.dmp", start), ("b.dmp", start)]), "2 dumps"),
        (gzip(b"it crashed"), "not a dump"),
    ] {
        clrdump("analyze").arg(write(&folder, "attachment", packed)).fails(1, &[reason]);
    }
}

#[test]
fn a_minidump_may_have_trailing_padding() {
    assert_reads_as_the_plain_dump(&[dump(), vec![0; 70_000]].concat());
}

#[test]
fn what_follows_the_last_gzip_member_is_ignored() {
    let packed = gzip(&dump());
    for added in [&b"\r\n"[..], &[0; 512]] {
        assert_reads_as_the_plain_dump(&[&packed, added].concat());
    }
}

/// Windows Explorer zips files over 2 GB with it.
#[test]
fn deflate64_is_read() {
    const DEFLATE64: u8 = 9;
    // No writer is at hand, but both methods spell uncompressed blocks alike.
    let (dump, mut blocks) = (dump(), flate2::write::DeflateEncoder::new(Vec::new(), Compression::none()));
    blocks.write_all(&dump).unwrap();
    let mut packer = ZipWriter::new(Cursor::new(Vec::new()));
    packer.start_file("app.dmp", SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
    packer.write_all(&blocks.finish().unwrap()).unwrap();
    let mut packed = packer.finish().unwrap().into_inner();
    let mut checksum = flate2::Crc::new();
    checksum.update(&dump);
    let directory = u32::from_le_bytes(*packed[packed.len() - 6..].first_chunk().unwrap()) as usize;
    for method in [8, directory + 10] {
        packed[method] = DEFLATE64;
        packed[method + 6..][..4].copy_from_slice(&checksum.sum().to_le_bytes());
        packed[method + 14..][..4].copy_from_slice(&(dump.len() as u32).to_le_bytes());
    }
    assert_reads_as_the_plain_dump(&packed);
}
