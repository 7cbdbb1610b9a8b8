//! The whole report, in about one screen.

use std::io;

use super::Text;
use crate::render::words::{self, counted, number, optional};
use crate::report::{Analysis, Heap};

const TYPES_SHOWN: usize = 10;

impl Text<'_> {
    pub fn summary(&mut self, report: &Analysis) -> io::Result<()> {
        self.findings(&report.findings)?;
        if report.findings.is_empty() {
            self.line(words::no_findings(&report.envelope))?;
        }
        if !report.envelope.complete {
            self.heading(
                "Partial result",
                format_args!(": {}.", counted(report.envelope.problems.len() as u64, "problem")),
            )?;
        }

        self.heading("Process", format_args!("  {}", words::process(report)))?;
        self.line(format_args!("         {}", words::dump(report)))?;
        report.signature.iter().try_for_each(|signature| self.line(format_args!("         signature {signature}")))?;

        report.heap.iter().try_for_each(|heap| self.heap_summary(heap))?;
        report.retained.iter().try_for_each(|retention| self.retention_summary(retention))?;
        self.heading("Threads", format_args!("  {}", words::threads(report)))?;
        let counts = report.headers.as_ref().map(|headers| words::header_counts(headers.counts));
        counts.map_or(Ok(()), |counts| self.styled(anstyle::Style::new().bold(), "Headers", format_args!("  {counts}")))
    }

    fn heap_summary(&mut self, heap: &Heap) -> io::Result<()> {
        self.heading("Heap", format_args!("     {}", words::heap(heap)))?;
        let generations = heap.generations.iter().map(|(generation, totals)| {
            let fragmentation = optional(totals.fragmentation_percent.map(words::percent));
            [
                number(totals.objects),
                number(totals.bytes),
                number(totals.free_bytes),
                fragmentation,
                number(totals.committed_bytes),
                generation.to_string(),
            ]
        });
        self.table("  ", ["Objects", "Bytes", "Free", "Free %", "Committed", "Generation"], generations)?;
        self.gap()?;
        let largest =
            heap.types.iter().take(TYPES_SHOWN).map(|row| [number(row.objects), number(row.bytes), row.name.clone()]);
        self.table(
            "  ",
            ["Objects", "Bytes", &format!("Largest of {}", counted(heap.types.len() as u64, "type"))],
            largest,
        )
    }
}
