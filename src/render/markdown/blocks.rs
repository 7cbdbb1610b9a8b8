//! Lists, tables and traces that keep within a number of bytes and say what they leave out.

use super::escape::{self, NAME_BYTES};
use crate::render::plain::clipped;
use crate::render::tables::{Content, Table};
use crate::render::traces::Trace;
use crate::render::words;

/// Room for the line that says what is left out.
const NOTICE_BYTES: usize = 80;

/// The first items that fit, and how many they are.
fn fitting(items: impl Iterator<Item = String>, budget: usize) -> (String, usize) {
    let (mut text, mut count) = (String::new(), 0);
    for item in items {
        if text.len() + item.len() + NOTICE_BYTES > budget {
            break;
        }
        text += &item;
        count += 1;
    }
    (text, count)
}

fn with_notice((text, shown): (String, usize), total: usize, noun: &str) -> String {
    if shown == total { text } else { format!("{text}\n_{}_\n", words::left_out(total - shown, noun)) }
}

pub fn list(items: impl ExactSizeIterator<Item = String>, noun: &str, budget: usize) -> String {
    let total = items.len();
    with_notice(fitting(items, budget), total, noun)
}

pub fn table(table: Table, most_rows: usize, budget: usize) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let titles = table.columns.iter().map(|&(title, _)| title.into());
    let rules = table.columns.iter().map(|&(_, content)| if content == Content::Number { "--:" } else { "---" }.into());
    let head = line(titles.collect()) + &line(rules.collect());
    let cell = |(text, &(_, content)): (&String, &(&str, Content))| match content {
        Content::Number | Content::Word => clipped(text, NAME_BYTES),
        Content::Hex | Content::Name => escape::cell(&escape::name(text)),
    };
    let rows = table.rows.take(most_rows).map(|row| line(row.iter().zip(&table.columns).map(cell).collect()));
    let (body, shown) = fitting(rows, budget.saturating_sub(head.len()));
    if table.row_count == 0 {
        words::none(table.noun) + "\n"
    } else {
        with_notice((head + &body, shown), table.row_count, table.noun)
    }
}

/// Lines of any text, in a fenced block.
pub fn verbatim(lines: &[String], noun: &str) -> String {
    const BLOCK_BYTES: usize = 2_500;
    if lines.is_empty() {
        return String::new();
    }
    let (text, shown) = fitting(lines.iter().map(|line| clipped(line, NAME_BYTES) + "\n"), BLOCK_BYTES);
    with_notice((escape::block(&text), shown), lines.len(), noun)
}

pub fn traces(traces: &[Trace], noun: &str, budget: usize) -> String {
    let block = |trace: &Trace| {
        let frames = verbatim(&words::frames(trace.frames), "frame");
        format!("**{}**: {}\n\n{frames}\n", trace.title, escape::name(&trace.subject))
    };
    list(traces.iter().map(block), noun, budget)
}

/// `summary` is HTML, so it holds no text from the dump.
pub fn folded(title: &str, summary: &str, body: &str) -> String {
    format!("<details>\n<summary><b>{title}</b>: {summary}</summary>\n\n{}\n\n</details>\n", body.trim_end())
}
