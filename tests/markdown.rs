//! `--format markdown`, read back by a parser of GitHub's dialect.

mod common;
#[path = "html/reports.rs"]
mod reports;

use common::{SAMPLES, SECRET, WINDOWS_CRASH, clrdump, scratch};
use comrak::nodes::NodeValue;
use reports::{HOSTILE, MARK, assert_in_order, lengthen};
use serde_json::{Value, json};

fn markdown(report: &Value) -> String {
    reports::render(report, "markdown", &[])
}

#[derive(Default)]
struct Parsed {
    /// What a host searches for mentions and references.
    prose: String,
    code: Vec<String>,
    /// The code of each table cell.
    cells: Vec<String>,
    /// Everything else, without its content.
    structure: Vec<std::mem::Discriminant<NodeValue>>,
}

fn parse(markdown: &str) -> Parsed {
    let mut options = comrak::Options::default();
    let extension = &mut options.extension;
    (extension.table, extension.autolink, extension.strikethrough) = (true, true, true);
    (extension.footnotes, extension.math_dollars) = (true, true);
    let (arena, mut parsed) = (comrak::Arena::new(), Parsed::default());
    for node in comrak::parse_document(&arena, markdown, &options).descendants() {
        match &node.data.borrow().value {
            NodeValue::Text(text) => parsed.prose += &format!("{text}\n"),
            NodeValue::Code(code) => {
                let in_cell = matches!(node.parent().unwrap().data.borrow().value, NodeValue::TableCell);
                if in_cell { &mut parsed.cells } else { &mut parsed.code }.push(code.literal.clone());
            }
            other => {
                if let NodeValue::CodeBlock(block) = other {
                    parsed.code.push(block.literal.clone());
                }
                if let NodeValue::HtmlBlock(block) = other {
                    assert!(!block.literal.contains(MARK), "raw HTML: {}", block.literal);
                }
                parsed.structure.push(std::mem::discriminant(other));
            }
        }
    }
    parsed
}

#[test]
fn findings_come_first_and_details_are_folded() {
    let text = markdown(&reports::sample());
    assert_in_order(&text, &["### Findings", "**error** `deadlock`: 2 threads", "`\"deadlock-a-owner\"`", "<details>"]);
    assert_in_order(&text, &["<b>Heap</b>", "| gen0 |", "| `System.Byte[]` |", "<b>Locks</b>", "<b>Threads</b>"]);
    assert_eq!(text.matches("<details>").count(), text.matches("</details>").count());
    assert!(!text.contains("Partial result"));
}

