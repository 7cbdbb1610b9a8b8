//! `analyze` on several dumps or a folder.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::common::{Json, LINUX_DEADLOCK, WINDOWS_CRASH, clrdump, scratch};
use crate::files::{copy, save_partial_report, write};

#[test]
fn each_input_gets_a_line_in_order_and_a_bad_one_stops_nothing() {
    let folder = scratch();
    let bad = write(&folder, "bad.dmp", "no dump");
    let inputs = [WINDOWS_CRASH.dump(), &bad, Path::new("missing.dmp"), LINUX_DEADLOCK.dump()];
    let mut lines = clrdump("analyze").args(inputs).arg("--json").exits(3).json_lines();
    assert_eq!(lines.len(), inputs.len());
    for (line, input) in lines.iter_mut().zip(inputs) {
        assert_eq!(Path::new(line.as_object_mut().unwrap().remove("input").unwrap().text()), input);
    }
    assert!(lines[0] == *WINDOWS_CRASH.report() && lines[3] == *LINUX_DEADLOCK.report());
    assert_eq!([&lines[1]["error"]["code"], &lines[2]["error"]["code"]], ["not_a_dump", "unreadable"]);
    assert!(lines[1]["error"]["message"].text().contains("bad.dmp"));
}

#[test]
fn the_exit_code_sums_up_all_inputs() {
    let folder = scratch();
    let (good, bad, partial) = (WINDOWS_CRASH.dump(), &*write(&folder, "bad.dmp", ""), &*save_partial_report(&folder));
    for (inputs, gate, code) in [
        ([good, good], "deadlock", 0),
        ([bad, bad], "deadlock", 1),
        ([good, bad], "deadlock", 3),
        ([good, partial], "native_fault", 3),
        ([bad, partial], "deadlock", 4),
    ] {
        clrdump("analyze").args(inputs).args(["--fail-on", gate]).exits(code);
    }
}

#[test]
fn a_folder_stands_for_its_dumps_in_order_of_name() {
    let folder = scratch();
    let dumps =
        [copy(&folder, "a no extension", WINDOWS_CRASH.dump()), copy(&folder, "b.dmp.zst", WINDOWS_CRASH.compressed())];
    write(&folder, "notes.txt", "seen twice");
    write(&folder, "a.json", WINDOWS_CRASH.report().to_string());
    let lines = Value::from(clrdump("analyze").arg(folder.path()).arg("--json").exits(0).json_lines());
    assert_eq!(lines.column("input"), dumps.each_ref().map(|dump| dump.to_str().unwrap()));

    dumps.iter().for_each(|dump| fs::remove_file(dump).unwrap());
    let lines = clrdump("analyze").arg(folder.path()).arg("--json").exits(0).json_lines();
    assert!(matches!(&lines[..], [only] if only["input"].text().ends_with("a.json")));
}

#[test]
fn an_empty_folder_is_no_success() {
    let folder = scratch();
    assert!(clrdump("analyze").arg(folder.path()).exits(1).stderr.contains("holds no dump"));
}

#[test]
fn the_text_groups_inputs_by_signature() {
    let folder = scratch();
    for (name, sample) in [("a.json", &WINDOWS_CRASH), ("b.json", &LINUX_DEADLOCK), ("c.json", &WINDOWS_CRASH)] {
        write(&folder, name, sample.report().to_string());
    }
    let text = clrdump("analyze").in_folder(&folder).args(["a.json", "b.json", "c.json"]).text();
    let rows: Vec<Vec<&str>> =
        text.lines().skip(1).take(3).map(|row| row.split("  (").next().unwrap().split_whitespace().collect()).collect();
    let [crash, deadlock] = [&WINDOWS_CRASH, &LINUX_DEADLOCK].map(|sample| sample.report()["signature"].text());
    assert_eq!(
        rows,
        [&[crash, "2", "complete", "a.json"][..], &["complete", "c.json"], &[deadlock, "1", "complete", "b.json"]]
    );
    assert!(text.contains("b.json  (deadlock, orphaned_lock, lock_convoy)"), "{text}");
}

#[test]
fn a_signature_is_versioned_and_does_not_depend_on_the_file() {
    let signature = WINDOWS_CRASH.report()["signature"].text();
    assert!(signature.strip_prefix("v1:").unwrap().chars().all(|digit| digit.is_ascii_hexdigit()));
    assert_eq!(clrdump("analyze").arg(WINDOWS_CRASH.compressed()).arg("--show-values").json()["signature"], signature);
    assert_ne!(LINUX_DEADLOCK.report()["signature"], signature);
}

#[test]
fn markdown_and_html_take_one_input() {
    for format in ["markdown", "html"] {
        clrdump("analyze").args([WINDOWS_CRASH.dump(); 2]).args(["--format", format]).fails(2, &["one input"]);
    }
}

#[cfg(unix)]
#[test]
fn a_report_that_finds_no_room_becomes_an_error_and_not_half_a_line() {
    let batch = crate::common::Clrdump::under_ulimit("-f 8", "analyze").args([WINDOWS_CRASH.dump(); 2]).arg("--json");
    let lines = batch.exits(1).json_lines();
    assert_eq!(lines.len(), 2);
    assert!(lines.iter().all(|line| line["error"]["message"].text().contains("TMPDIR")));
}
