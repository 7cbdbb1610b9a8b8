//! Wrong usage, partial results and `--fail-on`.

use crate::common::{Json, LINUX_DEADLOCK, WINDOWS_CRASH, clrdump, scratch};
use crate::files::save_partial_report;

#[test]
fn wrong_usage_exits_with_2_and_names_the_mistake() {
    for (command, args, mistake) in [
        ("analyse", &[][..], "analyse"),
        ("analyze", &["--fail-on", "dedlock"], "dedlock"),
        ("analyze", &["--format", "pdf"], "pdf"),
        ("analyze", &["--reader", "sos"], "sos"),
        ("analyze", &["--pid", "1"], "--pid"),
        ("analyze", &["--assemblies", "no-such-folder"], "no-such-folder"),
        ("stats", &["--sort", "name"], "name"),
        ("stats", &["--gen", "7"], "7"),
        ("objects", &["--header", "fat"], "fat"),
        ("objects", &["--min-size", "1,5"], "whole number of bytes"),
        ("objects", &["--min-size", "85k"], "whole number of bytes"),
        ("inspect", &["0xzz"], "0xzz"),
        ("diff", &[], "NEW"),
    ] {
        clrdump(command).arg(WINDOWS_CRASH.dump()).args(args).fails(2, &[mistake]);
    }
}

#[test]
fn a_gate_trips_on_its_code_or_on_that_severity_or_worse() {
    for (sample, gate, code) in [
        (&LINUX_DEADLOCK, "deadlock", 4),
        (&LINUX_DEADLOCK, "orphaned_lock", 4),
        (&LINUX_DEADLOCK, "lock_convoy", 4),
        (&LINUX_DEADLOCK, "unhandled_exception", 0),
        (&LINUX_DEADLOCK, "unhandled_exception,deadlock", 4),
        (&WINDOWS_CRASH, "unhandled_exception", 4),
        (&WINDOWS_CRASH, "deadlock", 0),
        (&WINDOWS_CRASH, "error", 4),
        (&WINDOWS_CRASH, "warning", 4),
        (&WINDOWS_CRASH, "info", 4),
    ] {
        let outcome = clrdump("analyze").arg(sample.dump()).args(["--json", "--fail-on", gate]).exits(code);
        assert!(outcome.json()["heap"] == sample.report()["heap"], "a gate must not withhold the report");
    }
}

#[test]
fn a_severity_gate_passes_milder_findings() {
    let mut report = LINUX_DEADLOCK.report().clone();
    report["findings"].as_array_mut().unwrap().retain(|finding| finding["severity"] == "warning");
    let folder = scratch();
    let saved = crate::files::write(&folder, "warnings.json", report.to_string());
    clrdump("analyze").arg(&saved).args(["--fail-on", "error"]).exits(0);
    clrdump("analyze").arg(&saved).args(["--fail-on", "error", "--fail-on", "warning"]).exits(4);
}

#[test]
fn locks_and_threads_have_gates_but_refuse_one_that_they_cannot_check() {
    clrdump("locks").arg(LINUX_DEADLOCK.dump()).args(["--fail-on", "deadlock"]).exits(4);
    clrdump("locks").arg(WINDOWS_CRASH.dump()).args(["--fail-on", "deadlock"]).exits(0);
    clrdump("threads").arg(WINDOWS_CRASH.dump()).args(["--fail-on", "unhandled_exception"]).exits(4);
    clrdump("locks").arg(WINDOWS_CRASH.dump()).args(["--fail-on", "unhandled_exception"]).fails(2, &["analyze"]);
}

#[test]
fn a_partial_result_exits_with_3_unless_a_gate_fails() {
    let folder = scratch();
    let saved = save_partial_report(&folder);
    let problem = clrdump("analyze").arg(&saved).partial_json()["problems"][0]["message"].text().to_owned();
    assert!(clrdump("analyze").arg(&saved).exits(3).stderr.contains(&problem));
    clrdump("analyze").arg(&saved).args(["--fail-on", "unhandled_exception"]).exits(3);
    clrdump("analyze").arg(&saved).args(["--fail-on", "deadlock"]).exits(4);
}
