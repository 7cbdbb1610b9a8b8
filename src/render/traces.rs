//! Exceptions and stacks, titled and grouped the same in every format.

use rustc_hash::FxHashMap;

use super::words::{self, counted};
use crate::report::{Exception, Frame, Thread};

pub struct Trace<'r> {
    /// Holds no text from the dump.
    pub title: String,
    pub subject: String,
    pub threads: Vec<&'r Thread>,
    pub frames: &'r [Frame],
}

/// Each thread's exception, followed by its causes.
pub fn exceptions<'r>(threads: impl IntoIterator<Item = &'r Thread>) -> Vec<Trace<'r>> {
    let of_thread = |thread: &'r Thread| {
        thread.exception.iter().flat_map(Exception::chain).enumerate().map(move |(depth, exception)| Trace {
            title: if depth == 0 { format!("Exception on thread {}", thread.id) } else { "Caused by".to_owned() },
            subject: words::exception(exception),
            threads: vec![thread],
            frames: exception.stack.as_deref().unwrap_or_default(),
        })
    };
    threads.into_iter().flat_map(of_thread).collect()
}

/// Each distinct stack once, in the order of the first thread that has it.
pub fn stacks<'r>(threads: impl IntoIterator<Item = &'r Thread>) -> Vec<Trace<'r>> {
    let mut places: FxHashMap<&[Frame], usize> = FxHashMap::default();
    let mut groups: Vec<(&[Frame], Vec<&Thread>)> = Vec::new();
    for thread in threads {
        let Some(frames) = thread.stack.as_deref().filter(|frames| !frames.is_empty()) else { continue };
        let place = *places.entry(frames).or_insert_with(|| {
            groups.push((frames, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(thread);
    }
    let trace = |(frames, threads): (&'r [Frame], Vec<&'r Thread>)| Trace {
        title: format!("Stack of {}", counted(threads.len() as u64, "thread")),
        subject: words::list(threads.iter().map(|thread| thread.id)),
        threads,
        frames,
    };
    groups.into_iter().map(trace).collect()
}
