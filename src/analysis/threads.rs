//! Describes each managed thread.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::locks::Locking;
use crate::clr::Runtime;
use crate::heap::Census;
use crate::report::{Exception, Frame, Thread, ThreadKind};
use crate::target::Format;
use crate::{Address, Problem, ProblemCode, Word};

/// Deep enough for any real chain, and within what JSON parsers will nest.
const MOST_INNER_EXCEPTIONS: usize = 50;
const LONGEST_NAME: u64 = 1 << 10;
const LONGEST_MESSAGE: u64 = 1 << 14;

#[derive(PartialEq, Eq)]
pub enum Stacks {
    Unwind,
    Skip,
}

/// In order of id.
pub fn describe(runtime: &Runtime, census: Option<&Census>, locking: Option<&Locking>, stacks: Stacks) -> Vec<Thread> {
    let mut names = census.map(|census| names(runtime, census)).unwrap_or_default();
    let stacks = if stacks == Stacks::Unwind { unwind(runtime) } else { FxHashMap::default() };
    let mut held: FxHashMap<u32, Vec<Address>> = FxHashMap::default();
    for lock in locking.iter().flat_map(|locking| &locking.locks) {
        lock.hold.owner.into_iter().for_each(|owner| held.entry(owner).or_default().push(lock.object));
    }
    let mut methods = Methods { runtime, names: FxHashMap::default() };
    let described = runtime.threads().items.iter().map(|thread| {
        let os_id = thread.state.is_alive().then_some(thread.os_id);
        Thread {
            id: thread.id,
            os_id,
            name: names.remove(&thread.address),
            alive: thread.state.is_alive(),
            background: thread.state.is_background(),
            kind: thread
                .is_finalizer
                .then_some(ThreadKind::Finalizer)
                .or(thread.state.is_in_pool().then_some(ThreadKind::Pool)),
            locks_held: held.remove(&thread.id).unwrap_or_default(),
            blocked_on: locking.and_then(|locking| locking.blocked.get(&thread.id).copied()),
            exception: runtime.current_exception(thread).and_then(|object| methods.exception(object, &mut Vec::new())),
            stack: os_id.and_then(|os_id| stacks.get(&os_id)).map(|frames| methods.frames(frames)),
        }
    });
    let mut threads: Vec<Thread> = described.collect();
    threads.sort_by_key(|thread| thread.id);
    threads
}

fn unwind(runtime: &Runtime) -> FxHashMap<u32, Vec<Address>> {
    let is_live = runtime.target.format == Format::Process;
    let stacks = if is_live { None } else { runtime.reader.stacks(&|| runtime.assembly_pages()) };
    if stacks.is_none() {
        let message = match is_live {
            true => "a running process is not stopped, so its stacks cannot be read; a dump has them",
            false => "a DAC would add live stacks; `--reader dac` says which is needed",
        };
        runtime.log.note(Problem::new(ProblemCode::NoStacks, message));
    }
    let is_alive: FxHashSet<u32> = runtime.live_threads().map(|thread| thread.os_id).collect();
    let broken = stacks.iter().flatten().filter(|stack| !stack.frames.whole && is_alive.contains(&stack.os_id)).count();
    if broken > 0 {
        let message =
            format!("the stacks of {broken} threads could not be unwound to their end, so outer frames are missing");
        runtime.log.problem(Problem::new(ProblemCode::NoStacks, message));
    }
    stacks.into_iter().flatten().map(|stack| (stack.os_id, stack.frames.items)).collect()
}

/// By the address of the runtime's own structure for the thread.
fn names(runtime: &Runtime, census: &Census) -> FxHashMap<Address, String> {
    let memory = &runtime.target.memory;
    let read = || {
        let table = runtime.type_of(*census.thread_objects.first()?)?;
        let offset = |names: [&str; 2]| names.into_iter().find_map(|name| runtime.field_offset(table, name));
        let (name, native) =
            (offset(["_name", "m_Name"])?, offset(["_DONT_USE_InternalThread", "DONT_USE_InternalThread"])?);
        let named = |&object: &Address| {
            Some((memory.follow(object + native)?, runtime.string(memory.follow(object + name)?, LONGEST_NAME)?))
        };
        Some(census.thread_objects.iter().filter_map(named).collect())
    };
    read().unwrap_or_default()
}

struct Methods<'r, 't> {
    runtime: &'r Runtime<'t>,
    names: FxHashMap<Address, Option<Arc<str>>>,
}

impl Methods<'_, '_> {
    fn frames(&mut self, methods: &[Address]) -> Vec<Frame> {
        let mut name = |&method: &Address| {
            self.names.entry(method).or_insert_with(|| self.runtime.method_name(method).map(Arc::from)).clone()
        };
        methods.iter().filter_map(|method| Some(Frame { method: name(method)? })).collect()
    }

    fn exception(&mut self, address: Address, outer: &mut Vec<Address>) -> Option<Exception> {
        let runtime = self.runtime;
        let object =
            runtime.exception(address).filter(|_| outer.len() < MOST_INNER_EXCEPTIONS && !outer.contains(&address))?;
        outer.push(address);
        Some(Exception {
            type_name: runtime.type_name(object.method_table),
            address,
            hresult: object.hresult.map(Word),
            message: object.message.and_then(|message| runtime.string(message, LONGEST_MESSAGE)),
            stack: object.frames.map(|frames| self.frames(&frames)),
            inner: object.inner.and_then(|inner| self.exception(inner, outer)).map(Box::new),
        })
    }
}
