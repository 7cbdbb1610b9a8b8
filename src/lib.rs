//! Reads .NET crash dumps offline: heap statistics, object headers, locks, threads and retention.
//!
//! ```
//! use clrdump::analysis::{Input, Session, Settings};
//! use clrdump::heap::Collect;
//!
//! let dump = Input::Dump("dumps/linux-deadlock.dmp.zst".into());
//! let report = Session::run(&dump, &Settings::default(), Collect::HEADERS, &(), |session, census| session.analysis(census))?;
//! for finding in &report.findings {
//!     println!("{}", finding.message);
//! }
//! assert!(report.deadlocks.is_some_and(|deadlocks| !deadlocks.is_empty()));
//! # Ok::<(), clrdump::Error>(())
//! ```
//!
//! Data flows one way: [`target`], [`clr`], [`heap`], [`analysis`] into a [`report`], and [`render`].
//!
//! The library runs in your process. A DAC can crash or hang on a damaged dump, so choose
//! [`clr::ReaderChoice::Native`] or, as the command line does, work in a child process.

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
