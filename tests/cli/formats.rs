//! Corners of the minidump and core formats that the samples do not reach.

use clrdump::Address;
use clrdump::target::Target;

use crate::common::{Json, WINDOWS_CRASH, clrdump, scratch};
use crate::elf_core::Core;
use crate::files::write;

const MODULE_LIST: u32 = 4;
const MEMORY_LIST: u32 = 5;
const SYSTEM_INFO: u32 = 7;
const MEMORY_64_LIST: u32 = 9;

/// Where every made-up minidump has the bytes `BYTES`, and an empty name after them.
const DATA: u32 = 32;
const BYTES: [u8; 4] = *b"data";

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// The dump of an x86 process with one module at `base`, and one list of memory.
fn open_x86(base: [u32; 2], memory_list: (u32, Vec<u8>)) -> Target {
    let (x86, windows_nt) = (0, 2);
    let system = [words(&[x86, 0, 10, 0, 0, windows_nt]), vec![0; 32]].concat();
    let modules = [words(&[1, base[0], base[1], 0x1000, 0, 0, DATA + 4]), vec![0; 84]].concat();
    let streams = [(SYSTEM_INFO, system), (MODULE_LIST, modules), memory_list];
    let mut file = [b"MDMP", &*words(&[0xa793, 3, DATA + 8, 0, 0, 0, 0]), &BYTES, &[0; 4]].concat();
    let mut offset = DATA + 8 + 3 * 12;
    for (kind, stream) in &streams {
        file.extend(words(&[*kind, stream.len() as u32, offset]));
        offset += stream.len() as u32;
    }
    file.extend(streams.into_iter().flat_map(|(_, stream)| stream));
    let folder = scratch();
    Target::open(&write(&folder, "app.dmp", file), &|_| ()).unwrap()
}

#[test]
fn an_x86_address_above_2_gb_is_the_same_with_its_sign_extended() {
    let low = 0x800a_0000;
    for high in [0, u32::MAX] {
        let selected = (MEMORY_LIST, words(&[1, low, high, 4, DATA]));
        let full = (MEMORY_64_LIST, words(&[1, 0, DATA, 0, low, high, 4, 0]));
        for list in [selected, full] {
            let target = open_x86([low, high], list);
            assert_eq!(target.memory.array(Address(low.into())), Some(BYTES));
            assert_eq!(target.modules[0].base(), Address(low.into()));
        }
    }
}

#[test]
fn a_range_without_an_offset_is_missing() {
    let target = open_x86([0x1000, 0], (MEMORY_LIST, words(&[2, 0x1000, 0, 4, 0, 0x2000, 0, 4, DATA])));
    assert_eq!([0x1000, 0x2000].map(|start| target.memory.array(Address(start))), [None, Some(BYTES)]);
}

#[test]
fn a_minidump_that_lost_only_a_last_stream_is_truncated() {
    let mut dump = std::fs::read(WINDOWS_CRASH.dump()).unwrap();
    let word = |at: usize| u32::from_le_bytes(*dump[at..].first_chunk().unwrap()) as usize;
    let unused = (0..word(8)).map(|index| word(12) + 12 * index).find(|&entry| word(entry) == 0).unwrap();
    let (comment, length) = (10, dump.len() as u32);
    dump[unused..][..12].copy_from_slice(&words(&[comment, 100, length]));
    let folder = scratch();
    let report = clrdump("analyze").arg(write(&folder, "app.dmp", dump)).partial_json();
    assert_eq!(report["problems"].find("code", "truncated").unwrap()["bytes"], 100);
}

#[test]
fn a_big_endian_core_is_not_called_a_program() {
    let (mut core, folder) = (Core::with_module("/usr/bin/dotnet").bytes(), scratch());
    core[5] = 2;
    core.swap(16, 17);
    clrdump("analyze").arg(write(&folder, "core", core)).fails(1, &["big-endian"]);
}

#[test]
fn a_core_without_its_list_of_files_names_the_kernels_limit() {
    let (mut core, folder) = (Core::with_module("/usr/bin/dotnet"), scratch());
    core.segments.remove(0);
    clrdump("analyze").arg(write(&folder, "core", core.bytes())).fails(1, &["core_file_note_size_limit"]);
}
