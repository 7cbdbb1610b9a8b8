//! Names the static and thread-static field that a slot stands for.

use rustc_hash::FxHashMap;

use super::{Roots, Source};
use crate::Address;
use crate::clr::Runtime;
use crate::clr::fields::{Field, FieldKind, Storage};
use crate::clr::loaded_types::{MODULE_BYTES, TypeMap};

/// Where the fields of one type or one module begin.
#[derive(Clone, Copy)]
struct Bases {
    statics: Option<Address>,
    thread_index: Option<u64>,
}

pub struct StaticNames<'r, 't> {
    runtime: &'r Runtime<'t>,
    roots: &'r Roots,
    statics: FxHashMap<Address, Field>,
    /// By the storage's index, and the field's offset.
    thread_statics: FxHashMap<(u64, u64), Field>,
}

impl<'r, 't> StaticNames<'r, 't> {
    /// `known` is any type.
    pub fn read(runtime: &'r Runtime<'t>, roots: &'r Roots, known: Address) -> Self {
        let mut names = Self { runtime, roots, statics: FxHashMap::default(), thread_statics: FxHashMap::default() };
        let Some(map) = runtime.type_map(known) else { return names };
        let modules = runtime.reader.modules().items;
        if runtime.tables.layout.has_statics_per_type() {
            let defined = modules.iter().flat_map(|&module| runtime.loaded_types(map, module));
            let constructed = modules.iter().flat_map(|&module| runtime.constructed_types(module));
            for table in defined.chain(constructed) {
                names.bases_of_type(table).into_iter().for_each(|bases| names.add(table, bases));
            }
        } else {
            names.add_modules(map, &modules);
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
        Some(Bases { statics, thread_index: memory.u32(data - 4 * pointer - 4).map(u64::from) })
    }

    /// A module points at a record in which the base of its statics is followed by its index, which
    /// the module repeats after the pointer.
    fn add_modules(&mut self, map: TypeMap, modules: &[Address]) {
        let (runtime, roots) = (self.runtime, self.roots);
        let (memory, pointer) = (&runtime.target.memory, runtime.tables.layout.pointer);
        for &module in modules {
            let bases = memory.slots(module.span(MODULE_BYTES)).find_map(|member| {
                let index = memory.pointer(member.address + pointer).filter(|index| index.0 < 1 << 20)?;
                let mut words = memory.slots((member.value + 3 * pointer).span(2 * pointer));
                let base = words.find(|word| {
                    roots.is_static_slot(word.value) && memory.pointer(word.address + pointer) == Some(index)
                })?;
                Some(Bases { statics: Some(base.value), thread_index: Some(index.0) })
            });
            let Some(bases) = bases else { continue };
            for table in runtime.loaded_types(map, module) {
                if runtime.tables.has_statics_in_module(table) {
                    self.add(table, bases);
                }
            }
        }
    }

    fn add(&mut self, table: Address, bases: Bases) {
        // A struct is kept in a box.
        let fields = self.runtime.declared_fields(table).into_iter().flatten();
        for field in fields.filter(|field| matches!(field.kind, FieldKind::Reference | FieldKind::Struct)) {
            match (field.storage, bases.statics, bases.thread_index) {
                (Storage::Static, Some(base), _) => self.statics.insert(base + field.offset, field),
                (Storage::ThreadStatic, _, Some(index)) => self.thread_statics.insert((index, field.offset), field),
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
                let arrays = self.roots.thread_storage.iter().filter(|storage| storage.object < slot);
                let storage = arrays.max_by_key(|storage| storage.object)?;
                let base = storage.object + if layout.has_statics_per_type() { 0 } else { 2 * layout.pointer };
                self.thread_statics.get(&(storage.index?, slot.since(base)))?
            }
            _ => return None,
        };
        Some(format!("{}.{}", self.runtime.type_name(field.declared_by), field.name))
    }
}
