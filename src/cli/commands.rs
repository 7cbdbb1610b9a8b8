//! Runs each command that reads a dump, and writes its result.

use std::io;
use std::path::{Path, PathBuf};

use clrdump::analysis::{self, Input, ObjectFilter, Session, Settings, TypeFilter};
use clrdump::heap::{Census, Collect};
use clrdump::render::text::Text;
use clrdump::render::{self, TypeOrder};
use clrdump::report::{Analysis, Envelope, Saved, SavedHeap};
use clrdump::{Error, ErrorCode, Result};
use serde::Serialize;

use super::args::{Analyze, Command, Format};
use super::batch;
use super::gate::Exit;
use super::output::{self, Out, Outputs};
use super::progress::Bar;

pub struct Job {
    pub settings: Settings,
    pub json: bool,
    pub verbose: bool,
    pub bar: Bar,
}

impl Job {
    pub fn run(&self, command: &Command) -> Result<Exit> {
        match command {
            Command::Analyze(analyze) => self.analyze(analyze),
            Command::Stats { source, filter, sort, limit } => {
                self.session(&source.input(), Collect::COUNTS, |session, census| {
                    let mut report = session.stats(&census?, &filter.types());
                    if self.json {
                        report.filtered |= limit.is_some_and(|limit| limit < report.heap.types.len());
                        sort.unwrap_or(TypeOrder::LARGEST_FIRST).apply(&mut report.heap.types, *limit);
                    }
                    self.print(&report, &report.envelope, |text| text.stats(&report, sort.unwrap_or_default(), *limit))
                })
            }
            Command::Objects { source, filter, min_size, header } => {
                self.session(&source.input(), Collect::HEADERS, |session, census| {
                    let report = session
                        .objects(census?, ObjectFilter { types: filter.types(), min_size: *min_size, header: *header });
                    let json = |out: &mut Out| {
                        render::json::write_objects(out, &report.envelope, |rows| {
                            report.objects.try_for_each(|row| rows.write(row))
                        })
                    };
                    self.print_either(&report.envelope, json, |text| {
                        text.object_titles()?;
                        report.objects.try_for_each(|row| text.object_row(row))
                    })
                })
            }
            Command::Inspect { dump, address, .. } => {
                self.session(&Input::Dump(dump.clone()), Collect::HEADERS, |session, census| {
                    let report = session.inspect(census?, *address)?;
                    self.print(&report, &report.envelope, |text| text.inspect(&report))
                })
            }
            Command::Locks { source, gates } => self.session(&source.input(), Collect::HEADERS, |session, census| {
                let report = session.locks(census?);
                self.print(&report, &report.envelope, |text| text.locks(&report))?;
                Ok(Exit::of(&report.envelope, &report.findings, &gates.fail_on))
            }),
            Command::Threads { source, gates } => self.session(&source.input(), Collect::HEADERS, |session, census| {
                let report = session.threads(census)?;
                self.print(&report, &report.envelope, |text| text.threads(&report))?;
                Ok(Exit::of(&report.envelope, &report.findings, &gates.fail_on))
            }),
            Command::Retained { dump, limit, gates, .. } => {
                self.session(&Input::Dump(dump.clone()), Collect::COUNTS.with_starts(), |session, census| {
                    let report = session.retained(&census?, *limit)?;
                    self.print(&report, &report.envelope, |text| text.retained(&report))?;
                    Ok(Exit::of(&report.envelope, &report.findings, &gates.fail_on))
                })
            }
            Command::Roots { dump, address, type_name, limit, .. } => {
                self.session(&Input::Dump(dump.clone()), Collect::COUNTS.with_starts(), |session, census| {
                    let report = match address {
                        Some(address) => session.roots_of_object(&census?, *address),
                        None => session.roots_of_type(&census?, type_name.as_deref().unwrap_or_default(), *limit),
                    }?;
                    self.print(&report, &report.envelope, |text| text.roots(&report))
                })
            }
            Command::Diff { old, new, limit, .. } => {
                let report = analysis::diff(self.heap(old)?, self.heap(new)?, *limit)?;
                self.print(&report, &report.envelope, |text| text.diff(&report))
            }
            Command::Schema { .. } | Command::Completions { .. } => Ok(Exit::Usage),
        }
    }

