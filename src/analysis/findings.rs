//! Draws the conclusions: what crashed, what is deadlocked, what is badly contended, what leaks.

use rustc_hash::FxHashMap;

use super::locks::Locking;
use crate::clr::Runtime;
use crate::report::{
    Deadlock, Exception, Fault, Finding, FindingCode, Lock, Process, Retainer, Retention, RootKind, Severity, Thread,
};

/// This many waiters on one lock are no longer ordinary contention.
const CONVOY: u32 = 8;
/// A thread that exits with a million locks held has made one mistake.
const MOST_OF_A_KIND: usize = 20;

/// A leak suspect retains this much of the reachable bytes...
const SUSPECT_PERCENT: f64 = 30.0;
/// ...and is large in itself, as some part of a tiny heap always has such a share.
const SUSPECT_BYTES: u64 = 8 << 20;

/// What ended the process.
pub enum Failure<'a> {
    None,
    Unhandled { thread: u32, exception: &'a Exception },
    Native(&'a Fault),
}

impl<'a> Failure<'a> {
    pub fn of(runtime: &Runtime, process: &'a Process, threads: &'a [Thread]) -> Self {
        let Some(fault) = &process.fault else { return Self::None };
        let unhandled = || {
            let thread = fault.thread?;
            let native = runtime.threads().items.iter().find(|native| native.id == thread)?;
            let exception = threads.iter().find(|described| described.id == thread)?.exception.as_ref()?;
            runtime.has_unhandled_exception(native).then_some(Self::Unhandled { thread, exception })
        };
        unhandled().unwrap_or(Self::Native(fault))
    }
}

pub fn all(failure: &Failure, locking: Option<&Locking>, threads: &[Thread]) -> Vec<Finding> {
    let wording =
        Wording { names: threads.iter().filter_map(|thread| Some((thread.id, thread.name.as_deref()?))).collect() };
    let mut findings = Vec::from_iter(wording.failure(failure));
    if let Some(locking) = locking {
        findings.extend(locking.deadlocks.iter().map(|deadlock| wording.deadlock(deadlock, locking)));
        let mut busiest: Vec<&Lock> =
            locking.locks.iter().filter(|lock| lock.orphaned || lock.hold.waiting >= CONVOY).collect();
        busiest.sort_by_key(|lock| std::cmp::Reverse(lock.hold.waiting));
        findings
            .extend(busiest.iter().filter(|lock| lock.orphaned).take(MOST_OF_A_KIND).map(|lock| wording.orphan(lock)));
        findings.extend(
            busiest
                .iter()
                .filter(|lock| lock.hold.waiting >= CONVOY)
                .take(MOST_OF_A_KIND)
                .map(|lock| wording.convoy(lock)),
        );
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings
}

pub fn leak_suspects(retention: &Retention) -> Vec<Finding> {
    let percent = |retainer: &Retainer| 100.0 * retainer.retained_bytes as f64 / retention.reachable.bytes as f64;
    let is_suspect =
        |retainer: &&Retainer| retainer.retained_bytes >= SUSPECT_BYTES && percent(retainer) >= SUSPECT_PERCENT;
    let finding = |retainer: &Retainer| {
        let root = retainer.path.first().and_then(|root| {
            let name = root.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
            let thread = root.thread.map(|thread| format!(" of thread {thread}")).unwrap_or_default();
            Some(match root.kind? {
                RootKind::Static => format!("the static field{name}"),
                RootKind::ThreadStatic => format!("the thread-static field{name}{thread}"),
                RootKind::StrongHandle | RootKind::PinnedHandle => "a GC handle".to_owned(),
                RootKind::FinalizerQueue => "the finalizer queue".to_owned(),
                RootKind::Stack => format!("the stack{thread}"),
            })
        });
        let message = format!(
            "{} {} keeps {:.1} MiB alive, {:.1}% of the reachable heap. It is reached from {}. If it is larger in a later dump, it leaks.",
            retainer.type_name,
            retainer.address,
            retainer.retained_bytes as f64 / f64::from(1 << 20),
            percent(retainer),
            root.as_deref().unwrap_or("a root"),
        );
        Finding { code: FindingCode::LeakSuspect, severity: Severity::Warning, message }
    };
    retention.retainers.iter().filter(is_suspect).map(finding).collect()
}

struct Wording<'a> {
    names: FxHashMap<u32, &'a str>,
}

impl Wording<'_> {
    fn thread(&self, id: u32) -> String {
        self.names.get(&id).map_or_else(|| format!("thread {id}"), |name| format!("thread {id} \"{name}\""))
    }

    fn failure(&self, failure: &Failure) -> Option<Finding> {
        let thrown = |exception: &Exception| match exception.stack.iter().flatten().next() {
            Some(frame) => format!("{} from {}", exception.type_name, frame.method),
            None => exception.type_name.clone(),
        };
        let (code, message) = match failure {
            Failure::None => return None,
            Failure::Unhandled { thread, exception } => {
                let cause = exception
                    .chain()
                    .skip(1)
                    .last()
                    .map(|root| format!(" Its root cause is {}.", thrown(root)))
                    .unwrap_or_default();
                (
                    FindingCode::UnhandledException,
                    format!("Nothing on {} caught {}.{cause}", self.thread(*thread), thrown(exception)),
                )
            }
            Failure::Native(fault) => {
                let thread =
                    fault.thread.map_or_else(|| format!("native thread {}", fault.os_thread), |id| self.thread(id));
                let place = fault
                    .module
                    .as_ref()
                    .zip(fault.offset)
                    .map(|(module, offset)| format!(" at {module}+{offset}"))
                    .unwrap_or_default();
                let code = fault.code.as_deref().unwrap_or("A fault");
                (
                    FindingCode::NativeFault,
                    format!("{code} on {thread}{place} ended the process. Start from that thread's stack."),
                )
            }
        };
        Some(Finding { code, severity: Severity::Error, message })
    }

    fn deadlock(&self, deadlock: &Deadlock, locking: &Locking) -> Finding {
        let steps = deadlock.threads.iter().filter_map(|&thread| {
            let lock = locking.awaited_by(thread)?;
            Some(format!(
                "{} waits for {} {}, which thread {} holds",
                self.thread(thread),
                lock.type_name,
                lock.object,
                lock.hold.owner?
            ))
        });
        let steps = steps.collect::<Vec<_>>().join("; ");
        let message = format!(
            "{} threads are deadlocked: {steps}. Take these locks in one order everywhere.",
            deadlock.threads.len()
        );
        Finding { code: FindingCode::Deadlock, severity: Severity::Error, message }
    }

    fn orphan(&self, lock: &Lock) -> Finding {
        let owner = lock.hold.owner.map_or_else(|| "a thread".to_owned(), |id| format!("{},", self.thread(id)));
        let (severity, effect) = match lock.hold.waiting {
            0 => (Severity::Warning, "The next thread to want it will hang".to_owned()),
            waiting => (Severity::Error, format!("Threads that wait for it, now {waiting}, will never get it")),
        };
        let message = format!(
            "{} {} is held by {owner} which has exited. {effect}. Look for an Enter with no Exit in a finally block.",
            lock.type_name, lock.object
        );
        Finding { code: FindingCode::OrphanedLock, severity, message }
    }

    fn convoy(&self, lock: &Lock) -> Finding {
        let next = lock.hold.owner.map_or_else(
            || "It is changing hands: shorten what runs under it".to_owned(),
            |id| format!("See what its owner, {}, is doing", self.thread(id)),
        );
        let message = format!("{} threads wait for {} {}. {next}.", lock.hold.waiting, lock.type_name, lock.object);
        Finding { code: FindingCode::LockConvoy, severity: Severity::Warning, message }
    }
}
