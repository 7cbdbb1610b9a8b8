//! Every command, in text and JSON, tells the same story as `analyze`.

use std::path::Path;

use serde_json::Value;

use crate::common::{Json, LINUX_DEADLOCK, SAMPLES, WINDOWS_CRASH, clrdump, hex};
use crate::invocations::{invocation, reading_commands};

#[test]
fn every_report_begins_with_the_envelope_and_fits_its_schema() {
    for (sample, kind) in SAMPLES.iter().flat_map(|sample| reading_commands().map(move |kind| (sample, kind))) {
        let outcome = invocation(&kind, sample).arg("--json").exits(0);
        outcome.json();
        let envelope = format!(r#"{{"schema_version":1,"kind":"{kind}","complete":true,"problems":[]"#);
        assert!(outcome.stdout.starts_with(&envelope), "{}", outcome.command);
        assert_eq!(outcome.stderr, "", "{}", outcome.command);
    }
}

#[test]
fn text_is_free_of_terminal_escapes_though_names_hold_them() {
    assert!(LINUX_DEADLOCK.truth().hostile_type.unwrap().name.contains('\x1b'));
    for (sample, kind) in SAMPLES.iter().flat_map(|sample| reading_commands().map(move |kind| (sample, kind))) {
        let outcome = invocation(&kind, sample).exits(0);
        assert!(outcome.stdout.ends_with('\n'), "{}", outcome.command);
        assert_eq!(outcome.stdout.chars().find(|&one| one.is_control() && one != '\n'), None, "{}", outcome.command);
        assert!(outcome.stderr.lines().all(|line| line.starts_with("note: ")), "{}", outcome.stderr);
    }
}

#[test]
fn the_summary_leads_with_the_findings_and_fits_a_screen() {
    for sample in SAMPLES {
        let summary = clrdump("analyze").arg(sample.dump()).text();
        for (line, finding) in summary.lines().zip(sample.report()["findings"].list()) {
            let [severity, code, message] = ["severity", "code", "message"].map(|key| finding[key].text());
            assert_eq!(line, format!("{severity}[{code}]: {message}"));
        }
        assert!(summary.contains(&sample.truth().runtime) && summary.contains(sample.report()["signature"].text()));
        assert!(summary.lines().count() <= 50, "{summary}");
    }
}

#[test]
fn a_report_identifies_its_dump() {
    for (sample, format, os) in [(&LINUX_DEADLOCK, "elf", "linux"), (&WINDOWS_CRASH, "minidump", "windows")] {
        let (report, dump) = (sample.report(), &sample.report()["dump"]);
        assert_eq!([&dump["format"], &dump["os"], &dump["arch"]], [format, os, "x64"]);
        assert_eq!(Path::new(dump["file"].text()), sample.dump().file_name().unwrap());
        assert_eq!(dump["bytes"], sample.dump().metadata().unwrap().len());
        assert_eq!(report["tool"]["version"], env!("CARGO_PKG_VERSION"));
        assert_eq!(report["modules"].find("name", "Fixture.dll").unwrap()["managed"], true);
    }
}

#[test]
fn the_narrow_commands_give_parts_of_the_whole_report() {
    let parts =
        [("stats", "heap"), ("locks", "locks"), ("locks", "deadlocks"), ("threads", "threads"), ("threads", "process")];
    for (sample, (command, part)) in SAMPLES.iter().flat_map(|sample| parts.map(|part| (sample, part))) {
        assert!(clrdump(command).arg(sample.dump()).json()[part] == sample.report()[part], "{part} of {command}");
    }
}

#[test]
fn objects_lists_what_analyze_counts() {
    for sample in SAMPLES {
        let (objects, whole) = (&clrdump("objects").arg(sample.dump()).json()["objects"], sample.report());
        assert_eq!(objects.list().len() as u64, whole["heap"]["objects"]);
        assert_eq!(objects.sum("size"), whole["heap"]["bytes"]);
        let marked: Vec<&Value> = objects.list().iter().filter(|row| row.get("state").is_some()).collect();
        assert!(marked.into_iter().eq(whole["headers"]["objects"].list()));
        let text = clrdump("objects").arg(sample.dump()).text();
        assert!(text.lines().skip(1).map(|row| row.split_whitespace().next().unwrap()).eq(objects.column("address")));
    }
}

#[test]
fn the_text_of_locks_has_a_line_for_each_lock() {
    let text = clrdump("locks").arg(LINUX_DEADLOCK.dump()).text();
    for lock in LINUX_DEADLOCK.truth().locks {
        let row = text.lines().find(|line| line.trim_start().starts_with(&hex(lock.address)));
        let numbers: Vec<u32> =
            row.expect(&lock.label).split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
        assert!(numbers.starts_with(&[lock.owner, lock.depth, lock.waiters.len() as u32]), "{row:?}");
    }
}

#[test]
fn the_text_of_threads_has_each_name_and_exception() {
    for sample in SAMPLES {
        let text = clrdump("threads").arg(sample.dump()).text();
        for thread in sample.truth().threads {
            let printable_name = thread.name.iter().filter_map(|name| name.split('\x1b').next());
            let chain = std::iter::successors(thread.exception.as_ref(), |thrown| thrown.inner.as_deref());
            for wanted in printable_name.chain(chain.flat_map(|thrown| [thrown.type_name.as_str(), &thrown.thrown_in]))
            {
                assert!(text.contains(wanted), "{wanted} is not in:\n{text}");
            }
        }
    }
}

#[test]
fn the_native_reader_notes_that_a_dac_would_add_stacks() {
    let report = clrdump("threads").arg(LINUX_DEADLOCK.dump()).args(["--reader", "native"]).json();
    assert_eq!(report["notes"].column("code"), ["no_stacks"]);
    assert!(report["threads"].list().iter().all(|thread| thread.get("stack").is_none()));
}

#[test]
fn verbose_adds_only_to_stderr() {
    let verbose = clrdump("analyze").arg(WINDOWS_CRASH.dump()).args(["--json", "--verbose"]).exits(0);
    assert!(verbose.json() == *WINDOWS_CRASH.report());
    assert!(verbose.stderr.contains("DAC"), "{}", verbose.stderr);
}
