//! The committed schemas are what `clrdump schema` prints. `UPDATE_SCHEMAS=1 cargo test schemas` rewrites them.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::common::{LINUX_DEADLOCK, clrdump, repository, schema_file};
use crate::invocations::reading_commands;

#[test]
fn committed_schemas_have_not_drifted() {
    for kind in reading_commands() {
        let printed = clrdump("schema").arg(&kind).text();
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(schema_file(&kind), &printed).unwrap();
        }
        let committed = fs::read_to_string(schema_file(&kind)).unwrap_or_default();
        assert!(committed.lines().eq(printed.lines()), "{kind} has drifted: run `UPDATE_SCHEMAS=1 cargo test schemas`");
    }
    let files = fs::read_dir(repository().join("schemas")).unwrap().map(|file| file.unwrap().path());
    assert_eq!(BTreeSet::from_iter(files), reading_commands().map(|kind| schema_file(&kind)).collect());
}

#[test]
fn the_default_schema_is_that_of_analyze() {
    assert_eq!(clrdump("schema").text(), clrdump("schema").arg("analyze").text());
}

#[test]
fn the_schema_refuses_what_the_format_forbids() {
    let validator = jsonschema::validator_for(&serde_json::from_str(&clrdump("schema").text()).unwrap()).unwrap();
    let report = clrdump("analyze").arg(LINUX_DEADLOCK.dump()).arg("--json").text();
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!(validator.is_valid(&report));
    for (place, wrong) in [
        ("/signature", json!(null)),
        ("/heap", json!(null)),
        ("/heap/objects", json!(-1)),
        ("/locks/0/object", json!(4096)),
        ("/locks/0/object", json!("4096")),
        ("/headers/objects/0/state", json!("fat_lock")),
    ] {
        let mut changed = report.clone();
        *changed.pointer_mut(place).unwrap() = wrong.clone();
        assert!(!validator.is_valid(&changed), "{place} may be {wrong}");
    }
}
