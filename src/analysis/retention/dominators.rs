//! Finds each object's immediate dominator: the nearest object that lies on every path to it from the
//! roots. This is the semi-NCA algorithm of Georgiadis, Tarjan and Werneck.

use bytemuck::{Pod, Zeroable};

use super::depth_first::{DepthFirst, Edge, Number};
use crate::heap::graph::{Id, Spare, prefetch};

/// How far ahead of its use each step of a chain of cache misses is loaded.
const EDGES_AHEAD: usize = 12;

/// Both by number, so that each object comes after its dominator.
pub struct Dominators {
    pub objects: Vec<Id>,
    pub dominators: Vec<Number>,
}

impl Dominators {
    pub fn find(mut walk: DepthFirst, spare: &mut Spare) -> Self {
        let edges = EdgesByTarget::sort(walk.take_other_edges(spare), walk.parents.len(), spare);
        let semidominators = semidominators(&walk.parents, edges, spare);
        Self { objects: walk.objects, dominators: climb(walk.parents, semidominators, spare) }
    }
}

struct EdgesByTarget {
    /// Where in `sources` those of each target begin.
    starts: Vec<u32>,
    sources: Vec<Number>,
}

impl EdgesByTarget {
    fn sort(edges: Vec<Edge>, count: usize, spare: &mut Spare) -> Self {
        let (mut starts, mut sources, mut total) = (spare.zeroed(count), spare.take(edges.len()), 0);
        for edge in &edges {
            starts[edge.target as usize] += 1;
        }
        for end in &mut starts {
            total += *end;
            *end = total;
        }
        for (place, &Edge { source, target }) in edges.iter().enumerate() {
            if let Some(later) = edges.get(place + 2 * EDGES_AHEAD) {
                prefetch(&starts, later.target as usize);
                prefetch(&sources, starts[edges[place + EDGES_AHEAD].target as usize] as usize);
            }
            starts[target as usize] -= 1;
            sources[starts[target as usize] as usize] = source;
        }
        spare.keep(edges);
        Self { starts, sources }
    }
}

fn semidominators(parents: &[Number], edges: EdgesByTarget, spare: &mut Spare) -> Vec<Number> {
    let mut forest = Forest::new(parents, spare);
    // Each entry is read for the last time just before it gets its result.
    let EdgesByTarget { starts: mut results, sources } = edges;
    let mut place = sources.len();
    for (number, &parent) in parents.iter().enumerate().skip(1).rev() {
        let (mut lowest, start) = (parent, results[number] as usize);
        while place > start {
            place -= 1;
            forest.prefetch(&sources[..place]);
            lowest = lowest.min(forest.lowest_above(sources[place], number as Number));
        }
        (results[number], forest.links[number].lowest) = (lowest, lowest);
    }
    spare.keep(forest.links);
    spare.keep(sources);
    results
}

/// An object's far ancestor in the dominator tree. These are spaced as skew binary numbers are, which makes
/// each climb logarithmic.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Rung {
    depth: u32,
    far: Number,
}

/// An object's dominator is the first at or before its semidominator on the way up from its parent.
fn climb(parents: Vec<Number>, semidominators: Vec<Number>, spare: &mut Spare) -> Vec<Number> {
    let mut dominators = parents;
    let mut rungs = spare.take(dominators.len());
    rungs[0] = Rung { depth: 0, far: 0 };
    for number in 1..dominators.len() {
        let (mut above, limit) = (dominators[number] as usize, semidominators[number] as usize);
        while above > limit {
            above = if rungs[above].far as usize > limit { rungs[above].far } else { dominators[above] } as usize;
        }
        dominators[number] = above as Number;
        // No climb passes an object that has no child in the walk. The next entry still holds its parent.
        if dominators.get(number + 1) != Some(&(number as Number)) {
            continue;
        }
        let (this, next) = (rungs[above], rungs[rungs[above].far as usize]);
        let is_even = this.depth - next.depth == next.depth - rungs[next.far as usize].depth;
        rungs[number] = Rung { depth: this.depth + 1, far: if is_even { next.far } else { above as Number } };
    }
    spare.keep(rungs);
    spare.keep(semidominators);
    dominators
}

struct Forest {
    links: Vec<Link>,
    path: Vec<Number>,
}

/// An ancestor, and the lowest semidominator on the way there. Until an object's turn, that is its own number.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Link {
    ancestor: Number,
    lowest: Number,
}

impl Forest {
    fn new(parents: &[Number], spare: &mut Spare) -> Self {
        let mut links = spare.take(parents.len());
        for (link, (lowest, &ancestor)) in links.iter_mut().zip((0..).zip(parents)) {
            *link = Link { ancestor, lowest };
        }
        Self { links, path: Vec::new() }
    }

