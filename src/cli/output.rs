//! Where `analyze` writes, and in which format.

use std::io;
use std::path::{Path, PathBuf};

use clrdump::Result;
use clrdump::render::{self, text::Text};
use clrdump::report::Analysis;
use clrdump::target::begins_as_dump;
use same_file::{Handle, is_same_file};

use super::args::{Analyze, Format};
use super::diagnostics::wrong_usage;
use super::sink::{self, Out};

pub struct Output {
    pub format: Format,
    /// `None` for stdout.
    pub file: Option<PathBuf>,
}

impl Output {
    /// Refuses those that would harm an input or cannot be written.
    pub fn all(analyze: &Analyze, inputs: &[PathBuf]) -> Result<Vec<Self>> {
        let asked = analyze.format.or(analyze.reading.json.then_some(Format::Json));
        let stdout = || Self { format: asked.unwrap_or(Format::Text), file: None };
        let output = |path: &PathBuf| {
            let shown = path.display();
            if path == "-" {
                return Ok(stdout());
            }
            if path.is_file()
                && (inputs.iter().any(|input| is_same_file(input, path).unwrap_or(false)) || begins_as_dump(path))
            {
                wrong_usage(&format!("-o {shown} would overwrite an input or a dump. Choose another name"));
            }
            let format = if analyze.output.len() == 1 { asked.or(format_of(path)) } else { format_of(path).or(asked) };
            let format = format.unwrap_or_else(|| {
                wrong_usage(&format!(
                    "-o {shown} names no format. End it in .json, .md, .html or .txt, or add --format"
                ))
            });
            sink::check_writable(path)?;
            Ok(Self { format, file: (!is_redirected_stdout(path)).then(|| path.clone()) })
        };
        if analyze.output.is_empty() { Ok(vec![stdout()]) } else { analyze.output.iter().map(output).collect() }
    }

    pub fn write(&self, write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
        match &self.file {
            None => sink::to_stdout(write),
            Some(path) => sink::to_file(path, write),
        }
    }

    pub fn text<'o>(&self, out: &'o mut Out) -> Text<'o> {
        Text::new(out, self.file.is_none() && sink::stdout_is_colored())
    }

    pub fn render(&self, report: &Analysis) -> Result<()> {
        self.write(|out| match self.format {
            Format::Json => render::json::write(out, report),
            Format::Markdown => render::markdown::write(out, report),
            Format::Html => render::html::write(out, report),
            Format::Text => self.text(out).summary(report),
        })
    }
}

fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_lowercase().as_str() {
        "json" | "jsonl" | "ndjson" => Some(Format::Json),
        "md" | "markdown" => Some(Format::Markdown),
        "html" | "htm" => Some(Format::Html),
        "txt" | "text" => Some(Format::Text),
        _ => None,
    }
}

/// As in `-o /dev/stdout >>log`, where replacing the file would lose the log.
fn is_redirected_stdout(path: &Path) -> bool {
    path.is_file() && Handle::from_path(path).is_ok_and(|file| Handle::stdout().is_ok_and(|stdout| file == stdout))
}
