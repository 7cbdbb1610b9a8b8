//! Chooses a reader for the runtime.

use std::path::PathBuf;

use super::dac::{DacReader, DacSearch, FoundDac};
use super::layout::Layout;
use super::metadata::AssemblyFiles;
use super::method_table::MethodTables;
use super::native::NativeReader;
use super::reader::Reader;
use super::{Runtime, RuntimeModule};
use crate::problem::Log;
use crate::target::Target;
use crate::{ErrorCode, Problem, ProblemCode, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ReaderChoice {
    /// A matching DAC if one is installed, and otherwise the native reader
    #[default]
    Auto,
    /// Microsoft's DAC, which also gives live stacks
    Dac,
    /// The built-in reader, which reads any dump on any machine
    Native,
    /// The native reader, with a note that the DAC crashed or hung
    #[value(skip)]
    NativeAfterDacFailure,
}

/// How to read a runtime.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub reader: ReaderChoice,
    /// The DAC's file or folder.
    pub dac: Option<PathBuf>,
    /// Local symbol caches, spelled as in `_NT_SYMBOL_PATH`.
    pub symbol_paths: Vec<String>,
    /// Folders that hold the assemblies whose metadata the dump lacks.
    pub assemblies: Vec<PathBuf>,
}

impl Options {
    fn requires_dac(&self, runtime: &RuntimeModule) -> bool {
        self.reader == ReaderChoice::Dac || runtime.version.is_framework()
    }
}

impl<'t> Runtime<'t> {
    pub fn open(target: &'t Target, module: RuntimeModule, options: &Options) -> Result<Self> {
        Self::with_best_reader(target, module, options).map_err(|error| target.explain(error))
    }

    fn with_best_reader(target: &'t Target, module: RuntimeModule, options: &Options) -> Result<Self> {
        let (log, tables) =
            (Log::default(), MethodTables { memory: &target.memory, layout: Layout::new(target, module.version) });
        target.problems.iter().for_each(|problem| log.problem(problem.clone()));
        for other in &module.others {
            let message = format!(
                "the process also has .NET {other}, whose heap and threads are not in this report. `--runtime {other}` reads it"
            );
            log.note(Problem::new(ProblemCode::SeveralRuntimes, message));
        }
        let dac = find_dac(target, &module, options)?;
        if options.reader == ReaderChoice::NativeAfterDacFailure {
            let message = "the DAC crashed or hung on this dump, so the native reader was used";
            log.note(Problem::new(ProblemCode::DacFailed, message));
        }
        if dac.as_ref().is_some_and(|dac| !dac.is_matched) {
            let message = "the DAC was loaded on your word: with no runtime file beside it, it cannot be matched to the dump's build";
            log.note(Problem::new(ProblemCode::UnverifiedDac, message));
        }
        let native = || Ok(Box::new(NativeReader::open(target, &module, tables)?) as Box<dyn Reader>);
        let is_required = options.requires_dac(&module);
        let reader = match dac.as_ref().map(|dac| DacReader::load(&dac.path, target, &module, tables)) {
            None => native()?,
            Some(Ok(reader)) if is_required || reader.gc().is_ok() => Box::new(reader),
            // A dump without a heap still has stacks, which only the DAC gives.
            Some(Ok(reader)) if !native().is_ok_and(|native| finds_objects(&*native, target)) => Box::new(reader),
            // The native reader can tell that the dump is at fault, where the DAC only fails.
            Some(Err(error)) if is_required => {
                return Err(native().err().filter(|native| native.code == ErrorCode::NoTypeData).unwrap_or(error));
            }
            Some(_) => {
                let message = "the DAC could not read this dump, so the native reader was used";
                log.note(Problem::new(ProblemCode::DacFailed, message));
                native()?
            }
        };
        let files = AssemblyFiles::new(target, options.assemblies.clone());
        Ok(Self {
            target,
            module,
            reader,
            dac: dac.map(|dac| dac.path),
            tables,
            log,
            files,
            assemblies: Default::default(),
            nestings: Default::default(),
            struct_types: Default::default(),
            threads: Default::default(),
        })
    }
}

fn finds_objects(reader: &dyn Reader, target: &Target) -> bool {
    let first =
        || target.memory.follow(reader.segment(reader.gc().ok()?.heaps.first()?.ephemeral_segment)?.objects.start);
    first().is_some()
}

/// Finding none is an error only if the user or the runtime calls for one.
fn find_dac(target: &Target, module: &RuntimeModule, options: &Options) -> Result<Option<FoundDac>> {
    if matches!(options.reader, ReaderChoice::Native | ReaderChoice::NativeAfterDacFailure) {
        return Ok(None);
    }
    let found = DacSearch::new(target, module).and_then(|search| match &options.dac {
        Some(path) => search.given(path),
        None => search.installed(&options.symbol_paths),
    });
    if options.requires_dac(module) || options.dac.is_some() { found.map(Some) } else { Ok(found.ok()) }
}
