//! One object in full.

use std::io;

use super::Text;
use crate::render::words::{self, number, optional};
use crate::report::{InspectReport, LockKind};

impl Text<'_> {
    pub fn inspect(&mut self, report: &InspectReport) -> io::Result<()> {
        let object = &report.object;
        self.heading(&object.type_name, format_args!(" at {}", object.address))?;
        let inside =
            (report.offset != 0).then(|| format!("the given address is {} bytes into it", number(report.offset)));
        let length = report.length.map(|length| format!("length {}", number(length.into())));
        let facts = [
            Some(format!("{} bytes in {}", number(object.size), object.generation)),
            length,
            report.module.clone(),
            Some(format!("method table {}", report.method_table)),
            inside,
        ];
        self.line(words::list(facts.into_iter().flatten()))?;

        self.heading("Header", format_args!(" {} at {}", object.header, object.address - 4))?;
        for group in &report.header_bits {
            let bit = |place: u32| {
                if (group.low..=group.high).contains(&place) {
                    if object.header.0 >> place & 1 == 1 { '1' } else { '0' }
                } else {
                    '.'
                }
            };
            let bytes = (0..4).rev().map(|byte| (0..8).rev().map(|place| bit(8 * byte + place)).collect::<String>());
            self.line(format_args!("  {}  {}", bytes.collect::<Vec<_>>().join(" "), group.meaning))?;
        }
        if let Some(block) = object.sync_block {
            self.heading(
                "Sync block",
                format_args!(
                    " {} at {}, hash code {}",
                    block.index,
                    optional(block.address),
                    optional(object.hash_code)
                ),
            )?;
        }
        for lock in &report.locks {
            let waiters =
                if lock.waiters.is_empty() { String::new() } else { format!(": {}", words::list(&lock.waiters)) };
            let (title, exited) = (
                if lock.kind == LockKind::LockObject { "Lock" } else { "Monitor" },
                if lock.orphaned { "; the owner has exited" } else { "" },
            );
            self.heading(title, format_args!(" {}{waiters}{exited}", words::hold(lock.hold)))?;
        }
        if !report.awaiting_pulse.is_empty() {
            self.line(format_args!("Threads in Monitor.Wait: {}", words::list(&report.awaiting_pulse)))?;
        }
        report.text.iter().try_for_each(|text| self.heading("Text", format_args!(" \"{text}\"")))?;
        let Some(fields) = report.fields.as_ref().filter(|fields| !fields.is_empty()) else { return Ok(()) };
        self.gap()?;
        self.table(
            "  ",
            ["Offset", "Field", "Value"],
            fields.iter().map(|field| {
                let parts = [
                    Some(optional(field.value.as_ref())),
                    field.type_name.clone(),
                    field.text.as_ref().map(|text| format!("\"{text}\"")),
                ];
                [
                    field.offset.to_string(),
                    field.name.clone(),
                    parts.into_iter().flatten().collect::<Vec<_>>().join(" "),
                ]
            }),
        )
    }
}
