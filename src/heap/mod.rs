//! The one heap walk, and object headers. Nothing here knows which reader describes the runtime.

mod census;
mod gaps;
mod generation;
pub mod graph;
pub mod header;
mod lanes;
mod machine;
mod map;
mod object;
mod resync;
mod starts;
mod tally;

pub use census::{Census, Collect, Marked, MarkedRun};
pub use generation::Generation;
pub use machine::{on_all_cores, prefetch};
pub use map::{HeapMap, Span};
pub use object::{HEADER_BYTES, Head, Object, ObjectReader};
pub use tally::Tally;
