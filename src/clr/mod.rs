//! What the runtime says about itself, as plain data, through Microsoft's DAC or read natively.

mod assembly;
mod candidates;
mod dac;
mod descriptor;
mod exception;
pub mod fields;
pub mod layout;
mod loaded_types;
mod locate;
mod memo;
mod metadata;
mod method_desc;
pub mod method_table;
mod names;
mod native;
mod open;
pub mod reader;
pub mod reference_map;
pub mod roots;
mod struct_types;
mod structure;
mod type_name;
mod version;
pub mod waits;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use assembly::Assembly;
pub use dac::current_dac_call;
pub use locate::RuntimeModule;
pub use names::NamedType;
pub use open::{Options, ReaderChoice};
pub use version::Version;

use crate::problem::Log;
use crate::target::Target;
use crate::{Address, Problem, ProblemCode};
use memo::Memo;
use metadata::AssemblyFiles;
use method_table::MethodTables;
use reader::{Definition, Listed, ManagedThread, Reader};
use struct_types::StructTypes;
use type_name::Nesting;

pub struct Runtime<'t> {
    pub target: &'t Target,
    pub module: RuntimeModule,
    pub reader: Box<dyn Reader + 't>,
    /// The DAC that was found, if one was.
    pub dac: Option<PathBuf>,
    pub tables: MethodTables<'t>,
    pub log: Log,
    files: AssemblyFiles<'t>,
    assemblies: Memo<Address, Arc<Assembly<'t>>>,
    nestings: Memo<Definition, Nesting>,
    struct_types: StructTypes,
    threads: OnceLock<Listed<ManagedThread>>,
}

impl Runtime<'_> {
    /// Every thread that the runtime knows, dead ones included.
    pub fn threads(&self) -> &Listed<ManagedThread> {
        self.threads.get_or_init(|| {
            let threads = self.reader.threads();
            if !threads.whole {
                let message = format!("the runtime's list of threads breaks off after {} entries", threads.items.len());
                self.log.problem(Problem::new(ProblemCode::DamagedRuntime, message));
            }
            threads
        })
    }

    pub fn live_threads(&self) -> impl Iterator<Item = &ManagedThread> {
        self.threads().items.iter().filter(|thread| thread.state.is_alive())
    }
}
