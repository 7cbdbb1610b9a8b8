//! Saved reports that no real dump would give, for the tests of Markdown and HTML.
#![allow(dead_code)] // Each of the two uses a part.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::common::{LINUX_DEADLOCK, clrdump, scratch};

/// Each as a dump has it, and as a reader should see it. All hold [`MARK`].
pub const HOSTILE: [(&str, &str); 12] = [
    same("<img src=x onerror=document.title='zq'><b id=zq>&amp;"),
    same("</script></title></summary></details><!--<script>zq"),
    same("\"'><svg/onload=zq> \" zq=\""),
    same("zq|0_0 | b || c"),
    same("@zq and @org/zq"),
    same("zq #123 zq#4 GH-5 !6 AB#7 deadbeef :smile:"),
    same("https://zq.invalid/a www.zq.invalid zq@mail.invalid"),
    same("[zq](x) ![zq](x) *zq* _zq_ ~~zq~~ $zq$ [^zq]"),
    same("List`1 ``` zq `` <i> zq"),
    ("\u{1b}[31mzq\u{7}\u{9b}\0", r"\u{1b}[31mzq\u{7}\u{9b}\u{0}"),
    ("zq\u{202e}lld.\u{2066}\u{200f}", r"zq\u{202e}lld.\u{2066}\u{200f}"),
    ("zq\r\n\n# zq\n```\n\t@zq", r"zq\r\n\n# zq\n```\n\t@zq"),
];
pub const MARK: &str = "zq";

const fn same(text: &str) -> (&str, &str) {
    (text, text)
}

pub fn has_steering_characters(text: &str) -> bool {
    text.contains(|character: char| {
        (character.is_control() && character != '\n') || ['\u{202e}', '\u{2066}', '\u{200f}'].contains(&character)
    })
}

/// What `analyze` prints for a saved report.
pub fn render(report: &Value, format: &str, options: &[&str]) -> String {
    let folder = scratch();
    let saved = folder.path().join("report.json");
    fs::write(&saved, report.to_string()).unwrap();
    let exit = if report["complete"] == true { 0 } else { 3 };
    clrdump("analyze").arg(saved).args(["--format", format]).args(options).exits(exit).stdout
}

pub fn sample() -> Value {
    LINUX_DEADLOCK.report().clone()
}

pub fn partial() -> Value {
    let mut report = sample();
    report["complete"] = json!(false);
    report["heap"]["complete"] = json!(false);
    report["problems"] = json!([{ "code": "missing_memory", "message": "the dump lacks part of the heap" }]);
    report
}

pub fn without_heap() -> Value {
    let mut report = partial();
    report["problems"] = json!([{ "code": "no_heap", "message": "the dump holds no GC heap" }]);
    report["findings"] = json!([]);
    let absent = ["heap", "headers", "locks", "deadlocks", "retained", "signature"];
    report.as_object_mut().unwrap().retain(|key, _| !absent.contains(&key.as_str()));
    report
}

/// Has every part that a report can have.
pub fn with_every_part() -> Value {
    let mut report = partial();
    let amount = |objects: u64, bytes: u64| json!({ "objects": objects, "bytes": bytes });
    report["retained"] = json!({
        "reachable": amount(900, 4 << 20), "unreachable": amount(10, 1024), "generations": {},
        "retainers": [{
            "address": "0x1000", "type": "Shop.Cache", "retained_bytes": 3 << 20, "retained_objects": 700,
            "holds": [{ "type": "Shop.Order", "objects": 699, "bytes": 2 << 20 }],
            "parts": [{
                "retained_bytes": 1 << 20, "retained_objects": 300,
                "path": [{ "address": "0x2000", "type": "Shop.Order[]", "field": "_items" }],
            }],
            "path": [
                { "kind": "static", "name": "Shop.App.Current" },
                { "address": "0x1000", "type": "Shop.Cache", "field": "_cache" },
            ],
        }],
        "types": [{ "type": "Shop.Cache", "objects": 1, "bytes": 24, "retained_bytes": 3 << 20 }],
        "waste": {
            "duplicate_strings": {
                "wasted": amount(99, 3_168),
                "largest": [{ "address": "0x3000", "length": 5, "copies": 100, "wasted_bytes": 3_168, "text": "in EUR" }],
            },
            "loh_free": amount(2, 170_000), "pinned": amount(0, 0), "finalizer_queue": amount(0, 0),
        },
    });
    report["notes"] = json!([{ "code": "no_stacks", "message": "a DAC would add live stacks" }]);
    report["process"]["command_line"] = json!("dotnet Shop.dll");
    report["dump"]["taken_at"] = json!("2027-01-02T18:00:00Z");
    for thread in report["threads"].as_array_mut().unwrap() {
        thread["stack"] = json!([{ "method": "Shop.Cart.Add()" }, { "method": "Shop.Program.Main()" }]);
        thread.get_mut("exception").into_iter().for_each(|exception| exception["message"] = json!("out of stock"));
    }
    report
}

