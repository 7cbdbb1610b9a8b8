//! A DAC is code. It is loaded only from where the user put it, and only for its own build.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::cache::{Dump, Runtime};
use crate::common::{Clrdump, Json, assert_matches_truth, clrdump, scratch};

const DAC: &str = "libmscordaccore.so";

/// Of a patch level that no machine is likely to have installed.
fn dump() -> Dump {
    Dump::named("linux-7.0.10-workstation")
}

fn analyze() -> Clrdump {
    clrdump("analyze").arg(dump().path())
}

fn reader_and_notes(report: &Value) -> (&str, Vec<&str>) {
    assert_matches_truth(report, &dump().truth());
    (report["runtime"]["reader"].text(), report["notes"].column("code"))
}

#[test]
fn a_dac_beside_the_dump_or_at_its_recorded_path_is_not_loaded() {
    let folder = scratch();
    symlink(dump().path(), folder.path().join("app.dmp")).unwrap();
    for file in [DAC, "libcoreclr.so"] {
        fs::copy(dump().runtime.framework().join(file), folder.path().join(file)).unwrap();
    }
    fs::write(folder.path().join("dotnet"), "").unwrap();
    let in_ticket = || clrdump("analyze").arg("app.dmp").in_folder(&folder).env("PATH", ".:").env("DOTNET_ROOT", "");
    assert_eq!(reader_and_notes(&in_ticket().json()), ("native", vec!["no_stacks"]));
    in_ticket()
        .args(["--reader", "dac"])
        .fails(1, &["no DAC was found", "7.0.10", "Looked in", "dotnet-symbol", "--dac"]);
    assert_eq!(reader_and_notes(&in_ticket().args(["--dac", "."]).json()), ("dac", vec![]));
}

#[test]
fn an_installed_dac_is_found_without_being_asked_for() {
    let runtime = dump().runtime;
    for found in [
        analyze().env("DOTNET_ROOT", runtime.root()),
        analyze().env("PATH", runtime.root()),
        analyze().arg("--dac").arg(runtime.framework().join(DAC)),
    ] {
        assert_eq!(reader_and_notes(&found.json()), ("dac", vec![]));
    }
}

#[test]
fn the_dac_of_another_build_is_refused() {
    let other = Runtime::named("linux-7.0.20");
    analyze().arg("--dac").arg(other.framework()).fails(1, &["another build", "7.0.10"]);

    // The folder's name claims the right version.
    let root = scratch();
    let frameworks = root.path().join("shared/Microsoft.NETCore.App");
    fs::create_dir_all(&frameworks).unwrap();
    symlink(other.framework(), frameworks.join(dump().runtime.version())).unwrap();
    assert_eq!(reader_and_notes(&analyze().env("DOTNET_ROOT", root.path()).json()).0, "native");
}

#[test]
fn a_lone_dac_is_loaded_on_the_users_word_with_a_note() {
    let folder = scratch();
    fs::copy(dump().runtime.framework().join(DAC), folder.path().join(DAC)).unwrap();
    let report = analyze().in_folder(&folder).args(["--dac", DAC]).json();
    assert_eq!(reader_and_notes(&report), ("dac", vec!["unverified_dac"]));
}
