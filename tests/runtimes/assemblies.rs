//! A heap dump before .NET 7 holds no metadata, so names come from the files of the same build.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::cache::{Runtime, cached};
use crate::common::{Clrdump, Json, assert_matches_truth, clrdump, scratch};
use crate::running::Running;

fn counts(report: &Value) -> Vec<[u64; 3]> {
    let row = |row: &Value| [row["method_table"].address(), row["objects"].number(), row["bytes"].number()];
    let mut rows: Vec<_> = report["heap"]["types"].list().iter().map(row).collect();
    rows.sort();
    rows
}

#[test]
fn names_come_only_from_the_same_build_and_counts_are_exact_without_them() {
    let (runtime, folder) = (Runtime::named("linux-6.0.36"), scratch());
    let [root, app] = ["dotnet", "app"].map(|name| folder.path().join(name));
    let copy = |from: &Path, to: &Path| Clrdump::through("cp").arg("-rL").args([from, to]).exits(0);
    copy(&runtime.root(), &root);
    copy(&cached("fixture"), &app);
    let fixture = Running::start_from(&runtime, &root, &app, "planted");
    let (dump, truth) = (fixture.dump(&folder), fixture.truth());
    drop(fixture);

    // Since the dump was taken, the runtime was removed and another program deployed.
    fs::remove_dir_all(&root).unwrap();
    fs::copy(cached("fixture-build/Plugin.dll"), app.join("Fixture.dll")).unwrap();

    for reader in ["native", "dac"] {
        let analyze = |folders: &[&Path]| {
            let analyze = clrdump("analyze").arg(&dump).env("DOTNET_ROOT", runtime.root()).args(["--reader", reader]);
            analyze.args(folders.iter().flat_map(|&folder| [Path::new("--assemblies"), folder]))
        };
        let other_build = Runtime::named("linux-6.0.0").root();
        let named = analyze(&[&other_build, &app, &runtime.root(), &cached("fixture")]).json();
        assert_matches_truth(&named, &truth);

        for nameless in [analyze(&[]), analyze(&[&other_build, &app])].map(Clrdump::partial_json) {
            assert_eq!(nameless["heap"]["complete"], true);
            assert!(counts(&nameless) == counts(&named));
            for (module, name) in
                [("Fixture.dll", "Fixture.Elder"), ("System.Private.CoreLib.dll", "System.Threading.Thread")]
            {
                let known = named["heap"]["types"].find("name", name).unwrap();
                let shown = nameless["heap"]["types"].find("method_table", known["method_table"].clone()).unwrap();
                assert_eq!(shown["name"], format!("{module}!{}", known["token"].text()), "{reader}");
                let advice = nameless["problems"].column("message");
                assert!(advice.iter().any(|one| one.contains(module) && one.contains("--assemblies")), "{advice:?}");
            }
        }
    }
}
