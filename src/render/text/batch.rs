//! Several inputs, grouped by signature.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::Text;
use crate::render::words::{counted, list};
use crate::report::BatchLine;

fn result(line: &BatchLine) -> &'static str {
    match line.error {
        Some(_) => "failed",
        None if line.complete => "complete",
        None => "partial",
    }
}

/// The codes show which input failed a gate.
fn input_and_findings(line: &BatchLine) -> String {
    let codes: BTreeSet<_> = line.findings.iter().map(|finding| finding.code).collect();
    if codes.is_empty() { line.input.clone() } else { format!("{}  ({})", line.input, list(codes)) }
}

impl Text<'_> {
    pub fn batch(&mut self, lines: &[BatchLine]) -> io::Result<()> {
        let mut groups: BTreeMap<&str, Vec<&BatchLine>> = BTreeMap::new();
        for line in lines {
            let without_signature = if line.error.is_some() { "unreadable" } else { "no failure" };
            groups.entry(line.signature.as_deref().unwrap_or(without_signature)).or_default().push(line);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, lines)| (lines[0].signature.is_none(), std::cmp::Reverse(lines.len())));
        let rows = groups.iter().flat_map(|(signature, lines)| {
            lines.iter().enumerate().map(move |(place, line)| {
                let first = |cell: String| if place == 0 { cell } else { String::new() };
                [
                    first(signature.to_string()),
                    first(lines.len().to_string()),
                    result(line).into(),
                    input_and_findings(line),
                ]
            })
        });
        self.table("  ", ["Signature", "Count", "Result", "Input"], rows)?;
        for (signature, lines) in groups.iter().filter(|(_, lines)| lines[0].signature.is_some()) {
            self.heading(
                signature,
                format_args!(", {}, as in {}", counted(lines.len() as u64, "input"), lines[0].input),
            )?;
            lines[0].findings.first().map_or(Ok(()), |finding| self.line(&finding.message))?;
        }
        Ok(())
    }
}
