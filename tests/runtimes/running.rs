//! A running fixture.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use tempfile::TempDir;

use crate::cache::{Runtime, cached};
use crate::common::{Clrdump, Truth, clrdump, scratch};
use crate::wine;

/// A gen0 this large is not collected after the fixture has taken its addresses.
const LARGE_GEN0: &str = "COMPlus_GCgen0size=1000000";

pub struct Running {
    runtime: Runtime,
    child: Child,
    pid: String,
    folder: TempDir,
}

impl Running {
    pub fn start(runtime: &Runtime, scenario: &str) -> Self {
        Self::start_from(runtime, &runtime.root(), &cached("fixture"), scenario)
    }

    /// With the runtime and the fixture in folders of the caller's choosing.
    pub fn start_from(runtime: &Runtime, root: &Path, app: &Path, scenario: &str) -> Self {
        let (folder, fixture) = (scratch(), app.join("Fixture.dll"));
        let command = match runtime.is_windows() {
            true => wine::program(&[LARGE_GEN0], root.join("dotnet.exe")).arg(wine::path(fixture)),
            false => Clrdump::through("env").arg(LARGE_GEN0).arg(root.join("dotnet")).arg(fixture),
        };
        let mut command = command.args([scenario, "truth.json"]).in_folder(&folder).0;
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let pid = line.trim().strip_prefix("ready ").expect("the fixture gets ready").to_owned();
        Self { runtime: runtime.clone(), child, pid, folder }
    }

    pub fn truth(&self) -> Truth {
        Truth::read(&self.folder.path().join("truth.json"))
    }

    /// `COMMAND --pid PID --reader READER`, by the build for the fixture's own system.
    pub fn read(&self, command: &str, reader: &str) -> Clrdump {
        let root = self.runtime.root();
        let started = match self.runtime.is_windows() {
            true => wine::clrdump(&[&format!("DOTNET_ROOT={}", wine::path(root))], command),
            false => clrdump(command).env("DOTNET_ROOT", root),
        };
        started.args(["--pid", &self.pid, "--reader", reader])
    }

    /// A heap dump on Linux, and a full one on Windows.
    pub fn dump(&self, folder: impl AsRef<Path>) -> PathBuf {
        let path = folder.as_ref().join("app.dmp");
        let writer = if self.runtime.is_windows() {
            let dotnet = wine::program(&[], self.runtime.root().join("dotnet.exe"));
            dotnet.args([&cached("minidump-writer/MinidumpWriter.dll"), &path].map(wine::path)).arg("now")
        } else {
            Clrdump::through(self.runtime.framework().join("createdump")).args(["--withheap", "--name"]).arg(&path)
        };
        writer.arg(&self.pid).exits(0);
        path
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }
}

impl Drop for Running {
    /// The fixture exits when its input closes, which waiting does.
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}
