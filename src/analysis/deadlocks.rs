//! Finds cycles of threads that wait for one another.

use std::collections::BTreeMap;

use crate::Address;
use crate::report::Deadlock;

/// The lock that a thread waits for, and who holds it.
#[derive(Clone, Copy)]
pub struct Edge {
    pub object: Address,
    pub owner: u32,
}

/// Each cycle begins at its lowest thread. A thread waits for one lock, so it is visited once.
pub fn cycles(mut edges: BTreeMap<u32, Edge>) -> Vec<Deadlock> {
    let mut found = Vec::new();
    while let Some(mut thread) = edges.keys().next().copied() {
        let mut path = Vec::new();
        while let Some(edge) = edges.remove(&thread) {
            path.push((thread, edge.object));
            thread = edge.owner;
        }
        // Monitors are reentrant. A thread that seems to wait for itself has just been given the lock.
        if let Some(start) =
            path.iter().position(|&(member, _)| member == thread).filter(|start| start + 1 < path.len())
        {
            let cycle = &mut path[start..];
            cycle.rotate_left((0..cycle.len()).min_by_key(|&place| cycle[place].0).unwrap_or(0));
            let (threads, objects) = cycle.iter().copied().unzip();
            found.push(Deadlock { threads, objects });
        }
    }
    found.sort_by_key(|deadlock| deadlock.threads[0]);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_is_in_a_cycle_exactly_if_its_waits_lead_back_to_it() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let edges: BTreeMap<u32, Edge> = (0..12)
                .map(|thread| (thread, Edge { object: Address(thread.into()), owner: random.u32(0..14) }))
                .collect();
            let next = |thread: &u32| edges.get(thread).map(|edge| edge.owner);
            let returns = |start: &u32| {
                next(start) != Some(*start)
                    && std::iter::successors(next(start), next).take(12).any(|thread| thread == *start)
            };
            let found = cycles(edges.clone());
            let mut members: Vec<u32> = found.iter().flat_map(|deadlock| deadlock.threads.clone()).collect();
            members.sort_unstable();
            assert_eq!(members, (0..12).filter(returns).collect::<Vec<_>>());
            for deadlock in found {
                assert!(deadlock.threads.windows(2).all(|pair| next(&pair[0]) == Some(pair[1])));
            }
        }
    }
}