#[test]
fn names_and_commands_in_a_message_stay_whole() {
    let mut report = reports::sample();
    report["findings"][0]["message"] =
        json!(r#"Map<Key, Value> on "pool thread" grew. Run `clrdump roots`, then wait."#);
    assert!(
        markdown(&report).contains(r#"`Map<Key, Value>` on `"pool thread"` grew. Run `clrdump roots`, then wait."#)
    );
}

#[test]
fn a_crash_shows_its_exception_and_the_cause() {
    let text = clrdump("analyze").arg(WINDOWS_CRASH.dump()).args(["--format", "md"]).text();
    assert_in_order(&text, &["`unhandled_exception`", "`Fixture.PlantedException`", "ThrowOuter", "**Caused by**"]);
}

#[test]
fn a_saved_report_gives_what_its_dump_gives_and_neither_holds_a_secret() {
    for sample in SAMPLES {
        let from_dump = || clrdump("analyze").arg(sample.dump()).args(["--format", "markdown"]);
        let text = from_dump().text();
        assert_eq!(text, markdown(sample.report()));
        assert!(!text.contains(SECRET));
        assert!(from_dump().arg("--show-values").text().contains(SECRET));
    }
}

#[test]
fn retainers_show_their_paths_and_equal_stacks_are_shown_once() {
    let text = markdown(&reports::with_every_part());
    let path = "static Shop.App.Current\n_cache: Shop.Cache 0x1000";
    assert_in_order(&text, &["4.00 MiB reachable", "**3.00 MiB in 700 objects** kept by `Shop.Cache`", path]);
    assert_eq!(text.matches("at Shop.Cart.Add()").count(), 1);
}

#[test]
fn waste_shows_the_text_of_strings_only_on_request() {
    let report = reports::with_every_part();
    assert_in_order(
        &markdown(&report),
        &["| free blocks in the LOH | 2 | 170,000 |", "| `0x3000` | 5 | 100 | 3,168 |"],
    );
    assert!(reports::render(&report, "markdown", &["--show-values"]).contains("`0x3000 \"in EUR\"`"));
}

#[test]
fn problems_come_before_findings_and_are_not_folded() {
    let text = markdown(&reports::partial());
    let unfolded = text.split("<details>").next().unwrap();
    assert_in_order(
        unfolded,
        &["Partial result", "**missing memory**: the dump lacks part of the heap", "### Findings"],
    );
    assert!(text.contains("some could not be"));
}

#[test]
fn without_a_heap_nothing_is_claimed_about_it() {
    let text = markdown(&reports::without_heap());
    assert_in_order(&text, &["holds no GC heap", "No findings in what could be read", "are unknown", "<b>Threads</b>"]);
    assert!(["<b>Heap", "<b>Locks", "<b>Headers"].iter().all(|title| !text.contains(title)));
}

/// Short enough that no name makes a part outgrow its room, which would change the structure.
fn briefly_saying(text: &str) -> String {
    let mut report = reports::saying(text);
    for list in ["/heap/types", "/locks", "/headers/objects", "/modules"] {
        lengthen(&mut report, list, 2);
    }
    report["threads"].as_array_mut().unwrap().retain(|thread| thread.get("exception").is_some());
    reports::render(&report, "markdown", &["--show-values"])
}

#[test]
fn hostile_names_stay_text() {
    let harmless = parse(&briefly_saying("Shop.Cart"));
    for (name, shown) in HOSTILE {
        let text = briefly_saying(name);
        assert!(!reports::has_steering_characters(&text), "{name:?}");
        let parsed = parse(&text);
        assert!(parsed.structure == harmless.structure, "{name:?} changed the structure:\n{text}");
        assert!(parsed.cells.iter().any(|cell| cell == shown), "{name:?} is in no cell:\n{text}");
        assert!(parsed.code.iter().any(|code| code.contains(&format!("at {shown}"))), "{name:?} is in no trace");
        for trigger in ["@", "#", "!", "://", "www", "GH-5", "deadbeef", ":smile", "<", "[", "`"] {
            assert!(!parsed.prose.contains(trigger), "{trigger} of {name:?} is outside code:\n{}", parsed.prose);
        }
    }
}

#[test]
fn no_mix_of_punctuation_changes_the_structure() {
    const PIECES: [&str; 16] = ["`", "``", "|", "\\", " ", " ", "\"", "*", "<b>", "@a", ".", "(", ")", "-", "a", ":"];
    let harmless = parse(&briefly_saying("Shop.Cart"));
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..40 {
        let name: String = (0..12).map(|_| random.choice(PIECES).unwrap()).collect();
        let parsed = parse(&briefly_saying(&name));
        assert!(parsed.structure == harmless.structure, "{name:?}");
        assert!(!parsed.prose.contains(['@', '<', '`']), "{name:?}");
    }
}

#[test]
fn the_longest_report_fits_in_a_comment_and_says_what_it_leaves_out() {
    for name in ["Shop.Cart".to_owned(), "`".repeat(1_500), "|😀@ a ".repeat(250), "\u{1b}".repeat(400)] {
        let mut report = reports::saying(&name);
        for (index, thread) in report["threads"].as_array_mut().unwrap().iter_mut().enumerate() {
            let frames: Value = (0..12).map(|depth| json!({ "method": format!("{index}.{depth}{name}") })).collect();
            thread["exception"] = json!({ "type": name, "address": "0x10", "stack": frames });
            thread["stack"] = frames;
        }
        for list in ["/findings", "/problems", "/notes", "/retained/retainers", "/retained/types", "/modules", "/locks"]
        {
            lengthen(&mut report, list, 300);
        }
        lengthen(&mut report, "/retained/waste/duplicate_strings/largest", 300);
        let text = reports::render(&report, "markdown", &["--show-values"]);
        assert!(text.len() < 60_000, "{} bytes", text.len());
        assert_in_order(&text, &["- **missing memory**", "- **error**", "</details>", "Made by clrdump"]);
        let prose = parse(&text).prose;
        for noun in ["finding", "problem", "note", "retainer", "type", "lock", "thread", "exception", "stack", "module"]
        {
            assert!(prose.contains(&format!(" more {noun}s are left out.")), "{noun}");
        }
        let findings = text.matches("- **error**").count() + text.matches("- **warning**").count();
        assert!(prose.contains(&format!("\n{} more findings", 300 - findings)));
    }
}

#[test]
fn a_large_report_keeps_the_largest_types_and_the_held_locks() {
    let folder = scratch();
    let saved = folder.path().join("large.json");
    reports::write_large(&saved, 50_000, 50_000);
    let text = clrdump("analyze").arg(saved).args(["--format", "markdown"]).text();
    assert!(text.len() < 60_000);
    assert_in_order(&text, &["`Shop.Type0`", "49,960 more types are left out", "`Shop.LastGate`", "more headers"]);
}
