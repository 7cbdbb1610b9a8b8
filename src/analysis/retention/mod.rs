//! What keeps the memory alive.

mod depth_first;
mod dominators;
mod groups;
mod paths;
mod retainers;
mod search;
mod tree;
mod waste;

use std::collections::BTreeMap;

use super::{Session, TypeFilter, findings};
use crate::clr::roots::Source;
use crate::heap::graph::{Bits, Graph, Id, Kinds, Spare, StoredGraph};
use crate::heap::{Census, Generation};
use crate::report::{Amount, Kind, Reachability, RetainedReport, Retention, RootedGroup, RootsReport, RootsResult};
use crate::{Address, Error, ErrorCode, Problem, ProblemCode, Result};
use depth_first::DepthFirst;
use dominators::Dominators;
use paths::Paths;
use retainers::Retainers;
use search::{Search, Start, Starts};
use tree::Tree;

/// How many retainers and types a report lists, unless it is told otherwise.
pub const DEFAULT_ROWS: usize = 20;

impl Session<'_, '_> {
    pub fn retained(&self, census: &Census, limit: usize) -> Result<RetainedReport> {
        // A limit on the rows must not hide a finding.
        let mut retention = self.retention(census, limit.max(DEFAULT_ROWS))?;
        let findings = findings::leak_suspects(&retention);
        retention.retainers.truncate(limit);
        retention.types.truncate(limit);
        if !self.settings.show_values {
            retention.remove_values();
        }
        Ok(RetainedReport { envelope: self.envelope(Kind::Retained), retention, findings })
    }

    pub(super) fn retention(&self, census: &Census, limit: usize) -> Result<Retention> {
        let graph = Graph::read(self.runtime, census, self.progress)?;
        let starts = starts(&graph);
        let StoredGraph { edges, kinds, dangling } = StoredGraph::build(&graph, self.progress)?;
        self.progress.begin("following references", None);
        let (walk, search) = side_by_side(|| DepthFirst::walk(&edges, &starts), || Search::whole(&edges, &starts));
        let mut spare = Spare::default();
        spare.keep(edges.into_columns());
        self.progress.begin("finding dominators", None);
        let (tree, (generations, waste)) = side_by_side(
            || Tree::new(Dominators::find(walk, &mut spare), spare, &kinds),
            || {
                let reached = &search.reached;
                (reachability(&graph, census, &kinds, reached), waste::measure(&graph, census, &kinds, reached))
            },
        );
        self.progress.begin("naming retainers", None);
        log_dangling(&graph, &search, &dangling);
        let retainers = Retainers { tree: &tree, kinds: &kinds, paths: &Paths::new(&graph, &search, Some(&kinds)) };
        Ok(Retention {
            reachable: generations.values().map(|generation| generation.reachable).sum(),
            unreachable: generations.values().map(|generation| generation.unreachable).sum(),
            generations,
            retainers: retainers.largest(limit),
            types: retainers.types(limit),
            waste: Some(waste),
        })
    }

    /// The shortest path to the object that `address` lies in.
    pub fn roots_of_object(&self, census: &Census, address: Address) -> Result<RootsReport> {
        let object = census.object_at(self.runtime, address)?;
        let graph = Graph::read(self.runtime, census, self.progress)?;
        let goal = graph.index.id(object.address).ok_or_else(|| {
            Error::new(ErrorCode::NoSuchObject, format!("the heap changed at {address} while it was read"))
        })?;
        self.progress.begin("following references", None);
        let starts = starts(&graph);
        let (search, kinds) = match Search::near_roots(&graph, &starts, goal) {
            Some(search) => (search, None),
            None => {
                let (search, kinds) = self.search_stored(&graph, &starts, |reached| reached.contains(goal))?;
                (search, Some(kinds))
            }
        };
        let place = search.objects().iter().rposition(|&id| id == goal);
        let path = place.map(|place| Paths::new(&graph, &search, kinds.as_ref()).to(place as u32));
        let type_name = self.runtime.type_name(object.method_table);
        let envelope = self.envelope(Kind::Roots);
        // What could not be read may hold the object. A lack of names cannot.
        let is_certain = envelope.problems.iter().all(|problem| problem.code == ProblemCode::MissingMetadata);
        let reachable = (path.is_some() || is_certain).then_some(path.is_some());
        Ok(RootsReport {
            envelope,
            result: RootsResult::Object { address: object.address, type_name, reachable, path },
        })
    }

    /// The commonest paths to the objects whose type's name contains `name`.
    pub fn roots_of_type(&self, census: &Census, name: &str, limit: usize) -> Result<RootsReport> {
        let graph = Graph::read(self.runtime, census, self.progress)?;
        let (filter, tables) = (TypeFilter { name: Some(name.into()), generation: None }, graph.types.method_tables());
        let wanted: Vec<bool> = tables.iter().map(|&table| filter.takes_name(&self.runtime.type_name(table))).collect();
        let (search, kinds) = self.search_stored(&graph, &starts(&graph), |_| false)?;
        let groups = groups::by_path(&graph, &kinds, &search, &wanted);
        let is_lost = |&id: &Id| wanted[kinds.type_number(id) as usize] && !search.reached.contains(id);
        let lost = (0..graph.index.len() as Id).filter(is_lost);
        let paths = Paths::new(&graph, &search, Some(&kinds));
        let described = groups.iter().take(limit).map(|group| RootedGroup {
            objects: group.amount.objects,
            bytes: group.amount.bytes,
            path: paths.to(group.example),
        });
        let result = RootsResult::Types {
            reachable: groups.iter().map(|group| group.amount).sum(),
            unreachable: lost.map(|id| Amount { objects: 1, bytes: kinds.size(id) }).sum(),
            distinct_paths: groups.len() as u64,
            paths: described.collect(),
        };
        Ok(RootsReport { envelope: self.envelope(Kind::Roots), result })
    }

    fn search_stored(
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

fn side_by_side<A, B: Send>(one: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let other = scope.spawn(other);
        (one(), other.join().unwrap())
    })
}

fn starts(graph: &Graph) -> Starts {
    let mut starts = Starts::default();
    for (place, root) in (0..).zip(&graph.roots.all) {
        let is_on_stack = matches!(root.source, Source::Stack { .. });
        match if is_on_stack { graph.containing(root.target) } else { graph.index.id(root.target) } {
            Some(object) => starts[usize::from(root.is_conservative)].push(Start { object, root: place }),
            None if is_on_stack => {}
            None => {
                let message = "some roots refer to no readable object, so what those hold may count as garbage";
                graph.runtime.log.problem(Problem::new(ProblemCode::CorruptHeap, message));
            }
        }
    }
    starts
}

/// Garbage may refer to what has been freed. A live object may not.
fn log_dangling(graph: &Graph, search: &Search, dangling: &[Id]) {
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
        graph.runtime.log.problem(Problem::new(ProblemCode::CorruptHeap, message));
    }
}

fn reachability(graph: &Graph, census: &Census, kinds: &Kinds, reached: &Bits) -> BTreeMap<Generation, Reachability> {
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
