//! What keeps the memory alive.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Amount, Envelope, Finding};
use crate::Address;
use crate::heap::Generation;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Retention {
    pub reachable: Amount,
    pub unreachable: Amount,
    pub generations: BTreeMap<Generation, Reachability>,
    /// Largest first.
    pub retainers: Vec<Retainer>,
    /// Most retained bytes first.
    pub types: Vec<RetainingType>,
    pub waste: Option<Waste>,
}

impl Retention {
    pub fn remove_values(&mut self) {
        let strings = self.waste.iter_mut().flat_map(|waste| &mut waste.duplicate_strings.largest);
        strings.for_each(|string| string.text = None);
    }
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
    /// The objects below it at which its bytes gather, largest first.
    #[serde(default)]
    pub parts: Vec<RetainedPart>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RetainedPart {
    pub retained_bytes: u64,
    pub retained_objects: u64,
    /// The steps after the retainer, with the part last.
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

/// Memory that serves no purpose, or that the GC cannot put to use.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Waste {
    pub duplicate_strings: DuplicateStrings,
    /// The free blocks between large objects.
    pub loh_free: Amount,
    /// The objects that a handle pins.
    pub pinned: Amount,
    /// The objects that wait for the finalizer thread.
    pub finalizer_queue: Amount,
}

/// Among the reachable strings.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DuplicateStrings {
    /// All copies of each text but one.
    pub wasted: Amount,
    /// Most wasted bytes first.
    pub largest: Vec<DuplicateString>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DuplicateString {
    /// Of one copy.
    pub address: Address,
    /// In UTF-16 code units.
    pub length: u32,
    pub copies: u64,
    pub wasted_bytes: u64,
    /// Its beginning, and only with `--show-values`.
    pub text: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct RetainedReport {
    #[serde(flatten)]
    pub envelope: Envelope,
    #[serde(flatten)]
    pub retention: Retention,
    pub findings: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
pub struct RootsReport {
    #[serde(flatten)]
    pub envelope: Envelope,
    #[serde(flatten)]
    pub result: RootsResult,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum RootsResult {
    /// For an address.
    Object {
        address: Address,
        #[serde(rename = "type")]
        type_name: String,
        /// False for garbage. Absent if no path was found, but part of the heap or the roots could not be read.
        reachable: Option<bool>,
        /// A shortest path: the root first, and the object last.
        path: Option<Vec<PathStep>>,
    },
    /// For `--type`.
    Types {
        reachable: Amount,
        unreachable: Amount,
        /// How many there are, whatever `--limit` kept.
        distinct_paths: u64,
        /// Commonest first.
        paths: Vec<RootedGroup>,
    },
}

/// Objects whose paths differ only in array indices and in how far along a chain they lie.
#[derive(Serialize, JsonSchema)]
pub struct RootedGroup {
    pub objects: u64,
    pub bytes: u64,
    /// The path to one of them.
    pub path: Vec<PathStep>,
}
