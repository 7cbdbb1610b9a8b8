//! Threads, and the locks that they hold and wait for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Hold;
use crate::{Address, Word};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Thread {
    /// The managed thread id.
    pub id: u32,
    pub os_id: Option<u32>,
    pub name: Option<String>,
    pub alive: bool,
    pub background: bool,
    pub kind: Option<ThreadKind>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub locks_held: Vec<Address>,
    pub blocked_on: Option<BlockedOn>,
    /// The exception that it is throwing or handling.
    pub exception: Option<Exception>,
    /// Innermost frame first. Only through a DAC.
    pub stack: Option<Vec<Frame>>,
}

impl Thread {
    pub fn remove_values(&mut self) {
        let mut next = self.exception.as_mut();
        while let Some(exception) = next {
            exception.message = None;
            next = exception.inner.as_deref_mut();
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ThreadKind {
    Finalizer,
    Pool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct BlockedOn {
    pub object: Address,
    pub kind: WaitKind,
    /// Absent if it waits for ever.
    pub timeout_ms: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    /// To take the lock.
    Enter,
    /// In `Monitor.Wait`, for a pulse.
    Wait,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Exception {
    #[serde(rename = "type")]
    pub type_name: String,
    pub address: Address,
    pub hresult: Option<Word>,
    /// Only with `--show-values`.
    pub message: Option<String>,
    /// The trace that was recorded as it was thrown, innermost frame first.
    pub stack: Option<Vec<Frame>>,
    pub inner: Option<Box<Exception>>,
}

impl Exception {
    /// This exception, then each inner one.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |exception| exception.inner.as_deref())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    pub method: std::sync::Arc<str>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lock {
    pub object: Address,
    #[serde(rename = "type")]
    pub type_name: String,
    pub kind: LockKind,
    #[serde(flatten)]
    pub hold: Hold,
    /// Those of the waiting threads that were identified.
    pub waiters: Vec<u32>,
    /// The owner has exited.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub orphaned: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LockKind {
    ThinLock,
    SyncBlock,
    /// A `System.Threading.Lock`.
    LockObject,
}

/// Each thread waits for the object at its own place, which the next thread holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Deadlock {
    pub threads: Vec<u32>,
    pub objects: Vec<Address>,
}
