//! What ended the process, and the signature that finds its duplicates.

use std::collections::BTreeSet;

use crate::cache::Dump;
use crate::checks::check_each;
use crate::common::{Json, LINUX_DEADLOCK};

fn signature(name: &str) -> String {
    Dump::named(name).natively("analyze").json()["signature"].text().to_owned()
}

#[test]
fn an_unhandled_exception_trips_its_gate_on_every_runtime() {
    check_each(["linux", "win"].iter().flat_map(|os| Dump::all(os, |variant| variant == "crash")), |dump| {
        let summary = dump.natively("analyze").args(["--fail-on", "unhandled_exception"]).exits(4).stdout;
        let thrown = dump.truth().threads.remove(0).exception.unwrap();
        let finding = summary.lines().next().unwrap();
        assert!(finding.contains(&thrown.type_name) && finding.contains(&thrown.inner.unwrap().type_name), "{finding}");
    });
}

#[test]
fn a_native_fault_has_its_code_module_and_offset() {
    for (name, code, module) in [
        ("linux-10.0.12-native-crash", "SIGSEGV", "libc.so.6"),
        ("win-10.0.0-native-crash", "0xc0000005", "msvcrt.dll"),
    ] {
        let dump = Dump::named(name);
        for threads in dump.through_each_reader("threads") {
            let fault = &threads.json()["process"]["fault"];
            assert_eq!([&fault["code"], &fault["module"]], [code, module]);
            assert_eq!(fault["os_thread"], dump.truth().threads[0].os_id);
            assert!(fault["offset"].address() < 1 << 24, "an offset, not an address: {fault}");
        }
    }
}

#[test]
fn one_failure_has_one_signature_across_runs_and_systems() {
    assert_eq!(signature("linux-10.0.12-crash"), signature("linux-10.0.12-second-crash"));
    // The sample was taken under other paths, from an earlier build of the fixture.
    for name in ["linux-10.0.12-workstation", "linux-10.0.12-server", "linux-9.0.4-heap", "win-10.0.0-workstation"] {
        assert_eq!(LINUX_DEADLOCK.report()["signature"], signature(name), "{name}");
    }
}

#[test]
fn one_failure_has_one_signature_on_the_runtimes_that_record_the_same_frames() {
    // On Linux, .NET 10 turns the fixture's last call into a jump, which leaves no frame.
    let keeps_frames = |dump: &Dump| !dump.to_string().starts_with("linux-10.");
    let crashes = ["linux", "win"].iter().flat_map(|os| Dump::all(os, |variant| variant == "crash"));
    let expected = signature("win-10.0.0-crash");
    check_each(crashes.filter(keeps_frames), |dump| assert_eq!(signature(&dump.to_string()), expected));
}

#[test]
fn different_failures_have_different_signatures() {
    let variants = ["crash", "native-crash", "workstation"];
    assert_eq!(
        BTreeSet::from(variants.map(|variant| signature(&format!("linux-10.0.12-{variant}")))).len(),
        variants.len()
    );
}
