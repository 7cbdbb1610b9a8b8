//! An object of an unloadable type keeps that type's loader allocator alive, though no field says so.

use rustc_hash::FxHashMap;

use super::Roots;
use crate::Address;
use crate::clr::Runtime;

/// A module names its assembly and, in some versions, its allocator within this many pointers.
const MEMBERS_SEARCHED: u64 = 64;

/// The managed `LoaderAllocator` objects, by the address of the runtime's own.
pub struct LoaderAllocators(FxHashMap<Address, Address>);

impl LoaderAllocators {
    /// The runtime has a handle to each. `instantiated` holds the types that have objects.
    pub fn read(runtime: &Runtime, roots: &Roots, instantiated: &[Address]) -> Self {
        let (tables, memory, pointer) = (runtime.tables, &runtime.target.memory, runtime.tables.layout.pointer);
        if !instantiated.iter().any(|&table| tables.is_collectible(table)) {
            return Self(FxHashMap::default());
        }
        let is_allocator = |&table: &Address| runtime.is_core_type(table, "System.Reflection.LoaderAllocator");
        let allocator_type = instantiated.iter().copied().find(is_allocator);
        let objects = roots.handles.iter().map(|handle| handle.object);
        // Its first field is a scout, whose only field is the runtime's allocator.
        let native = |object: Address| memory.follow(memory.follow(object + pointer)? + pointer);
        let allocators = objects.filter(|&object| runtime.type_of(object) == allocator_type);
        Self(allocators.filter_map(|object| Some((native(object)?, object))).collect())
    }

    pub fn of_type(&self, runtime: &Runtime, table: Address) -> Option<Address> {
        let (tables, memory) = (runtime.tables, &runtime.target.memory);
        let module = (!self.0.is_empty() && tables.is_collectible(table)).then(|| tables.loader_module(table))??;
        let members =
            |start: Address| memory.slots(start.span(MEMBERS_SEARCHED * memory.pointer_size())).map(|slot| slot.value);
        members(module).chain(members(module).flat_map(members)).find_map(|member| self.0.get(&member).copied())
    }
}
