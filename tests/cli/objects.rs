//! The filters of `objects`.

use serde_json::Value;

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
    let largest = all.iter().map(|row| row["size"].number()).max().unwrap();
    assert_keeps(&["--min-size", &largest.to_string()], &|row| row["size"] == largest);
    assert!(objects(&["--min-size", &(largest + 1).to_string()]).is_empty());
    let pinned = LINUX_DEADLOCK.truth().object("hash-poh").address;
    assert_keeps(&["--type", "System.Byte[]", "--gen", "poh", "--header", "hash-code"], &|row| {
        row["address"].address() == pinned
    });
}
