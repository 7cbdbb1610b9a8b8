//! How far long work has come.

pub trait Progress: Sync {
    /// Starts a stage of `total` bytes, if that is known.
    fn begin(&self, stage: &'static str, total: Option<u64>);
    fn advance(&self, bytes: u64);
}

/// For callers that show no progress.
impl Progress for () {
    fn begin(&self, _: &'static str, _: Option<u64>) {}
    fn advance(&self, _: u64) {}
}
