//! The whole report, in about one screen.

use std::io;

use super::Text;
use crate::clr::reader::ReaderKind;
use crate::render::words::{self, counted, number, optional, size};
use crate::report::{Analysis, Heap};

const TYPES_SHOWN: usize = 10;

impl Text<'_> {
    pub fn summary(&mut self, report: &Analysis) -> io::Result<()> {
        self.findings(&report.findings)?;
        if report.findings.is_empty() {
            self.line(if report.envelope.complete { "No findings." } else { "No findings in what could be read." })?;
        }
        if !report.envelope.complete {
            self.heading(
                "Partial result",
                format_args!(": {}.", counted(report.envelope.problems.len() as u64, "problem")),
            )?;
        }

        self.heading("Process", format_args!("  {}", words::process(report)))?;
        let reader =
            if report.runtime.reader == ReaderKind::Dac { "read through the DAC" } else { "read without a DAC" };
        let facts = [
            report.dump.file.clone(),
            report.dump.bytes.map(size),
            report.dump.taken_at.clone(),
            Some(reader.to_owned()),
        ];
        self.line(format_args!("         {}", words::list(facts.into_iter().flatten())))?;
        report.signature.iter().try_for_each(|signature| self.line(format_args!("         signature {signature}")))?;

        report.heap.iter().try_for_each(|heap| self.heap_summary(heap))?;
        report.retained.iter().try_for_each(|retention| self.retention_summary(retention))?;
        let alive = report.threads.iter().filter(|thread| thread.alive).count() as u64;
        let blocked = report.threads.iter().filter(|thread| thread.blocked_on.is_some()).count() as u64;
        let locks = report.locks.as_ref().map(|locks| {
            format!(", {} blocked on a lock; {} in use", number(blocked), counted(locks.len() as u64, "lock"))
        });
        self.heading("Threads", format_args!("  {} alive{}", number(alive), locks.unwrap_or_default()))?;
        if let Some(counts) = report.headers.as_ref().map(|headers| headers.counts) {
            let counts =
                [(counts.thin_lock, "thin lock"), (counts.hash_code, "hash code"), (counts.sync_block, "sync block")];
            self.styled(
                anstyle::Style::new().bold(),
                "Headers",
                format_args!("  {}", words::list(counts.map(|(count, noun)| counted(count, noun)))),
            )?;
        }
        Ok(())
    }

    fn heap_summary(&mut self, heap: &Heap) -> io::Result<()> {
        let bound = if heap.complete { "" } else { " read; some could not be" };
        self.heading("Heap", format_args!("     {} in {}{bound}", size(heap.bytes), counted(heap.objects, "object")))?;
        let generations = heap.generations.iter().map(|(generation, totals)| {
            let fragmentation = optional(totals.fragmentation_percent.map(|percent| format!("{percent:.1}%")));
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
