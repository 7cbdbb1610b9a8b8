//! A depth-first walk from the roots, which leaves all that finding dominators needs of the graph.

use bytemuck::{Pod, Zeroable};

use super::search::Starts;
use crate::heap::graph::{Bits, Cursor, Edges, Id, Spare, with_room, zeroed};

/// An object's place in the walk. 0 stands for the roots together.
pub type Number = u32;

/// How many references of one object are looked at together, so that their cache misses overlap.
const BATCH: usize = 64;
const FEW_FIELDS: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Edge {
    pub source: Number,
    /// The object's id during the walk, and its number afterwards.
    pub target: u32,
}

/// An edge to follow, or else the rest of a holder's references. An enum would take half as much again.
#[derive(Clone, Copy)]
struct Step(Edge);

impl Step {
    const RESUME: Number = 1 << 31;

    fn resume(holder: Number, cursor: Cursor) -> Self {
        Self(Edge { source: Self::RESUME | holder, target: cursor })
    }

    fn resumed(self) -> Option<(Number, Cursor)> {
        (self.0.source & Self::RESUME != 0).then_some((self.0.source & !Self::RESUME, self.0.target))
    }
}

pub struct DepthFirst {
    /// By number, as are `parents`.
    pub objects: Vec<Id>,
    pub parents: Vec<Number>,
    /// Those that the walk did not take.
    other_edges: Vec<Edge>,
    object_count: usize,
    conservative: Stage,
}

/// How far the walk had come when it turned to a kind of root.
#[derive(Default)]
struct Stage {
    first_number: Number,
    first_edge: usize,
}

impl DepthFirst {
    pub fn walk(edges: &Edges, starts: &Starts) -> Self {
        let object_count = edges.object_count();
        let (mut objects, mut parents) = (zeroed(object_count + 1), zeroed(object_count + 1));
        let mut other_edges = with_room(edges.count().saturating_sub(object_count) + object_count / 8);
        let (mut seen, mut count, mut stage) = (Bits::new(object_count), 1, Stage::default());
        let mut steps = Vec::new();
        for starts in starts {
            stage = Stage { first_number: count, first_edge: other_edges.len() };
            steps.extend(starts.iter().rev().map(|start| Step(Edge { source: 0, target: start.object })));
            while let Some(step @ Step(edge)) = steps.pop() {
                let (holder, mut cursor) = if let Some(resumed) = step.resumed() {
                    resumed
                } else if seen.insert(edge.target) {
                    (objects[count as usize], parents[count as usize]) = (edge.target, edge.source);
                    count += 1;
                    (count - 1, edges.first(edge.target))
                } else {
                    other_edges.push(edge);
                    continue;
                };
                let (bottom, mut left) = (steps.len(), BATCH);
                while cursor != 0 && left != 0 {
                    let target;
                    (target, cursor) = edges.follow(cursor);
                    edges.prefetch_first(target);
                    if seen.contains(target) {
                        other_edges.push(Edge { source: holder, target });
                    } else {
                        edges.prefetch_references(target);
                        steps.push(Step(Edge { source: holder, target }));
                    }
                    left -= 1;
                }
                // Going through an array in order mostly goes through memory in order.
                if steps.len() > bottom + FEW_FIELDS {
                    steps[bottom..].reverse();
                }
                if cursor != 0 {
                    steps.insert(bottom, Step::resume(holder, cursor));
                }
            }
        }
        objects.truncate(count as usize);
        parents.truncate(count as usize);
        other_edges.shrink_to_fit();
        Self { objects, parents, other_edges, object_count, conservative: stage }
    }

    pub fn take_other_edges(&mut self, spare: &mut Spare) -> Vec<Edge> {
        let mut numbers = spare.take(self.object_count);
        for (number, &object) in (0..).zip(&self.objects).skip(1) {
            numbers[object as usize] = number;
        }
        let mut edges = std::mem::take(&mut self.other_edges);
        for Edge { target, .. } in &mut edges {
            *target = numbers[*target as usize];
        }
        spare.keep(numbers);
        // What an exact root reaches owes nothing to a conservative one.
        let Stage { first_number, first_edge } = self.conservative;
        edges.extract_if(first_edge.., |edge| edge.target < first_number).for_each(drop);
        edges
    }
}
