//! The lines of JSON that `analyze` writes for several inputs.

use serde::{Deserialize, Serialize};

use super::Finding;
use crate::Error;

/// The line that stands for an input that gave no result.
#[derive(Serialize)]
pub struct FailedInput {
    pub input: String,
    pub error: Error,
}

/// As much of any line as the table of inputs shows.
#[derive(Deserialize)]
pub struct BatchLine {
    pub input: String,
    pub error: Option<Error>,
    #[serde(default)]
    pub complete: bool,
    pub signature: Option<String>,
    #[serde(default)]
    pub findings: Vec<Finding>,
}
