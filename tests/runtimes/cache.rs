//! The runtimes and dumps that the scripts leave in `$CLRDUMP_CACHE`.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::common::{Clrdump, Truth, clrdump, repository};

pub fn from_script(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set: run scripts/test-runtimes")).into()
}

pub fn cached(path: &str) -> PathBuf {
    from_script("CLRDUMP_CACHE").join(path)
}

/// Compiles the program in that folder of `tests`.
pub fn compile(folder: &str, program: &Path) {
    let script = r#"source scripts/lib.sh && compile_csharp "$0" -- "tests/$1/Program.cs""#;
    Clrdump::through("bash").args(["-c", script]).arg(program).arg(folder).in_folder(repository()).exits(0);
}

/// Such as `linux-8.0.15` or `win-10.0.0`.
#[derive(Clone)]
pub struct Runtime(pub String);

impl Runtime {
    pub fn named(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub fn is_windows(&self) -> bool {
        self.0.starts_with("win-")
    }

    pub fn version(&self) -> &str {
        self.0.split_once('-').unwrap().1
    }

    /// What `DOTNET_ROOT` would name.
    pub fn root(&self) -> PathBuf {
        cached("runtimes").join(&self.0)
    }

    /// The folder with the runtime's own files, and its DAC.
    pub fn framework(&self) -> PathBuf {
        self.root().join("shared/Microsoft.NETCore.App").join(self.version())
    }
}

/// `OS-VERSION-VARIANT.dmp`.
pub struct Dump {
    pub runtime: Runtime,
    pub variant: String,
}

impl Dump {
    pub fn named(name: &str) -> Self {
        let [os, version, variant] = name.splitn(3, '-').collect::<Vec<_>>()[..] else {
            panic!("{name} names no dump")
        };
        Self { runtime: Runtime(format!("{os}-{version}")), variant: variant.to_owned() }
    }

    /// The dumps of one system, `linux` or `win`, whose variant is wanted.
    pub fn all(os: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Self> {
        let files = cached("dumps").read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<String> = files.filter(|name| name.starts_with(os)).collect();
        names.sort();
        let dumps = names.iter().filter_map(|name| name.strip_suffix(".dmp")).map(Self::named);
        dumps.filter(|dump| is_wanted(&dump.variant)).collect()
    }

    /// The dumps of the fixture that hold its heap.
    pub fn of_fixture(os: &str) -> Vec<Self> {
        let mut dumps = Self::all(os, |variant| !["mini", "triage"].contains(&variant));
        dumps.retain(|dump| dump.truth_file().exists());
        dumps
    }

    pub fn path(&self) -> PathBuf {
        cached(&format!("dumps/{self}.dmp"))
    }

    fn truth_file(&self) -> PathBuf {
        self.path().with_extension("truth.json")
    }

    pub fn truth(&self) -> Truth {
        let mut truth = Truth::read(&self.truth_file());
        if self.variant == "kernel" {
            // The script's signal ends the process, on its main thread.
            truth.faulting_thread = truth.threads.iter().find(|main| main.os_id == truth.pid).map(|main| main.id);
        }
        truth
    }

    pub fn natively(&self, command: &str) -> Clrdump {
        clrdump(command).arg(self.path()).args(["--reader", "native"])
    }

    /// For a Windows dump, this is clrdump.exe under Wine.
    pub fn through_dac(&self, command: &str) -> Clrdump {
        let runtime = &self.runtime;
        if runtime.is_windows() {
            let root = format!("DOTNET_ROOT={}", crate::wine::path(runtime.root()));
            return crate::wine::clrdump(&[&root], command)
                .arg(crate::wine::path(self.path()))
                .args(["--reader", "dac"]);
        }
        let started = clrdump(command).arg(self.path()).args(["--reader", "dac"]);
        match runtime.version() {
            // These packages lost their build id, so nothing can match their DAC.
            "3.1.14" | "5.0.0" => started.arg("--dac").arg(runtime.framework()),
            _ => started.env("DOTNET_ROOT", runtime.root()),
        }
    }

    pub fn through_each_reader(&self, command: &str) -> [Clrdump; 2] {
        [self.natively(command), self.through_dac(command)]
    }
}

impl fmt::Display for Dump {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.runtime, self.variant)
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
