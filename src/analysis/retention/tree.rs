//! The dominator tree, laid out so that what an object retains follows it without a gap.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::dominators::Dominators;
use crate::heap::graph::{Id, Kind, Kinds, Spare};
use crate::report::Amount;

/// A place in the layout.
pub type Node = u32;

/// Stands for the roots together.
pub const TOP: Node = 0;

pub struct Tree {
    entries: Vec<Entry>,
    kinds: Vec<Kind>,
    bytes: RunningTotal,
    /// By the type's number.
    pub types: Vec<TypeShare>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    object: Id,
    /// The number of nodes in the subtree.
    count: u32,
}

/// The sizes of all objects up to each node, its own included, in four bytes a node.
struct RunningTotal {
    low_halves: Vec<u32>,
    /// Has a node once for each time that it raises the high half.
    carries: Vec<Node>,
}

impl RunningTotal {
    /// The sizes are those from the node after the top on.
    fn of(sizes: impl ExactSizeIterator<Item = u64>, spare: &mut Spare) -> Self {
        let (mut total, mut carries, mut low_halves) = (0, Vec::new(), spare.take(1 + sizes.len()));
        low_halves[0] = 0;
        for (node, (size, low_half)) in (1..).zip(sizes.zip(&mut low_halves[1..])) {
            total += size;
            *low_half = total as u32;
            while (carries.len() as u64) < total >> 32 {
                carries.push(node);
            }
        }
        Self { low_halves, carries }
    }

    #[inline(always)]
    fn through(&self, node: Node) -> u64 {
        (self.carries.partition_point(|&carry| carry <= node) as u64) << 32 | u64::from(self.low_halves[node as usize])
    }
}

#[derive(Clone, Copy, Default)]
pub struct TypeShare {
    pub own: Amount,
    pub retained_bytes: u64,
    /// The end of the last subtree that was counted.
    counted_to: Node,
}

impl Tree {
    pub fn new(found: Dominators, mut spare: Spare, kinds: &Kinds) -> Self {
        let entries = lay_out(found, &mut spare);
        let mut by_node = spare.take(entries.len());
        for (kind, entry) in by_node.iter_mut().zip(&entries).skip(1) {
            *kind = kinds.of(entry.object);
        }
        let bytes = RunningTotal::of(by_node[1..].iter().map(|&kind| kinds.describe(kind).1), &mut spare);
        let mut tree = Self { entries, kinds: by_node, bytes, types: Vec::new() };
        tree.types = tree.shares(kinds);
        tree
    }

    fn shares(&self, kinds: &Kinds) -> Vec<TypeShare> {
        let mut shares = vec![TypeShare::default(); kinds.type_count()];
        for node in self.subtree(TOP) {
            let (type_number, size) = kinds.describe(self.kind(node));
            let share = &mut shares[type_number as usize];
            share.own.objects += 1;
            share.own.bytes += size;
            let is_outermost = node >= share.counted_to;
            share.retained_bytes += std::hint::select_unpredictable(is_outermost, self.retained(node).bytes, 0);
            share.counted_to = share.counted_to.max(self.subtree(node).end);
        }
        shares
    }

    #[inline(always)]
    pub fn kind(&self, node: Node) -> Kind {
        self.kinds[node as usize]
    }

    #[inline(always)]
    pub fn object(&self, node: Node) -> Id {
        self.entries[node as usize].object
    }

    /// The node, unless it is the top, and all below it.
    #[inline(always)]
    pub fn subtree(&self, node: Node) -> Range<Node> {
        node.max(TOP + 1)..node + self.entries[node as usize].count
    }

    #[inline(always)]
    pub fn retained(&self, node: Node) -> Amount {
        let Range { start, end } = self.subtree(node);
        Amount { objects: (end - start).into(), bytes: self.bytes.through(end - 1) - self.bytes.through(start - 1) }
    }

    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        let within = move |child: Node| (child < self.subtree(node).end).then_some(child);
        std::iter::successors(within(node + 1), move |&child| within(self.subtree(child).end))
    }
}

fn lay_out(Dominators { objects: by_number, dominators }: Dominators, spare: &mut Spare) -> Vec<Entry> {
    let length = by_number.len();
    let mut descendants = spare.zeroed(length);
    for number in (1..length).rev() {
        descendants[dominators[number] as usize] += descendants[number] + 1;
    }
    let mut entries = spare.take(length);
    entries[TOP as usize] = Entry { object: 0, count: length as u32 };
    // Once an object is placed, its entry says where its next child goes.
    let mut next_child = descendants;
    next_child[0] = TOP + 1;
    for number in 1..length {
        let (dominator, count) = (dominators[number] as usize, next_child[number] + 1);
        let node = next_child[dominator];
        (next_child[dominator], next_child[number]) = (node + count, node + 1);
        entries[node as usize] = Entry { object: by_number[number], count };
    }
    spare.keep(next_child);
    spare.keep(by_number);
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn totals_are_exact_past_four_gibibytes() {
        let sizes = [24, u64::from(u32::MAX) - 24, 1, 17 << 30, 24, 1 << 32];
        let total = RunningTotal::of(sizes.into_iter(), &mut Spare::default());
        for node in 0..=sizes.len() {
            assert_eq!(total.through(node as Node), sizes[..node].iter().sum::<u64>());
        }
    }
}
