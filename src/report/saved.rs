//! Reads reports that were saved as JSON.

use std::io::{BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Analysis, Envelope, Finding, Heap, Kind, SCHEMA_VERSION};
use crate::target::map_file;
use crate::{Error, ErrorCode, Result};

/// A file that holds JSON, in UTF-8 or, with a byte-order mark, UTF-16.
pub struct Saved(Box<dyn AsRef<[u8]>>);

/// The heap in the JSON of `analyze` or `stats`.
#[derive(Deserialize)]
pub struct SavedHeap {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub heap: Option<Heap>,
    #[serde(default)]
    pub filtered: bool,
}

/// As much of a line of several inputs' JSON as their table shows.
#[derive(Deserialize)]
pub struct BatchLine {
    pub input: String,
    pub error: Option<Error>,
    #[serde(default)]
    pub complete: bool,
    pub signature: Option<String>,
    #[serde(default)]
    pub findings: Vec<Finding>,
}

fn bad_report(what: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorCode::BadReport,
        format!("{what}. Give a dump, or what `clrdump analyze DUMP --json` wrote for one"),
    )
}

impl Saved {
    /// `None` if the file does not begin as a report does.
    pub fn open(path: &Path) -> Option<Self> {
        Self::of(map_file(path).ok()?)
    }

    pub fn of(bytes: impl AsRef<[u8]> + 'static) -> Option<Self> {
        let saved = Self(Box::new(bytes));
        let first =
            saved.text().bytes().take(4096).map_while(std::io::Result::ok).find(|byte| !byte.is_ascii_whitespace());
        (first == Some(b'{')).then_some(saved)
    }

    fn text(&self) -> BufReader<impl Read> {
        BufReader::with_capacity(1 << 16, DecodeReaderBytesBuilder::new().strip_bom(true).build((*self.0).as_ref()))
    }

    pub fn analysis(&self) -> Result<Analysis> {
        self.parse(&[Kind::Analyze], |report: &Analysis| &report.envelope)
    }

    pub fn heap(&self) -> Result<SavedHeap> {
        let saved = self.parse(&[Kind::Analyze, Kind::Stats], |report: &SavedHeap| &report.envelope)?;
        if saved.filtered {
            Err(bad_report("this report was cut down with --limit, --type or --gen"))
        } else {
            Ok(saved)
        }
    }

    fn parse<T: DeserializeOwned>(&self, kinds: &[Kind], envelope: impl Fn(&T) -> &Envelope) -> Result<T> {
        #[derive(Deserialize)]
        struct Start {
            schema_version: u32,
            kind: Kind,
        }
        let check = |version: u32, kind: Kind| match version {
            SCHEMA_VERSION if kinds.contains(&kind) => Ok(()),
            SCHEMA_VERSION => {
                Err(bad_report(format_args!("this is a report of `clrdump {}`", format!("{kind:?}").to_lowercase())))
            }
            _ => Err(Error::new(
                ErrorCode::BadReport,
                format!(
                    "this report has format version {version}, and this clrdump knows {SCHEMA_VERSION}. Upgrade clrdump"
                ),
            )),
        };
        match serde_json::from_reader::<_, T>(self.text()) {
            Ok(report) => check(envelope(&report).schema_version, envelope(&report).kind).map(|()| report),
            Err(error) if error.is_eof() => Err(bad_report(format_args!("the report is cut short ({error})"))),
            Err(error) => {
                let mut starts = serde_json::Deserializer::from_reader(self.text())
                    .into_iter::<Start>()
                    .map_while(std::result::Result::ok);
                starts.next().map_or(Ok(()), |start| check(start.schema_version, start.kind))?;
                Err(match starts.next() {
                    Some(_) => bad_report("the file holds several reports, so split it into one file for each line"),
                    None => bad_report(format_args!("this JSON is not a clrdump report ({error})")),
                })
            }
        }
    }
}
