mod address;
pub mod analysis;
pub mod clr;
mod error;
pub mod heap;
mod problem;
mod progress;
pub mod render;
pub mod report;
pub mod target;

pub use address::{Address, Word};
pub use error::{Error, ErrorCode, Result};
pub use problem::{Problem, ProblemCode};
pub use progress::Progress;
