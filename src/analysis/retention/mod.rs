//! What keeps the memory alive.

mod depth_first;
mod dominators;
mod duplicate_strings;
mod groups;
mod paths;
mod reach;
mod retainers;
mod roots;
mod search;
mod tree;
mod waste;

use super::{Session, findings};
use crate::Result;
use crate::heap::Census;
use crate::heap::graph::{Graph, StoredGraph};
use crate::report::{Kind, RetainedReport, Retention};
use depth_first::DepthFirst;
use dominators::Dominators;
use paths::Paths;
use retainers::Retainers;
use search::Search;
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
        let starts = reach::starts(&graph);
        let StoredGraph { edges, kinds, dangling } = StoredGraph::build(&graph, self.progress)?;
        self.progress.begin("following references", None);
        let (walk, search) = side_by_side(|| DepthFirst::walk(&edges, &starts), || Search::whole(&edges, &starts));
        let mut spare = edges.into_spare();
        self.progress.begin("finding dominators", None);
        let (tree, (generations, waste)) = side_by_side(
            || Tree::new(Dominators::find(walk, &mut spare), spare, &kinds),
            || {
                let reached = &search.reached;
                (reach::by_generation(&graph, census, &kinds, reached), waste::measure(&graph, census, &kinds, reached))
            },
        );
        self.progress.begin("naming retainers", None);
        reach::log_dangling(&graph, &search, &dangling);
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
}

fn side_by_side<A, B: Send>(one: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let other = scope.spawn(other);
        (one(), other.join().unwrap())
    })
}
