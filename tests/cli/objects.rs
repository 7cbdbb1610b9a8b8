//! The filters of `objects`.

use serde_json::{Value, json};

use crate::common::{Json, LINUX_DEADLOCK, clrdump};

fn objects(args: &[&str]) -> Vec<Value> {
    clrdump("objects").arg(LINUX_DEADLOCK.dump()).args(args).json()["objects"].list().to_vec()
}

#[test]
fn each_filter_keeps_exactly_the_rows_that_it_names() {
    let all = objects(&[]);
    let assert_keeps = |args: &[&str], keeps: &dyn Fn(&Value) -> bool| {
        let wanted: Vec<Value> = all.iter().filter(|row| keeps(row)).cloned().collect();
        assert!(!wanted.is_empty() && wanted.len() < all.len(), "{args:?} tells nothing on this sample");
        assert!(objects(args) == wanted, "{args:?}");
    };
    assert_keeps(&["--type", "GRÖßE"], &|row| row["type"].text().contains("Größe"));
    assert_keeps(&["--gen", "loh"], &|row| row["generation"] == "loh");
    for state in ["thin_lock", "hash_code", "sync_block"] {
        assert_keeps(&["--header", &state.replace('_', "-")], &|row| row["state"] == state);
    }
    assert_keeps(&["--type", "System.String", "--gen", "2"], &|row| {
        row["type"].text().contains("System.String") && row["generation"] == "gen2"
    });
    for (typed, size) in [("25", 25), ("32", 32), ("33", 33), ("85,000", 85_000)] {
        assert_keeps(&["--min-size", typed], &|row| row["size"].number() >= size);
    }
    assert_keeps(&["--header", "hash-code", "--min-size", "33"], &|row| {
        row["state"] == "hash_code" && row["size"].number() >= 33
    });
    let largest = all.iter().map(|row| row["size"].number()).max().unwrap();
    assert_keeps(&["--min-size", &largest.to_string()], &|row| row["size"] == largest);
    assert!(objects(&["--min-size", &(largest + 1).to_string()]).is_empty());
    let pinned = LINUX_DEADLOCK.truth().object("hash-poh").address;
    assert_keeps(&["--type", "System.Byte[]", "--gen", "poh", "--header", "hash-code"], &|row| {
        row["address"].address() == pinned
    });
}

#[test]
fn the_live_and_the_dead_are_all_objects_and_add_up_as_retained_has_them() {
    let (all, live, dead) = (objects(&[]), objects(&["--live"]), objects(&["--dead"]));
    let totals = clrdump("retained").arg(LINUX_DEADLOCK.dump()).json();
    for (rows, key) in [(&live, "reachable"), (&dead, "unreachable")] {
        let bytes: u64 = rows.iter().map(|row| row["size"].number()).sum();
        assert_eq!(totals[key], json!({ "objects": rows.len(), "bytes": bytes }));
    }
    let mut both = [&live[..], &dead].concat();
    both.sort_by_key(|row| row["address"].address());
    assert!(both == all);
    let live_hashed: Vec<Value> = live.iter().filter(|row| row["state"] == "hash_code").cloned().collect();
    assert!(!live_hashed.is_empty() && objects(&["--live", "--header", "hash-code"]) == live_hashed);
    assert_eq!(clrdump("roots").arg(LINUX_DEADLOCK.dump()).arg(dead[0]["address"].text()).json()["reachable"], false);
    clrdump("objects").args(["--live", "--pid", "1"]).fails(2, &["--live", "--pid"]);
}

#[test]
fn the_text_has_each_rows_facts_in_columns() {
    let (rows, text) = (objects(&[]), clrdump("objects").arg(LINUX_DEADLOCK.dump()).text());
    assert_eq!(text.lines().count(), 1 + rows.len());
    for (row, line) in rows.iter().zip(text.lines().skip(1)) {
        let [address, generation, header, name] =
            ["address", "generation", "header", "type"].map(|key| row[key].text());
        let name = name.replace('\x1b', r"\u{1b}");
        let columns = format!("{address:>16} {:>12} {generation:6} {header} {name}", row["size"].number());
        let facts = line.strip_prefix(&columns).unwrap_or_else(|| panic!("{line}\nis not\n{columns}"));
        assert_eq!(facts.is_empty(), row["state"].is_null(), "{line}");
        for (label, value) in [
            ("  (sync block", &row["sync_block"]["index"]),
            ("hash code", &row["hash_code"]),
            ("held by thread", &row["lock"]["owner"]),
        ] {
            assert_eq!(facts.contains(&format!("{label} {value}")), !value.is_null(), "{line}");
        }
    }
}

#[test]
fn a_type_that_matches_nothing_is_pointed_out() {
    for command in ["stats", "objects"] {
        let stderr = |name| clrdump(command).arg(LINUX_DEADLOCK.dump()).args(["--type", name]).exits(0).stderr;
        assert!(stderr("*Marker*").contains("nothing matches --type *Marker*"));
        assert_eq!(stderr("Marker"), "");
    }
}
