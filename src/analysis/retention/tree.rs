//! The dominator tree, laid out so that what an object retains follows it without a gap.

use std::ops::Range;

use super::dominators::Dominators;
use crate::heap::graph::{Id, Kinds, zeroed};
use crate::report::Amount;

/// A place in the layout.
pub type Node = u32;

/// Stands for the roots together.
pub const TOP: Node = 0;

pub struct Tree {
    /// Each node's object, and the number of nodes in its subtree.
    nodes: Vec<[u32; 2]>,
    /// The sizes of all objects up to each node, its own included.
    bytes_through: Vec<u64>,
    /// By the type's number.
    pub types: Vec<TypeShare>,
}

#[derive(Clone, Copy, Default)]
pub struct TypeShare {
    pub own: Amount,
    pub retained_bytes: u64,
    /// The end of the last subtree that was counted.
    counted_to: Node,
}

impl Tree {
    pub fn new(Dominators { objects, dominators }: Dominators, kinds: &Kinds, type_count: usize) -> Self {
        let mut descendants: Vec<u32> = zeroed(objects.len());
        for number in (1..objects.len()).rev() {
            descendants[dominators[number] as usize] += descendants[number] + 1;
        }
        let mut nodes: Vec<[u32; 2]> = zeroed(objects.len());
        nodes[TOP as usize] = [0, objects.len() as u32];
        // Once an object is placed, its entry says where its next child goes.
        let mut next_child = descendants;
        next_child[0] = TOP + 1;
        for number in 1..objects.len() {
            let (dominator, count) = (dominators[number] as usize, next_child[number] + 1);
            let node = next_child[dominator];
            (next_child[dominator], next_child[number]) = (node + count, node + 1);
            nodes[node as usize] = [objects[number], count];
        }
        drop((objects, dominators, next_child));

        let (mut bytes_through, mut total) = (zeroed(nodes.len()), 0);
        for (&[object, _], through) in nodes.iter().zip(&mut bytes_through).skip(1) {
            total += kinds.size(object);
            *through = total;
        }
        let mut tree = Self { nodes, bytes_through, types: Vec::new() };
        tree.types = tree.shares(tree.subtree(TOP), kinds, type_count);
        tree
    }

    fn shares(&self, nodes: Range<Node>, kinds: &Kinds, type_count: usize) -> Vec<TypeShare> {
        let mut shares = vec![TypeShare::default(); type_count];
        for node in nodes {
            let share = &mut shares[kinds.type_number(self.object(node)) as usize];
            share.own.objects += 1;
            share.own.bytes += self.own_bytes(node);
            if node >= share.counted_to {
                share.retained_bytes += self.retained(node).bytes;
                share.counted_to = self.subtree(node).end;
            }
        }
        shares
    }

    #[inline(always)]
    pub fn object(&self, node: Node) -> Id {
        self.nodes[node as usize][0]
    }

    #[inline(always)]
    pub fn own_bytes(&self, node: Node) -> u64 {
        self.bytes_through[node as usize] - self.bytes_through[node as usize - 1]
    }

    /// The node, unless it is the top, and all below it.
    #[inline(always)]
    pub fn subtree(&self, node: Node) -> Range<Node> {
        node.max(TOP + 1)..node + self.nodes[node as usize][1]
    }

    #[inline(always)]
    pub fn retained(&self, node: Node) -> Amount {
        let Range { start, end } = self.subtree(node);
        let bytes = self.bytes_through[end as usize - 1] - self.bytes_through[start as usize - 1];
        Amount { objects: (end - start).into(), bytes }
    }

    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        let within = move |child: Node| (child < self.subtree(node).end).then_some(child);
        std::iter::successors(within(node + 1), move |&child| within(self.subtree(child).end))
    }
}
