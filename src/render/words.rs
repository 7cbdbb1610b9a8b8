//! Numbers and short phrases, the same in every format.

use std::borrow::Cow;

use indicatif::{BinaryBytes, HumanCount};

use crate::report::{Analysis, BlockedOn, GcMode, Hold, LockKind, Thread, ThreadKind, WaitKind};

/// Text from a dump, with the characters that steer a terminal or reorder a line spelled out.
pub fn plain(text: &str) -> Cow<'_, str> {
    let steers = |character: char| {
        character.is_control()
            || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    text.chars()
        .map(|character| if steers(character) { character.escape_default().to_string() } else { character.into() })
        .collect::<String>()
        .into()
}

/// `1,234`
pub fn number(value: u64) -> String {
    HumanCount(value).to_string()
}

/// `1.21 KiB`
pub fn size(bytes: u64) -> String {
    BinaryBytes(bytes).to_string()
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
