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
pub mod selection;
mod starts;
mod tally;

pub use census::{Census, Collect, Marked, MarkedRun};
pub use generation::Generation;
pub use map::{HeapMap, Span};
pub use object::{Object, ObjectReader};
pub use tally::Tally;
