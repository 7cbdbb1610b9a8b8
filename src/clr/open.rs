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
use crate::{Problem, ProblemCode, Result};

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

impl<'t> Runtime<'t> {
    pub fn open(target: &'t Target, module: RuntimeModule, options: &Options) -> Result<Self> {
        Self::with_best_reader(target, module, options).map_err(|error| target.explain(error))
    }

    fn with_best_reader(target: &'t Target, module: RuntimeModule, options: &Options) -> Result<Self> {
        let (log, tables) =
            (Log::default(), MethodTables { memory: &target.memory, layout: Layout::new(target, module.version) });
        target.problems.iter().for_each(|problem| log.problem(problem.clone()));
        let native = || Ok(Box::new(NativeReader::open(target, &module, tables)?) as Box<dyn Reader>);
        let must_use_dac = options.reader == ReaderChoice::Dac || module.version.is_framework();
        let dac = match options.reader {
            ReaderChoice::Native => None,
            ReaderChoice::NativeAfterDacFailure => {
                log.note(Problem::new(
                    ProblemCode::DacFailed,
                    "the DAC crashed or hung on this dump, so the native reader was used",
                ));
                None
            }
            _ if must_use_dac || options.dac.is_some() => Some(find_dac(target, &module, options)?),
            _ => find_dac(target, &module, options).ok(),
        };
        let reader = match dac.as_ref().map(|dac| DacReader::load(&dac.path, target, &module, tables)) {
            None => native()?,
            Some(Ok(reader))
                if must_use_dac
                    || reader.gc().is_ok()
                    || !native().is_ok_and(|native| finds_objects(&*native, target)) =>
            {
                Box::new(reader)
            }
            Some(Err(error)) if must_use_dac => {
                return Err(native()
                    .err()
                    .filter(|native| native.code == crate::ErrorCode::NoTypeData)
                    .unwrap_or(error));
            }
            Some(_) => {
                log.note(Problem::new(
                    ProblemCode::DacFailed,
                    "the DAC could not read this dump, so the native reader was used",
                ));
                native()?
            }
        };
        if dac.as_ref().is_some_and(|dac| !dac.is_matched) {
            let message = "the DAC was loaded on your word: with no runtime file beside it, it cannot be matched to the dump's build";
            log.note(Problem::new(ProblemCode::UnverifiedDac, message));
        }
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

fn find_dac(target: &Target, module: &RuntimeModule, options: &Options) -> Result<FoundDac> {
    let search = DacSearch::new(target, module)?;
    options.dac.as_ref().map_or_else(|| search.installed(&options.symbol_paths), |path| search.given(path))
}
