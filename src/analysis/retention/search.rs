//! A breadth-first search from the roots, which gives each object a shortest path.

use crate::heap::graph::{Bits, Edges, Graph, Id, zeroed};

/// Marks a holder that is a root, and not a place in the queue.
const ROOT: u32 = 1 << 31;
const OBJECTS_AHEAD: usize = 16;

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
    objects: Vec<Id>,
    holders: Vec<u32>,
    count: usize,
    /// How many objects the exact roots reach. 0 if the search stopped before that was known.
    pub exact_count: usize,
}

impl Search {
    fn new(object_count: usize) -> Self {
        let (objects, holders) = (zeroed(object_count + 1), zeroed(object_count + 1));
        Self { reached: Bits::new(object_count), objects, holders, count: 0, exact_count: 0 }
    }

    /// Whether it is new cannot be predicted, so it is written either way.
    #[inline(always)]
    fn reach(&mut self, object: Id, holder: u32) {
        (self.objects[self.count], self.holders[self.count]) = (object, holder);
        self.count += usize::from(self.reached.insert(object));
    }

    fn start(&mut self, starts: &[Start]) {
        starts.iter().for_each(|start| self.reach(start.object, ROOT | start.root));
    }

    pub fn whole(edges: &Edges, starts: &Starts) -> Self {
        Self::until(edges, starts, |_| false)
    }

    /// Stops early once `is_done` says so of the objects reached.
    pub fn until(edges: &Edges, starts: &Starts, is_done: impl Fn(&Bits) -> bool) -> Self {
        let (mut search, mut next) = (Self::new(edges.object_count()), 0);
        for starts in starts {
            search.exact_count = search.count;
            search.start(starts);
            while next < search.count {
                if is_done(&search.reached) {
                    return search;
                }
                if let Some(&later) = search.objects().get(next + 2 * OBJECTS_AHEAD) {
                    edges.prefetch_first(later);
                    edges.prefetch_references(search.objects[next + OBJECTS_AHEAD]);
                }
                let mut cursor = edges.first(search.objects[next]);
                while cursor != 0 {
                    let (target, after) = edges.follow(cursor);
                    search.reach(target, next as Place);
                    cursor = after;
                }
                next += 1;
            }
        }
        search
    }

    /// Reads references straight from the dump, and gives up once storing the whole graph would be quicker.
    /// The path to `goal` is the same as that of the whole search.
    pub fn near_roots(graph: &Graph, [exact, _]: &Starts, goal: Id) -> Option<Self> {
        const OBJECTS_PER_STEP: usize = 128;
        let (index, goal_address) = (&graph.index, graph.index.address(goal));
        let (mut search, mut references, mut next) = (Self::new(index.len()), graph.references(), 0);
        let (mut targets, most) = (Vec::new(), exact.len() + index.len() / OBJECTS_PER_STEP);
        search.start(exact);
        while !search.reached.contains(goal) {
            let (level, mut is_too_wide) = (Some(next..search.count).filter(|level| !level.is_empty())?, false);
            for place in level.clone() {
                let id = search.objects[place];
                let object = references.object_of(id)?;
                if references.link(id, object, goal_address).is_some() {
                    search.reach(goal, place as Place);
                    return Some(search);
                }
                // The last level is often by far the widest, and looking for one address spares numbering it.
                is_too_wide |= search.count + object.most_references() as usize > most;
                if !is_too_wide {
                    targets.clear();
                    references.gather(id, object, &mut targets);
                    let held = targets.iter().filter_map(|&target| index.id(target));
                    held.for_each(|target| search.reach(target, place as Place));
                }
            }
            next = (!is_too_wide).then_some(level.end)?;
        }
        Some(search)
    }

    /// By place, so that each object comes after its holder.
    pub fn objects(&self) -> &[Id] {
        &self.objects[..self.count]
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
