//! What reading an object needs to know of its type.

use rustc_hash::FxHashMap;

use super::Id;
use crate::clr::Runtime;
use crate::clr::method_table::Shape;
use crate::clr::reference_map::Series;
use crate::heap::Census;
use crate::{Address, Error, ErrorCode, Problem, ProblemCode, Result};

pub const TYPE_BITS: u32 = 24;
pub const FEW: usize = 4;

pub struct Type {
    pub method_table: Address,
    pub shape: Shape,
    /// Clears the word that holds no length in a type without elements.
    pub length_mask: u32,
    pub references: Placement,
    /// The object that an unloadable type keeps alive.
    pub allocator: Option<Id>,
    /// No fewer than the references in all its objects together.
    pub most_references: u64,
}

pub enum Placement {
    /// As most types have. A mask of 0 fills a place that is not needed, so that reading takes no branch.
    Few { offsets: [u8; FEW], masks: [u64; FEW] },
    /// Every element of an array, from this offset on.
    Elements(u32),
    /// Once, or in each element of an array.
    Series(Vec<Series>),
}

/// The types that have objects, numbered in order of method table.
pub struct Types {
    pub all: Vec<Type>,
    numbers: FxHashMap<Address, u32>,
}

impl Types {
    pub fn read(runtime: &Runtime, census: &Census) -> Result<Self> {
        let (tables, pointer) = (runtime.tables, runtime.tables.layout.pointer);
        if census.types.len() >> TYPE_BITS != 0 {
            return Err(Error::new(ErrorCode::TooLarge, "the heap has too many types to follow its references"));
        }
        let describe = |(&method_table, tallies): (&Address, &std::collections::BTreeMap<_, crate::heap::Tally>)| {
            let shape = tables.shape(method_table)?;
            let series = tables.reference_map(method_table, shape).unwrap_or_else(|| {
                let message = "the dump lacks the reference maps of some types, or they are damaged, so what their objects hold counts as garbage";
                runtime.log.problem(Problem::new(ProblemCode::DamagedRuntime, message));
                Vec::new()
            });
            let repeats = tallies.values().map(|tally| match u64::from(shape.component_size) {
                0 => tally.objects,
                element => tally.bytes.saturating_sub(tally.objects * u64::from(shape.base_size)) / element,
            });
            let objects: u64 = tallies.values().map(|tally| tally.objects).sum();
            let most_references = repeats.sum::<u64>() * series.iter().map(|run| u64::from(run.count)).sum::<u64>()
                + if tables.is_collectible(method_table) { objects } else { 0 };
            let references = Placement::of(series, shape, pointer as u32);
            let length_mask = if shape.component_size == 0 { 0 } else { u32::MAX };
            Some(Type { method_table, shape, length_mask, references, allocator: None, most_references })
        };
        let mut all: Vec<Type> = census.types.iter().filter_map(describe).collect();
        all.sort_by_key(|described| described.method_table);
        Ok(Self { numbers: all.iter().map(|described| described.method_table).zip(0..).collect(), all })
    }

    pub fn set_allocators(&mut self, allocator: impl Fn(Address) -> Option<Id>) {
        self.all.iter_mut().for_each(|described| described.allocator = allocator(described.method_table));
    }

    #[inline(always)]
    pub fn number(&self, method_table: Address) -> Option<u32> {
        self.numbers.get(&method_table).copied()
    }

    pub fn method_tables(&self) -> Vec<Address> {
        self.all.iter().map(|described| described.method_table).collect()
    }
}

impl Placement {
    fn of(series: Vec<Series>, shape: Shape, pointer: u32) -> Self {
        let offsets = series.iter().flat_map(|run| (0..run.count).map(|word| run.offset + word * pointer));
        let few: Option<Vec<u8>> = offsets.take(FEW + 1).map(|offset| u8::try_from(offset).ok()).collect();
        if let Some(few) = few.filter(|few| few.is_empty() || few.len() <= FEW && shape.component_size == 0) {
            let (mut offsets, mut masks) = ([0; FEW], [0; FEW]);
            offsets[..few.len()].copy_from_slice(&few);
            masks[..few.len()].fill(u64::MAX >> (64 - 8 * pointer));
            return Self::Few { offsets, masks };
        }
        match (u32::from(shape.component_size), series.as_slice()) {
            (element, [only]) if element == pointer => Self::Elements(only.offset),
            _ => Self::Series(series),
        }
    }
}
