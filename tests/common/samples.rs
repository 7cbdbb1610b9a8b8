//! The dumps that are shipped in `dumps/`.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::{Truth, clrdump};

/// The fixture has it in strings, exception messages, its environment and its command line.
pub const SECRET: &str = "hunter2-secret";

pub static LINUX_DEADLOCK: Sample = Sample::named("linux-deadlock");
pub static WINDOWS_CRASH: Sample = Sample::named("windows-crash");
pub static SAMPLES: [&Sample; 2] = [&LINUX_DEADLOCK, &WINDOWS_CRASH];

pub struct Sample {
    pub name: &'static str,
    expanded: OnceLock<PathBuf>,
    report: OnceLock<Value>,
}

impl Sample {
    const fn named(name: &'static str) -> Self {
        Self { name, expanded: OnceLock::new(), report: OnceLock::new() }
    }

    /// The file as it is shipped, in zstd.
    pub fn compressed(&self) -> PathBuf {
        repository().join(format!("dumps/{}.dmp.zst", self.name))
    }

    /// An expanded copy, which is quicker to read. All tests share it, so none may change it.
    pub fn dump(&self) -> &Path {
        self.expanded.get_or_init(|| {
            let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
            let path = folder.join(format!("{}.dmp", self.name));
            let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
            if modified(&path) <= modified(&self.compressed()) {
                let source = BufReader::new(File::open(self.compressed()).unwrap());
                let mut copy = NamedTempFile::new_in(folder).unwrap();
                io::copy(&mut ruzstd::decoding::StreamingDecoder::new(source).unwrap(), &mut copy).unwrap();
                copy.persist(&path).unwrap();
            }
            path
        })
    }

    pub fn truth(&self) -> Truth {
        Truth::read(&repository().join(format!("dumps/{}.truth.json", self.name)))
    }

    /// What `analyze --json` gives with default options.
    pub fn report(&self) -> &Value {
        self.report.get_or_init(|| clrdump("analyze").arg(self.dump()).json())
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// An empty folder on the same disk as the expanded samples, so that they can be linked into it.
pub fn scratch() -> TempDir {
    TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}
