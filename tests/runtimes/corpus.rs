//! Dumps of targets that cannot run here. `$CLRDUMP_CORPUS` holds their archives and their checker.

use std::fs;

use serde_json::Value;

use crate::cache::{Runtime, cached, from_script};
use crate::checks::{assert_same_process, check_each};
use crate::common::{Clrdump, Json, clrdump, scratch};

/// The one dump that has the output of SOS, and a DAC here.
const WITH_SOS: &str = "linux-x64-10.0.12";

fn read(command: &str, name: &str) -> Clrdump {
    clrdump(command).arg(cached(&format!("corpus/{name}.dmp")))
}

fn assert_passes_checker(name: &str, report: &Value) {
    let folder = scratch();
    let saved = folder.path().join("report.json");
    fs::write(&saved, report.to_string()).unwrap();
    let checker = Clrdump::through("python3").arg(from_script("CLRDUMP_CORPUS").join("check"));
    let outcome = checker.arg(saved).arg(cached("corpus").join(name)).arg("--locks").run();
    assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);
}

#[test]
#[ignore = "needs CLRDUMP_CORPUS"]
fn every_dump_passes_its_checker_with_default_options() {
    let files = cached("corpus").read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let names = files.filter_map(|file| Some(file.strip_suffix(".dmp")?.to_owned()));
    check_each(names, |name| assert_passes_checker(name, &read("analyze", name).json()));
}

#[test]
#[ignore = "needs CLRDUMP_CORPUS"]
fn a_dump_by_dotnet_dump_passes_through_its_dac() {
    let report = read("analyze", WITH_SOS).env("DOTNET_ROOT", Runtime::named("linux-10.0.12").root()).json();
    assert_eq!(report["runtime"]["reader"], "dac");
    assert_passes_checker(WITH_SOS, &report);
    assert_same_process(&report, &read("analyze", WITH_SOS).args(["--reader", "native"]).json());
}

#[test]
#[ignore = "needs CLRDUMP_CORPUS"]
fn stats_is_what_sos_prints_but_for_the_letters_that_sos_drops() {
    let words =
        |text: &str| -> Vec<String> { text.trim().lines().map(|line| line.split_whitespace().collect()).collect() };
    let sos = words(&fs::read_to_string(cached(&format!("corpus/{WITH_SOS}.sos/dumpheap-stat.txt"))).unwrap());
    let ours = read("stats", WITH_SOS).text();
    assert!(ours.contains("Witness.Größe日本"));
    let ours = words(&ours.replace(|letter: char| !letter.is_ascii(), ""));
    ours.iter().zip(&sos).for_each(|(ours, sos)| assert_eq!(ours, sos));
    assert_eq!(ours.len(), sos.len());
}

#[test]
#[ignore = "needs CLRDUMP_CORPUS"]
fn a_windows_heap_dump_is_counted_without_its_assemblies_and_named_with_them() {
    let (name, folders) = ("odd/win-x64-10.0.0-heap", [cached("corpus/odd"), Runtime::named("win-10.0.0").root()]);
    let named = read("analyze", name).arg("--assemblies").arg(&folders[0]).arg("--assemblies").arg(&folders[1]).json();
    assert_passes_checker(name, &named);

    let nameless = read("analyze", name).partial_json();
    assert!(nameless["problems"].column("code").iter().all(|&code| code == "missing_metadata"));
    assert_eq!(nameless["heap"]["generations"], named["heap"]["generations"]);
    assert_eq!(nameless["headers"]["objects"].column("header"), named["headers"]["objects"].column("header"));
    assert!(nameless["heap"]["types"].column("name").iter().any(|name| name.starts_with("Witness.dll!0x02")));

    let [dump, root, odd] = [&cached(&format!("corpus/{name}.dmp")), &folders[1], &folders[0]].map(crate::wine::path);
    let exe = crate::wine::clrdump(&[&format!("DOTNET_ROOT={root}")], "analyze").args([&dump, "--reader", "dac"]);
    assert_passes_checker(name, &exe.args(["--assemblies", &odd, "--assemblies", &root]).json());
}

#[test]
#[ignore = "needs CLRDUMP_CORPUS"]
fn dumps_that_cannot_be_read_say_why() {
    read("analyze", "odd/win-x64-10.0.15-private").fails(1, &["type data", "Take a full dump"]);
    read("analyze", "odd/linux-x64-10-nativeaot").fails(1, &["NativeAOT"]);
}
