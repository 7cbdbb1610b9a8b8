//! Says why parts of the heap could not be walked.

use super::lanes::Gap;
use super::{Generation, HeapMap};
use crate::clr::Runtime;
use crate::clr::reader::{TAKE_FULL_DUMP, no_type_data};
use crate::{Error, ErrorCode, Problem, ProblemCode, Result};

const MOST_GAPS_LISTED: usize = 100;

/// Fails if so much is missing that this is no dump of a heap.
pub fn problems(runtime: &Runtime, map: &HeapMap, gaps: Vec<&Gap>) -> Result<Vec<Problem>> {
    let memory = &runtime.target.memory;
    let length = |gap: &&Gap| gap.range.end.since(gap.range.start);
    let is_missing = |gap: &Gap| memory.pointer(gap.range.start).is_none();
    let missing: u64 = gaps.iter().copied().filter(|gap| is_missing(gap)).map(|gap| length(&gap)).sum();
    if missing > map.bytes() / 2 && runtime.target.problems.is_empty() {
        let message = format!("the dump holds no GC heap: it is a mini or triage dump. {TAKE_FULL_DUMP}");
        return Err(Error::new(ErrorCode::NoHeap, message));
    }
    let lacks_type = |gap: &&Gap| memory.follow(gap.range.start).is_some_and(|table| memory.u8(table).is_none());
    let untyped: Vec<u64> = gaps.iter().copied().filter(lacks_type).map(|gap| length(&gap)).collect();
    if untyped.len() > 1 && untyped.iter().sum::<u64>() > map.bytes() / 2 && runtime.target.problems.is_empty() {
        return Err(no_type_data());
    }
    let mut problems = map.problems.clone();
    if map.gc_in_progress {
        let message = "the dump was taken during a garbage collection, which moves objects, so counts may be off either way. Take another dump";
        problems.push(Problem::new(ProblemCode::GcInProgress, message));
    }
    let described = |gap: &Gap| {
        let (code, cause) = match (is_missing(gap), map.gc_in_progress) {
            (true, _) => (ProblemCode::MissingMemory, "the dump lacks part of the heap"),
            (false, true) => (ProblemCode::GcInProgress, "the collection was rearranging part of the heap"),
            _ if is_being_allocated(runtime, map, gap) => (
                ProblemCode::AllocationInProgress,
                "a thread was taking memory for new objects and had not yet cleared it",
            ),
            (false, false) => (ProblemCode::CorruptHeap, "an object's method table or length is damaged"),
        };
        let after = gap.last_good.map(|last| format!("; the last good object is at {last}")).unwrap_or_default();
        Problem::new(code, format!("{cause}: {} bytes at {} were skipped{after}", length(&gap), gap.range.start))
            .at(gap.range.clone())
    };
    let (listed, rest) = gaps.split_at(gaps.len().min(MOST_GAPS_LISTED));
    problems.extend(listed.iter().map(|gap| described(gap)));
    problems.extend(rest.first().map(|first| {
        let bytes = rest.iter().map(length).sum();
        Problem {
            bytes: Some(bytes),
            message: format!("{bytes} more bytes were skipped in {} other places", rest.len()),
            ..described(first)
        }
    }));
    Ok(problems)
}

/// The GC extends gen0 first, and only then clears the new part and hands it to the thread that asked.
fn is_being_allocated(runtime: &Runtime, map: &HeapMap, gap: &Gap) -> bool {
    const LARGEST_GRANT: u64 = 96 << 10;
    let in_managed_code = runtime.tables.layout.thread().state + 4;
    let is_newest = map.span_at(gap.range.start).is_some_and(|span| {
        span.generation == Generation::Gen0 && span.range.end.since(gap.range.start) <= LARGEST_GRANT
    });
    is_newest
        && runtime.threads().items.iter().any(|thread| {
            thread.state.is_alive() && runtime.target.memory.u32(thread.address + in_managed_code) == Some(1)
        })
}
