mod address;
mod error;
mod problem;
pub mod target;

pub use address::{Address, Word};
pub use error::{Error, ErrorCode, Result};
pub use problem::{Problem, ProblemCode};