    fn session<T>(
        &self,
        input: &Input,
        collect: Collect,
        job: impl FnOnce(&Session, Result<Census>) -> Result<T>,
    ) -> Result<T> {
        let result = Session::run(input, &self.settings, collect, &self.bar, |session, census| {
            if self.verbose {
                output::print_diagnostic(
                    "DAC",
                    &session.runtime.dac.as_ref().map_or("none".into(), |path| path.to_string_lossy()),
                );
            }
            job(session, census)
        });
        result.map_err(|error| match input {
            Input::Dump(path) if error.code == ErrorCode::NotADump && Saved::open(path).is_some() => about(
                path,
                Error::new(
                    ErrorCode::NotADump,
                    "not a dump: the file is JSON. Only `analyze` and `diff` read saved reports",
                ),
            ),
            Input::Dump(path) if error.code != ErrorCode::Unwritable => about(path, error),
            _ => error,
        })
    }

    fn print(
        &self,
        report: &impl Serialize,
        envelope: &Envelope,
        text: impl FnOnce(&mut Text) -> io::Result<()>,
    ) -> Result<Exit> {
        self.print_either(envelope, |out| render::json::write(out, report), text)
    }

    fn print_either(
        &self,
        envelope: &Envelope,
        json: impl FnOnce(&mut Out) -> io::Result<()>,
        text: impl FnOnce(&mut Text) -> io::Result<()>,
    ) -> Result<Exit> {
        self.bar.finish();
        output::to_stdout(
            |out| {
                if self.json { json(out) } else { text(&mut Text::new(out, output::stdout_is_colored())) }
            },
        )?;
        output::print_problems(envelope, !self.json);
        Ok(Exit::of(envelope, &[], &[]))
    }

    fn heap(&self, path: &Path) -> Result<SavedHeap> {
        if let Some(saved) = Saved::open(path) {
            return saved.heap().map_err(|error| about(path, error));
        }
        let report = self.session(&Input::Dump(path.into()), Collect::COUNTS, |session, census| {
            Ok(session.stats(&census?, &TypeFilter::default()))
        })?;
        Ok(SavedHeap { envelope: report.envelope, heap: Some(report.heap), filtered: false })
    }

    fn analysis(&self, analyze: &Analyze, input: &Input) -> Result<Analysis> {
        if let Input::Dump(path) = input
            && let Some(saved) = Saved::open(path)
        {
            let mut report = saved.analysis().map_err(|error| about(path, error))?;
            if analyze.wants_retention() && report.retained.is_none() {
                let message = "this report was saved without --retained, so it cannot say what keeps the memory alive, or whether there is a leak_suspect. Give the dump, or a report made with `clrdump analyze --retained`";
                return Err(about(path, Error::new(ErrorCode::BadReport, message)));
            }
            if !self.settings.show_values {
                report.remove_values();
            }
            return Ok(Analysis { input: None, ..report });
        }
        let collect = if analyze.wants_retention() { Collect::HEADERS.with_starts() } else { Collect::HEADERS };
        self.session(input, collect, |session, census| match analyze.wants_retention() {
            true => session.analysis_with_retention(census),
            false => session.analysis(census),
        })
    }

    fn analyze(&self, analyze: &Analyze) -> Result<Exit> {
        let mut report = self
            .analysis(analyze, &analyze.pid.map_or_else(|| Input::Dump(analyze.inputs[0].clone()), Input::Process))?;
        self.bar.finish();
        let Outputs(outputs) = Outputs::of(analyze, &analyze.inputs)?;
        for output in &outputs {
            output.write(|out| output.render(out, &mut report))?;
        }
        output::print_problems(&report.envelope, outputs.iter().any(|output| output.format == Format::Text));
        Ok(Exit::of(&report.envelope, &report.findings, &analyze.gates.fail_on))
    }

    /// Writes one input's line of JSON, be it a report or an error.
    pub fn batch_line(&self, command: &Command, input: PathBuf) -> Result<Exit> {
        let Command::Analyze(analyze) = command else { return Ok(Exit::Usage) };
        let result = self.analysis(analyze, &Input::Dump(input.clone()));
        self.bar.finish();
        match result {
            Ok(report) => {
                let mut report = Analysis { input: Some(input.to_string_lossy().into()), ..report };
                output::to_stdout(|out| render::json::write_analysis(out, &mut report))?;
                Ok(Exit::of(&report.envelope, &report.findings, &analyze.gates.fail_on))
            }
            Err(error) => output::to_stdout(|out| batch::write_failure(out, &input, error)).map(|()| Exit::NoResult),
        }
    }
}

fn about(path: &Path, error: Error) -> Error {
    Error { message: format!("{}: {}", path.display(), error.message), ..error }
}
