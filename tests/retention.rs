//! `retained`, `roots` and `analyze --retained` on the shipped samples.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use clrdump::Address;
use clrdump::target::Target;
use serde_json::{Value, json};

use common::{Clrdump, Json, LINUX_DEADLOCK, SAMPLES, clrdump, hex, scratch};

fn on_sample(command: &str) -> Clrdump {
    clrdump(command).arg(LINUX_DEADLOCK.dump())
}

fn all_retainers(dump: &Path) -> Value {
    clrdump("retained").arg(dump).args(["--limit", "1000000"]).json()
}

/// The list in which the fixture keeps its objects.
fn kept(report: &Value) -> &Value {
    let is_kept = |row: &&Value| row["path"][0]["name"] == "Fixture.Truth.Kept" && row["path"].list().len() == 2;
    report["retainers"].list().iter().find(is_kept).expect("the fixture's list is a retainer")
}

#[test]
fn every_object_is_garbage_or_has_one_retainer() {
    for sample in SAMPLES {
        let (report, heap) = (all_retainers(sample.dump()), &sample.report()["heap"]);
        for unit in ["objects", "bytes"] {
            let whole = |totals: &Value| totals["reachable"][unit].number() + totals["unreachable"][unit].number();
            assert_eq!(whole(&report), heap[unit]);
            assert_eq!(report["retainers"].sum(&format!("retained_{unit}")), report["reachable"][unit]);
            assert_eq!(report["types"].sum(unit), report["reachable"][unit]);
            for (name, generation) in heap["generations"].as_object().unwrap() {
                assert_eq!(whole(&report["generations"][name]), generation[unit], "{name}");
            }
        }
        assert!(report["retainers"].list().is_sorted_by_key(|row| std::cmp::Reverse(row["retained_bytes"].number())));
        for row in report["retainers"].list() {
            assert!(row["path"][0]["kind"].is_string(), "{row}");
            assert_eq!(row["path"].list().last().unwrap()["address"], row["address"]);
        }
        for row in report["types"].list() {
            let bounds = row["bytes"].number()..=report["reachable"]["bytes"].number();
            assert!(bounds.contains(&row["retained_bytes"].number()), "{row}");
        }
    }
}

#[test]
fn what_the_fixture_keeps_is_reachable() {
    for sample in SAMPLES {
        let report = all_retainers(sample.dump());
        for (name, count) in sample.truth().counts {
            assert_eq!(report["types"].find("type", &*name).map(|row| row["objects"].number()), Some(count), "{name}");
        }
        assert_eq!(kept(&report)["type"], "System.Collections.Generic.List<System.Object>");
        assert_eq!(kept(&report)["parts"][0]["path"][0]["field"], "_items");
    }
}

#[test]
fn the_statics_of_generic_types_are_named() {
    for sample in SAMPLES {
        let report = all_retainers(sample.dump());
        let names: Vec<&str> =
            report["retainers"].list().iter().filter_map(|row| row["path"][0]["name"].as_str()).collect();
        for field in ["SharedArrayPool<System.Byte>.t_tlsBuckets", "ArrayPool<System.Byte>.s_shared"] {
            assert!(names.iter().any(|name| name.ends_with(field)), "{field} is not among {names:?}");
        }
    }
}

#[test]
fn a_limit_changes_only_the_rows() {
    let (mut all, few) = (all_retainers(LINUX_DEADLOCK.dump()), on_sample("retained").args(["--limit", "3"]).json());
    for rows in ["retainers", "types"] {
        all[rows].as_array_mut().unwrap().truncate(3);
    }
    assert_eq!(few, all);
}

#[test]
fn objects_of_a_type_are_grouped_by_path() {
    let report = on_sample("roots").args(["--type", "fixture.elder"]).json();
    assert_eq!(report["reachable"]["objects"], LINUX_DEADLOCK.truth().counts["Fixture.Elder"]);
    assert_eq!(report["paths"].sum("objects"), report["reachable"]["objects"]);
    let path = report["paths"][0]["path"].list();
    assert_eq!(path[0], json!({ "kind": "static", "name": "Fixture.Truth.Kept" }));
    assert_eq!((&path[2]["field"], &path[3]["type"]), (&json!("_items"), &json!("Fixture.Elder")));

    let inside = hex(path[3]["address"].address() + 8);
    let alone = on_sample("roots").arg(inside).json();
    assert_eq!((&alone["reachable"], alone["path"].list()), (&json!(true), path));
    assert!(on_sample("roots").args(["--type", "NoSuchType"]).text().contains("No object has such a type"));
}

#[test]
fn garbage_is_called_so() {
    let report = all_retainers(LINUX_DEADLOCK.dump());
    let mut names = LINUX_DEADLOCK.report()["heap"]["types"].column("name").into_iter();
    let dead = names.find(|&name| report["types"].find("type", name).is_none()).expect("some type has only garbage");
    let objects = on_sample("objects").args(["--type", dead]).json();
    let address = objects["objects"].find("type", dead).unwrap()["address"].text();
    let found = on_sample("roots").arg(address).json();
    assert_eq!((&found["reachable"], found.get("path")), (&json!(false), None));
    assert!(on_sample("roots").arg(address).text().contains("is garbage"));
}

