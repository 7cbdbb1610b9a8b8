//! `--format html`. Each test leaves its page in `pages/` of Cargo's folder for tests, where `browser.py` opens it.

#[path = "../common/mod.rs"]
mod common;
mod reports;

use std::fs;
use std::path::Path;

use common::{LINUX_DEADLOCK, SAMPLES, SECRET, clrdump, scratch};
use reports::{HOSTILE, assert_in_order, lengthen};
use serde_json::{Value, json};

fn keep(name: &str, page: String) -> String {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pages");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(format!("{name}.html")), &page).unwrap();
    page
}

fn page(name: &str, report: &Value) -> String {
    keep(name, reports::render(report, "html", &["--show-values"]))
}

fn sections(page: &str) -> Vec<&str> {
    page.split("<section id=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

#[test]
fn findings_come_first_and_each_deadlock_is_drawn() {
    let report = reports::sample();
    let page = page("sample", &report);
    assert_eq!(sections(&page)[0], "findings");
    let deadlocks = report["deadlocks"].as_array().unwrap();
    assert_eq!(page.matches("Deadlock of ").count(), deadlocks.len());
    let [first, second] = [0, 1].map(|place| &deadlocks[0]["threads"][place]);
    let cycle = format!(
        "Thread {first}: waits for Marker, Marker: held by Thread {second}, \
         Thread {second}: waits for Marker, Marker: held by Thread {first}"
    );
    assert_in_order(&page, &["default-src 'none'", &cycle, "10 threads: waits for Marker", "class=\"treemap\""]);
}

#[test]
fn a_saved_report_gives_what_its_dump_gives_and_neither_holds_a_secret() {
    for sample in SAMPLES {
        let from_dump = || clrdump("analyze").arg(sample.dump()).args(["--format", "html"]);
        let page = keep(sample.name, from_dump().text());
        assert!(page == reports::render(sample.report(), "html", &[]));
        assert!(!page.contains(SECRET));
        assert!(from_dump().arg("--show-values").text().contains(SECRET));
    }
}

#[test]
fn retainers_show_their_paths_and_equal_stacks_are_shown_once() {
    let page = page("every-part", &reports::with_every_part());
    let retainer = ["3.00 MiB in 700 objects", "static Shop.App.Current", "_cache: Shop.Cache", "of Shop.Order"];
    assert_in_order(&page, &retainer);
    assert_in_order(&page, &["1.00 MiB in 300 objects at _items: Shop.Order[]", "in the LOH", "170,000", "in EUR"]);
    assert_eq!(page.matches("at Shop.Cart.Add()").count(), 1);
}

#[test]
fn retention_from_a_dump_is_shown_without_its_strings() {
    let run = clrdump("analyze").arg(LINUX_DEADLOCK.dump()).args(["--retained", "--format", "html"]);
    let page = keep("retained", run.text());
    assert_in_order(&page, &["id=\"retained\"", "Path from a root", "id=\"waste\"", "Duplicate string"]);
    assert!(!page.contains(SECRET));
    assert!(!reports::render(&reports::with_every_part(), "html", &[]).contains("in EUR"));
}

#[test]
fn problems_come_before_findings() {
    let page = page("partial", &reports::partial());
    assert_eq!(sections(&page)[..2], ["partial-result", "findings"]);
    assert_in_order(&page, &["the dump lacks part of the heap", "some could not be"]);
}

#[test]
fn without_a_heap_nothing_is_claimed_about_it() {
    let page = page("no-heap", &reports::without_heap());
    assert_in_order(&page, &["holds no GC heap", "No findings in what could be read", "are unknown"]);
    assert!(["types", "locks", "headers", "waits"].iter().all(|id| !sections(&page).contains(id)));
}

#[test]
fn hostile_names_add_no_markup() {
    let tags = |page: &str| page.matches('<').count();
    let harmless = tags(&page("harmless", &reports::saying("Shop.Cart")));
    for (index, (name, shown)) in HOSTILE.into_iter().enumerate() {
        let page = page(&format!("hostile-{index}"), &reports::saying(name));
        assert_eq!(tags(&page), harmless, "{name:?}");
        assert!(!reports::has_steering_characters(&page), "{name:?}");
        let escaped = shown.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
        assert!(page.contains(&format!("<td class=\"name\">{escaped}</td>")), "{name:?}");
    }
}

#[test]
fn odd_numbers_and_long_cycles_are_drawn() {
    let mut report = reports::with_every_part();
    report["heap"]["bytes"] = json!(0);
    report["retained"]["reachable"]["bytes"] = json!(0);
    for pointer in ["/types/0/bytes", "/types/100/bytes", "/generations/gen0/bytes", "/generations/gen0/free_bytes"] {
        *report["heap"].pointer_mut(pointer).unwrap() = json!(u64::MAX);
    }
    lengthen(&mut report, "/deadlocks", 25);
    lengthen(&mut report, "/deadlocks/0/threads", 1_000);
    lengthen(&mut report, "/deadlocks/0/objects", 1_000);
    report["deadlocks"][1] = json!({ "threads": [], "objects": [] });
    report["deadlocks"][2] = json!({ "threads": [9_999], "objects": ["0x1"] });
    let page = page("odd", &report);
    assert_in_order(&page, &["Deadlock of 1,000 threads", "993 more threads", "15 more deadlocks are left out"]);
    assert!(!page.contains("NaN") && !page.contains("inf%"));
}

/// The page and the Markdown, from one run.
fn large(types: u64, headers: u64) -> (String, String) {
    let folder = scratch();
    reports::write_large(&folder.path().join("large.json"), types, headers);
    clrdump("analyze").in_folder(&folder).args(["large.json", "-o", "large.html", "-o", "large.md"]).exits(0);
    ["large.html", "large.md"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap()).into()
}

#[test]
fn a_large_report_says_what_is_cut_and_keeps_the_held_locks() {
    let (page, _) = large(50_001, 30_000);
    assert_in_order(&page, &["1 more type is left out", "Shop.Type49999", "Shop.LastGate", "20,000 more headers"]);
}

#[test]
#[ignore = "reads 500 MB of JSON; scripts/test-html runs it"]
fn five_million_headers_make_a_small_report() {
    let (page, markdown) = large(50_000, 5_000_000);
    let page = keep("large", page);
    assert!(page.len() < 5 << 20, "{} bytes", page.len());
    assert_in_order(&page, &["Shop.Type49999", "Shop.LastGate", "4,990,000 more headers are left out"]);
    assert!(markdown.len() < 60_000);
    assert_in_order(&markdown, &["4,999,999 hash codes", "Shop.LastGate", "more headers are left out"]);
}
