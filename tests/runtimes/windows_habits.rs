//! clrdump.exe, used as people use it on Windows.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::Value;

use crate::cache::{Dump, Runtime};
use crate::common::{Clrdump, Json, LINUX_DEADLOCK, assert_matches_truth, assert_valid, scratch};
use crate::wine;

const DAC: &str = "mscordaccore.dll";

fn dump() -> Dump {
    Dump::named("win-8.0.29-crash")
}

fn analyze(settings: &[&str]) -> Clrdump {
    wine::clrdump(settings, "analyze").arg(wine::path(dump().path()))
}

/// A symbol server's key for a PE file: its timestamp and its size in memory.
fn symbol_key(file: &Path) -> String {
    let bytes = fs::read(file).unwrap();
    let word = |at: usize| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap());
    let header = word(0x3c) as usize;
    format!("{:08X}{:x}", word(header + 8), word(header + 80))
}

#[test]
fn the_dac_is_found_in_a_symbol_cache() {
    let framework = dump().runtime.framework();
    // WinDbg files it under a long name and the runtime's key, and dotnet-symbol under its own.
    for (name, keyed_by) in
        [("mscordaccore_amd64_amd64_8.0.2926.1.dll", "coreclr.dll"), (DAC, "coreclr.dll"), (DAC, DAC)]
    {
        let scratch = scratch();
        let cache = scratch.path().join("my symbols");
        let folder = cache.join(name).join(symbol_key(&framework.join(keyed_by)));
        fs::create_dir_all(&folder).unwrap();
        fs::copy(framework.join(DAC), folder.join(name)).unwrap();
        let variable = format!("_NT_SYMBOL_PATH=cache*{}", wine::path(&cache));
        for found in [analyze(&[&variable]), analyze(&[]).args(["--symbol-path", &wine::path(&cache)])] {
            let report = found.json();
            assert_eq!(report["runtime"]["reader"], "dac", "{name} under the key of {keyed_by}");
            assert_matches_truth(&report, &dump().truth());
        }
    }
}

#[test]
fn a_dac_beside_the_dump_is_not_loaded_and_the_error_says_how_to_fetch_one() {
    let folder = scratch();
    symlink(dump().path(), folder.path().join("app.dmp")).unwrap();
    for file in [DAC, "coreclr.dll"] {
        fs::copy(dump().runtime.framework().join(file), folder.path().join(file)).unwrap();
    }
    let in_ticket = || wine::clrdump(&[], "analyze").arg("app.dmp").in_folder(&folder);
    assert_eq!(in_ticket().json()["runtime"]["reader"], "native");
    in_ticket().args(["--reader", "dac"]).fails(1, &["8.0.29", "dotnet-symbol", "app.dmp", "--dac"]);
    assert_eq!(in_ticket().args(["--dac", DAC]).json()["runtime"]["reader"], "dac");
}

#[test]
fn the_dac_of_another_build_is_refused() {
    analyze(&[]).args(["--dac", &wine::path(Runtime::named("win-9.0.4").framework())]).fails(1, &["another build"]);
}

#[test]
fn paths_may_hold_spaces_and_any_letters() {
    let scratch = scratch();
    let folder = scratch.path().join("Größe 日本");
    fs::create_dir(&folder).unwrap();
    let [input, dac, output] = ["mein Absturz ü.dmp", "runtime é", "Bericht ß.json"].map(|name| folder.join(name));
    symlink(dump().path(), &input).unwrap();
    symlink(dump().runtime.framework(), &dac).unwrap();
    let analyze = wine::clrdump(&[], "analyze").arg(wine::path(input));
    analyze.args(["--reader", "dac", "--dac", &wine::path(dac), "-o", &wine::path(&output)]).exits(0);
    let report: Value = serde_json::from_slice(&fs::read(output).unwrap()).unwrap();
    assert_valid(&report);
    assert_eq!(report["dump"]["file"], "mein Absturz ü.dmp");
    assert_matches_truth(&report, &dump().truth());
}

#[test]
fn a_wildcard_is_expanded_and_a_linux_dump_is_read() {
    let folder = scratch();
    symlink(dump().path(), folder.path().join("a.dmp")).unwrap();
    symlink(LINUX_DEADLOCK.compressed(), folder.path().join("b.dmp")).unwrap();
    fs::write(folder.path().join("notes.txt"), "").unwrap();
    let lines = wine::clrdump(&[], "analyze").in_folder(&folder).args(["*.dmp", "--json"]).exits(0).json_lines();
    assert_eq!(Value::from(lines.clone()).column("input"), ["a.dmp", "b.dmp"]);
    assert_matches_truth(&lines[0], &dump().truth());
    assert_matches_truth(&lines[1], &LINUX_DEADLOCK.truth());
}