#[test]
fn an_unloadable_type_keeps_its_allocator_alive() {
    let report = on_sample("roots").args(["--type", "System.Reflection.LoaderAllocatorScout"]).json();
    let [.., holder, allocator, _] = report["paths"][0]["path"].list() else { panic!("{report}") };
    assert_eq!(holder["type"], "Emitted.Collectible");
    assert_eq!(allocator["field"], "(its type's loader allocator)");
}

#[test]
fn duplicate_strings_show_their_text_only_when_asked() {
    let texts = |retention: &Value| {
        let largest = retention["waste"]["duplicate_strings"]["largest"].list();
        assert!(!largest.is_empty());
        largest.iter().filter(|string| string.get("text").is_some()).count()
    };
    assert_eq!(texts(&on_sample("retained").json()), 0);
    assert_eq!(texts(&on_sample("analyze").arg("--retained").json()["retained"]), 0);

    let (folder, shown) = (scratch(), on_sample("analyze").args(["--retained", "--show-values"]).json());
    assert_eq!(texts(&shown["retained"]), shown["retained"]["waste"]["duplicate_strings"]["largest"].list().len());
    let saved = folder.path().join("saved.json");
    fs::write(&saved, shown.to_string()).unwrap();
    assert_eq!(texts(&clrdump("analyze").arg(&saved).json()["retained"]), 0);
}

#[test]
fn analyze_adds_retention_only_when_asked_or_gated() {
    assert!(LINUX_DEADLOCK.report().get("retained").is_none());
    let retainers = &on_sample("retained").json()["retainers"];
    for flags in [&["--retained"][..], &["--fail-on", "leak_suspect"]] {
        let report = on_sample("analyze").args(flags).json();
        assert_eq!(&report["retained"]["retainers"], retainers);
        assert!(report["findings"].find("code", "leak_suspect").is_none(), "the heap is tiny");
    }
    assert!(on_sample("analyze").arg("--retained").text().contains("Largest retainers"));
}

#[test]
fn a_gate_never_passes_unexamined() {
    let folder = scratch();
    let saved = folder.path().join("saved.json");
    fs::write(&saved, LINUX_DEADLOCK.report().to_string()).unwrap();
    clrdump("analyze").arg(&saved).args(["--fail-on", "leak_suspect"]).fails(1, &["saved without --retained"]);
    on_sample("retained").args(["--fail-on", "deadlock"]).fails(2, &["does not look for deadlock"]);
    let own = std::process::id().to_string();
    clrdump("analyze").args(["--pid", &own, "--fail-on", "leak_suspect"]).fails(2, &["Take a dump"]);
}

#[test]
fn roots_needs_one_address_or_a_type() {
    on_sample("roots").fails(2, &["ADDRESS"]);
    on_sample("roots").args(["0x10", "--type", "Elder"]).fails(2, &["cannot be used with"]);
    on_sample("roots").arg("0x10").fails(1, &["not in the GC heap"]);
}

/// A copy of the sample, with the word at `address` changed.
fn damaged(folder: &Path, address: u64, word: u64) -> PathBuf {
    let target = Target::open(LINUX_DEADLOCK.dump(), &|_| {}).unwrap();
    let around = target.memory.bytes(Address(address - 64), 256).unwrap();
    let mut file = fs::read(LINUX_DEADLOCK.dump()).unwrap();
    let places: Vec<usize> = memchr::memmem::find_iter(&file, &around).collect();
    assert_eq!(places.len(), 1);
    file[places[0] + 64..][..8].copy_from_slice(&word.to_le_bytes());
    fs::write(folder.join("damaged.dmp"), file).unwrap();
    folder.join("damaged.dmp")
}

#[test]
fn damage_makes_the_result_partial() {
    let (folder, report) = (scratch(), all_retainers(LINUX_DEADLOCK.dump()));
    let (list, items) = (kept(&report)["address"].address(), &kept(&report)["parts"][0]["path"][0]["address"]);
    let list_type = on_sample("inspect").arg(hex(list)).json()["method_table"].address();
    for (place, word, phrase) in [
        (list, 0x1234_5678, "roots refer to no readable object"),
        (list + 8, items.address() + 8, "live objects refer to no readable object"),
        (list_type - 8, 1 << 40, "reference maps"),
    ] {
        let dump = damaged(folder.path(), place, word);
        let partial = clrdump("retained").arg(&dump).partial_json();
        assert!(partial["problems"].column("message").iter().any(|message| message.contains(phrase)), "{partial}");
        let lost = clrdump("roots").arg(&dump).arg(items.text()).partial_json();
        assert_eq!((lost.get("reachable"), lost.get("path")), (None, None));
    }
}
