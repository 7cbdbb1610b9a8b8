//! The order of types in `stats`.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::str::FromStr;

use crate::heap::Generation;
use crate::report::{Amount, TypeTotals};

/// The default is SOS's: by size, largest last.
#[derive(Debug, Clone, Copy, Default)]
pub struct TypeOrder {
    descending: bool,
    by_count: bool,
    generation: Option<Generation>,
}

impl TypeOrder {
    pub const LARGEST_FIRST: Self = Self { descending: true, by_count: false, generation: None };

    /// Keeps the `limit` rows with the largest keys, and sorts them.
    pub fn apply(self, rows: &mut Vec<impl Borrow<TypeTotals>>, limit: Option<usize>) {
        let key = |row: &TypeTotals| {
            let whole = Amount { objects: row.objects, bytes: row.bytes };
            let amount = self
                .generation
                .map_or(whole, |generation| row.generations.get(&generation).copied().unwrap_or_default());
            if self.by_count { amount.objects } else { amount.bytes }
        };
        rows.sort_by_cached_key(|row| Reverse(key(row.borrow())));
        rows.truncate(limit.unwrap_or(usize::MAX));
        if !self.descending {
            rows.sort_by_cached_key(|row| (key(row.borrow()), row.borrow().lowest_address));
        }
    }
}

impl FromStr for TypeOrder {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
        let (key, generation) =
            unsigned.split_once(':').map_or((unsigned, None), |(key, generation)| (key, Some(generation)));
        if !["size", "count"].contains(&key) {
            return Err("expected size or count, as in -size or +count:gen2".to_owned());
        }
        Ok(Self {
            descending: text.starts_with('-'),
            by_count: key == "count",
            generation: generation.map(str::parse).transpose()?,
        })
    }
}
