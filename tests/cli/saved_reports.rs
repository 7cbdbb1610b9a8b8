//! A saved report stands in for its dump, however it was saved.

use std::fs;

use serde_json::Value;

use crate::common::{LINUX_DEADLOCK, SAMPLES, WINDOWS_CRASH, clrdump, repository, scratch};
use crate::files::write;

#[test]
fn every_format_is_the_same_from_the_report_as_from_the_dump() {
    let folder = scratch();
    for sample in SAMPLES {
        let saved = write(&folder, "saved.json", clrdump("analyze").arg(sample.dump()).arg("--json").text());
        for format in ["json", "text", "markdown", "html"] {
            let [from_dump, from_report] =
                [sample.dump(), &saved].map(|input| clrdump("analyze").arg(input).args(["--format", format]).text());
            assert!(from_dump == from_report, "{} in {format}", sample.name);
        }
    }
}

#[test]
fn a_report_opens_as_editors_and_shells_save_it() {
    let original = clrdump("analyze").arg(LINUX_DEADLOCK.dump()).arg("--json").text();
    let pretty = format!("{:#}\n", LINUX_DEADLOCK.report()).replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{pretty}").encode_utf16().flat_map(bytes).collect();
    let folder = scratch();
    for (name, bytes) in [
        ("byte-order mark", format!("\u{feff}{original}").into_bytes()),
        ("UTF-16 LE", utf16(u16::to_le_bytes)),
        ("UTF-16 BE", utf16(u16::to_be_bytes)),
        ("pretty with CRLF", pretty.clone().into_bytes()),
        ("leading blank lines", format!("\r\n\r\n  {original}").into_bytes()),
        ("keys in reverse", with_keys_reversed(LINUX_DEADLOCK.report()).into_bytes()),
        ("a later release's field", original.replacen('{', r#"{"added":[1],"#, 1).into_bytes()),
    ] {
        assert!(clrdump("analyze").arg(write(&folder, name, bytes)).arg("--json").text() == original, "{name}");
    }
}

fn with_keys_reversed(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(",");
    match value {
        Value::Array(items) => format!("[{}]", join(items.iter().map(with_keys_reversed).collect())),
        Value::Object(fields) => {
            let field = |(key, value)| format!("{key:?}:{}", with_keys_reversed(value));
            format!("{{{}}}", join(fields.iter().rev().map(field).collect()))
        }
        _ => value.to_string(),
    }
}

/// The file is what release 0.1.0 wrote. Never remake it: users keep such files.
#[test]
fn a_report_of_format_version_1_opens_whole() {
    let path = repository().join("tests/cli/report-v1.json");
    let saved: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let reopened = clrdump("analyze").arg(&path).arg("--show-values").json();
    for (key, part) in saved.as_object().unwrap() {
        assert!(reopened[key] == *part, "{key} has changed");
    }
    assert_eq!(saved["signature"], LINUX_DEADLOCK.report()["signature"], "a v1 signature must keep its meaning");
}

#[test]
fn json_that_is_not_one_whole_report_is_refused_with_the_reason() {
    let (folder, report) = (scratch(), WINDOWS_CRASH.report().to_string());
    for (json, reason) in [
        (r#"{"name":"app"}"#.to_owned(), "not a clrdump report"),
        (report[..report.find("\"threads\"").unwrap()].to_owned(), "cut short"),
        (format!("{report}\n{report}\n"), "several reports"),
        (report.replacen(r#""gen0":{"#, r#""gen0":"@{objects=3309}","was":{"#, 1), "-Depth 100"),
        (report.replace(r#""schema_version":1"#, r#""schema_version":2"#), "Upgrade"),
        (clrdump("locks").arg(WINDOWS_CRASH.dump()).json().to_string(), "clrdump locks"),
    ] {
        clrdump("analyze").arg(write(&folder, "a.json", json)).fails(1, &["a.json", reason]);
    }
    clrdump("stats").arg(write(&folder, "a.json", report)).fails(1, &["saved reports"]);
}

#[test]
fn a_report_in_a_legacy_code_page_is_refused_and_not_misread() {
    let report = LINUX_DEADLOCK.report().to_string();
    assert!(report.contains("Größe"));
    let latin1: Vec<u8> = report.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect();
    let folder = scratch();
    clrdump("analyze").arg(write(&folder, "a.json", latin1)).fails(1, &["a.json", "Save it as UTF-8"]);
}
