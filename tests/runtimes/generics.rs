//! `tests/fixture-generics` on every Linux runtime: generic structs and statics, a crash in library code, and
//! that the roots reach all that a collection has just kept.

use std::path::Path;

use serde_json::Value;

use crate::cache::{Dump, Runtime, compile};
use crate::checks::check_each;
use crate::common::{Clrdump, Json, clrdump, scratch};

#[test]
fn generic_fields_and_library_frames_are_read_on_every_runtime() {
    let folder = scratch();
    let (program, dump) = (folder.path().join("Generics.dll"), folder.path().join("crash.dmp"));
    compile("fixture-generics", &program);
    let signature = std::sync::OnceLock::new();
    let runtimes = Dump::all("linux", |variant| variant == "workstation").into_iter().map(|dump| dump.runtime);
    check_each(runtimes, |runtime| {
        crash(runtime, &program, &dump);
        let read = |command: &str, argument: &[&str]| {
            clrdump(command).arg(&dump).args(argument).args(["--reader", "native"]).json()
        };
        let report = read("analyze", &[]);
        assert_crash_is_traced(&report);
        assert_eq!(&report["signature"], signature.get_or_init(|| report["signature"].clone()));

        let address =
            |name| read("objects", &["--type", name])["objects"].find("type", name).unwrap()["address"].clone();
        let fields = &read("inspect", &[address("Generics.Bag").text()])["fields"];
        assert_structs_are_opened(fields);
        let path = |address: &Value| read("roots", &[address.text()])["path"].clone();
        let to_array = path(&fields.find("name", "Nested.Item.Item").unwrap()["value"]);
        assert_eq!(to_array.list().last().unwrap()["field"], "Nested.Item.Item");
        assert_eq!(to_array[0]["name"], "Generics.Cache<Generics.Bag>.Shared");
        assert_eq!(path(&address("Generics.PerThread"))[0]["name"], "Generics.Cache<Generics.Bag>.PerThread");
        let dead = read("objects", &["--dead", "--gen", "2"]);
        // The callback and its delegate outlive each collection only to be finalized again. The array is the cache of
        // casts, which the runtime replaces whenever addresses happen to collide in it.
        let dead_since = ["System.Gen2GcCallback", "System.Func<System.Object, System.Boolean>", "System.Int32[]"];
        let missed: Vec<_> =
            dead["objects"].list().iter().filter(|row| !dead_since.contains(&row["type"].text())).collect();
        assert!(missed.is_empty(), "the GC has just kept {missed:?}");
    });
}

fn crash(runtime: &Runtime, program: &Path, dump: &Path) {
    _ = std::fs::remove_file(dump);
    let mut start = Clrdump::through(runtime.root().join("dotnet"))
        .env("COMPlus_DbgEnableMiniDump", "1")
        .env("COMPlus_DbgMiniDumpName", dump)
        .in_folder(dump.parent().unwrap())
        .arg(program);
    assert!(!start.0.output().unwrap().status.success());
}

/// The library's methods have high row numbers, whose bits each version divides in its own way.
fn assert_crash_is_traced(report: &Value) {
    assert_eq!(report["findings"].column("code"), ["unhandled_exception"]);
    assert_eq!(
        report["threads"][0]["exception"]["stack"].column("method"),
        [
            "System.ThrowHelper.ThrowKeyNotFoundException<T>(T)",
            "System.Collections.Generic.Dictionary<TKey, TValue>.get_Item(TKey)",
            "Generics.Program.LookUp()",
            "Generics.Program.Crash(System.Func<System.Func<System.Int32>, System.Int32>)",
            "Generics.Program.Main()"
        ]
    );
}

fn assert_structs_are_opened(fields: &Value) {
    for (name, expected) in [
        ("Inherited.key", "base"),
        ("Inherited.value", "6"),
        ("Some.hasValue", "true"),
        ("Some.value", "7"),
        ("None.hasValue", "false"),
        ("Enum.value", "1"),
        ("Foreign.value._ticks", "1234"),
        ("Tuple.Item1", "1"),
        ("Tuple.Item2.Item1", "inner"),
        ("Tuple.Item2.Item2", "2.5"),
        ("Nested.Item.Tag", "8"),
        ("Nested.Tag", "9"),
        ("Shifted", "77"),
    ] {
        let field = fields.find("name", name).unwrap_or_else(|| panic!("no {name} in {fields}"));
        assert_eq!(field.get("text").unwrap_or(&field["value"]), expected, "{name}");
    }
}
