//! Says what each group of a header's bits means.

use crate::analysis::headers::{Owners, thin_lock_reading};
use crate::clr::Runtime;
use crate::clr::layout::ThinLockBits;
use crate::heap::header::{HASH_OR_INDEX, Header};
use crate::report::BitGroup;

/// From the highest bit to the lowest.
pub fn explain(runtime: &Runtime, word: u32) -> Vec<BitGroup> {
    let (mut groups, mut high) = (Vec::new(), 32);
    let mut down_to = |low: u32, meaning: &dyn Fn(u32) -> String| {
        let value = word >> low & ((1 << (high - low)) - 1);
        groups.push(BitGroup { high: high - 1, low, value, meaning: meaning(value) });
        high = low;
    };
    let flag =
        |clear: &'static str, set: &'static str| move |value: u32| if value == 0 { clear } else { set }.to_owned();
    down_to(31, &flag("unused", "unused, or a string flag of old runtimes"));
    down_to(30, &flag("no finalizer has run or been suppressed", "the finalizer has run or is suppressed"));
    down_to(29, &flag("not pinned by a collection", "pinned by the collection under way"));
    down_to(28, &flag("no thread is changing the header", "a thread is changing the header"));
    down_to(27, &flag("the rest is a thin lock", "the rest is a hash code or a sync block index"));
    if word & HASH_OR_INDEX != 0 {
        down_to(26, &flag("it is a sync block index", "it is a hash code"));
        down_to(0, &|value| {
            if matches!(Header::of(word), Header::HashCode(_)) {
                format!("hash code {value}")
            } else {
                format!("sync block {value}")
            }
        });
    } else if let Some(bits) = thin_lock_reading(runtime, &Owners::new(runtime), word) {
        let unused = if runtime.module.version.is_framework() { "the AppDomain's index" } else { "unused" };
        down_to(bits.owner_bits + ThinLockBits::RECURSION_BITS, &|_| unused.to_owned());
        down_to(bits.owner_bits, &|again| {
            if again == 0 {
                "not re-entered".to_owned()
            } else {
                format!("re-entries: {again}, so the depth is {}", again + 1)
            }
        });
        down_to(0, &|owner| {
            if owner == 0 { "no owner: not locked".to_owned() } else { format!("owned by thread {owner}") }
        });
    } else {
        down_to(0, &|_| "an owner and a depth, divided in one of two ways".to_owned());
    }
    groups
}
