//! Retainers, paths from roots, and waste.

use std::io;

use super::Text;
use crate::render::retention_words;
use crate::render::words::{self, counted, number, size};
use crate::report::{Amount, PathStep, RetainedReport, Retainer, Retention, RootsReport, RootsResult, Waste};

const RETAINERS_IN_SUMMARY: usize = 5;
const STRINGS_SHOWN: usize = 5;

fn amount(amount: Amount) -> String {
    words::amount(amount.bytes, amount.objects)
}

impl Text<'_> {
    pub fn retained(&mut self, report: &RetainedReport) -> io::Result<()> {
        let retention = &report.retention;
        self.findings(&report.findings)?;
        self.reachable(retention)?;
        let generations = retention.generations.iter().map(|(generation, totals)| {
            let (live, dead) = (totals.reachable, totals.unreachable);
            [number(live.objects), number(live.bytes), number(dead.objects), number(dead.bytes), generation.to_string()]
        });
        self.table("  ", ["Reachable", "Bytes", "Garbage", "Bytes", "Generation"], generations)?;
        for (rank, retainer) in (1..).zip(&retention.retainers) {
            self.retainer(rank, retainer, retention.reachable.bytes)?;
        }
        self.gap()?;
        let types = retention.types.iter();
        let types = types
            .map(|row| [number(row.retained_bytes), number(row.bytes), number(row.objects), row.type_name.clone()]);
        self.table("  ", ["Retained", "Own bytes", "Objects", "Type"], types)?;
        retention.waste.iter().try_for_each(|waste| self.waste(waste, STRINGS_SHOWN))
    }

    pub(super) fn retention_summary(&mut self, retention: &Retention) -> io::Result<()> {
        self.reachable(retention)?;
        let rows = retention.retainers.iter().take(RETAINERS_IN_SUMMARY).map(|retainer| {
            let root = retainer.path.first().map(retention_words::step).unwrap_or_default();
            let name = format!("{} {}, from {root}", retainer.type_name, retainer.address);
            [number(retainer.retained_objects), number(retainer.retained_bytes), name]
        });
        self.table("  ", ["Objects", "Retained", "Largest retainers"], rows)?;
        retention.waste.iter().try_for_each(|waste| self.waste(waste, 0))
    }

    pub fn roots(&mut self, report: &RootsReport) -> io::Result<()> {
        match &report.result {
            RootsResult::Object { path: Some(path), .. } => self.path("", path),
            RootsResult::Object { address, type_name, reachable: Some(false), .. } => {
                self.line(format_args!("{type_name} {address} is garbage: no root reaches it."))
            }
            RootsResult::Object { address, type_name, .. } => {
                self.line(format_args!("No root reaches {type_name} {address} through what could be read."))
            }
            RootsResult::Types { reachable, unreachable, .. } if reachable.objects == 0 && unreachable.objects == 0 => {
                self.line("No object has such a type. `clrdump stats` lists the types.")
            }
            RootsResult::Types { reachable, unreachable, distinct_paths, paths } => {
                self.line(format_args!(
                    "Reachable: {}, by {}. Garbage: {}.",
                    amount(*reachable),
                    counted(*distinct_paths, "distinct path"),
                    amount(*unreachable)
                ))?;
                paths.iter().try_for_each(|group| {
                    let like = if group.objects == 1 { "" } else { ", held like this one" };
                    self.heading(&counted(group.objects, "object"), format_args!(", {}{like}", size(group.bytes)))?;
                    self.path("  ", &group.path)
                })
            }
        }
    }

    fn reachable(&mut self, retention: &Retention) -> io::Result<()> {
        let (live, dead) = (amount(retention.reachable), amount(retention.unreachable));
        self.heading("Reachable", format_args!("  {live}; garbage: {dead}"))
    }

    fn retainer(&mut self, rank: u64, retainer: &Retainer, reachable_bytes: u64) -> io::Result<()> {
        let percent = words::percent(words::share(retainer.retained_bytes, reachable_bytes));
        self.heading(
            &format!("{rank}. {} ({percent})", size(retainer.retained_bytes)),
            format_args!(" in {}: {}", counted(retainer.retained_objects, "object"), retainer.type_name),
        )?;
        self.path("   ", &retainer.path)?;
        if retainer.retained_objects > 1 {
            for held in &retainer.holds {
                self.line(format_args!(
                    "   holds {:>10} in {} {}",
                    size(held.bytes),
                    number(held.objects),
                    held.type_name
                ))?;
            }
        }
        retainer.parts.iter().try_for_each(|part| {
            let fields =
                part.path.iter().map(|step| step.field.as_deref().unwrap_or("?")).collect::<Vec<_>>().join(" > ");
            let end = part.path.last().map(|end| PathStep { field: None, ..end.clone() }).unwrap_or_default();
            self.line(format_args!(
                "   part  {:>10} at {fields}: {}",
                size(part.retained_bytes),
                retention_words::step(&end)
            ))
        })
    }

    fn path(&mut self, indent: &str, path: &[PathStep]) -> io::Result<()> {
        path.iter().try_for_each(|step| {
            let arrow = if step.kind.is_some() { "" } else { "  -> " };
            self.line(format_args!("{indent}{arrow}{}", retention_words::step(step)))
        })
    }

    fn waste(&mut self, waste: &Waste, strings_shown: usize) -> io::Result<()> {
        self.heading("Waste", "")?;
        let rows =
            retention_words::waste(waste).map(|(what, lost)| [number(lost.objects), number(lost.bytes), what.into()]);
        self.table("  ", ["Count", "Bytes", "What"], rows)?;
        let largest = &waste.duplicate_strings.largest;
        if strings_shown == 0 || largest.is_empty() {
            return Ok(());
        }
        self.gap()?;
        let strings = largest.iter().take(strings_shown).map(|string| {
            let text = string.text.as_ref().map(|text| format!("\"{text}\""));
            let what = [Some(string.address.to_string()), Some(counted(string.length.into(), "character")), text];
            [number(string.copies), number(string.wasted_bytes), words::list(what.into_iter().flatten())]
        });
        self.table("  ", ["Copies", "Wasted", "Duplicate string"], strings)
    }
}
