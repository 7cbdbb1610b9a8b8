//! Threads and locks.

use std::io;

use super::Text;
use crate::render::traces::{self, Trace};
use crate::render::words::{self, optional};
use crate::report::{LocksReport, Thread, ThreadsReport};

fn name_and_state(thread: &Thread) -> String {
    let parts = [thread.name.as_ref().map(|name| format!("\"{name}\"")), words::activity(thread)];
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
                    [
                        lock.object.to_string(),
                        words::lock_kind(lock.kind).into(),
                        words::owner(lock),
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
            [thread.id.to_string(), optional(thread.os_id), words::thread_kind(thread).into(), name_and_state(thread)]
        });
        self.table("  ", ["Thread", "OS id", "Kind", "Name and state"], rows)
    }

    pub fn threads(&mut self, report: &ThreadsReport) -> io::Result<()> {
        self.findings(&report.findings)?;
        self.thread_table(&report.threads)?;
        // The commonest stack comes last, where a terminal leaves it in view.
        let mut stacks = traces::stacks(&report.threads);
        stacks.sort_by_key(|stack| stack.threads.len());
        traces::exceptions(&report.threads).iter().chain(&stacks).try_for_each(|trace| self.trace(trace))
    }

    fn trace(&mut self, trace: &Trace) -> io::Result<()> {
        self.heading(&trace.title, format_args!(": {}", trace.subject))?;
        words::frames(trace.frames).iter().try_for_each(|frame| self.line(format_args!("  {frame}")))
    }
}
