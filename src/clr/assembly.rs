//! The loaded assemblies, each with its metadata from wherever that can be had.

use std::path::PathBuf;
use std::sync::Arc;

use super::Runtime;
use super::metadata::{Evidence, Metadata};
use super::version::CORE_LIBRARY;
use crate::target::{Memory, Target, file_name, pe};
use crate::{Address, Problem, ProblemCode};

pub struct Assembly<'t> {
    /// The file's name or, if it has no file, the assembly's.
    pub name: Option<String>,
    pub path: Option<String>,
    pub metadata: Option<Metadata<'t>>,
    /// Where the metadata came from, if not from the dump.
    file: Option<PathBuf>,
}

impl Assembly<'_> {
    /// The file version, which tells builds apart where the assembly version often does not.
    pub fn version(&self) -> Option<String> {
        let metadata = self.metadata.as_ref()?;
        metadata.assembly_attribute("AssemblyFileVersionAttribute").or_else(|| metadata.assembly_version())
    }

    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("<unknown module>")
    }
}

impl<'t> Runtime<'t> {
    pub fn assembly(&self, module: Address) -> Arc<Assembly<'t>> {
        self.assemblies.get(module, || self.load_assembly(module).into())
    }

    fn load_assembly(&self, address: Address) -> Assembly<'t> {
        let (target, module) = (self.target, self.reader.module(address));
        let mapped_file = || {
            Some(
                target
                    .module_at(*module.images.first()?)
                    .filter(|file| file.name().ends_with(".dll") && module.images.contains(&file.base()))?
                    .path
                    .clone(),
            )
        };
        let path = module.path.clone().filter(|path| !path.is_empty()).or_else(mapped_file);
        let mut file = None;
        let from_file = || {
            let evidence = module
                .images
                .iter()
                .find_map(|&base| stamp(target, base))
                .map_or(Evidence::Record(address), Evidence::Stamp);
            let (metadata, found) = self.files.find(path.as_deref()?, evidence)?;
            file = Some(found);
            Some(metadata)
        };
        let metadata = match module.images.as_slice() {
            [] if path.is_none() => Metadata::of_dynamic_module(&target.memory, address)
                .or_else(|| (self.module.version.major == 6).then(|| Metadata::of_emitter(&target.memory, address))?),
            images => images.iter().find_map(|&base| Metadata::of_image(&target.memory, base)).or_else(from_file),
        };
        let of_metadata =
            || Some(metadata.as_ref()?.assembly_name()? + if module.images.is_empty() { "" } else { ".dll" });
        let name = path.as_deref().map(|path| file_name(path).to_owned()).or_else(of_metadata);
        Assembly { name, path, metadata, file }
    }

    /// The code of the assemblies that were found on disk, which unwinding needs.
    pub fn assembly_pages(&self) -> Vec<Memory> {
        let assemblies = self.reader.modules().items.into_iter().map(|module| self.assembly(module));
        assemblies
            .filter_map(|assembly| self.target.pages_from(assembly.path.as_deref()?, assembly.file.as_deref()?))
            .collect()
    }

    /// Says how to get the names that a result lacks.
    pub(super) fn log_missing_metadata(&self, assembly: &Assembly) {
        let advice = match assembly.path {
            Some(_) => "Give the folder that holds the same build of that file with --assemblies DIR",
            None => "It was not loaded from a file; a full dump may have it",
        };
        let also =
            if assembly.label() == CORE_LIBRARY { ", and thread names and Lock objects are missing" } else { "" };
        let message = format!(
            "the dump lacks the metadata of {}, so its types and methods are shown as tokens{also}. {advice}",
            assembly.label()
        );
        self.log.problem(Problem::new(ProblemCode::MissingMetadata, message));
    }
}

fn stamp(target: &Target, base: Address) -> Option<pe::Stamp> {
    let listed = || target.module_at(base).filter(|module| module.base() == base)?.stamp;
    pe::Image::loaded(&target.memory, base).map(|image| image.stamp).or_else(listed)
}
