//! The tables that Markdown and HTML share. Rows are made on demand, most telling first.

use super::retention_words;
use super::words::{self, number, optional, percent, share};
use crate::heap::Generation;
use crate::report::{HeaderState, Headers, Heap, Lock, Module, ObjectRow, Retention, Thread, TypeTotals, Waste};

pub struct Table<'r> {
    /// What one row is.
    pub noun: &'static str,
    pub columns: Vec<(&'static str, Content)>,
    pub row_count: usize,
    pub rows: Box<dyn Iterator<Item = Vec<String>> + 'r>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// Begins with a decimal number, or is `-`.
    Number,
    Hex,
    /// Our own words.
    Word,
    /// May hold any text from the dump.
    Name,
}

use Content::{Hex, Name, Number, Word};

impl<'r> Table<'r> {
    fn new<T, const N: usize>(
        noun: &'static str,
        columns: [(&'static str, Content); N],
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + 'r>,
        row: impl Fn(T) -> [String; N] + 'r,
    ) -> Self {
        let items = items.into_iter();
        let row_count = items.len();
        Self { noun, columns: columns.into(), row_count, rows: Box::new(items.map(move |item| row(item).into())) }
    }
}

pub fn generations(heap: &Heap) -> Table<'_> {
    let columns = [
        ("Generation", Word),
        ("Objects", Number),
        ("Bytes", Number),
        ("Free", Number),
        ("Free %", Number),
        ("Committed", Number),
    ];
    Table::new("generation", columns, &heap.generations, |(generation, totals)| {
        [
            generation.to_string(),
            number(totals.objects),
            number(totals.bytes),
            number(totals.free_bytes),
            optional(totals.fragmentation_percent.map(percent)),
            number(totals.committed_bytes),
        ]
    })
}

/// The generation that holds most of a type's bytes.
pub fn main_generation(totals: &TypeTotals) -> Option<Generation> {
    totals.generations.iter().max_by_key(|(_, amount)| amount.bytes).map(|(&generation, _)| generation)
}

pub fn types(heap: &Heap) -> Table<'_> {
    let columns = [("Type", Name), ("Objects", Number), ("Bytes", Number), ("Share", Number), ("Mostly in", Word)];
    Table::new("type", columns, &heap.types, |row: &TypeTotals| {
        [
            row.name.clone(),
            number(row.objects),
            number(row.bytes),
            percent(share(row.bytes, heap.bytes)),
            optional(main_generation(row)),
        ]
    })
}

pub fn retaining_types(retention: &Retention) -> Table<'_> {
    let columns = [("Type", Name), ("Objects", Number), ("Own bytes", Number), ("Retained bytes", Number)];
    Table::new("retaining type", columns, &retention.types, |row| {
        [row.type_name.clone(), number(row.objects), number(row.bytes), number(row.retained_bytes)]
    })
}

pub fn waste(waste: &Waste) -> Table<'_> {
    let columns = [("Waste", Word), ("Count", Number), ("Bytes", Number)];
    Table::new("kind", columns, retention_words::waste(waste), |(what, lost)| {
        [what.into(), number(lost.objects), number(lost.bytes)]
    })
}

/// A string goes by the address of one copy, and has its text only with `--show-values`.
pub fn duplicate_strings(waste: &Waste) -> Table<'_> {
    let columns = [("Duplicate string", Name), ("Length", Number), ("Copies", Number), ("Wasted bytes", Number)];
    Table::new("duplicate string", columns, &waste.duplicate_strings.largest, |string| {
        let text = string.text.as_ref().map(|text| format!(" \"{text}\"")).unwrap_or_default();
        [
            format!("{}{text}", string.address),
            number(string.length.into()),
            number(string.copies),
            number(string.wasted_bytes),
        ]
    })
}

pub fn locks(locks: Vec<&Lock>) -> Table<'_> {
    let columns = [
        ("Object", Hex),
        ("Type", Name),
        ("Kind", Word),
        ("Owner", Number),
        ("Depth", Number),
        ("Waiting", Number),
        ("Waiters", Word),
    ];
    Table::new("lock", columns, locks, |lock| {
        [
            lock.object.to_string(),
            lock.type_name.clone(),
            words::lock_kind(lock.kind).into(),
            words::owner(lock),
            optional(lock.hold.depth),
            number(lock.hold.waiting.into()),
            words::list(&lock.waiters),
        ]
    })
}

pub fn threads(threads: Vec<&Thread>) -> Table<'_> {
    let columns = [("Thread", Number), ("OS id", Number), ("Name", Name), ("Kind", Word), ("State", Name)];
    Table::new("thread", columns, threads, |thread| {
        [
            thread.id.to_string(),
            optional(thread.os_id),
            thread.name.clone().unwrap_or_default(),
            words::thread_kind(thread).into(),
            words::activity(thread).unwrap_or_default(),
        ]
    })
}

/// Locked objects come first, then the other sync blocks, then the hash codes, of which there may be millions.
pub fn headers(headers: &Headers) -> Table<'_> {
    let rank = |row: &ObjectRow| match (row.lock, row.state) {
        (Some(_), _) => 0,
        (None, Some(HeaderState::HashCode)) => 2,
        (None, _) => 1,
    };
    let ranked = (0..3).flat_map(move |wanted| headers.objects.rows().filter(move |row| rank(row) == wanted));
    let cells = |row: ObjectRow| {
        vec![
            row.address.to_string(),
            row.type_name.into(),
            row.generation.to_string(),
            row.header.to_string(),
            optional(row.state.map(words::header_state)),
            optional(row.hash_code),
            row.lock.map(words::hold).unwrap_or_default(),
        ]
    };
    Table {
        noun: "header",
        columns: vec![
            ("Object", Hex),
            ("Type", Name),
            ("Gen", Word),
            ("Header", Hex),
            ("State", Word),
            ("Hash code", Number),
            ("Lock", Word),
        ],
        row_count: headers.objects.runs.iter().map(|run| run.objects.len()).sum(),
        rows: Box::new(ranked.map(cells)),
    }
}

/// Paths are there only with `--show-values`.
pub fn modules(modules: &[Module]) -> Table<'_> {
    Table::new("module", [("Module", Name), ("Version", Name), ("Kind", Word)], modules, |module| {
        [
            module.path.as_ref().unwrap_or(&module.name).clone(),
            module.version.clone().unwrap_or_default(),
            if module.managed { "managed" } else { "native" }.into(),
        ]
    })
}
