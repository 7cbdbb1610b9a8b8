//! Picks the largest retainers from the dominator tree, and says what each holds.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::paths::{LONGEST_PERIOD, Paths};
use super::search::Place;
use super::tree::{Node, TOP, Tree};
use crate::heap::graph::{Bits, Id, Kinds};
use crate::report::{Amount, HeldType, RetainedPart, Retainer, RetainingType};

const TYPES_HELD: usize = 5;
/// A child with this much of its parent's bytes is the same structure, one level down.
const NEARLY_ALL_PERCENT: u64 = 80;
const SMALLEST_PART_PERCENT: u64 = 10;

pub struct Retainers<'a, 'g, 't> {
    pub tree: &'a Tree,
    pub kinds: &'a Kinds,
    pub paths: &'a Paths<'g, 't>,
}

impl Retainers<'_, '_, '_> {
    /// Only objects that no other dominates, so that no byte is in two rows.
    pub fn largest(&self, limit: usize) -> Vec<Retainer> {
        let tree = self.tree;
        let mut nodes: Vec<Node> = tree.children(TOP).collect();
        let order = |&node: &Node| (Reverse(tree.retained(node).bytes), tree.object(node));
        if limit < nodes.len() {
            nodes.select_nth_unstable_by_key(limit, order);
            nodes.truncate(limit);
        }
        nodes.sort_unstable_by_key(order);
        let parts: Vec<Vec<Node>> = nodes.iter().map(|&node| self.parts(node)).collect();
        let places = self.places(nodes.iter().chain(parts.iter().flatten()).map(|&node| tree.object(node)));
        let mut tally = vec![Amount::default(); tree.types.len()];
        let describe = |(&node, parts): (&Node, Vec<Node>)| {
            let (object, retained) = (tree.object(node), tree.retained(node));
            let part = |part: Node| RetainedPart {
                retained_bytes: tree.retained(part).bytes,
                retained_objects: tree.retained(part).objects,
                path: self.paths.from(object, places[&tree.object(part)]),
            };
            Retainer {
                address: self.paths.graph.index.address(object),
                type_name: self.paths.type_name(self.kinds.type_number(object)),
                retained_bytes: retained.bytes,
                retained_objects: retained.objects,
                holds: self.holds(node, &mut tally),
                path: self.paths.to(places[&object]),
                parts: parts.into_iter().map(part).collect(),
            }
        };
        nodes.iter().zip(parts).map(describe).collect()
    }

    pub fn types(&self, limit: usize) -> Vec<RetainingType> {
        let mut shares: Vec<_> = (0..).zip(&self.tree.types).filter(|(_, share)| share.own.objects > 0).collect();
        shares.sort_by_key(|(_, share)| Reverse((share.retained_bytes, share.own.bytes)));
        let rows = shares.into_iter().take(limit).map(|(number, share)| RetainingType {
            type_name: self.paths.type_name(number),
            objects: share.own.objects,
            bytes: share.own.bytes,
            retained_bytes: share.retained_bytes,
        });
        rows.collect()
    }

    /// Where the search reached each of the few objects that the report shows.
    fn places(&self, objects: impl Iterator<Item = Id>) -> FxHashMap<Id, Place> {
        let mut wanted = Bits::new(self.paths.graph.index.len());
        let count = objects.filter(|&object| wanted.insert(object)).count();
        self.paths
            .search
            .objects()
            .iter()
            .copied()
            .zip(0..)
            .filter(|&(id, _)| wanted.contains(id))
            .take(count)
            .collect()
    }

    /// By the type's number. Leaves `tally` blank, as it was.
    fn by_type(&self, nodes: impl Iterator<Item = Node>, tally: &mut [Amount]) -> Vec<(u32, Amount)> {
        let mut seen = Vec::new();
        for (number, size) in nodes.map(|node| self.kinds.describe(self.tree.kind(node))) {
            let amount = &mut tally[number as usize];
            if amount.objects == 0 {
                seen.push(number);
            }
            amount.objects += 1;
            amount.bytes += size;
        }
        seen.into_iter().map(|number| (number, std::mem::take(&mut tally[number as usize]))).collect()
    }

    fn holds(&self, retainer: Node, tally: &mut [Amount]) -> Vec<HeldType> {
        let (all, own) = (self.tree.subtree(TOP), self.tree.subtree(retainer));
        let mut held = if 2 * own.len() < all.len() {
            self.by_type(own, tally)
        } else {
            // A leak is most of the heap, so it is quicker to count the rest.
            let mut held: Vec<_> = (0..).zip(self.tree.types.iter().map(|share| share.own)).collect();
            for (number, rest) in self.by_type((all.start..own.start).chain(own.end..all.end), tally) {
                let (_, amount) = &mut held[number as usize];
                *amount = Amount { objects: amount.objects - rest.objects, bytes: amount.bytes - rest.bytes };
            }
            held.retain(|(_, amount)| amount.objects > 0);
            held
        };
        held.sort_by_key(|&(number, amount)| (Reverse(amount.bytes), number));
        let named =
            |(number, Amount { objects, bytes })| HeldType { type_name: self.paths.type_name(number), objects, bytes };
        held.into_iter().take(TYPES_HELD).map(named).collect()
    }

    /// Goes down to where the bytes spread out, or a list begins. That is the one part, unless it has large children.
    fn parts(&self, retainer: Node) -> Vec<Node> {
        let tree = self.tree;
        let one_percent = tree.retained(retainer).bytes.div_ceil(100);
        let has_share = |node: Node, percent: u64| tree.retained(node).bytes >= one_percent * percent;
        let large_children = |parent: Node| {
            Vec::from_iter(tree.children(parent).filter(|&child| has_share(child, SMALLEST_PART_PERCENT)))
        };
        let type_of = |node: Node| self.kinds.type_number(tree.object(node));
        let (mut passed, mut node) = (vec![retainer], retainer);
        let mut parts = large_children(node);
        while let Some(&child) = parts.iter().find(|&&part| has_share(part, NEARLY_ALL_PERCENT)) {
            let mut recent = passed.iter().rev().take(LONGEST_PERIOD);
            if let Some(&head) = recent.find(|&&above| type_of(above) == type_of(child)) {
                return Vec::from_iter((head != retainer).then_some(head));
            }
            passed.push(child);
            (node, parts) = (child, large_children(child));
        }
        parts.sort_by_key(|&part| (Reverse(tree.retained(part).bytes), tree.object(part)));
        if parts.is_empty() && node != retainer { vec![node] } else { parts }
    }
}
