//! Runs the built binary.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::assert_valid;

/// `clrdump COMMAND`, in an environment that names no .NET, symbol cache or colour setting.
pub fn clrdump(command: &str) -> Clrdump {
    Clrdump::through(env!("CARGO_BIN_EXE_clrdump")).arg(command)
}

pub struct Clrdump(pub Command);

impl Clrdump {
    /// For a program that starts clrdump, such as `taskset` or `wine`.
    pub fn through(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        command.env_clear().stdin(Stdio::null());
        for needed in ["SystemRoot", "TEMP", "TMPDIR"] {
            command.envs(std::env::var_os(needed).map(|value| (needed, value)));
        }
        Self(command)
    }

    /// `clrdump COMMAND` under the shell's `ulimit`. A write past a limit fails as it does on a full disk.
    pub fn under_ulimit(limit: &str, command: &str) -> Self {
        let script = format!(r#"trap "" XFSZ; ulimit {limit}; exec "$@""#);
        Self::through("/bin/sh").args(["-c", &script, "sh", env!("CARGO_BIN_EXE_clrdump"), command])
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.0.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.0.current_dir(folder);
        self
    }

    pub fn run(mut self) -> Outcome {
        let command = format!("{:?}", self.0);
        let output = self.0.output().unwrap_or_else(|error| panic!("cannot start {command}: {error}"));
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let code = output.status.code().unwrap_or_else(|| panic!("{command}\nended by {}:\n{stderr}", output.status));
        Outcome { command, code, stdout: String::from_utf8(output.stdout).expect("stdout is UTF-8"), stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Outcome {
        let outcome = self.run();
        assert_eq!(outcome.code, code, "the exit code of {}\n{}", outcome.command, outcome.stderr);
        outcome
    }

    /// What a complete run prints.
    #[track_caller]
    pub fn text(self) -> String {
        self.exits(0).stdout
    }

    /// The report of a complete run with `--json`, validated.
    #[track_caller]
    pub fn json(self) -> Value {
        self.arg("--json").exits(0).json()
    }

    /// The report of a partial run with `--json`, validated.
    #[track_caller]
    pub fn partial_json(self) -> Value {
        self.arg("--json").exits(3).json()
    }

    /// Asserts the exit code, that there is no result, and that stderr has each phrase.
    #[track_caller]
    pub fn fails(self, code: i32, phrases: &[&str]) -> Outcome {
        let outcome = self.exits(code);
        assert_eq!(outcome.stdout, "", "the output of {}", outcome.command);
        for phrase in phrases {
            assert!(
                outcome.stderr.contains(phrase),
                "{}\ndoes not say {phrase:?}:\n{}",
                outcome.command,
                outcome.stderr
            );
        }
        outcome
    }
}

pub struct Outcome {
    pub command: String,
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// The one report on stdout, validated against its schema.
    #[track_caller]
    pub fn json(&self) -> Value {
        let report = serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{}\nwrote no JSON: {error}\n{}", self.command, self.stderr));
        assert_valid(&report);
        report
    }

    /// One value for each of several inputs. Those that are reports are validated.
    pub fn json_lines(&self) -> Vec<Value> {
        let lines: Vec<Value> =
            self.stdout.lines().map(|line| serde_json::from_str(line).expect("a JSON line")).collect();
        lines.iter().filter(|line| line.get("error").is_none()).for_each(assert_valid);
        lines
    }
}
