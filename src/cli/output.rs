//! Where results and diagnostics go.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anstream::{AutoStream, ColorChoice};
use clrdump::render::{self, plain, text::Text};
use clrdump::report::{Analysis, Envelope};
use clrdump::{Error, ErrorCode, Result};

use super::args::{Analyze, Format};
use super::wrong_usage;

pub type Out = BufWriter<Box<dyn Write>>;

/// The file that is being written under a temporary name.
static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Ends the process as an interrupt would, leaving no half-written file.
pub fn abandon() -> ! {
    let unfinished = UNFINISHED.lock().unwrap();
    unfinished.iter().for_each(|path| _ = fs::remove_file(path));
    super::worker::exit_at_once(130)
}

pub fn print_diagnostic(label: &str, message: &str) {
    _ = writeln!(io::stderr(), "{label}: {}", plain(message));
}

pub fn print_error(error: &Error) {
    let lines: Vec<_> = error.message.lines().map(plain).collect();
    _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
}

pub fn print_problems(envelope: &Envelope, with_notes: bool) {
    const MOST_PRINTED: usize = 12;
    envelope.problems.iter().take(MOST_PRINTED).for_each(|problem| print_diagnostic("problem", &problem.message));
    if let Some(more @ 1..) = envelope.problems.len().checked_sub(MOST_PRINTED) {
        print_diagnostic("problem", &format!("{more} more, which --json lists"));
    }
    envelope.notes.iter().filter(|_| with_notes).for_each(|note| print_diagnostic("note", &note.message));
}

pub fn stdout_is_colored() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

fn buffered(sink: impl Write + 'static, write: impl FnOnce(&mut Out) -> io::Result<()>) -> io::Result<()> {
    let mut out: Out = BufWriter::with_capacity(1 << 16, Box::new(sink));
    write(&mut out)?;
    out.flush()
}

/// A reader that has gone away, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    // An old Windows console needs its colours translated. Elsewhere the stream passes bytes on.
    let written = if stdout_is_colored() { buffered(anstream::stdout(), write) } else { buffered(io::stdout(), write) };
    written.or_else(|error| {
        if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(unwritable("the output", &error)) }
    })
}

fn unwritable(what: impl std::fmt::Display, error: &io::Error) -> Error {
    Error::new(
        ErrorCode::Unwritable,
        format!("cannot write {what}: {error}. Choose a folder that exists, is writable and has room"),
    )
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The file appears whole or not at all.
fn to_file(path: &Path, write: impl FnOnce(&mut Out) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return buffered(File::options().write(true).open(path)?, write);
    }
    // A link is written through, not replaced.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    _ = ctrlc::set_handler(|| abandon());
    let mut unfinished = UNFINISHED.lock().unwrap();
    let file = tempfile::Builder::new().prefix(".clrdump-").make_in(folder_of(&path), |name| File::create_new(name))?;
    *unfinished = Some(file.path().to_owned());
    drop(unfinished);
    existing.map_or(Ok(()), |existing| file.as_file().set_permissions(existing.permissions()))?;
    buffered(file.as_file().try_clone()?, write)?;
    Ok(file.persist(path).map(drop)?)
}

pub struct Output {
    pub format: Format,
    file: Option<PathBuf>,
}

impl Output {
    pub fn is_colored(&self) -> bool {
        self.file.is_none() && stdout_is_colored()
    }

    pub fn render(&self, out: &mut Out, report: &mut Analysis) -> io::Result<()> {
        match self.format {
            Format::Json => render::json::write_analysis(out, report),
            Format::Markdown => render::markdown::write(out, report),
            Format::Html => render::html::write(out, report),
            Format::Text => Text::new(out, self.is_colored()).summary(report),
        }
    }

    pub fn write(&self, write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
        match &self.file {
            None => to_stdout(write),
            Some(path) => to_file(path, write).map_err(|error| unwritable(path.display(), &error)),
        }
    }
}

/// Everywhere that `analyze` writes.
pub struct Outputs(pub Vec<Output>);

impl Outputs {
    pub fn of(analyze: &Analyze, inputs: &[PathBuf]) -> Result<Self> {
        let asked = analyze.format.or(analyze.reading.json.then_some(Format::Json));
        if analyze.output.is_empty() {
            return Ok(Self(vec![Output { format: asked.unwrap_or(Format::Text), file: None }]));
        }
        let to_file = |path: &PathBuf| {
            let inferred = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
                "json" | "jsonl" | "ndjson" => Some(Format::Json),
                "md" | "markdown" => Some(Format::Markdown),
                "html" | "htm" => Some(Format::Html),
                "txt" | "text" => Some(Format::Text),
                _ => None,
            };
            let (shown, format) =
                (path.display(), if analyze.output.len() == 1 { asked.or(inferred) } else { inferred.or(asked) });
            if path.is_file()
                && (inputs.iter().any(|input| same_file::is_same_file(input, path).unwrap_or(false))
                    || clrdump::target::begins_as_dump(path))
            {
                wrong_usage(format!("-o {shown} would overwrite an input or a dump. Choose another name"));
            }
            let format = format.unwrap_or_else(|| {
                wrong_usage(format!("-o {shown} names no format. End it in .json, .md, .html or .txt, or add --format"))
            });
            fs::metadata(folder_of(path)).map_err(|error| unwritable(shown, &error))?;
            Ok(Output { format, file: Some(path.clone()) })
        };
        analyze.output.iter().map(to_file).collect::<Result<_>>().map(Self)
    }
}
