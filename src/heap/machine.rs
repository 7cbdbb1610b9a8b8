//! Gets the most from the processor.

/// Runs `work` once on each core, but no more often than there are jobs.
pub fn on_all_cores<T: Send>(jobs: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    // More gain nothing on work that memory bounds, and each has its own tables.
    const MOST_THREADS: usize = 16;
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(jobs).min(MOST_THREADS);
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(&work)).collect();
        [work()].into_iter().chain(helpers.into_iter().map(|helper| helper.join().unwrap())).collect()
    })
}

/// A slot for `key` in a table whose length is a power of two.
#[inline(always)]
pub fn scatter(key: u64, slots: usize) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize & (slots - 1)
}

/// Starts to load the entry at `place`, which need not exist.
#[inline(always)]
pub fn prefetch<T>(_entries: &[T], _place: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_entries.as_ptr().wrapping_add(_place).cast());
    }
}
