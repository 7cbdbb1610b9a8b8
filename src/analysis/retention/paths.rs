//! Describes a path from a root: the root's name, each step's field, and chains folded.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::search::{Place, Search};
use crate::clr::roots::{Source, StaticNames};
use crate::heap::graph::{Graph, Id, Kinds, Link};
use crate::report::{PathStep, RootKind};

/// A list's nodes may be joined through a few other objects.
pub const LONGEST_PERIOD: usize = 4;
const SHORTEST_CHAIN: usize = 4;
const MOST_STEPS: usize = 100;

pub struct Paths<'g, 't> {
    pub graph: &'g Graph<'g, 't>,
    pub search: &'g Search,
    /// Without them each step is read from the dump, which is too slow for a path of millions.
    kinds: Option<&'g Kinds>,
    statics: OnceCell<StaticNames<'g, 't>>,
    type_names: RefCell<FxHashMap<u32, String>>,
}

impl<'g, 't> Paths<'g, 't> {
    pub fn new(graph: &'g Graph<'g, 't>, search: &'g Search, kinds: Option<&'g Kinds>) -> Self {
        Self { graph, search, kinds, statics: OnceCell::new(), type_names: RefCell::default() }
    }

    pub fn type_name(&self, number: u32) -> String {
        let name = || self.graph.runtime.type_name(self.graph.types.all[number as usize].method_table);
        self.type_names.borrow_mut().entry(number).or_insert_with(name).clone()
    }

    pub fn to(&self, place: Place) -> Vec<PathStep> {
        let (root, objects) = self.search.path(place);
        [self.root(root)].into_iter().chain(self.steps(&objects)).collect()
    }

    /// The steps that follow `holder`, which must lie on the path.
    pub fn from(&self, holder: Id, place: Place) -> Vec<PathStep> {
        let (_, objects) = self.search.path(place);
        self.steps(&objects[objects.iter().position(|&object| object == holder).unwrap_or(0)..]).skip(1).collect()
    }

    fn root(&self, place: u32) -> PathStep {
        let root = self.graph.roots.all[place as usize];
        let (kind, thread) = match root.source {
            Source::Static { .. } => (RootKind::Static, None),
            Source::ThreadStatic { thread, .. } => (RootKind::ThreadStatic, Some(thread)),
            Source::PinnedHandle => (RootKind::PinnedHandle, None),
            Source::StrongHandle => (RootKind::StrongHandle, None),
            Source::Stack { thread } => (RootKind::Stack, Some(thread)),
            Source::FinalizerQueue => (RootKind::FinalizerQueue, None),
        };
        let is_field = matches!(kind, RootKind::Static | RootKind::ThreadStatic);
        let read = || StaticNames::read(self.graph.runtime, &self.graph.roots, self.graph.types.all[0].method_table);
        let name = is_field.then(|| self.statics.get_or_init(read).name(root.source)).flatten();
        PathStep { kind: Some(kind), name, thread, conservative: root.is_conservative, ..PathStep::default() }
    }

    fn steps(&self, objects: &[Id]) -> impl Iterator<Item = PathStep> {
        let mut references = self.graph.references();
        let type_of = |&id: &Id| match self.kinds {
            Some(kinds) => kinds.type_number(id),
            None => references.object_of(id).map_or(0, |object| object.type_number),
        };
        let types: Vec<u32> = objects.iter().map(type_of).collect();
        let mut before = None;
        fold(&types).into_iter().map(move |place| {
            let stands_for = before.replace(place).map_or(1, |before| place - before);
            let field = place.checked_sub(1).and_then(|holder| {
                match references.link_between(objects[holder], objects[place])? {
                    Link::Offset(offset) => self
                        .graph
                        .runtime
                        .reference_name(self.graph.types.all[types[holder] as usize].method_table, offset),
                    Link::DependentHandle => Some("(dependent handle)".into()),
                    Link::LoaderAllocator => Some("(its type's loader allocator)".into()),
                }
            });
            PathStep {
                address: Some(self.graph.index.address(objects[place])),
                type_name: Some(self.type_name(types[place])),
                field,
                repeats: (stands_for > 1).then_some(stands_for as u64),
                ..PathStep::default()
            }
        })
    }
}

/// The places of the steps to show: of a chain, its first round and its last step.
fn fold(types: &[u32]) -> Vec<usize> {
    let (mut shown, mut start) = (Vec::new(), 0);
    while start < types.len() {
        let rest = &types[start..];
        let chain = (1..=LONGEST_PERIOD).find_map(|period| {
            let repeated = rest.iter().zip(rest.get(period..)?).take_while(|(one, other)| one == other).count();
            (period + repeated >= period * SHORTEST_CHAIN).then_some((period, period + repeated))
        });
        let (period, length) = chain.unwrap_or((0, 1));
        shown.extend((start..start + period).chain([start + length - 1]));
        start += length;
    }
    if shown.len() > MOST_STEPS {
        shown.drain(MOST_STEPS / 2..shown.len() - MOST_STEPS / 2);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_keeps_its_first_round_and_its_end() {
        assert_eq!(fold(&[1, 2, 2, 2, 3]), [0, 1, 2, 3, 4]);
        assert_eq!(fold(&[1, 2, 2, 2, 2, 2, 3]), [0, 1, 5, 6]);
        assert_eq!(fold(&[1, 2, 1, 2, 1, 2, 1, 2, 1, 3]), [0, 1, 8, 9]);
    }

    #[test]
    fn a_long_path_without_a_pattern_loses_its_middle() {
        let shown = fold(&Vec::from_iter(0..1000));
        assert_eq!((shown.len(), shown[0], shown[MOST_STEPS - 1]), (MOST_STEPS, 0, 999));
    }
}
