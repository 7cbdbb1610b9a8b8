//! Holds reports against the schemas that are committed in `schemas/`.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex};

use jsonschema::Validator;
use serde_json::Value;

use super::{Json, repository};

pub fn schema_file(kind: &str) -> PathBuf {
    repository().join(format!("schemas/{kind}.schema.json"))
}

/// The report fits the schema of its kind, holds no null, and is complete just if it lists no problem.
#[track_caller]
pub fn assert_valid(report: &Value) {
    let kind = report["kind"].text();
    if let Err(error) = validator(kind).validate(report) {
        panic!("the {kind} report breaks its schema at {}: {error}", error.instance_path());
    }
    assert_eq!(path_to_null(report), None, "the {kind} report holds a null");
    assert_eq!(report["complete"], report["problems"].list().is_empty(), "problems: {}", report["problems"]);
}

fn validator(kind: &str) -> Arc<Validator> {
    static COMPILED: LazyLock<Mutex<HashMap<String, Arc<Validator>>>> = LazyLock::new(Mutex::default);
    let schema = fs::read(schema_file(kind)).expect("a committed schema; `UPDATE_SCHEMAS=1 cargo test` writes it");
    let compile = || Arc::new(jsonschema::validator_for(&serde_json::from_slice(&schema).unwrap()).unwrap());
    COMPILED.lock().unwrap().entry(kind.to_owned()).or_insert_with(compile).clone()
}

fn path_to_null(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::Array(items) => items.iter().find_map(|item| Some(format!("[]{}", path_to_null(item)?))),
        Value::Object(fields) => fields.iter().find_map(|(key, field)| Some(format!(".{key}{}", path_to_null(field)?))),
        _ => None,
    }
}
