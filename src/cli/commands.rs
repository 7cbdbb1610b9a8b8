//! Runs each command that reads a dump, and writes its result.

use std::io::{self, Write};
use std::path::Path;

use clrdump::analysis::{self, Input, Liveness, ObjectFilter, Session, Settings, TypeFilter};
use clrdump::heap::{Census, Collect};
use clrdump::render::text::Text;
use clrdump::render::{self, TypeOrder};
use clrdump::report::{Analysis, Envelope, FailedInput, Saved, SavedHeap};
use clrdump::{Error, ErrorCode, Result};
use serde::Serialize;

use super::args::{Analyze, DumpCommand, Format};
use super::exit::Exit;
use super::output::Output;
use super::progress::Bar;
use super::{diagnostics, sink};

pub struct Job {
    pub settings: Settings,
    pub json: bool,
    pub verbose: bool,
    pub bar: Bar,
}

impl Job {
    pub fn run(&self, command: &DumpCommand) -> Result<Exit> {
        match command {
            DumpCommand::Analyze(analyze) => self.analyze(analyze),
            DumpCommand::Stats { source, filter, sort, limit } => {
                self.stats(&source.input(), &filter.types(), *sort, *limit)
            }
            &DumpCommand::Objects { ref source, ref filter, min_size, header, live, dead } => {
                let liveness = live.then_some(Liveness::Live).or(dead.then_some(Liveness::Dead));
                self.objects(&source.input(), &ObjectFilter { types: filter.types(), min_size, header, liveness })
            }
            DumpCommand::Inspect { dump, address, .. } => {
                self.session(&Input::Dump(dump.clone()), Collect::HEADERS, |session, census| {
                    let report = session.inspect(census?, *address)?;
                    self.print(&report, &report.envelope, |text| text.inspect(&report))
                })
            }
            DumpCommand::Locks { source, gates } => {
                self.session(&source.input(), Collect::HEADERS, |session, census| {
                    let report = session.locks(census?);
                    let exit = self.print(&report, &report.envelope, |text| text.locks(&report))?;
                    Ok(gates.judge(&report.findings, exit))
                })
            }
            DumpCommand::Threads { source, gates } => {
                self.session(&source.input(), Collect::HEADERS, |session, census| {
                    let report = session.threads(census)?;
                    let exit = self.print(&report, &report.envelope, |text| text.threads(&report))?;
                    Ok(gates.judge(&report.findings, exit))
                })
            }
            DumpCommand::Retained { dump, limit, gates, .. } => {
                self.session(&Input::Dump(dump.clone()), Collect::COUNTS.with_starts(), |session, census| {
                    let report = session.retained(&census?, *limit)?;
                    let exit = self.print(&report, &report.envelope, |text| text.retained(&report))?;
                    Ok(gates.judge(&report.findings, exit))
                })
            }
            DumpCommand::Roots { dump, address, type_name, limit, .. } => {
                self.session(&Input::Dump(dump.clone()), Collect::COUNTS.with_starts(), |session, census| {
                    let report = match address {
                        Some(address) => session.roots_of_object(&census?, *address),
                        None => session.roots_of_type(&census?, type_name.as_deref().unwrap_or_default(), *limit),
                    }?;
                    self.print(&report, &report.envelope, |text| text.roots(&report))
                })
            }
            DumpCommand::Diff { old, new, limit, .. } => {
                let report = analysis::diff(self.heap(old)?, self.heap(new)?, *limit)?;
                self.print(&report, &report.envelope, |text| text.diff(&report))
            }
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
                self.bar.say("DAC", &session.runtime.dac.as_ref().map_or("none".into(), |path| path.to_string_lossy()));
            }
            job(session, census)
        });
        result.map_err(|error| match input {
            Input::Dump(path) if error.code == ErrorCode::NotADump && Saved::open(path).is_some() => {
                let message = "not a dump: the file is JSON. Only `analyze` and `diff` read saved reports";
                about(path, Error::new(ErrorCode::NotADump, message))
            }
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
        self.bar.finish();
        sink::to_stdout(|out| match self.json {
            true => render::json::write(out, report),
            false => text(&mut Text::new(out, sink::stdout_is_colored())),
        })?;
        diagnostics::print_problems(envelope, !self.json);
        Ok(Exit::of(envelope))
    }

    fn stats(&self, input: &Input, filter: &TypeFilter, sort: Option<TypeOrder>, limit: Option<usize>) -> Result<Exit> {
        self.session(input, Collect::COUNTS, |session, census| {
            let mut report = session.stats(&census?, filter);
            if report.heap.types.is_empty() && report.free.is_none() {
                self.explain_no_match(filter);
            }
            if self.json {
                report.filtered |= limit.is_some_and(|limit| limit < report.heap.types.len());
                sort.unwrap_or(TypeOrder::LARGEST_FIRST).apply(&mut report.heap.types, limit);
            }
            self.print(&report, &report.envelope, |text| text.stats(&report, sort.unwrap_or_default(), limit))
        })
    }

    fn objects(&self, input: &Input, filter: &ObjectFilter) -> Result<Exit> {
        self.session(input, filter.collect(), |session, census| {
            let report = session.objects(census?, filter)?;
            if report.objects.matches_no_type() {
                self.explain_no_match(&filter.types);
            }
            self.print(&report, &report.envelope, |text| {
                text.object_titles()?;
                report.objects.try_for_each(|row| text.object_row(row))
            })
        })
    }

    /// An empty result must not pass for proof that a misspelled type has no objects.
    fn explain_no_match(&self, filter: &TypeFilter) {
        if let Some(name) = &filter.name {
            let advice = "It takes part of a name as `stats` shows it, such as List<System.String>, with no wildcards";
            self.bar.say("note", &format!("nothing matches --type {name}. {advice}"));
        }
    }

    fn heap(&self, path: &Path) -> Result<SavedHeap> {
        if let Some(saved) = Saved::open(path) {
            return saved.heap().map_err(|error| about(path, error));
        }
        self.session(&Input::Dump(path.into()), Collect::COUNTS, |session, census| {
            Ok(session.stats(&census?, &TypeFilter::default()).into())
        })
    }

    fn analysis(&self, analyze: &Analyze, input: &Input) -> Result<Analysis> {
        if let Input::Dump(path) = input
            && let Some(saved) = Saved::open(path)
        {
            return self.reopen(analyze, &saved).map_err(|error| about(path, error));
        }
        if analyze.wants_retention() {
            self.session(input, Collect::HEADERS.with_starts(), |session, census| {
                session.analysis_with_retention(census)
            })
        } else {
            self.session(input, Collect::HEADERS, |session, census| session.analysis(census))
        }
    }

    fn reopen(&self, analyze: &Analyze, saved: &Saved) -> Result<Analysis> {
        let mut report = saved.analysis()?;
        if analyze.wants_retention() && report.retained.is_none() {
            let message = "this report was saved without --retained, so it cannot say what keeps the memory alive, or whether there is a leak_suspect. Give the dump, or a report made with `clrdump analyze --retained`";
            return Err(Error::new(ErrorCode::BadReport, message));
        }
        if !self.settings.show_values {
            report.remove_values();
        }
        Ok(Analysis { input: None, ..report })
    }

    fn analyze(&self, analyze: &Analyze) -> Result<Exit> {
        let outputs = Output::all(analyze, &analyze.inputs)?;
        let input = analyze.pid.map_or_else(|| Input::Dump(analyze.inputs[0].clone()), Input::Process);
        let report = self.analysis(analyze, &input)?;
        self.bar.finish();
        outputs.iter().try_for_each(|output| output.render(&report))?;
        diagnostics::print_problems(&report.envelope, outputs.iter().any(|output| output.format == Format::Text));
        Ok(analyze.gates.judge(&report.findings, Exit::of(&report.envelope)))
    }

    /// Writes one input's line of JSON, be it a report or an error.
    pub fn batch_line(&self, analyze: &Analyze, input: &Path) -> Result<Exit> {
        let result = self.analysis(analyze, &Input::Dump(input.into()));
        self.bar.finish();
        let mut report = match result {
            Ok(report) => Analysis { input: Some(input.to_string_lossy().into()), ..report },
            Err(error) => return sink::to_stdout(|out| write_failure(out, input, error)).map(|()| Exit::NoResult),
        };
        // The table of inputs shows none of the long lists.
        if Output::all(analyze, &[])?.iter().all(|output| output.format == Format::Text) {
            (report.heap, report.headers, report.locks, report.threads) = (None, None, None, Vec::new());
        }
        sink::to_stdout(|out| render::json::write(out, &report))?;
        Ok(analyze.gates.judge(&report.findings, Exit::of(&report.envelope)))
    }
}

pub fn write_failure(out: &mut impl Write, input: &Path, error: Error) -> io::Result<()> {
    diagnostics::print_error(&error);
    render::json::write(out, &FailedInput { input: input.to_string_lossy().into(), error })
}

fn about(path: &Path, error: Error) -> Error {
    Error { message: format!("{}: {}", path.display(), error.message), ..error }
}
