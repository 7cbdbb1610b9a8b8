//! The GC's heaps and their segments.

use std::ops::Range;

use crate::Address;

/// More heaps than this means a damaged count.
pub const MOST_HEAPS: usize = 4096;

pub struct Gc {
    pub server: bool,
    /// A blocking collection has the heap in a state that cannot be walked.
    pub in_progress: bool,
    /// A background collection is marking or sweeping, which moves nothing. False where the runtime does not tell.
    pub in_background: bool,
    pub heaps: Vec<GcHeap>,
}

pub struct GcHeap {
    /// Gen0, gen1, gen2, LOH and, from .NET 5, POH.
    pub generations: Vec<GenerationStart>,
    pub ephemeral_segment: Address,
    /// Where objects end in the ephemeral segment, whose own record lags behind.
    pub ephemeral_end: Address,
}

pub struct GenerationStart {
    pub segment: Address,
    /// Meaningless with regions.
    pub first_object: Address,
    pub context: Range<Address>,
}

/// A segment or a region.
pub struct Segment {
    pub objects: Range<Address>,
    pub committed_end: Address,
    pub flags: u64,
    pub next: Address,
}

/// A finalization queue has a part for each generation, then two of objects that are ready. `ends` says
/// where each part ends.
pub fn ready_for_finalization(ends: &[Address]) -> Option<Range<Address>> {
    let &[start, _, end] = ends.last_chunk()?;
    (ends.is_sorted() && !start.is_null()).then_some(start..end)
}
