//! Finds where an object begins without walking to it: after damage, and to split a long span.

use std::ops::Range;

use super::{Object, ObjectReader, Span};
use crate::Address;

/// A stray pointer to a method table is common. This many in step with their sizes is not.
const CONVINCING_CHAIN: usize = 4;
/// Memory is searched in parts of this size, so that a live process is copied only as far as needed.
const SEARCH_STEP: u64 = 1 << 14;

/// The first address in `within` from which objects follow one another.
pub fn next_start(objects: &mut ObjectReader, within: Range<Address>, span: &Span) -> Option<Address> {
    let memory = objects.tables.memory;
    let steps = memory.present(within).flat_map(|part| {
        (part.start.0..part.end.0)
            .step_by(SEARCH_STEP as usize)
            .map(move |start| Address(start)..(Address(start) + SEARCH_STEP).min(part.end))
    });
    let mut candidates =
        steps.flat_map(|step| memory.slots(step)).filter(|slot| slot.value.0 > 0xffff).map(|slot| slot.address);
    candidates.find(|&start| {
        let chain = objects.walk(start, span).take(CONVINCING_CHAIN).enumerate().last();
        chain.is_some_and(|(place, last)| {
            let end = objects.end(&last);
            place + 1 == CONVINCING_CHAIN || end == span.range.end || memory.pointer(end).is_none()
        })
    })
}

/// A likely object start some way past `near`. The run-up carries a guess that began among the dead
/// objects inside a free block on to the live ones after it.
pub fn guess_start(objects: &mut ObjectReader, near: Address, span: &Span) -> Option<Address> {
    const RUN_UP: u64 = 1 << 16;
    let start = next_start(objects, near..(near + 2 * RUN_UP).min(span.range.end), span)?;
    objects.walk(start, span).map(|object| object.address).find(|address| address.since(start) >= RUN_UP)
}

/// Where objects really go on, if `array`'s length is too large: a chain that begins inside it and
/// steps over the place where it claims to end.
pub fn start_inside(objects: &mut ObjectReader, array: &Object, span: &Span) -> Option<Address> {
    let claimed_end = objects.end(array);
    let start = next_start(objects, array.address + u64::from(array.shape.base_size)..claimed_end, span)?;
    let last = objects.walk(start, span).take_while(|object| object.address < claimed_end).last()?;
    (objects.end(&last) > claimed_end).then_some(start)
}
