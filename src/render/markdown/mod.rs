//! Markdown for a ticket: findings first, details folded, and short enough for one comment.

mod blocks;
mod escape;

use std::io::{self, Write};

use blocks::folded;

use super::words::{self, counted};
use super::{retention_words, tables, traces, urgency};
use crate::Problem;
use crate::report::{Analysis, Finding, Heap, Retainer, Retention, Waste};

/// The most bytes of each part. GitHub takes 65,536 characters in a comment, and the author needs some.
mod budget {
    pub const PROBLEMS: usize = 4_500;
    pub const FINDINGS: usize = 8_000;
    pub const EXCEPTIONS: usize = 7_000;
    pub const RETAINERS: usize = 6_000;
    pub const STACKS: usize = 7_000;
    pub const NOTES: usize = 1_500;
    pub const LARGE_TABLE: usize = 4_000;
    pub const SMALL_TABLE: usize = 2_000;
    /// Headings, summaries, the four rows of waste, and the four clipped lines that identify the dump.
    const REST: usize = 5_500;

    const LISTS: usize = PROBLEMS + FINDINGS + EXCEPTIONS + RETAINERS + STACKS + NOTES;
    const _: () = assert!(LISTS + 2 * LARGE_TABLE + 6 * SMALL_TABLE + REST < 60_000);
}

const MESSAGE_BYTES: usize = 1_400;
const MOST_ROWS: usize = 40;

pub fn write(out: &mut impl Write, report: &Analysis) -> io::Result<()> {
    let parts = [
        Some(format!("## {}\n", escape::prose(&words::process(report), escape::NAME_BYTES))),
        partial(report),
        Some(findings(report)),
        Some(identity(report)),
        exceptions(report),
        Some(report.heap.as_ref().map_or_else(|| format!("{}\n", words::NO_HEAP), heap)),
        report.retained.as_ref().map(retained),
        report.retained.as_ref().and_then(|retention| retention.waste.as_ref()).map(waste),
        locks(report),
        Some(threads(report)),
        stacks(report),
        headers(report),
        Some(modules(report)),
        notes(report),
        Some(footer(report)),
    ];
    out.write_all(parts.into_iter().flatten().collect::<Vec<_>>().join("\n").as_bytes())
}

fn messages(problems: &[Problem], noun: &str, budget: usize) -> String {
    let item = |problem: &Problem| {
        format!("- **{}**: {}\n", words::problem_code(problem), escape::prose(&problem.message, MESSAGE_BYTES))
    };
    blocks::list(problems.iter().map(item), noun, budget)
}

fn partial(report: &Analysis) -> Option<String> {
    let summary = words::partial(&report.envelope)?;
    let problems = messages(&report.envelope.problems, "problem", budget::PROBLEMS);
    Some(format!("### ⚠️ Partial result\n\n{summary}\n\n{problems}"))
}

fn findings(report: &Analysis) -> String {
    let item = |finding: &Finding| {
        let message = escape::prose(&finding.message, MESSAGE_BYTES);
        format!("- **{}** `{}`: {message}\n", words::severity(finding.severity), finding.code)
    };
    let body = match report.findings.as_slice() {
        [] => format!("{}\n", words::no_findings(&report.envelope)),
        findings => blocks::list(findings.iter().map(item), "finding", budget::FINDINGS),
    };
    format!("### Findings\n\n{body}")
}

fn identity(report: &Analysis) -> String {
    let facts = [
        ("Dump", Some(words::dump(report))),
        ("Signature", report.signature.clone()),
        ("Command line", report.process.command_line.clone()),
    ];
    let line = |(label, text): (&str, Option<String>)| {
        Some(format!("- {label}: {}\n", escape::prose(&text?, escape::NAME_BYTES)))
    };
    format!("### Details\n\n{}", facts.into_iter().filter_map(line).collect::<String>())
}

fn exceptions(report: &Analysis) -> Option<String> {
    let exceptions = traces::exceptions(urgency::threads(report));
    let body = blocks::traces(&exceptions, "exception", budget::EXCEPTIONS);
    (!exceptions.is_empty()).then(|| folded("Exceptions", &words::exceptions(report), &body))
}

fn heap(heap: &Heap) -> String {
    let generations = blocks::table(tables::generations(heap), MOST_ROWS, budget::SMALL_TABLE);
    let types = blocks::table(tables::types(heap), MOST_ROWS, budget::LARGE_TABLE);
    folded("Heap", &words::heap(heap), &format!("{generations}\n{types}"))
}

fn retained(retention: &Retention) -> String {
    let block = |retainer: &Retainer| {
        let path: Vec<_> = retainer.path.iter().map(retention_words::step).collect();
        format!(
            "**{}** kept by {} `{}`\n\n{}\n",
            words::amount(retainer.retained_bytes, retainer.retained_objects),
            escape::name(&retainer.type_name),
            retainer.address,
            blocks::verbatim(&path, "step")
        )
    };
    let retainers = blocks::list(retention.retainers.iter().map(block), "retainer", budget::RETAINERS);
    let types = blocks::table(tables::retaining_types(retention), MOST_ROWS, budget::SMALL_TABLE);
    folded("Retained memory", &words::reachability(retention), &format!("{retainers}\n{types}"))
}

fn waste(waste: &Waste) -> String {
    let [kinds, strings] = [tables::waste(waste), tables::duplicate_strings(waste)]
        .map(|table| blocks::table(table, MOST_ROWS, budget::SMALL_TABLE));
    folded("Waste", words::WASTE, &format!("{kinds}\n{strings}"))
}

fn locks(report: &Analysis) -> Option<String> {
    let summary = words::locks(report)?;
    Some(folded(
        "Locks",
        &summary,
        &blocks::table(tables::locks(urgency::locks(report)), MOST_ROWS, budget::SMALL_TABLE),
    ))
}

fn threads(report: &Analysis) -> String {
    let table = blocks::table(tables::threads(urgency::threads(report)), MOST_ROWS, budget::LARGE_TABLE);
    folded("Threads", &words::threads(report), &table)
}

fn stacks(report: &Analysis) -> Option<String> {
    let stacks = traces::stacks(urgency::threads(report));
    let body = blocks::traces(&stacks, "stack", budget::STACKS);
    (!stacks.is_empty()).then(|| folded("Stacks", &counted(stacks.len() as u64, "distinct stack"), &body))
}

fn headers(report: &Analysis) -> Option<String> {
    let headers = report.headers.as_ref()?;
    let table = blocks::table(tables::headers(headers), MOST_ROWS, budget::SMALL_TABLE);
    Some(folded("Headers", &words::header_counts(headers.counts), &table))
}

fn modules(report: &Analysis) -> String {
    let table = blocks::table(tables::modules(&report.modules), MOST_ROWS, budget::SMALL_TABLE);
    folded("Modules", &counted(report.modules.len() as u64, "module"), &table)
}

fn notes(report: &Analysis) -> Option<String> {
    let notes = &report.envelope.notes;
    let summary = counted(notes.len() as u64, "note");
    (!notes.is_empty()).then(|| folded("Notes", &summary, &messages(notes, "note", budget::NOTES)))
}

fn footer(report: &Analysis) -> String {
    const VERSION_BYTES: usize = 40;
    let version = escape::prose(&report.tool.version, VERSION_BYTES);
    format!("Made by clrdump {version}. What is left out or ends in … here is whole in the JSON report.\n")
}
