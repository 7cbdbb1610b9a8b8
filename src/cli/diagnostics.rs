//! What goes to stderr.

use std::io::{self, Write};

use clap::error::ErrorKind;
use clrdump::Error;
use clrdump::render::plain;
use clrdump::report::Envelope;

pub fn print(label: &str, message: &str) {
    _ = writeln!(io::stderr(), "{label}: {}", plain(message));
}

/// Later lines are indented, so that a name with a line break in it cannot pass for another message.
pub fn print_error(error: &Error) {
    let lines: Vec<_> = error.message.lines().map(plain).collect();
    _ = writeln!(io::stderr(), "error: {}", lines.join("\n       "));
}

pub fn print_problems(envelope: &Envelope, with_notes: bool) {
    const MOST_PRINTED: usize = 12;
    envelope.problems.iter().take(MOST_PRINTED).for_each(|problem| print("problem", &problem.message));
    if let Some(more @ 1..) = envelope.problems.len().checked_sub(MOST_PRINTED) {
        print("problem", &format!("{more} more, which --json lists"));
    }
    envelope.notes.iter().filter(|_| with_notes).for_each(|note| print("note", &note.message));
}

pub fn wrong_usage(message: &str) -> ! {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{}\n", plain(message))).exit()
}
