//! Reads reports that were saved as JSON.

use std::fmt::Display;
use std::path::Path;

use encoding_rs::UTF_8;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Analysis, Heap, Kind, SCHEMA_VERSION, StatsReport};
use crate::target::map_file;
use crate::{Error, ErrorCode, Problem, Result};

/// A file that holds JSON, in UTF-8 or, with a byte-order mark, UTF-16.
pub struct Saved(Box<dyn AsRef<[u8]>>);

/// The heap in the JSON of `analyze` or `stats`. It has no flattened envelope, for which serde would keep every other
/// field in memory.
#[derive(Deserialize)]
pub struct SavedHeap {
    schema_version: u32,
    kind: Kind,
    pub problems: Vec<Problem>,
    pub heap: Option<Heap>,
    #[serde(default)]
    filtered: bool,
}

impl From<StatsReport> for SavedHeap {
    fn from(StatsReport { envelope, filtered, heap, .. }: StatsReport) -> Self {
        let (schema_version, kind, problems) = (envelope.schema_version, envelope.kind, envelope.problems);
        Self { schema_version, kind, problems, heap: Some(heap), filtered }
    }
}

/// What tells one report from another.
#[derive(Deserialize)]
struct Label {
    schema_version: u32,
    kind: Kind,
}

impl Label {
    fn check(&self, kinds: &[Kind]) -> Result<()> {
        match self.schema_version {
            SCHEMA_VERSION if kinds.contains(&self.kind) => Ok(()),
            SCHEMA_VERSION => Err(bad_report(format_args!("this is a report of `clrdump {}`", self.kind))),
            version => Err(Error::new(
                ErrorCode::BadReport,
                format!(
                    "this report has format version {version}, and this clrdump knows {SCHEMA_VERSION}. Upgrade clrdump"
                ),
            )),
        }
    }
}

fn bad_report(what: impl Display) -> Error {
    Error::new(
        ErrorCode::BadReport,
        format!("{what}. Give a dump, or what `clrdump analyze DUMP --json` wrote for one"),
    )
}

/// serde quotes a string that it did not expect, and that may be the process's data.
fn without_values(error: &serde_json::Error) -> String {
    let unquoted = Some(error.to_string()).filter(|message| !message.contains('"'));
    unquoted.unwrap_or_else(|| format!("unexpected text at line {} column {}", error.line(), error.column()))
}

impl Saved {
    /// `None` if the file does not begin as a report does.
    pub fn open(path: &Path) -> Option<Self> {
        Self::of(map_file(path).ok()?)
    }

    pub fn of(file: impl AsRef<[u8]> + 'static) -> Option<Self> {
        let bytes = file.as_ref();
        let is_json = UTF_8.decode(&bytes[..bytes.len().min(4096)]).0.trim_start().starts_with('{');
        is_json.then(|| Self(Box::new(file)))
    }

    pub fn analysis(&self) -> Result<Analysis> {
        self.parse(&[Kind::Analyze], |Analysis { envelope, .. }| Label {
            schema_version: envelope.schema_version,
            kind: envelope.kind,
        })
    }

    pub fn heap(&self) -> Result<SavedHeap> {
        let label = |&SavedHeap { schema_version, kind, .. }: &SavedHeap| Label { schema_version, kind };
        match self.parse(&[Kind::Analyze, Kind::Stats], label)? {
            SavedHeap { filtered: true, .. } => {
                Err(bad_report("this report was cut down with --limit, --type or --gen"))
            }
            whole => Ok(whole),
        }
    }

    fn parse<T: DeserializeOwned>(&self, kinds: &[Kind], label: impl Fn(&T) -> Label) -> Result<T> {
        let (text, _, has_stray_bytes) = UTF_8.decode((*self.0).as_ref());
        match serde_json::from_str(&text) {
            Err(error) if error.is_eof() => Err(bad_report(format_args!("the report is cut short ({error})"))),
            _ if has_stray_bytes => Err(Error::new(
                ErrorCode::BadReport,
                "the file is neither UTF-8 nor UTF-16, so its names would be misread. Save it as UTF-8",
            )),
            Ok(report) => label(&report).check(kinds).map(|()| report),
            Err(error) => {
                let error = without_values(&error);
                let mut labels = serde_json::Deserializer::from_str(&text).into_iter::<Label>();
                let Some(Ok(first)) = labels.next() else {
                    return Err(bad_report(format_args!("this JSON is not a clrdump report ({error})")));
                };
                first.check(kinds)?;
                Err(match labels.next() {
                    Some(Ok(_)) => {
                        bad_report("the file holds several reports, so split it into one file for each line")
                    }
                    _ => bad_report(format_args!(
                        "this report was changed after it was written ({error}), as PowerShell's ConvertTo-Json does without `-Depth 100`"
                    )),
                })
            }
        }
    }
}
