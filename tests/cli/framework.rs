//! A process that has .NET Framework beside .NET. No real Framework dump is to be had, so a module of the
//! Windows sample takes the name and the version of `clr.dll`.

use std::path::PathBuf;

use tempfile::TempDir;

use crate::common::{Json, WINDOWS_CRASH, clrdump, scratch};

fn with_framework() -> (TempDir, PathBuf) {
    const MODULE_LIST: usize = 4;
    const MODULE_BYTES: usize = 108;
    let mut dump = std::fs::read(WINDOWS_CRASH.dump()).unwrap();
    let word = |at: usize| u32::from_le_bytes(*dump[at..].first_chunk().unwrap()) as usize;
    let stream = (0..word(8)).map(|index| word(12) + 12 * index).find(|&entry| word(entry) == MODULE_LIST).unwrap();
    let module = word(stream + 8) + 4 + MODULE_BYTES;
    let name_end = word(module + 20) + 4 + word(word(module + 20));
    let name: Vec<u8> = r"\clr.dll".encode_utf16().flat_map(u16::to_le_bytes).collect();
    dump[name_end - name.len()..name_end].copy_from_slice(&name);
    let version = [0xfeef_04bd, 0x0001_0000, 4 << 16 | 8, 9181 << 16].map(u32::to_le_bytes);
    dump[module + 24..][..16].copy_from_slice(version.as_flattened());
    let folder = scratch();
    let path = folder.path().join("both.dmp");
    std::fs::write(&path, dump).unwrap();
    (folder, path)
}

#[test]
fn with_two_runtimes_the_user_chooses() {
    let (_folder, dump) = with_framework();
    let version = WINDOWS_CRASH.report()["runtime"]["version"].as_str().unwrap();
    clrdump("analyze").arg(&dump).fails(1, &["several .NET runtimes", "4.8.9181", version, "--runtime"]);
    let report = clrdump("analyze").arg(&dump).args(["--runtime", version]).json();
    assert_eq!(report["heap"], WINDOWS_CRASH.report()["heap"]);
    assert!(report["notes"].find("code", "several_runtimes").unwrap()["message"].text().contains("4.8.9181"));
    clrdump("analyze").arg(&dump).args(["--runtime", "1"]).fails(1, &["names no runtime", "4.8.9181"]);
}

#[test]
fn the_framework_is_read_only_through_its_dac() {
    let (_folder, dump) = with_framework();
    clrdump("analyze")
        .arg(&dump)
        .args(["--runtime", "4", "--reader", "native"])
        .fails(1, &[".NET Framework 4.8.9181", "only through its DAC"]);
    clrdump("analyze")
        .arg(&dump)
        .args(["--runtime", "4"])
        .fails(1, &[if cfg!(windows) { "mscordacwks.dll" } else { "Windows x64 build" }]);
}
