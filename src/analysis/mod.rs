//! Turns a runtime and its heap into reports. Nothing here knows of output formats.

mod deadlocks;
mod diff;
mod findings;
mod headers;
mod identity;
mod inspect;
mod locks;
mod objects;
mod retention;
mod session;
mod signature;
mod stats;
mod threads;

pub use diff::diff;
pub use objects::{Liveness, ObjectFilter, ObjectRows};
pub use retention::DEFAULT_ROWS;
pub use session::{Input, Session, Settings};
pub use stats::TypeFilter;

use crate::heap::Census;
use crate::report::{
    Analysis, Envelope, Headers, Kind, LocksReport, Retention, StatsReport, Thread, ThreadsReport, Tool,
};
use crate::{ErrorCode, Problem, ProblemCode, Result};
use locks::Locking;
use threads::Stacks;

impl Session<'_, '_> {
    fn envelope(&self, kind: Kind) -> Envelope {
        Envelope::new(kind, self.runtime.log.problems(), self.runtime.log.notes())
    }

    fn headers_and_locks(&self, census: &mut Census) -> (Headers, Locking) {
        let headers = headers::Decoder::new(self.runtime, census).decode_all(std::mem::take(&mut census.marked));
        let locking = Locking::new(self.runtime, census, &headers);
        (headers.into_report(), locking)
    }

    /// Without a heap, the threads are still worth a report.
    fn census_or_problem(&self, census: Result<Census>) -> Result<Option<Census>> {
        census.map(Some).or_else(|error| {
            if error.code == ErrorCode::NoTypeData || self.runtime.threads().items.is_empty() {
                return Err(error);
            }
            let code = if error.code == ErrorCode::NoHeap { ProblemCode::NoHeap } else { ProblemCode::DamagedRuntime };
            self.runtime.log.problem(Problem::new(code, error.message));
            Ok(None)
        })
    }

    pub fn analysis(&self, census: Result<Census>) -> Result<Analysis> {
        self.analyze(census, |_| Ok(None))
    }

    /// The analysis, and what keeps the memory alive.
    pub fn analysis_with_retention(&self, census: Result<Census>) -> Result<Analysis> {
        self.analyze(census, |census| self.retention(census, DEFAULT_ROWS).map(Some))
    }

    fn analyze(
        &self,
        census: Result<Census>,
        retention: impl FnOnce(&Census) -> Result<Option<Retention>>,
    ) -> Result<Analysis> {
        let runtime = self.runtime;
        let mut census = self.census_or_problem(census)?;
        let heap = census.as_ref().map(|census| stats::heap(runtime, census, &TypeFilter::default()).0);
        let (headers, locking) = census.as_mut().map(|census| self.headers_and_locks(census)).unzip();
        let threads = threads::describe(runtime, census.as_ref(), locking.as_ref(), Stacks::Unwind);
        let process = identity::process(runtime);
        let failure = findings::Failure::of(runtime, &process, &threads);
        let modules = identity::modules(runtime);
        let retained = census.as_ref().map_or(Ok(None), retention)?;
        let mut findings = findings::all(&failure, locking.as_ref(), &threads);
        findings.extend(retained.iter().flat_map(findings::leak_suspects));
        let mut analysis = Analysis {
            envelope: self.envelope(Kind::Analyze),
            input: None,
            retained,
            tool: Tool { name: env!("CARGO_PKG_NAME").into(), version: env!("CARGO_PKG_VERSION").into() },
            dump: identity::dump(runtime.target),
            runtime: identity::runtime(runtime, census.as_ref()),
            findings,
            signature: signature::of(&failure, locking.as_ref()),
            deadlocks: locking.as_ref().map(|locking| locking.deadlocks.clone()),
            locks: locking.map(|locking| locking.locks),
            process,
            modules,
            heap,
            headers,
            threads,
        };
        if !self.settings.show_values {
            analysis.remove_values();
        }
        Ok(analysis)
    }

    pub fn stats(&self, census: &Census, filter: &TypeFilter) -> StatsReport {
        let (heap, free) = stats::heap(self.runtime, census, filter);
        let filtered = filter.generation.is_some() || filter.name.is_some();
        StatsReport { envelope: self.envelope(Kind::Stats), filtered, heap, free }
    }

    pub fn locks(&self, mut census: Census) -> LocksReport {
        let (_, locking) = self.headers_and_locks(&mut census);
        let mut threads = threads::describe(self.runtime, Some(&census), Some(&locking), Stacks::Skip);
        let findings = findings::all(&findings::Failure::None, Some(&locking), &threads);
        let owners: rustc_hash::FxHashSet<u32> = locking.locks.iter().filter_map(|lock| lock.hold.owner).collect();
        threads.retain(|thread| thread.blocked_on.is_some() || owners.contains(&thread.id));
        self.hide_values(&mut threads);
        LocksReport {
            envelope: self.envelope(Kind::Locks),
            locks: locking.locks,
            deadlocks: locking.deadlocks,
            threads,
            findings,
        }
    }

    pub fn threads(&self, census: Result<Census>) -> Result<ThreadsReport> {
        let mut census = self.census_or_problem(census)?;
        let locking = census.as_mut().map(|census| self.headers_and_locks(census).1);
        let mut threads = threads::describe(self.runtime, census.as_ref(), locking.as_ref(), Stacks::Unwind);
        let mut process = identity::process(self.runtime);
        let findings =
            findings::all(&findings::Failure::of(self.runtime, &process, &threads), locking.as_ref(), &threads);
        process.command_line.take_if(|_| !self.settings.show_values);
        self.hide_values(&mut threads);
        Ok(ThreadsReport { envelope: self.envelope(Kind::Threads), process, threads, findings })
    }

    fn hide_values(&self, threads: &mut [Thread]) {
        threads.iter_mut().filter(|_| !self.settings.show_values).for_each(Thread::remove_values);
    }
}
