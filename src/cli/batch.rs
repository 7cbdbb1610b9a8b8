//! `analyze` on several inputs, each in a child process of its own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use clrdump::report::BatchLine;
use clrdump::{Error, ErrorCode, Result};

use super::args::{Analyze, DumpCommand, Format};
use super::commands::write_failure;
use super::diagnostics::wrong_usage;
use super::exit::Exit;
use super::output::Output;
use super::supervisor::{BatchItem, supervise};
use super::{folder, sink};

pub fn is_batch(analyze: &Analyze) -> bool {
    analyze.inputs.len() > 1 || analyze.inputs.iter().any(|input| input.is_dir())
}

/// Each file, and each folder that gives none with the reason.
fn expand(inputs: &[PathBuf]) -> (Vec<PathBuf>, Vec<Result<()>>) {
    let one = |input: &PathBuf| match input.is_dir().then(|| folder::inputs(input)) {
        Some(Ok(files)) => files.into_iter().map(|file| (file, Ok(()))).collect(),
        Some(Err(error)) => vec![(input.clone(), Err(error))],
        None => vec![(input.clone(), Ok(()))],
    };
    inputs.iter().flat_map(one).unzip()
}

pub fn run(command: &DumpCommand, analyze: &Analyze) -> Result<Exit> {
    let (inputs, usable) = expand(&analyze.inputs);
    let outputs = Output::all(analyze, &inputs)?;
    if outputs.iter().any(|output| matches!(output.format, Format::Markdown | Format::Html)) {
        wrong_usage("Markdown and HTML take one input. Give one dump, or use --json or text");
    }
    let (line, mut all_lines) = (tempfile::tempfile().map_err(no_room)?, tempfile::tempfile().map_err(no_room)?);
    // On stdout, each line goes out as soon as it is ready.
    let streams = matches!(outputs[..], [Output { format: Format::Json, file: None }]);
    let mut exits = Vec::new();
    for (input, usable) in inputs.iter().zip(usable) {
        let exit = usable.and_then(|()| supervise(command, Some(BatchItem { input, line: &line })));
        let exit = exit.and_then(|exit| check_whole(&line).map(|()| exit).map_err(no_room));
        exits.push(exit.or_else(|error| replace_with_failure(&line, input, error)).map_err(no_room)?);
        let copy_to = |out: &mut dyn Write| io::copy(&mut rewound(&line)?, out).map(drop);
        if streams { sink::to_stdout(|out| copy_to(out))? } else { copy_to(&mut all_lines).map_err(no_room)? }
    }
    for output in outputs.iter().filter(|_| !streams) {
        output.write(|out| {
            let mut lines = BufReader::new(rewound(&all_lines)?);
            if output.format == Format::Json {
                return io::copy(&mut lines, out).map(drop);
            }
            let lines = serde_json::Deserializer::from_reader(lines).into_iter();
            output.text(out).batch(&lines.collect::<serde_json::Result<Vec<BatchLine>>>()?)
        })?;
    }
    Ok(Exit::of_batch(&exits))
}

/// A child that runs out of room leaves half a line.
fn check_whole(mut line: &File) -> io::Result<()> {
    let mut last = [0];
    match line.seek(SeekFrom::End(-1)).and_then(|_| line.read_exact(&mut last)) {
        Ok(()) if last == *b"\n" => Ok(()),
        _ => Err(io::Error::other("the report did not fit")),
    }
}

fn replace_with_failure(line: &File, input: &Path, error: Error) -> io::Result<Exit> {
    line.set_len(0)?;
    write_failure(&mut rewound(line)?, input, error).map(|()| Exit::NoResult)
}

fn no_room(error: io::Error) -> Error {
    Error::new(
        ErrorCode::Unwritable,
        format!("cannot use a temporary file: {error}. Point TMPDIR or TEMP at a folder with room"),
    )
}

fn rewound(mut file: &File) -> io::Result<&File> {
    file.rewind().map(|()| file)
}
