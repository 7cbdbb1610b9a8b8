//! Plain text for a terminal.

mod batch;
mod heap;
mod object;
mod object_rows;
mod retention;
mod summary;
mod threads;

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::plain::plain;
use super::words::severity;
use crate::report::{Finding, Severity};

/// Every line goes through here, which keeps a dump's text from steering the terminal.
pub struct Text<'o> {
    out: &'o mut dyn Write,
    colored: bool,
    is_blank: bool,
    /// Reused for each row of `objects`.
    row: Vec<u8>,
}

impl<'o> Text<'o> {
    pub fn new(out: &'o mut dyn Write, colored: bool) -> Self {
        Self { out, colored, is_blank: true, row: Vec::new() }
    }

    fn line(&mut self, line: impl Display) -> io::Result<()> {
        self.styled(Style::new(), "", line)
    }

    fn styled(&mut self, style: Style, label: &str, rest: impl Display) -> io::Result<()> {
        let style = if self.colored { style } else { Style::new() };
        self.is_blank = false;
        writeln!(self.out, "{style}{}{style:#}{}", plain(label), plain(&rest.to_string()).trim_end())
    }

    fn gap(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.is_blank, true) { Ok(()) } else { writeln!(self.out) }
    }

    fn heading(&mut self, title: &str, rest: impl Display) -> io::Result<()> {
        self.gap()?;
        self.styled(Style::new().bold(), title, rest)
    }

    /// Aligns all columns to the right, but the last, which may be of any length.
    fn table<const N: usize>(
        &mut self,
        gutter: &str,
        titles: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> io::Result<()> {
        let rows: Vec<[String; N]> = [titles.map(str::to_owned)].into_iter().chain(rows).collect();
        let widths: [usize; N] =
            std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        for row in &rows {
            let aligned = row[..N - 1]
                .iter()
                .zip(widths)
                .map(|(cell, width)| " ".repeat(width - cell.chars().count()) + cell + gutter);
            self.line(aligned.collect::<String>() + &row[N - 1])?;
        }
        Ok(())
    }

    fn findings(&mut self, findings: &[Finding]) -> io::Result<()> {
        self.gap()?;
        findings.iter().try_for_each(|finding| {
            let color = match finding.severity {
                Severity::Error => AnsiColor::Red,
                Severity::Warning => AnsiColor::Yellow,
                Severity::Info => AnsiColor::Cyan,
            };
            self.styled(
                color.on_default().bold(),
                &format!("{}[{}]", severity(finding.severity), finding.code),
                format_args!(": {}", finding.message),
            )
        })
    }
}