/// Has `text` in every field that takes any text.
pub fn saying(text: &str) -> Value {
    fn replace(value: &mut Value, key: &str, text: &str) {
        const FREE_TEXT: [&str; 12] = [
            "name",
            "type",
            "method",
            "message",
            "file",
            "version",
            "module",
            "field",
            "signature",
            "command_line",
            "taken_at",
            "text",
        ];
        match value {
            Value::String(old) if FREE_TEXT.contains(&key) => *old = text.into(),
            Value::Array(items) => items.iter_mut().for_each(|item| replace(item, key, text)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| replace(field, key, text)),
            _ => {}
        }
    }
    let mut report = with_every_part();
    replace(&mut report, "", text);
    report
}

/// Makes the list at `pointer` this long by repeating it.
pub fn lengthen(report: &mut Value, pointer: &str, length: usize) {
    let list = report.pointer_mut(pointer).unwrap();
    *list = list.as_array().unwrap().iter().cycle().take(length).cloned().collect();
}

/// Types are `Shop.Type0`, the largest, and so on. The last header, and no other, is a held lock on `Shop.LastGate`.
pub fn write_large(path: &Path, types: u64, headers: u64) {
    let mut report = sample();
    let of_type = |index: u64| {
        let (objects, bytes) = (index + 1, 24 * (types - index));
        json!({
            "name": format!("Shop.Type{index}"), "method_table": format!("{:#x}", 8 * index),
            "objects": objects, "bytes": bytes, "generations": { "gen2": { "objects": objects, "bytes": bytes } },
        })
    };
    report["heap"]["types"] = (0..types).map(of_type).collect();
    report["heap"]["bytes"] = json!(12 * types * (types + 1));
    report["headers"] =
        json!({ "counts": { "thin_lock": 1, "hash_code": headers - 1, "sync_block": 0 }, "objects": "ROWS" });

    // Millions of rows would take gigabytes as values.
    let text = report.to_string();
    let (before, after) = text.split_once("\"ROWS\"").unwrap();
    let mut out = BufWriter::new(File::create(path).unwrap());
    write!(out, "{before}[").unwrap();
    for address in (1..headers).map(|index| 24 * index) {
        write!(
            out,
            r#"{{"address":"{address:#x}","type":"Key","size":24,"generation":"gen2","header":"0x0c000001"}},"#
        )
        .unwrap();
    }
    let last = json!({
        "address": format!("{:#x}", 24 * headers), "type": "Shop.LastGate", "size": 24, "generation": "gen2",
        "header": "0x00000001", "lock": { "owner": 1, "depth": 1, "waiting": 0 },
    });
    write!(out, "{last}]{after}").unwrap();
    out.flush().unwrap();
}

#[track_caller]
pub fn assert_in_order(text: &str, phrases: &[&str]) {
    phrases.iter().fold(text, |rest, phrase| match rest.split_once(phrase) {
        Some((_, after)) => after,
        None => panic!("{phrase:?} is missing or out of order in {phrases:?}"),
    });
}
