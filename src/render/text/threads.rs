//! Threads and locks.

use std::io;

use rustc_hash::FxHashMap;

use super::Text;
use crate::render::words::{self, counted, optional};
use crate::report::{Exception, Frame, LocksReport, Thread, ThreadsReport};

fn activity(thread: &Thread) -> String {
    const LOCKS_SHOWN: usize = 4;
    let held = match thread.locks_held.len() {
        0 => None,
        1..=LOCKS_SHOWN => Some(format!("holds {}", words::list(&thread.locks_held))),
        count => Some(format!("holds {}", counted(count as u64, "lock"))),
    };
    let exception = thread.exception.as_ref().map(|exception| format!("has {}", exception.type_name));
    let parts =
        [thread.name.as_ref().map(|name| format!("\"{name}\"")), exception, thread.blocked_on.map(words::wait), held];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

impl Text<'_> {
    pub fn locks(&mut self, report: &LocksReport) -> io::Result<()> {
        self.findings(&report.findings)?;
        self.gap()?;
        if report.locks.is_empty() {
            self.line("No lock is held or waited for.")?;
        } else {
            self.table(
                "  ",
                ["Object", "Kind", "Owner", "Depth", "Waiting", "Type"],
                report.locks.iter().map(|lock| {
                    let owner = optional(lock.hold.owner) + if lock.orphaned { " (exited)" } else { "" };
                    [
                        lock.object.to_string(),
                        words::lock_kind(lock.kind).into(),
                        owner,
                        optional(lock.hold.depth),
                        lock.hold.waiting.to_string(),
                        lock.type_name.clone(),
                    ]
                }),
            )?;
        }
        if report.threads.is_empty() { Ok(()) } else { self.thread_table(&report.threads) }
    }

    fn thread_table(&mut self, threads: &[Thread]) -> io::Result<()> {
        self.gap()?;
        let rows = threads.iter().map(|thread| {
            [thread.id.to_string(), optional(thread.os_id), words::thread_kind(thread).into(), activity(thread)]
        });
        self.table("  ", ["Thread", "OS id", "Kind", "Name and state"], rows)
    }

    pub fn threads(&mut self, report: &ThreadsReport) -> io::Result<()> {
        self.findings(&report.findings)?;
        self.thread_table(&report.threads)?;
        for thread in &report.threads {
            for (depth, exception) in thread.exception.iter().flat_map(Exception::chain).enumerate() {
                let title =
                    if depth == 0 { format!("Exception on thread {}", thread.id) } else { "Caused by".to_owned() };
                let message = exception.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
                self.heading(&title, format_args!(": {}{message}", exception.type_name))?;
                self.frames(exception.stack.as_deref().unwrap_or_default())?;
            }
        }
        let mut by_stack: FxHashMap<&[Frame], Vec<u32>> = FxHashMap::default();
        for (thread, stack) in report
            .threads
            .iter()
            .filter_map(|thread| Some((thread, thread.stack.as_deref().filter(|stack| !stack.is_empty())?)))
        {
            by_stack.entry(stack).or_default().push(thread.id);
        }
        let mut groups: Vec<_> = by_stack.into_iter().collect();
        groups.sort_by_key(|(_, threads)| (threads.len(), threads[0]));
        groups.into_iter().try_for_each(|(stack, threads)| {
            self.heading(
                &format!("Stack of {}", counted(threads.len() as u64, "thread")),
                format_args!(": {}", words::list(threads)),
            )?;
            self.frames(stack)
        })
    }

    fn frames(&mut self, frames: &[Frame]) -> io::Result<()> {
        frames.chunk_by(Frame::eq).try_for_each(|run| match run.len() {
            1 => self.line(format_args!("  at {}", run[0].method)),
            count => self.line(format_args!("  at {} ({count} times)", run[0].method)),
        })
    }
}