    /// The lowest semidominator among `source` and its ancestors that come after `current`. Shortens the way up.
    #[inline(always)]
    fn lowest_above(&mut self, mut source: Number, current: Number) -> Number {
        while self.links[source as usize].ancestor > current {
            self.path.push(source);
            source = self.links[source as usize].ancestor;
        }
        let mut top = self.links[source as usize];
        while let Some(below) = self.path.pop() {
            top.lowest = top.lowest.min(self.links[below as usize].lowest);
            self.links[below as usize] = top;
        }
        top.lowest
    }

    /// Loads the first three steps of the ways up that come next, which are those from the end of `sources`.
    #[inline(always)]
    fn prefetch(&self, sources: &[Number]) {
        let Some(next) = sources.last_chunk::<{ 3 * EDGES_AHEAD }>() else { return };
        let up = |number: Number| self.links[number as usize].ancestor;
        for number in [next[0], up(next[EDGES_AHEAD]), up(up(next[2 * EDGES_AHEAD]))] {
            prefetch(&self.links, number as usize);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::search::{Search, Start, Starts};
    use super::*;
    use crate::heap::graph::Edges;

    /// What `roots` reach without entering `closed`.
    fn reach(lists: &[Vec<Id>], roots: &[Id], closed: impl Fn(Id) -> bool) -> Vec<bool> {
        let (mut reached, mut pending) = (vec![false; lists.len()], roots.to_vec());
        while let Some(id) = pending.pop() {
            if !closed(id) && !std::mem::replace(&mut reached[id as usize], true) {
                pending.extend(&lists[id as usize]);
            }
        }
        reached
    }

    fn starts(roots: [&[Id]; 2]) -> Starts {
        roots.map(|roots| roots.iter().map(|&object| Start { object, root: 0 }).collect())
    }

    #[test]
    fn an_object_dominates_exactly_what_is_lost_without_it() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let (count, most_edges, spread) = (random.u32(1..60), random.usize(1..5), random.u32(2..60));
            let mut near = |id: Id| (id + count * spread + random.u32(..spread) - spread / 3) % count;
            let mut lists: Vec<Vec<Id>> = (0..count).map(|id| (0..most_edges).map(|_| near(id)).collect()).collect();
            lists.iter_mut().for_each(|list| list.truncate(random.usize(..=most_edges + 1)));
            // Some lists are longer than the walk takes at once.
            lists[0].extend((0..random.usize(..150) * usize::from(random.u8(..4) == 0)).map(|_| random.u32(..count)));
            let [exact, conservative] =
                [(); 2].map(|()| (0..random.usize(..4)).map(|_| random.u32(..count)).collect::<Vec<_>>());

            let (edges, starts) = (Edges::of(&lists), starts([&exact, &conservative]));
            let mut spare = Spare::default();
            (0..3).for_each(|_| spare.keep((0..=count).map(|_| random.u32(..)).collect()));
            let Dominators { objects, dominators } = Dominators::find(DepthFirst::walk(&edges, &starts), &mut spare);
            let search = Search::whole(&edges, &starts);
            let surely = reach(&lists, &exact, |_| false);
            let live_without = |gone: Option<Id>| {
                let first = reach(&lists, &exact, |id| Some(id) == gone);
                let second = reach(&lists, &conservative, |id| Some(id) == gone || surely[id as usize]);
                (0..count).filter(|&id| first[id as usize] || second[id as usize]).collect::<Vec<_>>()
            };
            let live = live_without(None);
            assert_eq!((0..count).filter(|&id| search.reached.contains(id)).collect::<Vec<_>>(), live);
            assert_eq!(objects.len() - 1, live.len());
            for (number, &gone) in objects.iter().enumerate().skip(1) {
                let chain =
                    |from: usize| std::iter::successors(Some(from), |&at| (at != 0).then(|| dominators[at] as usize));
                let dominated = (1..objects.len()).filter(|&other| chain(other).any(|above| above == number));
                let mut found: Vec<Id> = dominated.map(|other| objects[other]).collect();
                found.sort();
                let kept = live_without(Some(gone));
                let lost: Vec<Id> = live.iter().copied().filter(|id| !kept.contains(id)).collect();
                assert_eq!(found, lost, "without {gone} in {lists:?} from {exact:?} and {conservative:?}");
            }
        }
    }

    /// Climbing the list once for each item would not end in any useful time.
    #[test]
    fn items_shared_by_the_end_of_a_long_list_and_its_head_belong_to_the_head() {
        const LENGTH: Id = 300_000;
        let mut lists: Vec<Vec<Id>> =
            (1..=2 * LENGTH).map(|next| Vec::from_iter((next < LENGTH).then_some(next))).collect();
        lists[0].extend(LENGTH..2 * LENGTH);
        lists[LENGTH as usize - 1].extend(LENGTH..2 * LENGTH);
        let Dominators { objects, dominators } =
            Dominators::find(DepthFirst::walk(&Edges::of(&lists), &starts([&[0], &[]])), &mut Spare::default());
        for (&object, &dominator) in objects.iter().zip(&dominators).skip(2) {
            assert_eq!(objects[dominator as usize], if object < LENGTH { object - 1 } else { 0 });
        }
    }
}
