//! What the fixture writes about itself. `tests/fixture/Truth.cs` is the other side.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Deserialize)]
pub struct Truth {
    pub runtime: String,
    pub pid: u32,
    pub server_gc: bool,
    pub faulting_thread: Option<u32>,
    /// By type name.
    pub counts: BTreeMap<String, u64>,
    pub hostile_type: Option<HostileType>,
    pub objects: Vec<PlantedObject>,
    pub locks: Vec<PlantedLock>,
    pub threads: Vec<PlantedThread>,
    pub cycles: Vec<Cycle>,
    #[serde(default)]
    pub leaks: Vec<Leak>,
    #[serde(default)]
    pub duplicate_strings: Value,
    #[serde(default)]
    pub finalizer_queue: Value,
}

impl Truth {
    pub fn read(path: &Path) -> Self {
        let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        serde_json::from_slice(&bytes).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn object(&self, label: &str) -> &PlantedObject {
        self.objects.iter().find(|object| object.label == label).unwrap_or_else(|| panic!("no object is {label}"))
    }

    pub fn lock(&self, label: &str) -> &PlantedLock {
        self.locks.iter().find(|lock| lock.label == label).unwrap_or_else(|| panic!("no lock is {label}"))
    }
}

/// A type whose name holds markup and a terminal escape.
#[derive(Debug, Deserialize)]
pub struct HostileType {
    pub name: String,
    pub count: u64,
}

#[derive(Debug, Deserialize)]
pub struct PlantedObject {
    pub label: String,
    /// `None` where the spelling is a reader's own choice.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub address: u64,
    /// The generation, as reports name it.
    pub heap: String,
    pub header: u32,
    pub hash: Option<u32>,
    pub owner: Option<u32>,
    pub depth: Option<u32>,
    pub waiters: u32,
}

impl PlantedObject {
    /// What the header word shows, as reports name it.
    pub fn state(&self) -> Option<&'static str> {
        const IS_HASH_OR_INDEX: u32 = 1 << 27;
        const IS_HASH: u32 = 1 << 26;
        const OWNER: u32 = 0xffff;
        match (self.header & IS_HASH_OR_INDEX != 0, self.header & IS_HASH != 0) {
            (true, true) => Some("hash_code"),
            (true, false) => Some("sync_block"),
            (false, _) => (self.header & OWNER != 0).then_some("thin_lock"),
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct PlantedLock {
    pub label: String,
    pub address: u64,
    /// `monitor` or `lock_object`.
    pub kind: String,
    pub owner: u32,
    pub depth: u32,
    pub waiters: Vec<u32>,
    pub orphaned: bool,
}

#[derive(Debug, Deserialize)]
pub struct PlantedThread {
    pub id: u32,
    pub os_id: u32,
    pub name: Option<String>,
    pub background: bool,
    pub pool: bool,
    /// A method on its stack.
    pub parked_in: Option<String>,
    pub blocked_on: Option<Wait>,
    pub exception: Option<Thrown>,
}

#[derive(Debug, Deserialize)]
pub struct Wait {
    pub address: u64,
    pub kind: String,
    pub timeout_ms: Option<u32>,
}

#[derive(Debug, Deserialize)]
pub struct Thrown {
    #[serde(rename = "type")]
    pub type_name: String,
    pub thrown_in: String,
    pub inner: Option<Box<Thrown>>,
}

/// Each thread holds the object at its own place, and wants the next.
#[derive(Debug, Deserialize)]
pub struct Cycle {
    pub threads: Vec<u32>,
    pub objects: Vec<u64>,
}

#[derive(Debug, Deserialize)]
pub struct Leak {
    pub label: String,
    pub address: u64,
    #[serde(rename = "type")]
    pub type_name: String,
    pub root: Value,
    pub retained_objects: u64,
    pub retained_bytes: u64,
    /// An object whose path from the root leads through this one.
    pub leaf: u64,
}
