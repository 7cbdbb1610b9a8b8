//! Growth between two heaps.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Amount, Envelope};
use crate::heap::Generation;

#[derive(Serialize, JsonSchema)]
pub struct DiffReport {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub total: Change,
    pub generations: BTreeMap<Generation, Change>,
    /// How many types changed, whatever `--limit` leaves in `types`.
    pub changed_types: usize,
    /// Most bytes gained first. Types of equal name are summed.
    pub types: Vec<TypeChange>,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct Change {
    /// New minus old.
    pub objects: i64,
    /// New minus old.
    pub bytes: i64,
    pub old: Amount,
    pub new: Amount,
}

#[derive(Serialize, JsonSchema)]
pub struct TypeChange {
    pub name: String,
    #[serde(flatten)]
    pub change: Change,
    pub generations: BTreeMap<Generation, Change>,
}
