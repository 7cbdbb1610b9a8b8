//! A depth-first walk from the roots, which leaves all that finding dominators needs of the graph.

use super::search::Starts;
use crate::heap::graph::{Bits, Cursor, Edges, Id, Spare, with_room, zeroed};

/// An object's place in the walk. 0 stands for the roots together.
pub type Number = u32;

/// How many references of one object are looked at together, so that their cache misses overlap.
const BATCH: usize = 64;
const FEW_FIELDS: usize = 4;
/// In a step's holder, marks that the step goes on with that holder's references.
const RESUME: Number = 1 << 31;

pub struct DepthFirst {
    /// By number, as are `parents`.
    pub objects: Vec<Id>,
    pub parents: Vec<Number>,
    /// The source's number and the target's id, for each edge that the walk did not take.
    other_edges: Vec<[u32; 2]>,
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
        // Each is a holder, and an object to visit or a cursor to resume at.
        let mut steps: Vec<[u32; 2]> = Vec::new();
        for starts in starts {
            stage = Stage { first_number: count, first_edge: other_edges.len() };
            steps.extend(starts.iter().rev().map(|start| [0, start.object]));
            while let Some([holder, next]) = steps.pop() {
                let (holder, mut cursor): (Number, Cursor) = if holder & RESUME != 0 {
                    (holder & !RESUME, next)
                } else if seen.insert(next) {
                    (objects[count as usize], parents[count as usize]) = (next, holder);
                    count += 1;
                    (count - 1, edges.first(next))
                } else {
                    other_edges.push([holder, next]);
                    continue;
                };
                let (bottom, mut left) = (steps.len(), BATCH);
                while cursor != 0 && left != 0 {
                    let target;
                    (target, cursor) = edges.follow(cursor);
                    edges.prefetch_first(target);
                    if seen.contains(target) {
                        other_edges.push([holder, target]);
                    } else {
                        edges.prefetch_references(target);
                        steps.push([holder, target]);
                    }
                    left -= 1;
                }
                // Going through an array in order mostly goes through memory in order.
                if steps.len() > bottom + FEW_FIELDS {
                    steps[bottom..].reverse();
                }
                if cursor != 0 {
                    steps.insert(bottom, [RESUME | holder, cursor]);
                }
            }
        }
        objects.truncate(count as usize);
        parents.truncate(count as usize);
        other_edges.shrink_to_fit();
        Self { objects, parents, other_edges, object_count, conservative: stage }
    }

    /// The numbers of the source and the target of each edge that the walk did not take.
    pub fn take_other_edges(&mut self, spare: &mut Spare) -> Vec<[Number; 2]> {
        let mut numbers = spare.take(self.object_count);
        for (number, &object) in (0..).zip(&self.objects).skip(1) {
            numbers[object as usize] = number;
        }
        let mut edges = std::mem::take(&mut self.other_edges);
        for [_, target] in &mut edges {
            *target = numbers[*target as usize];
        }
        spare.keep([numbers]);
        // What an exact root reaches owes nothing to a conservative one.
        let Stage { first_number, first_edge } = self.conservative;
        edges.extract_if(first_edge.., |[_, target]| *target < first_number).for_each(drop);
        edges
    }
}
