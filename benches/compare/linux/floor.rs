//! The least that any heap walker must do: map the file and touch each cache line, on all cores.

use std::fs::File;
use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use memmap2::Mmap;

use super::Result;

const CACHE_LINE: usize = 64;

/// Whole page tables, so that cores do not contend for a table's lock.
const CHUNK: usize = 8 << 20;

/// One core fetches more lines at once from several places than from one.
const STREAMS: usize = 8;

pub fn touch_each_cache_line(path: &Path) -> Result<()> {
    // SAFETY: nothing writes to a dump once it is made.
    let map = unsafe { Mmap::map(&File::open(path)?)? };
    let next_chunk = AtomicUsize::new(0);
    let work = || {
        while let Some(chunk) = map.chunks(CHUNK).nth(next_chunk.fetch_add(1, Ordering::Relaxed)) {
            black_box(sum_of_first_bytes(chunk));
        }
    };
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        for _ in 1..cores {
            scope.spawn(work);
        }
        work();
    });
    Ok(())
}

fn sum_of_first_bytes(chunk: &[u8]) -> u64 {
    let (lines, _) = chunk.as_chunks::<CACHE_LINE>();
    let stream_length = lines.len() / STREAMS;
    let streams: [_; STREAMS] = std::array::from_fn(|index| &lines[index * stream_length..][..stream_length]);
    let mut sum = 0;
    for position in 0..stream_length {
        for stream in streams {
            sum += u64::from(stream[position][0]);
        }
    }
    let rest = chunk[STREAMS * stream_length * CACHE_LINE..].iter().step_by(CACHE_LINE);
    sum + rest.copied().map(u64::from).sum::<u64>()
}
