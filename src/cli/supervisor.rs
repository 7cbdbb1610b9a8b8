//! Runs the analysis in a child process. The DAC is foreign code that crashes and hangs on damaged
//! dumps, and a mapped file can shrink; this process outlives both.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::process::{self, ExitStatus, Stdio};

use clrdump::clr::ReaderChoice;
use clrdump::{Error, ErrorCode, Result};

use super::args::DumpCommand;
use super::exit::Exit;
use super::worker::{self, Assignment};

/// One of several inputs, and the file that takes its line of JSON.
pub struct BatchItem<'a> {
    pub input: &'a Path,
    pub line: &'a File,
}

pub fn supervise(command: &DumpCommand, item: Option<BatchItem>) -> Result<Exit> {
    let files = item.as_ref().map_or_else(|| command.files(), |item| vec![item.input.to_owned()]);
    let lengths = |files: &[PathBuf]| {
        files.iter().map(|file| file.metadata().map_or(0, |metadata| metadata.len())).collect::<Vec<_>>()
    };
    let (before, reader) = (lengths(&files), command.reading().reader);
    let mut assignment =
        Assignment { batch_input: item.as_ref().map(|item| item.input.to_owned()), after_dac_failure: false };
    loop {
        let crashed = |message: String| Error::new(ErrorCode::Crashed, message);
        let status = run_child(&assignment, item.as_ref().map(|item| item.line))
            .map_err(|error| crashed(format!("cannot start the analysis: {error}")))?;
        if let Some(exit) = status.code().and_then(Exit::from_code) {
            return Ok(exit);
        }
        if let Some((file, _)) =
            files.iter().zip(lengths(&files).into_iter().zip(&before)).find(|(_, (now, before))| now < before)
        {
            let message = format!(
                "{}: the file shrank while it was being read. Wait until it is written whole, and run clrdump again",
                file.display()
            );
            return Err(Error::new(ErrorCode::Unreadable, message));
        }
        let how =
            if status.code() == Some(worker::DAC_HUNG) { "hung".to_owned() } else { format!("crashed ({status})") };
        match may_be_the_dac(status).then_some(reader) {
            Some(ReaderChoice::Auto) if !assignment.after_dac_failure => assignment.after_dac_failure = true,
            Some(ReaderChoice::Dac) => {
                return Err(Error::new(
                    ErrorCode::DacFailed,
                    format!("the DAC {how} on this dump. Try --reader native, which needs no DAC"),
                ));
            }
            _ => {
                return Err(crashed(format!(
                    "the analysis {how}. If memory was not short, this is a fault in clrdump: please report it"
                )));
            }
        }
    }
}

/// A panic, an interrupt and the system's own killing of the child are not the DAC's doing.
fn may_be_the_dac(status: ExitStatus) -> bool {
    #[cfg(unix)]
    let is_fault = {
        use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
        matches!(
            std::os::unix::process::ExitStatusExt::signal(&status),
            Some(SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGTRAP)
        )
    };
    // On Windows, the exit code is then the exception's.
    #[cfg(windows)]
    let is_fault = status.code().is_some_and(i32::is_negative);
    is_fault || status.code() == Some(worker::DAC_HUNG)
}

fn run_child(assignment: &Assignment, line: Option<&File>) -> io::Result<ExitStatus> {
    let mut child = process::Command::new(std::env::current_exe()?);
    child.args(std::env::args_os().skip(1)).envs(assignment.environment()).stdin(Stdio::piped());
    if let Some(mut line) = line {
        line.set_len(0)?;
        line.rewind()?;
        child.stdout(line.try_clone()?);
    }
    let mut child = child.spawn()?;
    // The child ends when this pipe closes, which it does however this process ends.
    let _lifeline = child.stdin.take();
    child.wait()
}
