//! Names the static and thread-static field that a slot stands for.

use rustc_hash::FxHashMap;

use super::thread_statics::Owner;
use super::{Roots, Source};
use crate::Address;
use crate::clr::Runtime;
use crate::clr::fields::{Field, FieldKind, Storage};
use crate::clr::loaded_types::MODULE_BYTES;

/// Where the fields of one type or one module begin.
#[derive(Clone, Copy)]
struct Bases {
    statics: Option<Address>,
    thread_statics: Owner,
}

/// Up to .NET 8: where a module keeps its static fields.
struct ModuleStatics {
    index: u64,
    /// Of the types that are not generic.
    base: Option<Address>,
    /// A table of the instantiations that have static fields, and its length.
    generic: Address,
}

pub struct StaticNames<'r, 't> {
    runtime: &'r Runtime<'t>,
    roots: &'r Roots,
    statics: FxHashMap<Address, Field>,
    /// By the storage's owner, and the field's offset.
    thread_statics: FxHashMap<(Owner, u64), Field>,
}

impl<'r, 't> StaticNames<'r, 't> {
    /// `known` is any type.
    pub fn read(runtime: &'r Runtime<'t>, roots: &'r Roots, known: Address) -> Self {
        let mut names = Self { runtime, roots, statics: FxHashMap::default(), thread_statics: FxHashMap::default() };
        let Some(map) = runtime.type_map(known) else { return names };
        for module in runtime.reader.modules().items {
            if runtime.tables.layout.has_statics_per_type() {
                for table in runtime.loaded_types(map, module).chain(runtime.instantiations(module)) {
                    names.add(table, names.bases_of_type(table));
                }
            } else if let Some(statics) = names.module_statics(module) {
                let shared = Bases { statics: statics.base, thread_statics: Owner::Module(statics.index) };
                for table in runtime.loaded_types(map, module) {
                    names.add(table, runtime.tables.has_statics_in_module(table).then_some(shared));
                }
                for table in runtime.instantiations(module) {
                    names.add(table, names.bases_of_instantiation(table, &statics));
                }
            }
        }
        names
    }

    /// Before a type's auxiliary data come its two bases and the type itself, and before those, the
    /// index of its thread statics and a pointer.
    fn bases_of_type(&self, table: Address) -> Option<Bases> {
        let (memory, pointer) = (&self.runtime.target.memory, self.runtime.tables.layout.pointer);
        let data = self.runtime.tables.auxiliary_data(table)?;
        memory.pointer(data - pointer).filter(|&owner| owner == table)?;
        // The low bit says that the type's constructor has yet to run.
        let statics = Address(memory.pointer(data - 3 * pointer)?.0 & !1).non_null();
        Some(Bases { statics, thread_statics: Owner::Type(memory.u32(data - 4 * pointer - 4)?.into()) })
    }

    /// A module points at a record, and then has its index. The record has the domain's entry for the module, the
    /// table of instantiations and its length, in some versions one more word, the base and the index again.
    fn module_statics(&self, module: Address) -> Option<ModuleStatics> {
        let (memory, pointer) = (&self.runtime.target.memory, self.runtime.tables.layout.pointer);
        memory.slots(module.span(MODULE_BYTES)).find_map(|member| {
            let (record, index) = (member.value, memory.pointer(member.address + pointer)?);
            let in_domain = memory.follow(record).filter(|_| index.0 < 1 << 20)?;
            memory.slots(in_domain.span(8 * pointer)).find(|word| word.value == module)?;
            let base = memory.slots((record + 3 * pointer).span(2 * pointer)).find(|word| {
                (word.value.is_null() || self.roots.is_static_slot(word.value))
                    && memory.pointer(word.address + pointer) == Some(index)
            })?;
            Some(ModuleStatics { index: index.0, base: base.value.non_null(), generic: record + pointer })
        })
    }

    /// The table has two words for each: a pointer to the base, and flags.
    fn bases_of_instantiation(&self, table: Address, module: &ModuleStatics) -> Option<Bases> {
        let (tables, memory, pointer) =
            (self.runtime.tables, &self.runtime.target.memory, self.runtime.tables.layout.pointer);
        let number = tables.generic_statics_number(table).filter(|_| !tables.is_collectible(table))?;
        let statics = || {
            memory.pointer(module.generic + pointer).filter(|length| number < length.0)?;
            memory.follow(memory.follow(memory.follow(module.generic)? + number * 2 * pointer)?)
        };
        Some(Bases { statics: statics(), thread_statics: Owner::Instantiation { module: module.index, number } })
    }

    fn add(&mut self, table: Address, bases: Option<Bases>) {
        let Some(bases) = bases else { return };
        // A struct is kept in a box.
        let fields = self.runtime.declared_fields(table).into_iter().flatten();
        for field in fields.filter(|field| matches!(field.kind, FieldKind::Reference | FieldKind::Struct)) {
            match (field.storage, bases.statics) {
                (Storage::Static, Some(base)) => self.statics.insert(base + field.offset, field),
                (Storage::ThreadStatic, _) => self.thread_statics.insert((bases.thread_statics, field.offset), field),
                _ => None,
            };
        }
    }

    /// `Shop.Cache.Items`
    pub fn name(&self, source: Source) -> Option<String> {
        let layout = self.runtime.tables.layout;
        let field = match source {
            Source::Static { slot } => self.statics.get(&slot)?,
            Source::ThreadStatic { slot: Some(slot), .. } => {
                let arrays = &self.roots.thread_storage;
                let storage = arrays[..arrays.partition_point(|storage| storage.object < slot)].last()?;
                let base = storage.object + if layout.has_statics_per_type() { 0 } else { 2 * layout.pointer };
                self.thread_statics.get(&(storage.owner, slot.since(base)))?
            }
            _ => return None,
        };
        Some(format!("{}.{}", self.runtime.type_name(field.declared_by), field.name))
    }
}
