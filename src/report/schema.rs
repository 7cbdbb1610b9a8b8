//! The JSON Schema of each report.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use super::*;

pub fn schema(kind: Kind) -> Schema {
    match kind {
        Kind::Analyze => of::<Analysis>(),
        Kind::Stats => of::<StatsReport>(),
        Kind::Objects => of::<ObjectsReport<Vec<ObjectRow>>>(),
        Kind::Inspect => of::<InspectReport>(),
        Kind::Locks => of::<LocksReport>(),
        Kind::Threads => of::<ThreadsReport>(),
        Kind::Retained => of::<RetainedReport>(),
        Kind::Roots => of::<RootsReport>(),
        Kind::Diff => of::<DiffReport>(),
    }
}

fn of<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .with_transform(RecursiveTransform(forbid_null))
        .into_generator()
        .into_root_schema_for::<T>()
}

/// What is unknown is absent, never null.
fn forbid_null(schema: &mut Schema) {
    for keyword in ["type", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(keyword) {
            choices.retain(|choice| choice != "null" && choice["type"] != "null");
        }
    }
}
