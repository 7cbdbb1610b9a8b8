//! Finds the runtime among the target's modules.

use super::Version;
use super::reader::TAKE_FULL_DUMP;
use crate::target::{Arch, Module, Target, pe};
use crate::{Error, ErrorCode, Result};

const RUNTIME_FILES: [&str; 3] = ["libcoreclr.so", "coreclr.dll", "clr.dll"];

/// The module that holds the runtime: `coreclr`, `clr`, or a single-file app.
#[derive(Clone)]
pub struct RuntimeModule {
    pub module: Module,
    pub version: Version,
    /// The versions of the process's other runtimes.
    pub others: Vec<Version>,
}

impl RuntimeModule {
    /// Finds the one runtime, or the one whose version begins with `wanted`, and corrects the
    /// target's processor to the runtime's own.
    pub fn find(target: &mut Target, wanted: Option<&str>) -> Result<Self> {
        let modules = candidates(target);
        if modules.is_empty() {
            return Err(target.explain(no_runtime(target)));
        }
        let versioned = |module: &Module| {
            Some(Self { version: Version::of(target, module)?, module: module.clone(), others: Vec::new() })
        };
        let runtimes: Vec<Self> = modules.into_iter().filter_map(versioned).collect();
        if runtimes.is_empty() {
            let message = format!("the dump does not hold the version of its .NET runtime. {TAKE_FULL_DUMP}");
            return Err(target.explain(Error::new(ErrorCode::RuntimeUnreadable, message)));
        }
        let runtime = choose(runtimes, wanted)?;
        // .NET Core's first files were numbered as the Framework's are.
        if runtime.version.is_framework() && !is_named(&runtime.module, &["clr.dll"]) {
            return Err(unsupported(".NET Core 2.2 or older", "Open it in WinDbg or LLDB with SOS"));
        }
        let image = pe::Image::loaded(&target.memory, runtime.module.base());
        if let Some(arch) = image.and_then(|image| Arch::from_pe_machine(image.machine)) {
            target.set_arch(arch);
        }
        Ok(runtime)
    }

    pub fn is_single_file(&self) -> bool {
        !is_named(&self.module, &RUNTIME_FILES)
    }
}

fn is_named(module: &Module, names: &[&str]) -> bool {
    names.iter().any(|name| module.name().eq_ignore_ascii_case(name))
}

fn candidates(target: &Target) -> Vec<&Module> {
    let mut found: Vec<&Module> = target.modules.iter().filter(|module| is_named(module, &RUNTIME_FILES)).collect();
    if found.is_empty() {
        found
            .extend(target.modules.iter().filter(|module| is_program(target, module) && holds_runtime(target, module)));
    }
    // A process may also map a runtime's file as plain data.
    if found.iter().any(|module| holds_runtime(target, module)) {
        found.retain(|module| module.stamp.is_some() || holds_runtime(target, module));
    }
    found
}

fn is_program(target: &Target, module: &Module) -> bool {
    target.process.name.as_ref().is_none_or(|name| module.name().starts_with(name.as_str()))
}

fn holds_runtime(target: &Target, module: &Module) -> bool {
    ["g_dacTable", "DotNetRuntimeInfo"].iter().any(|symbol| target.export(module, symbol).is_some())
}

fn choose(runtimes: Vec<RuntimeModule>, wanted: Option<&str>) -> Result<RuntimeModule> {
    let versions = runtimes.iter().map(|runtime| runtime.version.to_string()).collect::<Vec<_>>().join(" and ");
    let (mut chosen, others): (Vec<_>, Vec<_>) = runtimes.into_iter().partition(|runtime| {
        wanted.is_none_or(|wanted| format!("{}.", runtime.version).starts_with(&format!("{wanted}.")))
    });
    match (chosen.pop(), chosen.is_empty()) {
        (Some(only), true) => Ok(RuntimeModule { others: others.iter().map(|other| other.version).collect(), ..only }),
        (Some(_), false) => Err(Error::new(
            ErrorCode::SeveralRuntimes,
            format!("the process has several .NET runtimes: {versions}. Choose one with --runtime VERSION"),
        )),
        (None, _) => Err(Error::new(
            ErrorCode::NoRuntime,
            format!(
                "--runtime names no runtime of this process, which has {versions}. Give that, or leave the option out"
            ),
        )),
    }
}

fn unsupported(what: &str, next: &str) -> Error {
    Error::new(ErrorCode::Unsupported, format!("the process runs on {what}, which clrdump does not read. {next}"))
}

fn no_runtime(target: &Target) -> Error {
    let is_native_aot = |module: &Module| {
        target.export(module, "DotNetRuntimeDebugHeader").is_some()
            || is_program(target, module)
                && target
                    .writable_data(module)
                    .into_iter()
                    .any(|data| target.memory.find(data, b"DNDH").next().is_some())
    };
    let is_mono = |module: &Module| {
        let name = module.name().to_ascii_lowercase();
        ["mono-", "libmono", "monosgen"].iter().any(|start| name.starts_with(start))
            || name == "mono"
            || name == "mono.dll"
    };
    if target.modules.iter().any(is_mono) {
        unsupported("Mono", "Open it in a native debugger with Mono's own scripts")
    } else if target.modules.iter().any(is_native_aot) {
        unsupported("NativeAOT", "Open it in a native debugger, with the program's symbols")
    } else if target.modules.iter().any(|module| is_named(module, &["mscorwks.dll"])) {
        unsupported(".NET Framework 2.0 to 3.5", "Open it in WinDbg with SOS")
    } else {
        let name = target.process.name.as_deref().unwrap_or("the process");
        let next = "Check that you chose the right process, and that it had started .NET; `dotnet-dump ps` lists those that have";
        Error::new(ErrorCode::NoRuntime, format!("no .NET runtime: {name} has not loaded coreclr or clr. {next}"))
    }
}
