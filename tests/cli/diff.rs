//! `diff`: growth per type and generation.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::common::{Clrdump, Json, LINUX_DEADLOCK, WINDOWS_CRASH, clrdump, scratch};
use crate::files::write;

fn growth() -> Clrdump {
    clrdump("diff").args([WINDOWS_CRASH.dump(), LINUX_DEADLOCK.dump()])
}

fn change(row: &Value) -> [i64; 2] {
    ["objects", "bytes"].map(|key| row[key].as_i64().unwrap())
}

#[test]
fn growth_is_new_minus_old_by_name_largest_first() {
    let mut wanted = BTreeMap::<&str, [i64; 2]>::new();
    for (sign, sample) in [(-1, &WINDOWS_CRASH), (1, &LINUX_DEADLOCK)] {
        for row in sample.report()["heap"]["types"].list() {
            let sum = wanted.entry(row["name"].text()).or_default();
            *sum = [0, 1].map(|place| sum[place] + sign * change(row)[place]);
        }
    }
    wanted.retain(|_, sum| *sum != [0, 0]);
    let report = growth().json();
    assert_eq!(wanted, report["types"].list().iter().map(|row| (row["name"].text(), change(row))).collect());
    assert!(report["types"].list().is_sorted_by_key(|row| -change(row)[1]));
    assert_eq!(change(&report["total"]), [0, 1].map(|place| wanted.values().map(|sum| sum[place]).sum::<i64>()));
    let elders = &report["types"].find("name", "Fixture.Elder").unwrap()["generations"]["gen2"];
    assert_eq!(elders["objects"], LINUX_DEADLOCK.truth().counts["Fixture.Elder"]);
}

#[test]
fn limit_keeps_the_first_rows_and_the_totals() {
    let mut wanted = growth().json();
    wanted["types"].as_array_mut().unwrap().truncate(2);
    assert_eq!(growth().args(["--limit", "2"]).json(), wanted);
    let text = growth().args(["--limit", "2"]).text().replace(',', "");
    for row in wanted["types"].list() {
        let bytes = format!("{:+}", change(row)[1]);
        assert!(
            text.lines().any(|line| line.trim_start().starts_with(&bytes) && line.ends_with(row["name"].text())),
            "{text}"
        );
    }
}

#[test]
fn saved_reports_stand_in_for_dumps() {
    let folder = scratch();
    let old = write(&folder, "old.json", WINDOWS_CRASH.report().to_string());
    let new = write(&folder, "new.json", clrdump("stats").arg(LINUX_DEADLOCK.dump()).json().to_string());
    assert!(clrdump("diff").args([&old, &new]).json() == growth().json());
    let unchanged = clrdump("diff").arg(&old).arg(WINDOWS_CRASH.dump()).json();
    assert_eq!((unchanged["types"].list().len(), change(&unchanged["total"])), (0, [0, 0]));
}

#[test]
fn types_of_equal_name_are_summed() {
    let mut doubled = WINDOWS_CRASH.report().clone();
    let row = doubled["heap"]["types"][0].clone();
    doubled["heap"]["types"].as_array_mut().unwrap().push(row.clone());
    let folder = scratch();
    let report = clrdump("diff").arg(WINDOWS_CRASH.dump()).arg(write(&folder, "new.json", doubled.to_string())).json();
    assert_eq!(report["types"].list().iter().map(change).collect::<Vec<_>>(), [change(&row)]);
}

#[test]
fn an_incomplete_or_nameless_heap_makes_the_diff_partial() {
    for (is_counted, code) in [(false, "missing_memory"), (true, "missing_metadata")] {
        let mut old = WINDOWS_CRASH.report().clone();
        (old["complete"], old["heap"]["complete"]) = (false.into(), is_counted.into());
        old["problems"] = json!([{ "code": code, "message": "some is missing" }]);
        let folder = scratch();
        let report =
            clrdump("diff").arg(write(&folder, "a.json", old.to_string())).arg(WINDOWS_CRASH.dump()).partial_json();
        assert_eq!(report["problems"].column("code"), [code]);
        assert!(report["problems"][0]["message"].text().contains("old"));
    }
}

#[test]
fn a_report_that_was_cut_down_is_refused() {
    let folder = scratch();
    let top = clrdump("stats").arg(WINDOWS_CRASH.dump()).args(["--limit", "3"]).json();
    clrdump("diff").arg(write(&folder, "top.json", top.to_string())).arg(WINDOWS_CRASH.dump()).fails(1, &["--limit"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_reports_headers_take_no_memory() {
    let (folder, report) = (scratch(), WINDOWS_CRASH.report());
    let row = report["headers"]["objects"][0].to_string();
    let long = write(&folder, "long.json", report.to_string().replace(&row, &vec![&row[..]; 100_000].join(",")));
    let diff = Clrdump::under_ulimit("-d 32768", "diff").args([&long, &long]).json();
    assert_eq!(diff["total"]["new"]["objects"], report["heap"]["objects"]);
}
