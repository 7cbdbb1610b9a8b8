//! Minidumps that the Windows runtime writes of its own crash, which may name no exception.

use crate::cache::{Runtime, cached};
use crate::common::{Json, clrdump, scratch};
use crate::wine;

#[test]
fn a_crash_is_found_without_an_exception_stream() {
    let cases = [
        ("win-8.0.29", "crash", "unhandled_exception", None),
        ("win-10.0.0", "native-crash", "native_fault", Some("msvcrt.dll")),
    ];
    for (runtime, scenario, finding, module) in cases {
        let folder = scratch();
        let dump = folder.path().join("app.dmp");
        let settings = [
            "COMPlus_DbgEnableMiniDump=1",
            "COMPlus_DbgMiniDumpType=4",
            &format!("COMPlus_DbgMiniDumpName={}", wine::path(&dump)),
        ];
        let dotnet = wine::program(&settings, Runtime::named(runtime).root().join("dotnet.exe"));
        let said = dotnet
            .arg(wine::path(cached("fixture/Fixture.dll")))
            .args([scenario, "truth.json"])
            .in_folder(&folder)
            .run()
            .stderr;
        assert!(dump.exists(), "{runtime} {scenario}: {said}");
        let report = clrdump("analyze").arg(&dump).json();
        assert_eq!(report["process"]["fault"]["module"].as_str(), module);
        assert_eq!(report["findings"].column("code"), [finding], "{runtime} {scenario}");
        assert_eq!(
            report["threads"].find("name", if scenario == "crash" { "crasher" } else { "native-crasher" }).unwrap()["id"],
            report["process"]["fault"]["thread"]
        );
    }
}
