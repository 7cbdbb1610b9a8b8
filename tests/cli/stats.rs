//! `stats`: its filters, order and limit, and its text in the shape of SOS's.

use serde_json::Value;

use crate::common::{Clrdump, Json, LINUX_DEADLOCK, clrdump};

fn stats(args: &[&str]) -> Clrdump {
    clrdump("stats").arg(LINUX_DEADLOCK.dump()).args(args)
}

fn whole_heap() -> &'static Value {
    &LINUX_DEADLOCK.report()["heap"]
}

/// The value at a JSON pointer in each type, where a generation that is left out counts as 0.
fn keys(heap: &Value, pointer: &str) -> Vec<u64> {
    heap["types"].list().iter().map(|row| row.pointer(pointer).map_or(0, Json::number)).collect()
}

/// The count, size and name in each row, and the line of totals.
fn parse(text: &str) -> (Vec<(u64, u64, String)>, String) {
    let text = text.replace(',', "");
    let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    let [heading, titles, rows @ .., totals] = &lines[..] else { panic!("too short: {text}") };
    assert_eq!([heading.join(" "), titles.join(" ")], ["Statistics:", "MT Count TotalSize Class Name"]);
    let row = |cells: &Vec<&str>| (cells[1].parse().unwrap(), cells[2].parse().unwrap(), cells[3..].join(" "));
    (rows.iter().map(row).collect(), totals.join(" "))
}

#[test]
fn the_text_ascends_by_size_and_counts_free_blocks() {
    let (rows, totals) = parse(&stats(&[]).text());
    let generations = Value::from_iter(whole_heap()["generations"].as_object().unwrap().values().cloned());
    let (free_objects, free_bytes) = (generations.sum("free_objects"), generations.sum("free_bytes"));
    assert!(rows.is_sorted_by_key(|row| row.1));
    assert_eq!(rows.len(), whole_heap()["types"].list().len() + 1);
    assert!(rows.contains(&(free_objects, free_bytes, "Free".into())));
    let (objects, bytes) = (generations.sum("objects") + free_objects, generations.sum("bytes") + free_bytes);
    assert_eq!(totals, format!("Total {objects} objects {bytes} bytes"));
}

#[test]
fn limit_keeps_the_largest_by_the_sort_key_and_leaves_the_totals() {
    for (key, pointer) in [
        ("size", "/bytes"),
        ("count", "/objects"),
        ("size:loh", "/generations/loh/bytes"),
        ("COUNT:Gen2", "/generations/gen2/objects"),
    ] {
        let mut largest = keys(whole_heap(), pointer);
        largest.sort();
        let ascending = largest.split_off(largest.len() - 5);
        let descending = ascending.iter().rev().copied().collect();
        for (sign, wanted) in [("", &ascending), ("+", &ascending), ("-", &descending)] {
            let heap = &stats(&["--sort", &format!("{sign}{key}"), "--limit", "5"]).json()["heap"];
            assert_eq!(keys(heap, pointer), *wanted, "{sign}{key}");
            assert!(["objects", "bytes", "generations"].iter().all(|total| heap[total] == whole_heap()[total]));
        }
    }
}

#[test]
fn limit_in_text_keeps_the_last_rows_and_the_totals() {
    let (rows, totals) = parse(&stats(&[]).text());
    assert_eq!(parse(&stats(&["--limit", "3"]).text()), (rows[rows.len() - 3..].to_vec(), totals));
}

#[test]
fn type_matches_part_of_a_name_in_any_case() {
    let heap = &stats(&["--type", "fixture.box<system.int"]).json()["heap"];
    let mut planted = LINUX_DEADLOCK.truth().counts;
    planted.retain(|name, _| name.contains("Fixture.Box<System.Int"));
    let found = heap["types"].list().iter().map(|row| (row["name"].text().to_owned(), row["objects"].number()));
    assert_eq!(planted, found.collect());
    assert_eq!(heap["objects"], planted.values().sum::<u64>());
    assert!(stats(&["--type", "NoSuchType"]).json()["heap"]["types"].list().is_empty());
}

#[test]
fn gen_takes_each_spelling_of_each_generation() {
    for (name, spellings) in [
        ("gen0", &["0", "gen0"][..]),
        ("gen1", &["1"]),
        ("gen2", &["2", "GEN2"]),
        ("loh", &["3", "gen3", "LOH"]),
        ("poh", &["poh"]),
        ("frozen", &["Frozen"]),
    ] {
        for spelling in spellings {
            let (heap, wanted) = (&stats(&["--gen", spelling]).json()["heap"], &whole_heap()["generations"][name]);
            assert_eq!(
                [heap["types"].sum("objects"), heap["bytes"].number()],
                ["objects", "bytes"].map(|key| wanted[key].number())
            );
        }
    }
}

#[test]
fn each_planted_cohort_is_in_its_generation() {
    for (generation, name) in [("0", "Fixture.Young"), ("1", "Fixture.Middle"), ("2", "Fixture.Elder")] {
        let report = stats(&["--gen", generation, "--type", name]).json();
        assert_eq!(report["heap"]["objects"], LINUX_DEADLOCK.truth().counts[name]);
    }
}
