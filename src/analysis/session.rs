//! Opens a dump or a process, and takes the census that every report starts from.

use std::path::PathBuf;

use crate::clr::{Options, Runtime, RuntimeModule};
use crate::heap::{Census, Collect, HeapMap};
use crate::target::Target;
use crate::{Problem, ProblemCode, Progress, Result};

const LIVE_ATTEMPTS: u32 = 5;

#[derive(Debug, Clone)]
pub enum Input {
    Dump(PathBuf),
    /// A running process, which is only read.
    Process(u32),
}

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub reading: Options,
    /// The version of the runtime to read, if the process has several.
    pub runtime: Option<String>,
    /// Include the process's own data: messages, paths and the command line.
    pub show_values: bool,
}

pub struct Session<'s, 't> {
    pub runtime: &'s Runtime<'t>,
    pub settings: &'s Settings,
    pub progress: &'s dyn Progress,
}

impl Session<'_, '_> {
    /// Runs `job` on an input. The census is an error if the dump holds no heap.
    pub fn run<T>(
        input: &Input,
        settings: &Settings,
        collect: Collect,
        progress: &dyn Progress,
        job: impl FnOnce(&Session, Result<Census>) -> Result<T>,
    ) -> Result<T> {
        let mut attempts_left = LIVE_ATTEMPTS;
        loop {
            progress.begin("opening", None);
            let mut target = match input {
                Input::Dump(path) => Target::open(path, &|bytes| progress.advance(bytes)),
                Input::Process(pid) => Target::attach(*pid),
            }?;
            let module = RuntimeModule::find(&mut target, settings.runtime.as_deref())?;
            let runtime = Runtime::open(&target, module, &settings.reading)?;
            let mut census = HeapMap::read(&runtime).and_then(|map| Census::take(&runtime, map, collect, progress));
            if matches!(input, Input::Process(_))
                && !census.as_ref().is_ok_and(|census| stood_still(&runtime, settings, census) == Some(true))
            {
                attempts_left -= 1;
                if attempts_left > 0 {
                    continue;
                }
                let message = format!(
                    "a collection moved the heap during each of {LIVE_ATTEMPTS} reads. Take a dump: `dotnet-dump collect -p PID`"
                );
                census
                    .iter_mut()
                    .for_each(|census| census.problems = vec![Problem::new(ProblemCode::HeapChanged, &message)]);
            }
            census.iter().flat_map(|census| &census.problems).for_each(|problem| runtime.log.problem(problem.clone()));
            progress.begin("reading types and threads", None);
            return job(&Session { runtime: &runtime, settings, progress }, census);
        }
    }
}

/// Allocation leaves existing objects as they are. A collection does not, so it shows as a second walk
/// that counts differently, or as a generation that has lost ground.
fn stood_still(runtime: &Runtime, settings: &Settings, census: &Census) -> Option<bool> {
    let again = Census::take(runtime, census.map.clone(), Collect::COUNTS, &()).ok()?;
    // A reader keeps what it has read.
    let now = HeapMap::read(&Runtime::open(runtime.target, runtime.module.clone(), &settings.reading).ok()?).ok()?;
    let is_kept = |span: &crate::heap::Span| {
        now.span_at(span.range.start)
            .is_some_and(|now| now.generation == span.generation && now.range.end >= span.range.end)
    };
    Some(
        census.problems.is_empty()
            && !now.gc_in_progress
            && again.types == census.types
            && census.map.spans.iter().all(is_kept),
    )
}
