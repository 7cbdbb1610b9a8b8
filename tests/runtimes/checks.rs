//! Assertions that several topics need.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

/// Goes on after a failure, so that one run shows every case that is affected.
#[track_caller]
pub fn check_each<T: Display>(cases: impl IntoIterator<Item = T>, check: impl Fn(&T)) {
    let cases = Vec::from_iter(cases);
    assert!(!cases.is_empty(), "there is nothing to check: run scripts/test-runtimes");
    let fails = |case: &&T| {
        println!("checking {case}");
        catch_unwind(AssertUnwindSafe(|| check(case))).is_err()
    };
    let failed: Vec<String> = cases.iter().filter(fails).map(T::to_string).collect();
    assert!(failed.is_empty(), "{} of {} failed: {}", failed.len(), cases.len(), failed.join(", "));
}

/// Two reports on one process agree in all but how they were read, and live stacks.
#[track_caller]
pub fn assert_same_process(one: &Value, other: &Value) {
    let without_stacks = |report: &Value| {
        let mut threads = report["threads"].clone();
        threads
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|thread| _ = thread.as_object_mut().unwrap().remove("stack"));
        threads
    };
    let parts = ["heap", "headers", "locks", "deadlocks", "findings", "signature"];
    let differences = parts.iter().filter_map(|part| first_difference(part, &one[part], &other[part]));
    let in_threads = first_difference("threads", &without_stacks(one), &without_stacks(other));
    let in_gc = first_difference("gc", &one["runtime"]["gc"], &other["runtime"]["gc"]);
    let differences: Vec<String> = differences.chain(in_threads).chain(in_gc).collect();
    assert!(differences.is_empty(), "the reports differ:\n{}", differences.join("\n"));
}

fn first_difference(place: &str, one: &Value, other: &Value) -> Option<String> {
    match (one, other) {
        _ if one == other => None,
        (Value::Array(ours), Value::Array(theirs)) => (0..ours.len().max(theirs.len()))
            .find_map(|index| first_difference(&format!("{place}[{index}]"), &one[index], &other[index])),
        (Value::Object(ours), Value::Object(theirs)) => (ours.keys().chain(theirs.keys()))
            .find_map(|key| first_difference(&format!("{place}.{key}"), &one[key], &other[key])),
        _ => Some(format!("{place}: {one} and {other}")),
    }
}
