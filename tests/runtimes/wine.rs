//! Runs Windows programs in the Wine prefix that the scripts made.

use std::path::Path;

use crate::cache::from_script;
use crate::common::{Clrdump, repository};

/// Settings are `NAME=VALUE`.
pub fn program(settings: &[&str], exe: impl AsRef<Path>) -> Clrdump {
    Clrdump::through("bash")
        .env("CLRDUMP_CACHE", from_script("CLRDUMP_CACHE"))
        .args(["--norc", "-c", r#"source "$0" && in_wine "$@""#])
        .arg(repository().join("scripts/wine.sh"))
        .args(settings)
        .args(["wine", &path(exe)])
}

/// `clrdump.exe COMMAND`.
pub fn clrdump(settings: &[&str], command: &str) -> Clrdump {
    program(settings, from_script("CLRDUMP_EXE")).arg(command)
}

pub fn path(path: impl AsRef<Path>) -> String {
    format!("Z:{}", path.as_ref().display()).replace('/', "\\")
}
