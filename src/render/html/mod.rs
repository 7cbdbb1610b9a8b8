//! One HTML file that loads nothing. Without its script it lacks only sorting, filtering and the later rows.

mod charts;
mod sections;
mod table;
mod wait_graph;

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::plain::plain;
use super::words;
use crate::report::Analysis;

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");

pub fn write(out: &mut impl Write, report: &Analysis) -> io::Result<()> {
    // A browser hashes these after it has made every line end a line feed, which a Windows checkout has not.
    let [style, script] = [STYLE, SCRIPT].map(|source| source.replace('\r', ""));
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; style-src '{}'; script-src '{}'",
        hash(&style),
        hash(&script)
    );
    let name = report.dump.file.as_ref().or(report.process.name.as_ref());
    let page = html! {
        (maud::DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { @if let Some(name) = name { (plain(name)) " - " } "clrdump report" }
                style { (PreEscaped(style)) }
            }
            body {
                // The markup has no control characters of its own, so this one pass spells out all of the dump's.
                (PreEscaped(plain(&body(report).0)))
                script { (PreEscaped(script)) }
            }
        }
    };
    writeln!(out, "{}", page.0)
}

fn hash(source: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(source)))
}

fn body(report: &Analysis) -> Markup {
    let sections = sections::all(report);
    html! {
        header {
            h1 { (words::process(report)) }
            p {
                (words::dump(report))
                @if let Some(signature) = &report.signature { ", signature " code { (signature) } }
            }
            @if let Some(command_line) = &report.process.command_line { p { code { (command_line) } } }
        }
        nav aria-label="Sections" {
            @for section in &sections { a href={ "#" (section.id()) } { (section.title) } }
        }
        main {
            @for section in &sections {
                section id=(section.id()) {
                    hgroup { h2 { (section.title) } p { (section.summary) } }
                    (section.body)
                }
            }
        }
        footer { "Made by clrdump " (report.tool.version) ". What is left out here is in the JSON report." }
    }
}
