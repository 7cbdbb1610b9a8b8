//! `--pid`.

use crate::cache::Runtime;
use crate::checks::{assert_same_process, check_each};
use crate::common::{Json, assert_matches_truth, clrdump, scratch};
use crate::running::Running;

fn assert_idle_process_equals_its_dump(runtime: &Runtime) {
    let (fixture, folder) = (Running::start(runtime, "planted"), scratch());
    let live = ["native", "dac"].map(|reader| fixture.read("analyze", reader).json());
    let dumped = clrdump("analyze").arg(fixture.dump(&folder)).json();
    for report in live {
        assert_eq!(report["dump"]["format"], "process");
        assert_matches_truth_but_for_stacks(&report, &fixture);
        assert_same_process(&report, &dumped);
    }
    assert!(fixture.read("stats", "auto").json()["heap"] == dumped["heap"]);
    assert!(fixture.read("locks", "auto").json()["locks"] == dumped["locks"]);
    let thin_locks = fixture.read("objects", "auto").args(["--header", "thin-lock"]).json();
    assert_eq!(thin_locks["objects"].list().len(), dumped["headers"]["counts"]["thin_lock"]);
}

/// Registers cannot be read without stopping the process.
fn assert_matches_truth_but_for_stacks(report: &serde_json::Value, fixture: &Running) {
    let mut truth = fixture.truth();
    truth.threads.iter_mut().for_each(|thread| thread.parked_in = None);
    assert_matches_truth(report, &truth);
}

#[test]
fn an_idle_linux_process_equals_its_dump() {
    check_each(
        ["linux-3.1.32", "linux-8.0.15", "linux-10.0.12"].map(Runtime::named),
        assert_idle_process_equals_its_dump,
    );
}

#[test]
fn an_idle_windows_process_equals_its_dump() {
    check_each(["win-6.0.36", "win-10.0.0"].map(Runtime::named), assert_idle_process_equals_its_dump);
}

#[test]
fn a_busy_process_is_read_exactly_or_said_to_be_partial() {
    check_each(["linux-6.0.36", "linux-10.0.12"].map(Runtime::named), |runtime| {
        let mut fixture = Running::start(runtime, "busy");
        for reader in ["native", "dac"].repeat(3) {
            let outcome = fixture.read("stats", reader).arg("--json").run();
            let report = outcome.json();
            if outcome.code == 0 {
                // Scenarios.Churn makes only byte arrays, all under 200 bytes long.
                let arrays = report["heap"]["types"].find("name", "System.Byte[]").unwrap();
                assert!(arrays["bytes"].number() < (1 << 20) + 224 * arrays["objects"].number(), "{arrays}");
                assert!(report["heap"]["types"].column("name").iter().all(|name| !name.contains("!0x")));
            } else {
                assert_eq!((outcome.code, &report["heap"]["complete"]), (3, &false.into()));
                assert!(report["problems"].column("code").contains(&"heap_changed"), "{}", report["problems"]);
            }
        }
        assert!(fixture.is_running());
    });
}

#[test]
fn a_process_that_is_gone_or_not_dotnet_gives_no_result() {
    // Above the kernel's limit for process ids.
    clrdump("stats").args(["--pid", "999999999"]).fails(1, &["999999999"]);
    clrdump("stats").args(["--pid", &std::process::id().to_string()]).fails(1, &["no .NET runtime"]);
}
