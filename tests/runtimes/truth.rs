//! Every dump of the fixture gives exactly its truth, and the same report through both readers.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cache::Dump;
use crate::checks::{assert_same_process, check_each};
use crate::common::{Clrdump, Json, SECRET, assert_matches_truth};

fn exact_report(dump: &Dump, analyze: Clrdump) -> Value {
    let report = analyze.json();
    assert_matches_truth(&report, &dump.truth());
    assert!(!report.to_string().contains(SECRET));
    report
}

fn assert_exact_through_both_readers(dump: &Dump) {
    let [native, dac] = dump.through_each_reader("analyze").map(|analyze| exact_report(dump, analyze));
    assert_eq!([&native["runtime"]["reader"], &dac["runtime"]["reader"]], ["native", "dac"]);
    assert_same_process(&native, &dac);
}

#[test]
fn every_linux_dump_is_exact() {
    check_each(Dump::of_fixture("linux"), assert_exact_through_both_readers);
}

#[test]
fn every_windows_dump_is_exact_on_linux_and_under_wine() {
    check_each(Dump::of_fixture("win"), assert_exact_through_both_readers);
}

#[test]
fn the_dumps_cover_each_supported_runtime() {
    let majors = |os, wanted: &str| -> BTreeSet<u32> {
        let dumps = Dump::all(os, |variant| variant == wanted);
        dumps.iter().map(|dump| dump.runtime.version().split('.').next().unwrap().parse().unwrap()).collect()
    };
    for variant in ["workstation", "server", "heap", "crash"] {
        assert_eq!(majors("linux", variant), [3, 5, 6, 7, 8, 9, 10].into(), "{variant}");
    }
    for variant in ["workstation", "crash"] {
        assert_eq!(majors("win", variant), [3, 6, 8, 9, 10].into(), "{variant}");
    }
}

#[test]
fn an_object_over_4_gb_has_its_exact_size() {
    // Scenarios.Huge makes this many elements of 16 bytes, after an array's 24.
    const SIZE: u64 = 270_000_000 * 16 + 24;
    check_each(["linux", "win"].iter().flat_map(|os| Dump::all(os, |variant| variant == "huge")), |dump| {
        for objects in dump.through_each_reader("objects") {
            let rows = &objects.args(["--min-size", &u32::MAX.to_string()]).json()["objects"];
            assert_eq!((rows.sum("size"), rows[0]["address"].address()), (SIZE, dump.truth().object("huge").address));
        }
    });
}

#[test]
fn the_huge_minidump_has_more_than_2_gb_in_one_range() {
    let minidump = minidump::Minidump::read_path(Dump::named("win-10.0.0-huge").path()).unwrap();
    assert!(minidump.get_memory().unwrap().iter().any(|range| range.size() > 1 << 31));
}
