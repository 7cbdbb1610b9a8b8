//! Phrases for roots and paths, the same in every format.

use super::words::number;
use crate::report::{Amount, PathStep, RootKind, Waste};

/// `static Shop.Cache.Items`, or `_entries: Entry[] 0x7f3a1c2d4e50`
pub fn step(step: &PathStep) -> String {
    let kind = step.kind.map(|kind| match kind {
        RootKind::Static => "static",
        RootKind::ThreadStatic => "thread-static",
        RootKind::StrongHandle => "strong handle",
        RootKind::PinnedHandle => "pinned handle",
        RootKind::FinalizerQueue => "finalizer queue",
        RootKind::Stack => "stack",
    });
    let parts = [
        kind.map(str::to_owned),
        step.name.clone(),
        step.thread.map(|thread| format!("of thread {thread}")),
        step.conservative.then(|| "(conservative: it may be stale)".to_owned()),
        step.field.as_ref().map(|field| format!("{field}:")),
        step.type_name.clone(),
        step.address.map(|address| address.to_string()),
        step.repeats.map(|count| format!("(the last of {} in a chain)", number(count))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Each kind of waste, with its name.
pub fn waste(waste: &Waste) -> [(&'static str, Amount); 4] {
    [
        ("duplicate strings", waste.duplicate_strings.wasted),
        ("free blocks in the LOH", waste.loh_free),
        ("objects pinned by handles", waste.pinned),
        ("objects that wait to be finalized", waste.finalizer_queue),
    ]
}
