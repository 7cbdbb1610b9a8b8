//! Compares two heaps, type by type.

use std::collections::BTreeMap;

use crate::heap::Generation;
use crate::report::{Amount, Change, DiffReport, Envelope, Heap, Kind, SavedHeap, TypeChange};
use crate::{Error, ErrorCode, Problem, ProblemCode, Result};

/// The old amount and the new, by generation.
type Pairs = BTreeMap<Generation, [Amount; 2]>;

pub fn diff(old: SavedHeap, new: SavedHeap, limit: Option<usize>) -> Result<DiffReport> {
    let (mut problems, mut types) = (Vec::new(), BTreeMap::<String, Pairs>::new());
    let mut totals = Pairs::new();
    for (side, (name, saved)) in [("old", old), ("new", new)].into_iter().enumerate() {
        let no_heap = || {
            Error::new(
                ErrorCode::NoHeap,
                format!("the {name} report has no heap. Compare full dumps, or their reports"),
            )
        };
        let Heap { complete, generations, types: rows, .. } = saved.heap.ok_or_else(no_heap)?;
        let matters = |problem: &Problem| !complete || problem.code == ProblemCode::MissingMetadata;
        let own = saved.problems.into_iter().filter(matters);
        problems.extend(
            own.map(|problem| Problem { message: format!("in the {name} heap, {}", problem.message), ..problem }),
        );
        generations.into_keys().for_each(|generation| _ = totals.entry(generation).or_default());
        for row in rows {
            let pairs = types.entry(row.name).or_default();
            for (generation, amount) in row.generations {
                for sum in
                    [&mut pairs.entry(generation).or_default()[side], &mut totals.entry(generation).or_default()[side]]
                {
                    *sum = [*sum, amount].into_iter().sum();
                }
            }
        }
    }
    let changed = types.into_iter().map(|(name, pairs)| TypeChange {
        name,
        change: overall(&pairs),
        generations: by_generation(&pairs),
    });
    let mut types: Vec<TypeChange> = changed.filter(|row| row.change.old != row.change.new).collect();
    types.sort_by_key(|row| std::cmp::Reverse(row.change.bytes));
    let changed_types = types.len();
    types.truncate(limit.unwrap_or(usize::MAX));
    Ok(DiffReport {
        envelope: Envelope::new(Kind::Diff, problems, Vec::new()),
        total: overall(&totals),
        generations: by_generation(&totals),
        changed_types,
        types,
    })
}

fn change([old, new]: [Amount; 2]) -> Change {
    Change {
        objects: new.objects.wrapping_sub(old.objects) as i64,
        bytes: new.bytes.wrapping_sub(old.bytes) as i64,
        old,
        new,
    }
}

fn overall(pairs: &Pairs) -> Change {
    change([0, 1].map(|side| pairs.values().map(|pair| pair[side]).sum()))
}

fn by_generation(pairs: &Pairs) -> BTreeMap<Generation, Change> {
    pairs.iter().map(|(&generation, &pair)| (generation, change(pair))).collect()
}
