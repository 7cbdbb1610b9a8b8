//! Why one object is alive, or the objects of some types.

use super::groups;
use super::paths::Paths;
use super::reach::starts;
use super::search::Search;
use crate::analysis::{Session, TypeFilter};
use crate::heap::Census;
use crate::heap::graph::{Graph, Id};
use crate::report::{Amount, Kind, RootedGroup, RootsReport, RootsResult};
use crate::{Address, Error, ErrorCode, ProblemCode, Result};

impl Session<'_, '_> {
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
}
