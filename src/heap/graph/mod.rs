//! The heap as a graph: objects numbered in order of address, and the references between them.

mod column;
mod edges;
mod index;
mod kinds;
mod references;
mod simple;
mod stored;
mod types;

pub use super::machine::prefetch;
pub use column::{Bits, Spare, with_room, zeroed};
pub use edges::{Cursor, Edges};
pub use index::{Id, ObjectIndex};
pub use kinds::{Kind, Kinds};
pub use references::{Link, References};
pub use stored::StoredGraph;
pub use types::Types;

use super::{Census, Generation};
use crate::clr::Runtime;
use crate::clr::roots::{LoaderAllocators, Roots};
use crate::{Address, ProblemCode, Progress, Result};
use simple::SimpleTypes;

/// Reads references from the dump as they are asked for.
pub struct Graph<'r, 't> {
    pub runtime: &'r Runtime<'t>,
    pub types: Types,
    simple_types: SimpleTypes,
    pub index: ObjectIndex,
    pub roots: Roots,
    /// The key and the value of each dependent handle, in order.
    dependents: Vec<(Id, Id)>,
    /// The objects that are such keys.
    keys: Bits,
    /// Why a reference may lead to no object: whatever cost the walk objects, or else corruption.
    pub cause_of_loss: ProblemCode,
}

impl<'r, 't> Graph<'r, 't> {
    pub fn read(runtime: &'r Runtime<'t>, census: &Census, progress: &dyn Progress) -> Result<Self> {
        progress.begin("reading the roots", None);
        let is_in_pinned_heap =
            |address| census.map.span_at(address).is_some_and(|span| span.generation == Generation::Poh);
        let roots = Roots::read(runtime, |address| census.map.span_at(address).is_some(), is_in_pinned_heap);
        let mut types = Types::read(runtime, census)?;
        let index = ObjectIndex::new(census, runtime.tables.layout.pointer)?;
        let allocators = LoaderAllocators::read(runtime, &roots, &types.method_tables());
        types.set_allocators(|table| index.id(allocators.of_type(runtime, table)?));
        let pairs = roots.handles.iter().filter_map(|handle| index.id(handle.dependent).zip(index.id(handle.object)));
        let mut dependents: Vec<(Id, Id)> = pairs.map(|(value, key)| (key, value)).collect();
        dependents.sort_unstable();
        let mut keys = Bits::new(index.len());
        for &(key, _) in &dependents {
            keys.insert(key);
        }
        let simple_types = SimpleTypes::new(&types, runtime.tables.layout.pointer);
        let cause_of_loss = census.problems.first().map_or(ProblemCode::CorruptHeap, |problem| problem.code);
        Ok(Self { runtime, types, simple_types, index, roots, dependents, keys, cause_of_loss })
    }

    pub fn references(&self) -> References<'_> {
        References::new(self)
    }

    /// The object that `address` lies in.
    pub fn containing(&self, address: Address) -> Option<Id> {
        let id = self.index.at_or_before(address)?;
        let object = self.references().object_of(id)?;
        (address.since(object.address) < object.size()).then_some(id)
    }
}
