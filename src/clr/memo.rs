//! Answers that are worked out once.

use std::hash::Hash;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

pub struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// `work_out` must not ask this memo.
    pub fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        self.0.lock().unwrap().entry(key).or_insert_with(work_out).clone()
    }
}
