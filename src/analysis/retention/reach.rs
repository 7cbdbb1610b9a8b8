//! Tells the objects that the roots reach from garbage.

use std::collections::BTreeMap;

use super::search::{Search, Start, Starts};
use crate::analysis::Session;
use crate::clr::roots::Source;
use crate::heap::graph::{Bits, Graph, Id, Kinds, ObjectIndex, StoredGraph};
use crate::heap::{Census, Generation};
use crate::report::Reachability;
use crate::{Address, Problem, Result};

pub struct LiveObjects {
    index: ObjectIndex,
    reached: Bits,
}

impl LiveObjects {
    pub fn contains(&self, object: Address) -> bool {
        self.index.id(object).is_some_and(|id| self.reached.contains(id))
    }
}

impl Session<'_, '_> {
    pub fn live_objects(&self, census: &Census) -> Result<LiveObjects> {
        let graph = Graph::read(self.runtime, census, self.progress)?;
        let (search, _) = self.search_stored(&graph, &starts(&graph), |_| false)?;
        Ok(LiveObjects { index: graph.index, reached: search.reached })
    }

    pub(super) fn search_stored(
        &self,
        graph: &Graph,
        starts: &Starts,
        is_done: impl Fn(&Bits) -> bool,
    ) -> Result<(Search, Kinds)> {
        let StoredGraph { edges, kinds, dangling } = StoredGraph::build(graph, self.progress)?;
        self.progress.begin("following references", None);
        let search = Search::until(&edges, starts, is_done);
        log_dangling(graph, &search, &dangling);
        Ok((search, kinds))
    }
}

pub fn starts(graph: &Graph) -> Starts {
    let mut starts = Starts::default();
    for (place, root) in (0..).zip(&graph.roots.all) {
        let is_on_stack = matches!(root.source, Source::Stack { .. });
        match if is_on_stack { graph.containing(root.target) } else { graph.index.id(root.target) } {
            Some(object) => starts[usize::from(root.is_conservative)].push(Start { object, root: place }),
            None if is_on_stack => {}
            None => {
                let message = "some roots refer to no readable object, so what those hold may count as garbage";
                graph.runtime.log.problem(Problem::new(graph.cause_of_loss, message));
            }
        }
    }
    starts
}

/// Garbage may refer to what has been freed. A live object may not.
pub fn log_dangling(graph: &Graph, search: &Search, dangling: &[Id]) {
    let mut suspects: Vec<Id> = dangling.iter().copied().filter(|&id| search.reached.contains(id)).collect();
    if !suspects.is_empty() {
        let mut doubtful = Bits::new(graph.index.len());
        for &id in &search.objects()[search.exact_count..] {
            doubtful.insert(id);
        }
        suspects.retain(|&id| !doubtful.contains(id));
    }
    if let Some(&first) = suspects.first() {
        let message = format!(
            "live objects refer to no readable object, so live memory may count as garbage: {} of them, the first at {}",
            suspects.len(),
            graph.index.address(first)
        );
        graph.runtime.log.problem(Problem::new(graph.cause_of_loss, message));
    }
}

pub fn by_generation(
    graph: &Graph,
    census: &Census,
    kinds: &Kinds,
    reached: &Bits,
) -> BTreeMap<Generation, Reachability> {
    let mut generations: BTreeMap<_, _> =
        census.map.committed.keys().map(|&generation| (generation, Reachability::default())).collect();
    for block in &graph.index.blocks {
        let totals = generations.entry(block.generation).or_default();
        for id in block.ids.clone() {
            let amount = if reached.contains(id) { &mut totals.reachable } else { &mut totals.unreachable };
            amount.objects += 1;
            amount.bytes += kinds.size(id);
        }
    }
    generations
}
