//! `analyze` on several inputs, each in a child process of its own.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use clrdump::render::{self, text::Text};
use clrdump::report::{BatchLine, FailedInput, Saved};
use clrdump::target::begins_as_dump;
use clrdump::{Error, ErrorCode, Result};

use super::args::{Analyze, Command, Format};
use super::gate::Exit;
use super::output::{self, Outputs};
use super::supervisor::{BatchItem, supervise};
use super::wrong_usage;

pub fn is_batch(analyze: &Analyze) -> bool {
    analyze.inputs.len() > 1 || analyze.inputs.iter().any(|input| input.is_dir())
}

pub fn write_failure(out: &mut impl Write, input: &Path, error: Error) -> io::Result<()> {
    output::print_error(&error);
    render::json::write(out, &FailedInput { input: input.to_string_lossy().into(), error })
}

/// A folder stands for the dumps in it or, if it has none, for its saved reports. A file that is named
/// like a dump counts as one, so that a broken dump is reported and not passed over.
fn expand(input: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = input
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .collect();
    files.sort();
    let is_named_as_dump = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut parts =
            name.rsplit('.').filter(|part| !["gz", "zst", "zip"].contains(part) && part.parse::<u64>().is_err());
        parts.next().is_some_and(|part| ["dmp", "mdmp", "hdmp", "dump", "core", "coredump"].contains(&part))
    };
    let (dumps, mut others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|path| is_named_as_dump(path) || begins_as_dump(path));
    others.retain(|path| dumps.is_empty() && Saved::open(path).is_some());
    [dumps, others].into_iter().find(|found| !found.is_empty()).unwrap_or_else(|| vec![input.to_owned()])
}

pub fn run(command: &Command, analyze: &Analyze) -> Result<Exit> {
    let inputs: Vec<PathBuf> = analyze.inputs.iter().flat_map(|input| expand(input)).collect();
    let Outputs(outputs) = Outputs::of(analyze, &inputs)?;
    if outputs.iter().any(|output| matches!(output.format, Format::Markdown | Format::Html)) {
        wrong_usage("Markdown and HTML take one input. Give one dump, or use --json or text".into());
    }
    let no_room = |error: io::Error| {
        Error::new(
            ErrorCode::Unwritable,
            format!("cannot use a temporary file: {error}. Point TMPDIR or TEMP at a folder with room"),
        )
    };
    let (line, mut all_lines) = (tempfile::tempfile().map_err(no_room)?, tempfile::tempfile().map_err(no_room)?);
    // On stdout, each line goes out as soon as it is ready.
    let streams = analyze.output.is_empty() && outputs[0].format == Format::Json;
    let mut exits = Vec::new();
    for input in &inputs {
        exits.push(match supervise(command, Some(BatchItem { input, line: &line })) {
            Ok(exit) => exit,
            Err(error) => line
                .set_len(0)
                .and_then(|()| write_failure(&mut rewound(&line)?, input, error))
                .map(|()| Exit::NoResult)
                .map_err(no_room)?,
        });
        let copy_to = |out: &mut dyn Write| io::copy(&mut rewound(&line)?, out).map(drop);
        if streams { output::to_stdout(|out| copy_to(out))? } else { copy_to(&mut all_lines).map_err(no_room)? }
    }
    for output in outputs.iter().filter(|_| !streams) {
        output.write(|out| {
            let mut lines = BufReader::new(rewound(&all_lines)?);
            if output.format == Format::Json {
                return io::copy(&mut lines, out).map(drop);
            }
            let lines = serde_json::Deserializer::from_reader(lines)
                .into_iter()
                .collect::<serde_json::Result<Vec<BatchLine>>>()?;
            Text::new(out, output.is_colored()).batch(&lines)
        })?;
    }
    Ok(Exit::of_batch(&exits))
}

fn rewound(mut file: &File) -> io::Result<&File> {
    file.rewind().map(|()| file)
}
