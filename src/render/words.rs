//! Numbers and short phrases, the same in every format.

use indicatif::{BinaryBytes, HumanCount};

use crate::Problem;
use crate::clr::reader::ReaderKind;
use crate::report::{
    Analysis, BlockedOn, Envelope, Exception, Frame, GcMode, HeaderCounts, HeaderState, Heap, HeldType, Hold, Lock,
    LockKind, Retention, Severity, Thread, ThreadKind, WaitKind,
};

/// `1,234`
pub fn number(value: u64) -> String {
    HumanCount(value).to_string()
}

/// `1.21 KiB`
pub fn size(bytes: u64) -> String {
    BinaryBytes(bytes).to_string()
}

/// `12.5%`
pub fn percent(value: f64) -> String {
    format!("{value:.1}%")
}

/// In percent. Nothing has a share of nothing.
pub fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { 100.0 * part as f64 / whole as f64 }
}

/// `1 thread`, `2 threads`
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn optional(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// `Shop.exe (pid 4120), .NET 8.0.15 on Windows x64, workstation GC`
pub fn process(report: &Analysis) -> String {
    let pid = report.process.pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
    let gc = report.runtime.gc.as_ref().map(|gc| match gc.mode {
        GcMode::Workstation => ", workstation GC".to_owned(),
        GcMode::Server => format!(", server GC with {}", counted(gc.heaps as u64, "heap")),
    });
    let name = report.process.name.as_deref().unwrap_or("A process");
    format!(
        "{name}{pid}, .NET {} on {} {}{}",
        report.runtime.version,
        report.dump.os,
        report.dump.arch,
        gc.unwrap_or_default()
    )
}

/// `app.dmp, 111.58 MiB, 2027-01-02T18:00:00Z, read through the DAC`
pub fn dump(report: &Analysis) -> String {
    let reader = if report.runtime.reader == ReaderKind::Dac { "read through the DAC" } else { "read without a DAC" };
    let dump = &report.dump;
    list([dump.file.clone(), dump.bytes.map(size), dump.taken_at.clone(), Some(reader.into())].into_iter().flatten())
}

pub fn no_findings(envelope: &Envelope) -> &'static str {
    if envelope.complete { "No findings." } else { "No findings in what could be read." }
}

pub fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "info",
    }
}

pub const WASTE: &str = "Memory that serves no purpose, or that the GC cannot put to use";

pub const NO_HEAP: &str = "The heap could not be read, so types, locks and headers are unknown.";

/// `792 KiB in 2,790 objects`
pub fn amount(bytes: u64, objects: u64) -> String {
    format!("{} in {}", size(bytes), counted(objects, "object"))
}

pub fn heap(heap: &Heap) -> String {
    amount(heap.bytes, heap.objects) + if heap.complete { "" } else { " read; some could not be" }
}

/// `12 alive, 2 blocked on a lock; 3 locks in use`
pub fn threads(report: &Analysis) -> String {
    let alive = report.threads.iter().filter(|thread| thread.alive).count() as u64;
    let blocked = report.threads.iter().filter(|thread| thread.blocked_on.is_some()).count() as u64;
    let locks = report.locks.as_ref().map(|locks| {
        format!(", {} blocked on a lock; {} in use", number(blocked), counted(locks.len() as u64, "lock"))
    });
    format!("{} alive{}", number(alive), locks.unwrap_or_default())
}

pub fn header_state(state: HeaderState) -> &'static str {
    match state {
        HeaderState::ThinLock => "thin lock",
        HeaderState::HashCode => "hash code",
        HeaderState::SyncBlock => "sync block",
    }
}

/// `1 thin lock, 2 hash codes, 0 sync blocks`
pub fn header_counts(counts: HeaderCounts) -> String {
    let counts = [
        (counts.thin_lock, HeaderState::ThinLock),
        (counts.hash_code, HeaderState::HashCode),
        (counts.sync_block, HeaderState::SyncBlock),
    ];
    list(counts.map(|(count, state)| counted(count, header_state(state))))
}

/// `7`, or `7 (exited)`
pub fn owner(lock: &Lock) -> String {
    optional(lock.hold.owner) + if lock.orphaned { " (exited)" } else { "" }
}

pub fn lock_kind(kind: LockKind) -> &'static str {
    match kind {
        LockKind::ThinLock => "thin lock",
        LockKind::SyncBlock => "sync block",
        LockKind::LockObject => "Lock object",
    }
}

