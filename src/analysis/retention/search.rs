//! A breadth-first search from the roots, which gives each object a shortest path.

use crate::heap::graph::{Bits, Edges, Id, References, zeroed};

/// Marks a holder that is a root, and not a place in the queue.
const ROOT: u32 = 1 << 31;

pub trait Successors {
    fn successors(&mut self, id: Id, visit: impl FnMut(Id));
}

impl Successors for &Edges {
    #[inline(always)]
    fn successors(&mut self, id: Id, mut visit: impl FnMut(Id)) {
        let mut cursor = self.first(id);
        while cursor != 0 {
            let (target, next) = self.follow(cursor);
            visit(target);
            cursor = next;
        }
    }
}

impl Successors for References<'_> {
    #[inline(always)]
    fn successors(&mut self, id: Id, mut visit: impl FnMut(Id)) {
        if let Some(object) = self.object_of(id) {
            self.for_each(id, object, |_, target| target.into_iter().for_each(&mut visit));
        }
    }
}

/// An object that a root refers to.
#[derive(Clone, Copy)]
pub struct Start {
    pub object: Id,
    /// Its place among all roots.
    pub root: u32,
}

/// The exact roots, then the conservative ones, which claim only what the first leave.
pub type Starts = [Vec<Start>; 2];

/// Where in the order of the search an object was reached.
pub type Place = u32;

#[derive(Clone, Copy)]
pub enum Holder {
    Root(u32),
    Object(Place),
}

pub struct Search {
    pub reached: Bits,
    /// By place, so that each object comes after its holder.
    pub objects: Vec<Id>,
    holders: Vec<u32>,
    /// How many objects the exact roots reach.
    pub exact_count: usize,
}

impl Search {
    /// Ends early once it has reached `goal`.
    pub fn run(mut graph: impl Successors, object_count: usize, starts: &Starts, goal: Option<Id>) -> Self {
        let mut reached = Bits::new(object_count);
        let (mut objects, mut holders) = (zeroed(object_count + 1), zeroed(object_count + 1));
        let (mut next, mut count, mut counts) = (0, 0, [0; 2]);
        for (starts, stage_count) in starts.iter().zip(&mut counts) {
            for start in starts.iter().filter(|start| reached.insert(start.object)) {
                (objects[count], holders[count]) = (start.object, ROOT | start.root);
                count += 1;
            }
            while next < count && goal.is_none_or(|goal| !reached.contains(goal)) {
                graph.successors(objects[next], |target| {
                    // Whether it is new cannot be predicted, so it is written either way.
                    (objects[count], holders[count]) = (target, next as Place);
                    count += usize::from(reached.insert(target));
                });
                next += 1;
            }
            *stage_count = count;
        }
        objects.truncate(count);
        Self { reached, objects, holders, exact_count: counts[0] }
    }

    pub fn holder(&self, place: Place) -> Holder {
        match self.holders[place as usize] {
            holder if holder & ROOT == 0 => Holder::Object(holder),
            holder => Holder::Root(holder & !ROOT),
        }
    }

    /// The root, and the objects from it down to the one at `place`.
    pub fn path(&self, mut place: Place) -> (u32, Vec<Id>) {
        let mut objects = Vec::new();
        loop {
            objects.push(self.objects[place as usize]);
            match self.holder(place) {
                Holder::Object(holder) => place = holder,
                Holder::Root(root) => {
                    objects.reverse();
                    return (root, objects);
                }
            }
        }
    }
}
