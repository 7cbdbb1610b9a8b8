//! Tables of types.

use std::io;

use super::Text;
use crate::render::TypeOrder;
use crate::render::words::{counted, number};
use crate::report::{DiffReport, StatsReport};

impl Text<'_> {
    /// Word for word as SOS's `dumpheap -stat`, so that what reads one reads the other.
    pub fn stats(&mut self, report: &StatsReport, order: TypeOrder, limit: Option<usize>) -> io::Result<()> {
        let mut rows: Vec<_> = report.heap.types.iter().chain(&report.free).collect();
        order.apply(&mut rows, limit);
        self.line("Statistics:")?;
        let rows = rows.into_iter().map(|row| {
            [format!("{:012x}", row.method_table.0), number(row.objects), number(row.bytes), row.name.clone()]
        });
        self.table(" ", ["MT", "Count", "TotalSize", "Class Name"], rows)?;
        let free = report.heap.free();
        self.line(format_args!(
            "Total {} objects, {} bytes",
            number(report.heap.objects + free.objects),
            number(report.heap.bytes + free.bytes)
        ))
    }

    pub fn diff(&mut self, report: &DiffReport) -> io::Result<()> {
        let signed = |change: i64| {
            format!("{}{}", ["-", "", "+"][(change.signum() + 1) as usize], number(change.unsigned_abs()))
        };
        let titles = |last| ["Bytes", "Objects", "Bytes now", "Objects now", last];
        let row = |change: &crate::report::Change, name: String| {
            [signed(change.bytes), signed(change.objects), number(change.new.bytes), number(change.new.objects), name]
        };
        let generations = report.generations.iter().map(|(generation, change)| row(change, generation.to_string()));
        self.table("  ", titles("Generation"), generations.chain([row(&report.total, "total".into())]))?;
        self.gap()?;
        self.table("  ", titles("Type"), report.types.iter().map(|grown| row(&grown.change, grown.name.clone())))?;
        self.line(format_args!("{} changed.", counted(report.changed_types as u64, "type")))
    }
}
