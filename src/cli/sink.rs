//! Writes to stdout, or to a file that appears whole or not at all.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anstream::{AutoStream, ColorChoice};
use clrdump::{Error, ErrorCode, Result};
use same_file::Handle;

use super::exit::exit_at_once;

pub type Out = BufWriter<Box<dyn Write>>;

/// The file that is being written under a temporary name.
static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Ends the process as an interrupt would, leaving no half-written file.
pub fn abandon() -> ! {
    let unfinished = UNFINISHED.lock().unwrap();
    unfinished.iter().for_each(|path| _ = fs::remove_file(path));
    exit_at_once(130)
}

pub fn stdout_is_colored() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

fn buffered(sink: impl Write + 'static, write: impl FnOnce(&mut Out) -> io::Result<()>) -> io::Result<()> {
    let mut out: Out = BufWriter::with_capacity(1 << 16, Box::new(sink));
    // A reader that has gone away, such as `head`, is no error.
    write(&mut out).and_then(|()| out.flush()).or_else(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    })
}

fn unwritable(what: impl Display, error: &io::Error) -> Error {
    Error::new(
        ErrorCode::Unwritable,
        format!("cannot write {what}: {error}. Choose a file that you may write, in a folder that exists and has room"),
    )
}

pub fn to_stdout(write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    // A Windows console needs its letters and colours translated. Elsewhere, `Stdout` would only search for line ends.
    let written = match io::stdout().is_terminal() {
        true => buffered(anstream::stdout(), write),
        false => Handle::stdout().and_then(|stdout| buffered(stdout.as_file().try_clone()?, write)),
    };
    written.map_err(|error| unwritable("the output", &error))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Changes nothing. A rename would replace even a file that is marked read-only.
pub fn check_writable(path: &Path) -> Result<()> {
    let checked = match path.is_file() || path.is_dir() {
        true => File::options().write(true).open(path).map(drop),
        false => fs::metadata(folder_of(path)).map(drop),
    };
    checked.map_err(|error| unwritable(path.display(), &error))
}

pub fn to_file(path: &Path, write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    let written = match fs::metadata(path) {
        Ok(device) if !device.is_file() => {
            File::options().write(true).open(path).and_then(|file| buffered(file, write))
        }
        existing => replace(path, existing.ok().map(|existing| existing.permissions()), write),
    };
    written.map_err(|error| unwritable(path.display(), &error))
}

fn replace(
    path: &Path,
    permissions: Option<fs::Permissions>,
    write: impl FnOnce(&mut Out) -> io::Result<()>,
) -> io::Result<()> {
    // A link is written through, not replaced.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    // This leaves alone a signal that is ignored, as under `nohup`.
    _ = ctrlc::try_set_handler(|| abandon());
    let mut unfinished = UNFINISHED.lock().unwrap();
    let file = tempfile::Builder::new().prefix(".clrdump-").make_in(folder_of(&path), |name| File::create_new(name))?;
    *unfinished = Some(file.path().to_owned());
    drop(unfinished);
    permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
    buffered(file.as_file().try_clone()?, write)?;
    Ok(file.persist(path).map(drop)?)
}
