//! What the page says, in order.

use maud::{Markup, html};

use super::table::{left_out, table};
use super::{charts, wait_graph};
use crate::Problem;
use crate::render::traces::{self, Trace};
use crate::render::words::{self, counted};
use crate::render::{retention_words, tables, urgency};
use crate::report::{Analysis, Heap, RetainedPart, Retainer, Retention, Waste};

const MOST_TYPES: usize = 50_000;
const MOST_ROWS: usize = 10_000;
const MOST_MESSAGES: usize = 100;
const MOST_FOLDS: usize = 300;
const MOST_LINES: usize = 200;

pub struct Section {
    pub title: &'static str,
    pub summary: String,
    pub body: Markup,
}

impl Section {
    pub fn id(&self) -> String {
        self.title.to_lowercase().replace(' ', "-")
    }
}

pub fn all(report: &Analysis) -> Vec<Section> {
    let sections = [
        partial(report),
        Some(findings(report)),
        exceptions(report),
        wait_graph::draw(report).map(|body| Section { title: "Waits", summary: "Who waits for whom".into(), body }),
        Some(heap(report.heap.as_ref())),
        report.retained.as_ref().map(retained),
        report.retained.as_ref().and_then(|retention| retention.waste.as_ref()).map(waste),
        report.heap.as_ref().map(types),
        locks(report),
        Some(threads(report)),
        stacks(report),
        headers(report),
        Some(modules(report)),
        notes(report),
    ];
    sections.into_iter().flatten().collect()
}

fn messages(problems: &[Problem], noun: &str) -> Markup {
    html! {
        ul.messages {
            @for problem in problems.iter().take(MOST_MESSAGES) {
                li { b { (words::problem_code(problem)) } ": " (problem.message) }
            }
        }
        (left_out(problems.len(), MOST_MESSAGES, noun))
    }
}

fn partial(report: &Analysis) -> Option<Section> {
    let summary = words::partial(&report.envelope)?;
    Some(Section { title: "Partial result", summary, body: messages(&report.envelope.problems, "problem") })
}

fn findings(report: &Analysis) -> Section {
    let body = html! {
        @if report.findings.is_empty() { p.card { (words::no_findings(&report.envelope)) } }
        @for finding in report.findings.iter().take(MOST_MESSAGES) {
            @let severity = words::severity(finding.severity);
            article.card.finding.(severity) {
                h3 { span.badge { (severity) } " " code { (finding.code) } }
                p { (finding.message) }
            }
        }
        (left_out(report.findings.len(), MOST_MESSAGES, "finding"))
    };
    Section { title: "Findings", summary: String::new(), body }
}

fn lines(lines: &[String], noun: &str) -> Markup {
    html! {
        @if !lines.is_empty() { ol.lines { @for line in lines.iter().take(MOST_LINES) { li { (line) } } } }
        (left_out(lines.len(), MOST_LINES, noun))
    }
}

/// The first `open` are unfolded.
fn folded_traces(traces: &[Trace], noun: &str, open: usize) -> Markup {
    html! {
        @for (index, trace) in traces.iter().take(MOST_FOLDS).enumerate() {
            details.card open[index < open] {
                summary { b { (trace.title) } ": " (trace.subject) }
                @if trace.frames.is_empty() { p.muted { "No trace was recorded." } }
                (lines(&words::frames(trace.frames), "frame"))
            }
        }
        (left_out(traces.len(), MOST_FOLDS, noun))
    }
}

fn exceptions(report: &Analysis) -> Option<Section> {
    let exceptions = traces::exceptions(urgency::threads(report));
    let body = folded_traces(&exceptions, "exception", 3);
    (!exceptions.is_empty()).then(|| Section { title: "Exceptions", summary: words::exceptions(report), body })
}

fn heap(heap: Option<&Heap>) -> Section {
    let body = html! {
        @if let Some(heap) = heap { (charts::generations(heap)) (charts::treemap(heap)) }
        @else { p.card { (words::NO_HEAP) } }
    };
    Section { title: "Heap", summary: heap.map(words::heap).unwrap_or_default(), body }
}

fn types(heap: &Heap) -> Section {
    let summary = counted(heap.types.len() as u64, "type");
    Section { title: "Types", summary, body: table(tables::types(heap), MOST_TYPES) }
}

fn retained(retention: &Retention) -> Section {
    let fold = |retainer: &Retainer, open: bool| {
        html! {
            details.card.retainer open[open] {
                summary {
                    (charts::meter(retainer.retained_bytes, retention.reachable.bytes))
                    b { (words::amount(retainer.retained_bytes, retainer.retained_objects)) }
                    " kept by " code { (retainer.type_name) " " (retainer.address) }
                }
                h3 { "Path from a root" }
                (lines(&retainer.path.iter().map(retention_words::step).collect::<Vec<_>>(), "step"))
                @if !retainer.holds.is_empty() {
                    h3 { "What it holds" }
                    (lines(&retainer.holds.iter().map(words::held).collect::<Vec<_>>(), "type"))
                }
                @if !retainer.parts.is_empty() {
                    h3 { "Where it gathers" }
                    (lines(&retainer.parts.iter().map(part).collect::<Vec<_>>(), "part"))
                }
            }
        }
    };
    let body = html! {
        @for (index, retainer) in retention.retainers.iter().take(MOST_FOLDS).enumerate() { (fold(retainer, index == 0)) }
        (left_out(retention.retainers.len(), MOST_FOLDS, "retainer"))
        (table(tables::retaining_types(retention), MOST_ROWS))
    };
    Section { title: "Retained", summary: words::reachability(retention), body }
}

fn part(part: &RetainedPart) -> String {
    let steps: Vec<_> = part.path.iter().map(retention_words::step).collect();
    format!("{} at {}", words::amount(part.retained_bytes, part.retained_objects), steps.join(" → "))
}

fn waste(waste: &Waste) -> Section {
    let body = html! { (table(tables::waste(waste), MOST_ROWS)) (table(tables::duplicate_strings(waste), MOST_ROWS)) };
    Section { title: "Waste", summary: words::WASTE.into(), body }
}

fn locks(report: &Analysis) -> Option<Section> {
    let summary = words::locks(report)?;
    Some(Section { title: "Locks", summary, body: table(tables::locks(urgency::locks(report)), MOST_ROWS) })
}

fn threads(report: &Analysis) -> Section {
    let body = table(tables::threads(urgency::threads(report)), MOST_ROWS);
    Section { title: "Threads", summary: words::threads(report), body }
}

fn stacks(report: &Analysis) -> Option<Section> {
    let stacks = traces::stacks(urgency::threads(report));
    let summary = counted(stacks.len() as u64, "distinct stack");
    (!stacks.is_empty()).then(|| Section { title: "Stacks", summary, body: folded_traces(&stacks, "stack", 2) })
}

fn headers(report: &Analysis) -> Option<Section> {
    let headers = report.headers.as_ref()?;
    let body = table(tables::headers(headers), MOST_ROWS);
    Some(Section { title: "Headers", summary: words::header_counts(headers.counts), body })
}

fn modules(report: &Analysis) -> Section {
    let summary = counted(report.modules.len() as u64, "module");
    Section { title: "Modules", summary, body: table(tables::modules(&report.modules), MOST_ROWS) }
}

fn notes(report: &Analysis) -> Option<Section> {
    let notes = &report.envelope.notes;
    (!notes.is_empty()).then(|| Section { title: "Notes", summary: String::new(), body: messages(notes, "note") })
}
