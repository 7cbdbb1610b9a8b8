//! Every lock in use, with its owner and its waiters.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deadlocks;
use super::headers::{DecodedHeaders, Held, Owners};
use crate::clr::Runtime;
use crate::clr::reader::ManagedThread;
use crate::clr::waits::Awaited;
use crate::heap::Census;
use crate::heap::header::Header;
use crate::report::{BlockedOn, Deadlock, Lock, LockKind, WaitKind};
use crate::{Address, Problem, ProblemCode};

pub struct Locking {
    /// By address.
    pub locks: Vec<Lock>,
    /// By managed thread id.
    pub blocked: BTreeMap<u32, BlockedOn>,
    pub deadlocks: Vec<Deadlock>,
    /// For a thread that waits to enter, the lock's index. An object may have a monitor and be a `Lock` too.
    awaited: BTreeMap<u32, usize>,
}

impl Locking {
    pub fn new(runtime: &Runtime, census: &Census, headers: &DecodedHeaders) -> Self {
        let mut locks = locks_in_use(runtime, census, headers);
        let (mut blocked, mut awaited) = (BTreeMap::new(), BTreeMap::new());
        for Blocked { thread, on: wait, is_lock_object } in blocked_threads(runtime, census, headers) {
            blocked.insert(thread, wait);
            let place = locks.binary_search_by_key(&(wait.object, is_lock_object), order);
            if let (WaitKind::Enter, Ok(place)) = (wait.kind, place) {
                locks[place].waiters.push(thread);
                awaited.insert(thread, place);
            }
        }
        locks.iter_mut().for_each(|lock| lock.waiters.sort_unstable());
        let unknown: u64 =
            locks.iter().map(|lock| u64::from(lock.hold.waiting).saturating_sub(lock.waiters.len() as u64)).sum();
        if unknown > 0 {
            let message = format!(
                "{unknown} of the threads that wait for locks could not be identified; they are counted, but no deadlock can be traced through them"
            );
            runtime.log.note(Problem::new(ProblemCode::UnknownWaiters, message));
        }
        // A wait with a timeout ends by itself.
        let stuck = awaited.iter().filter(|(thread, _)| blocked[thread].timeout_ms.is_none());
        let edges = stuck.filter_map(|(&thread, &place)| {
            Some((thread, deadlocks::Edge { object: locks[place].object, owner: locks[place].hold.owner? }))
        });
        Self { deadlocks: deadlocks::cycles(edges.collect()), locks, blocked, awaited }
    }

    pub fn awaited_by(&self, thread: u32) -> Option<&Lock> {
        Some(&self.locks[*self.awaited.get(&thread)?])
    }
}

fn order(lock: &Lock) -> (Address, bool) {
    (lock.object, lock.kind == LockKind::LockObject)
}

fn locks_in_use(runtime: &Runtime, census: &Census, headers: &DecodedHeaders) -> Vec<Lock> {
    let mut names: FxHashMap<Address, String> = FxHashMap::default();
    let mut lock = |object, table, kind, Held { hold, orphaned }| {
        let type_name = names.entry(table).or_insert_with(|| runtime.type_name(table)).clone();
        Lock { object, type_name, kind, hold, waiters: Vec::new(), orphaned }
    };
    let mut locks = Vec::new();
    for monitor in &headers.monitors {
        let kind = if Header::of(monitor.object.header) == Header::ThinLock {
            LockKind::ThinLock
        } else {
            LockKind::SyncBlock
        };
        locks.push(lock(monitor.object.address, monitor.object.method_table, kind, monitor.held));
    }
    let owners = Owners::new(runtime);
    locks.extend(census.locks.iter().filter(|object| !headers.backed_objects.contains_key(object)).filter_map(
        |&object| {
            let held = owners.look_up(runtime.tables.layout.lock_object(&runtime.target.memory, object)?)?;
            Some(lock(object, runtime.type_of(object)?, LockKind::LockObject, held))
        },
    ));
    locks.sort_by_key(order);
    locks
}

struct Blocked {
    thread: u32,
    on: BlockedOn,
    /// It waits on a `Lock` in its own right, not on an object's monitor.
    is_lock_object: bool,
}

fn blocked_threads(runtime: &Runtime, census: &Census, headers: &DecodedHeaders) -> Vec<Blocked> {
    let registers = runtime.target.registers();
    let waits = |thread: &ManagedThread| {
        let stack_pointer = registers.get(&thread.os_id).map(|registers| registers.stack_pointer());
        (thread.id, runtime.waits(thread, stack_pointer, !census.locks.is_empty()))
    };
    let claimed: Vec<_> = runtime.live_threads().map(waits).collect();

    let awaited: FxHashSet<Awaited> = claimed.iter().flat_map(|(_, waits)| waits).map(|wait| wait.on).collect();
    let blocks = headers.list.detailed().map(|(object, detail)| (detail.sync_block, object));
    let objects: FxHashMap<Address, Address> =
        blocks.filter(|&(block, _)| awaited.contains(&Awaited::SyncBlock(block))).collect();
    let resolved = claimed.into_iter().filter_map(|(thread, waits)| {
        waits.into_iter().find_map(|wait| {
            let (object, is_lock_object) = match wait.on {
                Awaited::SyncBlock(block) => (*objects.get(&block)?, false),
                Awaited::Lock(lock) => {
                    headers.backed_objects.get(&lock).map_or((lock, true), |&object| (object, false))
                }
            };
            let kind = if wait.for_pulse { WaitKind::Wait } else { WaitKind::Enter };
            Some(Blocked { thread, on: BlockedOn { object, kind, timeout_ms: wait.timeout_ms }, is_lock_object })
        })
    });
    resolved.collect()
}
