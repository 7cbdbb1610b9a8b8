//! Finds each object's immediate dominator: the nearest object that lies on every path to it from the
//! roots. This is the semi-NCA algorithm of Georgiadis, Tarjan and Werneck.

use super::search::Starts;
use crate::heap::graph::{Edges, Id, Spare, zeroed};

/// An object's place in a depth-first walk. 0 stands for the roots together.
pub type Number = u32;

/// All that the algorithm needs of the graph.
pub struct DepthFirst {
    objects: Vec<Id>,
    parents: Vec<Number>,
    /// The source and the target of each edge that the walk did not take.
    other_edges: Vec<[Number; 2]>,
    /// By object. Kept only for its memory.
    numbers: Vec<Number>,
}

/// Both by number, so that each object comes after its dominator.
pub struct Dominators {
    pub objects: Vec<Id>,
    pub dominators: Vec<Number>,
}

impl DepthFirst {
    pub fn walk(edges: &Edges, starts: &Starts) -> Self {
        let room = edges.object_count() + 1;
        let (mut numbers, mut objects, mut parents) = (zeroed(room), zeroed(room), zeroed(room));
        let (mut other_edges, mut unfinished, mut count) = (zeroed(room / 4), Vec::new(), 1);
        other_edges.clear();
        for starts in starts {
            // What an earlier kind of root reaches owes nothing to this kind.
            let first_of_stage = count;
            for start in starts {
                let (mut holder, mut target, mut cursor) = (0, start.object, 0);
                loop {
                    match numbers[target as usize] {
                        0 => {
                            numbers[target as usize] = count;
                            (objects[count as usize], parents[count as usize]) = (target, holder);
                            if cursor != 0 {
                                unfinished.push((holder, cursor));
                            }
                            (holder, cursor) = (count, edges.first(target));
                            count += 1;
                        }
                        number if number >= first_of_stage => other_edges.push([holder, number]),
                        _ => {}
                    }
                    if cursor == 0 {
                        let Some(resumed) = unfinished.pop() else { break };
                        (holder, cursor) = resumed;
                    }
                    (target, cursor) = edges.follow(cursor);
                }
            }
        }
        objects.truncate(count as usize);
        parents.truncate(count as usize);
        other_edges.shrink_to_fit();
        Self { objects, parents, other_edges, numbers }
    }

    pub fn dominators(self, spare: &mut Spare) -> Dominators {
        let Self { objects, parents: mut dominators, other_edges, numbers } = self;
        spare.keep([numbers]);
        let semidominators = semidominators(&dominators, other_edges, spare);
        // Each object has a far ancestor in the dominator tree. These are spaced as skew binary numbers
        // are, which makes each climb logarithmic.
        let (mut depths, mut far) = (spare.take(objects.len()), spare.take(objects.len()));
        (depths[0], far[0]) = (0, 0);
        for number in 1..dominators.len() {
            let (mut above, limit) = (dominators[number] as usize, semidominators[number] as usize);
            while above > limit {
                above = if far[above] as usize > limit { far[above] } else { dominators[above] } as usize;
            }
            dominators[number] = above as Number;
            // No climb passes an object that has no child in the walk. The next entry still holds its parent.
            if dominators.get(number + 1) != Some(&(number as Number)) {
                continue;
            }
            let (next, after_next) = (far[above] as usize, far[far[above] as usize]);
            let is_even = depths[above] - depths[next] == depths[next] - depths[after_next as usize];
            depths[number] = depths[above] + 1;
            far[number] = if is_even { after_next } else { above as Number };
        }
        spare.keep([semidominators, depths, far]);
        Dominators { objects, dominators }
    }
}

fn semidominators(parents: &[Number], mut edges: Vec<[Number; 2]>, spare: &mut Spare) -> Vec<Number> {
    // Until an object's turn comes, its entry heads the list of the edges into it, counted from 1.
    let mut semidominators = spare.zeroed(parents.len());
    for (place, [_, target]) in (1..).zip(&mut edges) {
        *target = std::mem::replace(&mut semidominators[*target as usize], place);
    }
    let mut forest =
        Forest { ancestors: spare.take(parents.len()), lowest: spare.take(parents.len()), path: Vec::new() };
    for (number, &parent) in parents.iter().enumerate().skip(1).rev() {
        let (mut lowest, mut place, current) = (parent, semidominators[number], number as Number);
        while place != 0 {
            let [source, next] = edges[place as usize - 1];
            lowest = lowest.min(if source <= current { source } else { forest.lowest_above(source, current) });
            place = next;
        }
        (semidominators[number], forest.ancestors[number], forest.lowest[number]) = (lowest, parent, lowest);
    }
    spare.keep([forest.ancestors, forest.lowest]);
    semidominators
}

/// For each object that has had its turn: an ancestor, and the lowest semidominator on the way there.
struct Forest {
    ancestors: Vec<Number>,
    lowest: Vec<Number>,
    path: Vec<Number>,
}

impl Forest {
    /// The lowest semidominator among `source` and its ancestors that come after `current`. Shortens the way up.
    #[inline(always)]
    fn lowest_above(&mut self, mut source: Number, current: Number) -> Number {
        while self.ancestors[source as usize] > current {
            self.path.push(source);
            source = self.ancestors[source as usize];
        }
        let (top, mut lowest) = (self.ancestors[source as usize], self.lowest[source as usize]);
        while let Some(below) = self.path.pop() {
            lowest = lowest.min(self.lowest[below as usize]);
            (self.ancestors[below as usize], self.lowest[below as usize]) = (top, lowest);
        }
        lowest
    }
}

#[cfg(test)]
mod tests {
    use super::super::search::{Search, Start};
    use super::*;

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
            let [exact, conservative] =
                [(); 2].map(|()| (0..random.usize(..4)).map(|_| random.u32(..count)).collect::<Vec<_>>());

            let (edges, starts) = (Edges::of(&lists), starts([&exact, &conservative]));
            let mut spare = Spare::default();
            spare.keep([(); 3].map(|()| (0..=count).map(|_| random.u32(..)).collect()));
            let Dominators { objects, dominators } = DepthFirst::walk(&edges, &starts).dominators(&mut spare);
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
            DepthFirst::walk(&Edges::of(&lists), &starts([&[0], &[]])).dominators(&mut Spare::default());
        for (&object, &dominator) in objects.iter().zip(&dominators).skip(2) {
            assert_eq!(objects[dominator as usize], if object < LENGTH { object - 1 } else { 0 });
        }
    }
}
