//! What identifies a dump: its file, process, runtime and modules.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::clr::Runtime;
use crate::heap::Census;
use crate::report::{self, Dump, Fault, Gc, GcMode, Module, Process};
use crate::target::Target;
use crate::{Address, Problem, ProblemCode};

pub fn dump(target: &Target) -> Dump {
    Dump {
        file: target.file.as_ref().map(|file| file.name.clone()),
        bytes: target.file.as_ref().map(|file| file.bytes),
        format: target.format,
        os: target.os,
        arch: target.arch,
        taken_at: target
            .taken_at
            .and_then(|seconds| OffsetDateTime::from_unix_timestamp(seconds as i64).ok()?.format(&Rfc3339).ok()),
    }
}

pub fn process(runtime: &Runtime) -> Process {
    let process = &runtime.target.process;
    Process {
        name: process.name.clone(),
        pid: process.pid,
        command_line: process.command_line.clone(),
        fault: fault(runtime),
    }
}

fn fault(runtime: &Runtime) -> Option<Fault> {
    let mut alive = runtime.live_threads();
    let Some(fault) = &runtime.target.process.fault else {
        // Older runtimes do not tell their dump writer of the signal.
        let thread = alive.find(|thread| runtime.has_unhandled_exception(thread))?;
        return Some(Fault {
            code: None,
            thread: Some(thread.id),
            os_thread: thread.os_id,
            module: None,
            offset: None,
        });
    };
    let thread = alive.find(|thread| thread.os_id == fault.os_thread);
    // For an unhandled exception, the instruction is only where the runtime gave up.
    let instruction =
        fault.instruction.filter(|_| !thread.is_some_and(|thread| runtime.has_unhandled_exception(thread)));
    let place = instruction.and_then(|at| {
        runtime.target.module_at(at).map(|module| (module.name().to_owned(), Address(at.since(module.base()))))
    });
    let (module, offset) = place.unzip();
    Some(Fault {
        code: Some(fault.cause.to_string()),
        thread: thread.map(|thread| thread.id),
        os_thread: fault.os_thread,
        module,
        offset,
    })
}

pub fn runtime(runtime: &Runtime, census: Option<&Census>) -> report::Runtime {
    let gc = census.map(|Census { map, .. }| Gc {
        mode: if map.is_server { GcMode::Server } else { GcMode::Workstation },
        heaps: map.heap_count,
        in_progress: map.gc_in_progress,
        in_background: map.gc_in_background,
    });
    report::Runtime { version: runtime.module.version.to_string(), reader: runtime.reader.kind(), gc }
}

/// By name: the loaded assemblies, and the native libraries.
pub fn modules(runtime: &Runtime) -> Vec<Module> {
    let (target, listed) = (runtime.target, runtime.reader.modules());
    if !listed.whole {
        runtime.log.note(Problem::new(
            ProblemCode::DamagedRuntime,
            "the runtime's list of assemblies could not be read whole, so `modules` may lack some",
        ));
    }
    let listed_version =
        |path: &str| Some(target.modules.iter().find(|module| module.path == path)?.version?.to_string());
    let managed = listed.items.iter().filter_map(|&module| {
        let assembly = runtime.assembly(module);
        let version = assembly.version().or_else(|| listed_version(assembly.path.as_deref()?));
        Some(Module { name: assembly.name.clone()?, version, managed: true, path: assembly.path.clone() })
    });
    let mut modules: BTreeSet<Module> = managed.collect();
    let assemblies: FxHashSet<String> = modules.iter().map(|module| module.name.to_lowercase()).collect();
    let native = target
        .modules
        .iter()
        .filter(|module| !assemblies.contains(&module.name().to_lowercase()) && target.is_native_library(module));
    modules.extend(native.map(|module| Module {
        name: module.name().to_owned(),
        version: module.version.map(|version| version.to_string()),
        managed: false,
        path: Some(module.path.clone()),
    }));
    modules.into_iter().collect()
}
