//! How each program is started.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::de::DeserializeOwned;

use super::Result;
use super::dump::Dump;
use super::job::{ClrMdMode, Format, Reader, Subcommand};

pub fn clrdump(subcommand: Subcommand, format: Format, reader: Reader, dump: &Dump) -> Result<Command> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clrdump"));
    command.arg(subcommand.to_string()).arg(&dump.path);
    match subcommand {
        Subcommand::Inspect | Subcommand::Roots => command.arg(dump.far_object()?),
        Subcommand::Diff => command.arg(&dump.path),
        _ => &mut command,
    };
    command.args(format.flag()).args(["--reader", &reader.to_string()]).env("DOTNET_ROOT", &dump.dotnet_root);
    Ok(command)
}

pub fn floor(dump: &Dump) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--floor").arg(&dump.path);
    Ok(command)
}

pub fn cat(dump: &Dump) -> Command {
    let mut command = Command::new("cat");
    command.arg(&dump.path);
    command
}

/// The driver in `benches/clrmd`, compiled.
pub struct ClrMd {
    dotnet: PathBuf,
    driver: PathBuf,
}

impl ClrMd {
    pub fn build(library: &Path) -> Result<Self> {
        let printed = run_script("benches/clrmd/build", library.as_os_str())?;
        let (dotnet, driver) = printed.trim_end().split_once('\n').ok_or("the driver's build printed no command")?;
        Ok(Self { dotnet: dotnet.into(), driver: driver.into() })
    }

    pub fn command(&self, mode: ClrMdMode, dump: &Dump) -> Command {
        let mut command = Command::new(&self.dotnet);
        command.arg(&self.driver).arg(format!("{mode:?}")).arg(&dump.path).arg(&dump.dac);
        command
    }
}

/// Runs one of the repository's scripts and returns what it printed.
pub fn run_script(script: &str, argument: &OsStr) -> Result<String> {
    let mut command = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(script));
    Ok(String::from_utf8(run(command.arg(argument).stderr(Stdio::inherit()))?)?)
}

pub fn run_for_json<T: DeserializeOwned>(mut command: Command) -> Result<T> {
    serde_json::from_slice(&run(&mut command)?)
        .map_err(|error| format!("{command:?} printed no valid report: {error}").into())
}

/// Returns the command's stdout. Any exit code but 0 is an error, so a partial result is one too.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?}: {}\n{stderr}", output.status).trim_end().into());
    }
    Ok(output.stdout)
}
