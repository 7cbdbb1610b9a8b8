//! What the test programs share. Each runs the built binary and reads only what it prints.
#![allow(dead_code, unused_imports)] // No one test program uses it all.

mod json;
mod oracle;
mod run;
mod samples;
mod schema;
mod truth;

pub use json::{Json, hex};
pub use oracle::{assert_matches_truth, differences_from_truth};
pub use run::{Clrdump, Outcome, clrdump};
pub use samples::{LINUX_DEADLOCK, SAMPLES, SECRET, Sample, WINDOWS_CRASH, repository, scratch};
pub use schema::{assert_valid, schema_file};
pub use truth::*;
