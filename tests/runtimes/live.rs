//! `--pid`.

use crate::cache::Runtime;
use crate::checks::{assert_same_process, check_each};
use crate::common::{Clrdump, Json, assert_matches_truth, clrdump, scratch};
use crate::running::Running;

/// An idle pool thread retires after some seconds, and allocates as it does. So `read` is repeated if
/// the process changed meanwhile.
fn while_unchanged<T>(fixture: &Running, read: impl Fn() -> T) -> T {
    let state = || fixture.read("analyze", "native").arg("--json").text();
    let attempt = |_| {
        let (before, result) = (state(), read());
        (before == state()).then_some(result)
    };
    (0..4).find_map(attempt).expect("the fixture stays idle")
}

fn assert_idle_process_equals_its_dump(runtime: &Runtime) {
    let (fixture, folder) = (Running::start(runtime, "planted"), scratch());
    let ([native, dac, stats, locks], dump) = while_unchanged(&fixture, || {
        let reads = [("analyze", "native"), ("analyze", "dac"), ("stats", "auto"), ("locks", "auto")];
        (reads.map(|(command, reader)| fixture.read(command, reader).json()), fixture.dump(&folder))
    });
    let (dumped, mut truth) = (clrdump("analyze").arg(dump).json(), fixture.truth());
    // There are no stacks: registers cannot be read without stopping the process.
    truth.threads.iter_mut().for_each(|thread| thread.parked_in = None);
    for report in [native, dac] {
        assert_eq!(report["dump"]["format"], "process");
        assert_matches_truth(&report, &truth);
        assert_same_process(&report, &dumped);
    }
    assert!(stats["heap"] == dumped["heap"] && locks["locks"] == dumped["locks"]);
    let thin_locks = fixture.read("objects", "auto").args(["--header", "thin-lock"]).json();
    assert_eq!(thin_locks["objects"].list().len(), dumped["headers"]["counts"]["thin_lock"]);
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
        for reader in ["native", "dac"].repeat(2) {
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

#[test]
fn a_refused_permission_says_what_is_needed() {
    let fixture = Running::start(&Runtime::named("linux-10.0.12"), "planted");
    let stats = fixture.read("stats", "auto").0;
    // From a user namespace of its own, not even root may read the fixture.
    Clrdump::through("unshare").arg("--user").arg(stats.get_program()).args(stats.get_args()).fails(1, &["PTRACE"]);
}
