//! Orders threads and locks so that a report which is cut short keeps those that explain a failure.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::report::{Analysis, Lock, Thread};

pub fn threads(report: &Analysis) -> Vec<&Thread> {
    let crashed = report.process.fault.as_ref().and_then(|fault| fault.thread);
    let deadlocked: FxHashSet<_> = report.deadlocks.iter().flatten().flat_map(|cycle| &cycle.threads).collect();
    let awaited_locks = report.locks.iter().flatten().filter(|lock| lock.hold.waiting > 0);
    let awaited: FxHashSet<_> = awaited_locks.filter_map(|lock| lock.hold.owner).collect();
    let mut threads: Vec<_> = report.threads.iter().collect();
    threads.sort_by_key(|thread| {
        Reverse([
            crashed == Some(thread.id),
            deadlocked.contains(&thread.id),
            thread.exception.is_some(),
            awaited.contains(&thread.id),
            thread.blocked_on.is_some(),
            !thread.locks_held.is_empty(),
            thread.alive,
        ])
    });
    threads
}

pub fn locks(report: &Analysis) -> Vec<&Lock> {
    let deadlocked: FxHashSet<_> = report.deadlocks.iter().flatten().flat_map(|cycle| &cycle.objects).collect();
    let mut locks: Vec<_> = report.locks.iter().flatten().collect();
    locks.sort_by_key(|lock| Reverse((deadlocked.contains(&lock.object), lock.hold.waiting, lock.orphaned)));
    locks
}
