//! A table's first rows as markup, and all of them as JSON for the script, which a browser reads far faster.

use maud::{Markup, PreEscaped, html};

use crate::render::plain::clipped;
use crate::render::tables::{Content, Table};
use crate::render::words::{self, number};

const FIRST_ROWS: usize = 15;
pub const CELL_BYTES: usize = 2_000;

pub fn left_out(total: usize, most: usize, noun: &str) -> Markup {
    html! { @if total > most { p.cut { (words::left_out(total - most, noun)) } } }
}

fn class(content: Content) -> &'static str {
    match content {
        Content::Number => "number",
        Content::Hex => "hex",
        Content::Word => "word",
        Content::Name => "name",
    }
}

pub fn table(table: Table, most_rows: usize) -> Markup {
    let Table { noun, columns, row_count, rows } = table;
    let clip = |row: Vec<String>| row.iter().map(|cell| clipped(cell, CELL_BYTES)).collect();
    let rows: Vec<Vec<String>> = rows.take(most_rows).map(clip).collect();
    if rows.is_empty() {
        return html! { p.card { (words::none(noun)) } };
    }
    // With no `<` in it, nothing can end the script element early.
    let json = serde_json::json!(rows).to_string().replace('<', "\\u003c");
    html! {
        .card.table {
            .controls {
                input type="search" placeholder={ "Filter " (noun) "s" } aria-label={ "Filter " (noun) "s" } hidden;
                span role="status" { (number(rows.len().min(FIRST_ROWS) as u64)) " of " (number(rows.len() as u64)) " shown" }
            }
            .scroller {
                table {
                    thead { tr { @for &(title, content) in &columns { th.(class(content)) scope="col" { (title) } } } }
                    tbody {
                        @for row in rows.iter().take(FIRST_ROWS) {
                            tr { @for (cell, &(_, content)) in row.iter().zip(&columns) { td.(class(content)) { (cell) } } }
                        }
                    }
                }
            }
            button.more type="button" hidden { "Show more" }
            (left_out(row_count, most_rows, noun))
            script type="application/json" { (PreEscaped(json)) }
        }
    }
}
