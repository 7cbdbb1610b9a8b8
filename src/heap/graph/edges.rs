//! The references of all objects, as lists of numbers.

use super::{Id, Spare, prefetch};

/// Marks an object's last reference.
const LAST: u32 = 1 << 31;

/// A place in the list of all references. 0 is past an object's last.
pub type Cursor = u32;

pub struct Edges {
    pub(super) first: Vec<Cursor>,
    pub(super) targets: Vec<u32>,
}

impl Edges {
    #[cfg(test)]
    pub fn of(lists: &[Vec<Id>]) -> Self {
        let (mut first, mut targets) = (Vec::new(), vec![0]);
        for list in lists {
            targets.extend(list);
            first.push(targets.len() as u32 - 1);
        }
        mark_lists(&mut first, &mut targets[1..], 1);
        Self { first, targets }
    }

    pub fn object_count(&self) -> usize {
        self.first.len()
    }

    pub fn into_spare(self) -> Spare {
        let mut spare = Spare::default();
        spare.keep(self.first);
        spare.keep(self.targets);
        spare
    }

    pub fn count(&self) -> usize {
        self.targets.len() - 1
    }

    #[inline(always)]
    pub fn first(&self, id: Id) -> Cursor {
        self.first[id as usize]
    }

    /// The object that the reference at `cursor` leads to, and the same holder's next reference.
    #[inline(always)]
    pub fn follow(&self, cursor: Cursor) -> (Id, Cursor) {
        let target = self.targets[cursor as usize];
        (target & !LAST, if target & LAST == 0 { cursor + 1 } else { 0 })
    }

    #[inline(always)]
    pub fn prefetch_first(&self, id: Id) {
        prefetch(&self.first, id as usize);
    }

    #[inline(always)]
    pub fn prefetch_references(&self, id: Id) {
        prefetch(&self.targets, self.first(id) as usize);
    }
}

/// Turns the end of each object's list into its first cursor, given that `targets` begins at `base`.
pub(super) fn mark_lists(ends: &mut [u32], targets: &mut [u32], base: Cursor) {
    let mut start = 0;
    for entry in ends {
        let end = *entry;
        if let Some(last) = targets.get_mut((end as usize).wrapping_sub(1)) {
            *last |= LAST;
        }
        *entry = (base + start) * u32::from(start != end);
        start = end;
    }
}