pub fn hold(hold: Hold) -> String {
    let owner = match (hold.owner, hold.depth) {
        (Some(owner), Some(depth)) => format!("held by thread {owner}, depth {depth}"),
        (None, Some(depth)) => format!("held, depth {depth}"),
        (_, None) => "not held".to_owned(),
    };
    if hold.waiting == 0 { owner } else { format!("{owner}, {} waiting", hold.waiting) }
}

pub fn wait(blocked: BlockedOn) -> String {
    let what = if blocked.kind == WaitKind::Enter { "waits to enter" } else { "waits for a pulse on" };
    let timeout = blocked.timeout_ms.map(|timeout| format!(", for up to {} ms", number(timeout.into())));
    format!("{what} {}{}", blocked.object, timeout.unwrap_or_default())
}

pub fn thread_kind(thread: &Thread) -> &'static str {
    match (thread.alive, thread.kind, thread.background) {
        (false, ..) => "not running",
        (_, Some(ThreadKind::Finalizer), _) => "finalizer",
        (_, Some(ThreadKind::Pool), _) => "pool",
        (_, None, true) => "background",
        (_, None, false) => "foreground",
    }
}

/// `has System.IO.IOException; waits to enter 0x2852458; holds 0x2852470`
pub fn activity(thread: &Thread) -> Option<String> {
    const LOCKS_SHOWN: usize = 4;
    let held = match thread.locks_held.len() {
        0 => None,
        1..=LOCKS_SHOWN => Some(format!("holds {}", list(&thread.locks_held))),
        count => Some(format!("holds {}", counted(count as u64, "lock"))),
    };
    let exception = thread.exception.as_ref().map(|exception| format!("has {}", exception.type_name));
    [exception, thread.blocked_on.map(wait), held].into_iter().flatten().reduce(|all, part| all + "; " + &part)
}

/// The type, and the message if the report holds it.
pub fn exception(exception: &Exception) -> String {
    let message = exception.message.as_ref().map(|message| format!(": {message}"));
    format!("{}{}", exception.type_name, message.unwrap_or_default())
}

/// A line for each frame, or for each run of recursive calls.
pub fn frames(frames: &[Frame]) -> Vec<String> {
    let line = |run: &[Frame]| match run.len() {
        1 => format!("at {}", run[0].method),
        count => format!("at {} ({count} times)", run[0].method),
    };
    frames.chunk_by(Frame::eq).map(line).collect()
}

/// `12 more types are left out.`
pub fn left_out(count: usize, noun: &str) -> String {
    format!("{} {} left out.", counted(count as u64, &format!("more {noun}")), if count == 1 { "is" } else { "are" })
}

/// `None` if the report is complete.
pub fn partial(envelope: &Envelope) -> Option<String> {
    let problems = counted(envelope.problems.len() as u64, "problem");
    (!envelope.complete).then(|| format!("Because of {problems}, figures may be too low and findings may be missing."))
}

/// `missing memory`
pub fn problem_code(problem: &Problem) -> String {
    problem.code.to_string().replace('_', " ")
}

/// `on 2 threads`
pub fn exceptions(report: &Analysis) -> String {
    let throwing = report.threads.iter().filter(|thread| thread.exception.is_some());
    format!("on {}", counted(throwing.count() as u64, "thread"))
}

/// `5 held or waited for, 1 deadlock`. `None` if the locks are unknown.
pub fn locks(report: &Analysis) -> Option<String> {
    let deadlocks = counted(report.deadlocks.as_ref().map_or(0, Vec::len) as u64, "deadlock");
    Some(format!("{} held or waited for, {deadlocks}", number(report.locks.as_ref()?.len() as u64)))
}

/// `792 KiB reachable, 12 KiB garbage`
pub fn reachability(retention: &Retention) -> String {
    format!("{} reachable, {} garbage", size(retention.reachable.bytes), size(retention.unreachable.bytes))
}

/// `792 KiB in 2,790 objects of System.String`
pub fn held(held: &HeldType) -> String {
    format!("{} of {}", amount(held.bytes, held.objects), held.type_name)
}

/// `List<String>` for `System.Collections.Generic.List<System.String>`. A name made from a token stays whole.
pub fn short_name(type_name: &str) -> String {
    let parts = type_name.split_inclusive(['<', '>', ',', ' ']);
    parts.map(|part| part.rsplit_once('.').filter(|_| !part.contains('!')).map_or(part, |(_, last)| last)).collect()
}

/// `No locks.`
pub fn none(noun: &str) -> String {
    format!("No {noun}s.")
}
