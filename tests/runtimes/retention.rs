//! Roots and retained sizes, against the leaks that the fixture plants.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::cache::{Dump, cached};
use crate::checks::check_each;
use crate::common::{Clrdump, Json, Leak, SECRET, clrdump, hex};

fn with_leaks() -> impl Iterator<Item = Dump> {
    ["linux", "win"].into_iter().flat_map(|os| Dump::all(os, |variant| variant == "leaks"))
}

fn every_row(retained: Clrdump) -> Clrdump {
    retained.args(["--limit", "1000000"])
}

#[track_caller]
fn assert_starts_at_root(path: &Value, leak: &Leak, is_native: bool) {
    for key in ["kind", "name", "thread"] {
        assert_eq!(path[0][key], leak.root[key], "the {key} of the root of {}", leak.label);
    }
    assert_eq!(path[0]["conservative"] == true, is_native && leak.root["kind"] == "stack", "{}", leak.label);
    assert_eq!(path[1]["address"], hex(leak.address), "{}", leak.label);
}

#[test]
fn each_leak_is_named_with_its_exact_size() {
    check_each(with_leaks(), |dump| {
        let truth = dump.truth();
        for (retained, is_native) in dump.through_each_reader("retained").into_iter().zip([true, false]) {
            let report = every_row(retained).json();
            for leak in &truth.leaks {
                let row = report["retainers"].find("address", hex(leak.address));
                assert_eq!(row.is_some(), !leak.root.is_null(), "{}", leak.label);
                let Some(row) = row else { continue };
                let found = (row["type"].text(), row["retained_objects"].number(), row["retained_bytes"].number());
                assert_eq!(found, (&*leak.type_name, leak.retained_objects, leak.retained_bytes), "{}", leak.label);
                assert_starts_at_root(&row["path"], leak, is_native);
                assert_eq!(row["holds"].sum("bytes"), leak.retained_bytes, "{}", leak.label);
            }
            let list = truth.leaks.iter().find(|leak| leak.label == "list").unwrap();
            assert_eq!(report["types"].find("type", "Fixture.Link").unwrap()["retained_bytes"], list.retained_bytes);
        }
    });
}

#[test]
fn the_path_to_each_leaf_leads_through_its_retainer() {
    check_each(Dump::all("linux", |variant| variant == "leaks"), |dump| {
        for leak in &dump.truth().leaks {
            for (roots, is_native) in dump.through_each_reader("roots").into_iter().zip([true, false]) {
                let report = roots.arg(hex(leak.leaf)).json();
                assert_eq!(report["reachable"], !leak.root.is_null(), "{}", leak.label);
                let Some(path) = report.get("path") else { continue };
                assert_starts_at_root(path, leak, is_native);
                let last = path.list().last().unwrap();
                assert_eq!(last["address"], hex(leak.leaf));
                match &*leak.label {
                    "list" => assert_eq!((path.list().len(), last["repeats"].number()), (3, leak.retained_objects - 1)),
                    "weak-table" => assert_eq!(last["field"], "(dependent handle)"),
                    "dictionary" => assert_eq!(last["field"], "[0].value"),
                    _ => {}
                }
            }
        }
    });
}

#[test]
fn a_list_and_a_dictionary_are_one_path_each() {
    check_each(with_leaks(), |dump| {
        for (name, root, objects) in [("Fixture.Link", "Chain", 100_000), ("System.Byte[]", "Cache", 4500)] {
            let commonest = &dump.natively("roots").args(["--type", name]).json()["paths"][0];
            assert_eq!(commonest["path"][0]["name"], format!("Fixture.Leaks.{root}"));
            assert_eq!(commonest["objects"], objects);
        }
    });
}

