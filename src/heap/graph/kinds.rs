//! Each object's type and size, in four bytes.

use super::types::TYPE_BITS;
use super::{Graph, Id};
use crate::clr::method_table::Shape;
use crate::heap::object::size;

/// Marks a kind that is a place among the long objects.
const LONG: u32 = 1 << 31;

/// A type's number with a short length above it, or else a place among the long objects.
pub type Kind = u32;

/// An array or a string whose length does not fit in a kind.
#[derive(Clone, Copy)]
pub(super) struct Long {
    id: Id,
    type_number: u32,
    length: u32,
}

/// The kind of an object that goes into `long` is set by [`Kinds::new`].
#[inline(always)]
pub(super) fn kind_of(id: Id, type_number: u32, length: u32, long: &mut Vec<Long>) -> Kind {
    if length >= LONG >> TYPE_BITS {
        long.push(Long { id, type_number, length });
    }
    length << TYPE_BITS | type_number
}

pub struct Kinds {
    by_object: Vec<Kind>,
    long: Vec<Long>,
    shapes: Vec<Shape>,
    pointer: u64,
}

impl Kinds {
    pub(super) fn new(graph: &Graph, mut by_object: Vec<Kind>, long: Vec<Long>) -> Self {
        for (place, object) in (0..).zip(&long) {
            by_object[object.id as usize] = LONG | place;
        }
        let shapes = graph.types.all.iter().map(|described| described.shape).collect();
        Self { by_object, long, shapes, pointer: graph.runtime.tables.layout.pointer }
    }

    pub fn type_count(&self) -> usize {
        self.shapes.len()
    }

    #[inline(always)]
    pub fn of(&self, id: Id) -> Kind {
        self.by_object[id as usize]
    }

    /// The type's number and the size.
    #[inline(always)]
    pub fn describe(&self, kind: Kind) -> (u32, u64) {
        let (type_number, length) = if kind & LONG == 0 {
            (kind & ((1 << TYPE_BITS) - 1), kind >> TYPE_BITS)
        } else {
            let long = self.long[(kind & !LONG) as usize];
            (long.type_number, long.length)
        };
        (type_number, size(self.shapes[type_number as usize], length, self.pointer))
    }

    #[inline(always)]
    pub fn type_number(&self, id: Id) -> u32 {
        self.describe(self.of(id)).0
    }

    #[inline(always)]
    pub fn size(&self, id: Id) -> u64 {
        self.describe(self.of(id)).1
    }
}
