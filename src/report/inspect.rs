//! One object, in full.

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{Envelope, Lock, ObjectRow};
use crate::Address;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct InspectReport {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub object: ObjectRow<'static>,
    /// How far into the object the given address is.
    pub offset: u64,
    pub method_table: Address,
    pub module: Option<String>,
    /// From the highest bit to the lowest.
    pub header_bits: Vec<BitGroup>,
    pub locks: Vec<Lock>,
    /// The threads in `Monitor.Wait` on this object.
    pub awaiting_pulse: Vec<u32>,
    /// Of an array or a string.
    pub length: Option<u32>,
    /// The start of a string.
    pub text: Option<String>,
    /// An array's first elements, or an object's instance fields. Absent without metadata.
    pub fields: Option<Vec<FieldValue>>,
}

#[derive(Serialize, JsonSchema)]
pub struct BitGroup {
    pub high: u32,
    pub low: u32,
    pub value: u32,
    pub meaning: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct FieldValue {
    pub name: String,
    /// From the object's address.
    pub offset: u64,
    /// Text, so that a 64-bit number stays exact. A reference is an address or `null`.
    pub value: Option<String>,
    /// The type of the object that a reference points at.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// The start of the string that a reference points at.
    pub text: Option<String>,
}