#[test]
fn the_dictionary_is_the_one_suspect_and_waste_is_counted() {
    check_each(with_leaks(), |dump| {
        let (strings, queue) = (dump.truth().duplicate_strings, dump.truth().finalizer_queue);
        for analyze in dump.through_each_reader("analyze") {
            let outcome = analyze.args(["--fail-on", "leak_suspect", "--json"]).exits(4);
            assert!(!outcome.stdout.contains(SECRET));
            let report = outcome.json();
            assert_eq!(report["findings"].column("code"), ["leak_suspect"]);
            assert!(report["findings"][0]["message"].text().contains("Fixture.Leaks.Cache"));
            let waste = &report["retained"]["waste"];
            let worst = &waste["duplicate_strings"]["largest"][0];
            assert_eq!((&worst["copies"], &worst["length"]), (&strings["count"], &strings["length"]));
            assert_eq!(worst["wasted_bytes"], (strings["count"].number() - 1) * strings["size"].number());
            // The runtime has a few finalizable objects of its own.
            let planted = queue["count"].number();
            assert!((planted..planted + 50).contains(&waste["finalizer_queue"]["objects"].number()), "{waste}");
            assert!(waste["pinned"]["bytes"].number() > 70_000);
        }
        let shown = dump.natively("retained").args(["--show-values", "--limit", "0"]).json();
        assert!(shown["waste"]["duplicate_strings"]["largest"][0]["text"].text().starts_with(SECRET));
        assert_eq!(shown["findings"].column("code"), ["leak_suspect"]);
    });
}

#[test]
fn the_native_reader_reaches_all_that_the_dac_does_and_finds_no_leak_in_an_idle_program() {
    let variants = ["workstation", "server", "datas", "heap", "powershell", "aspnet-idle"];
    check_each(Dump::all("linux", |variant| variants.contains(&variant)), |dump| {
        let [native, dac] = dump.through_each_reader("retained").map(|retained| {
            every_row(retained).arg("--assemblies").arg(dump.runtime.root()).arg("--json").run().json()
        });
        for report in [&native, &dac] {
            assert!(
                report["problems"].column("code").iter().all(|&code| code == "missing_metadata"),
                "{}",
                report["problems"]
            );
            assert_eq!(report["findings"], json!([]));
        }
        let [natively_dead, dead] = dump.through_each_reader("objects").map(|objects| {
            let report = objects.args(["--dead", "--json"]).run().json();
            report["objects"].list().iter().map(|row| row["address"].address()).collect::<BTreeSet<_>>()
        });
        assert!(!natively_dead.is_empty() && natively_dead.is_subset(&dead));
        for exact in ["pinned", "finalizer_queue"] {
            assert_eq!(native["waste"][exact], dac["waste"][exact]);
        }
        let handles = |report: &Value| {
            let rows = report["retainers"].list().iter().filter(|row| row["path"].list().len() == 2);
            let mut held: Vec<String> =
                rows.filter(|row| row["path"][0]["kind"] != "stack").map(|row| row["path"].to_string()).collect();
            held.sort();
            held
        };
        assert_eq!(handles(&native), handles(&dac));
    });
}

#[test]
fn a_thread_in_a_catch_block_holds_the_same_objects_in_every_run() {
    let dump = Dump::named("linux-9.0.4-heap");
    let dead = || {
        let [_, dac] = dump.through_each_reader("objects");
        dac.arg("--dead").run().stdout
    };
    let first = dead();
    assert!(first.lines().count() > 1 && (0..8).all(|_| dead() == first));
}

#[test]
#[ignore = "needs CLRDUMP_CORPUS"]
fn every_dump_of_the_corpus_has_named_roots() {
    let files = cached("corpus").read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    check_each(files.filter(|file| file.ends_with(".dmp")), |file| {
        let read = |command| clrdump(command).arg(cached("corpus").join(file)).args(["--reader", "native"]);
        let report = read("retained").json();
        let is_named = |row: &&Value| row["path"][0]["name"].as_str().is_some_and(|name| name.starts_with("Witness."));
        let row = report["retainers"].list().iter().find(is_named).expect("a static field of the program");
        assert_eq!(read("roots").arg(row["address"].text()).json()["path"], row["path"]);
    });
}
