//! What keeps the memory alive.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Amount;
use crate::Address;
use crate::heap::Generation;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Retention {
    pub reachable: Amount,
    pub unreachable: Amount,
    pub generations: BTreeMap<Generation, Reachability>,
    /// Largest first.
    pub retainers: Vec<Retainer>,
    /// Most retained bytes first.
    pub types: Vec<RetainingType>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Reachability {
    pub reachable: Amount,
    pub unreachable: Amount,
}

/// An object, and all that would be freed with it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Retainer {
    pub address: Address,
    #[serde(rename = "type")]
    pub type_name: String,
    pub retained_bytes: u64,
    pub retained_objects: u64,
    /// The largest types among what it retains.
    pub holds: Vec<HeldType>,
    /// The root first, and the retainer last.
    pub path: Vec<PathStep>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HeldType {
    #[serde(rename = "type")]
    pub type_name: String,
    pub objects: u64,
    pub bytes: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RetainingType {
    #[serde(rename = "type")]
    pub type_name: String,
    /// The type's own reachable objects.
    pub objects: u64,
    pub bytes: u64,
    /// What those objects retain, with nothing counted twice.
    pub retained_bytes: u64,
}

/// A root, which has `kind`, or an object, which has `address` and `type`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PathStep {
    pub kind: Option<RootKind>,
    /// Of a static or thread-static field, such as `Shop.Cache.Items`.
    pub name: Option<String>,
    /// The managed id of the thread whose stack or thread-static field it is.
    pub thread: Option<u32>,
    /// The root is a word on a stack that looks like a reference, and may be stale.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub conservative: bool,
    pub address: Option<Address>,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// The field or element of the step before that refers to this object.
    pub field: Option<String>,
    /// How many objects this step stands for, where a chain of like steps was folded into its last.
    pub repeats: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RootKind {
    Static,
    ThreadStatic,
    StrongHandle,
    PinnedHandle,
    FinalizerQueue,
    Stack,
}
