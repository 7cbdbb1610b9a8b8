//! What a type is made of: its element, its target or its type arguments.

use super::method_table::{MethodTables, Slot, flag};
use super::type_name::{DEEPEST_NAME, MOST_DIMENSIONS};
use crate::Address;

/// Set in the handle of a type that has a description instead of a method table.
const DESCRIBED: u64 = 2;

// The kinds of description, which are ECMA-335's element types.
const POINTER: u8 = 0x0f;
const REFERENCE: u8 = 0x10;
const ARRAY: u8 = 0x14;
const FUNCTION: u8 = 0x1b;
const VECTOR: u8 = 0x1d;

/// Each address is a type handle.
pub enum Structure {
    /// By a row of metadata. It may have type arguments.
    Defined,
    Vector(Address),
    Array {
        element: Address,
        rank: usize,
    },
    Pointer(Address),
    Reference(Address),
    Function {
        result: Address,
        parameters: Vec<Address>,
    },
}

impl MethodTables<'_> {
    pub fn structure(&self, handle: Address) -> Option<Structure> {
        if handle.0 & DESCRIBED != 0 {
            return self.described_structure(handle - DESCRIBED);
        }
        let flags = self.memory.u32(handle)?;
        if flags & flag::CATEGORY != flag::ARRAY {
            return Some(Structure::Defined);
        }
        let element = self.slot(handle, Slot::ElementOrDictionaries)?;
        Some(match flags & flag::VECTOR {
            0 => Structure::Array { element, rank: self.rank(handle)? },
            _ => Structure::Vector(element),
        })
    }

    /// The defined type that an array or a pointer is made of, or the type itself.
    pub fn innermost(&self, mut handle: Address) -> Option<Address> {
        for _ in 0..DEEPEST_NAME {
            handle = match self.structure(handle)? {
                Structure::Defined => return Some(handle),
                Structure::Function { .. } => return None,
                Structure::Vector(inner)
                | Structure::Array { element: inner, .. }
                | Structure::Pointer(inner)
                | Structure::Reference(inner) => inner,
            };
        }
        None
    }

    /// The type arguments of a defined type.
    pub fn arguments(&self, table: Address) -> Option<Vec<Address>> {
        if !self.is_generic(table) {
            return Some(Vec::new());
        }
        // Each generic base type has a dictionary. The type's own is last, and begins with its arguments.
        let dictionaries = self.slot(table, Slot::ElementOrDictionaries)?;
        let last = u64::from(self.memory.u16(dictionaries - 4)?).checked_sub(1)?;
        let own = self.memory.follow(dictionaries + last * self.layout.pointer)?;
        self.handles(own, self.memory.u16(dictionaries - 2)?.into())
    }

    pub fn has_method_table(&self, handle: Address) -> bool {
        handle.is_aligned(4)
    }

    fn handles(&self, start: Address, count: u64) -> Option<Vec<Address>> {
        (0..count).map(|place| self.memory.follow(start + place * self.layout.pointer)).collect()
    }

    /// Each dimension adds a length and a lower bound to the base size.
    fn rank(&self, array: Address) -> Option<usize> {
        let bounds = u64::from(self.memory.u32(array + 4)?).checked_sub(3 * self.layout.pointer)?;
        Some(bounds as usize / 8).filter(|&rank| rank <= MOST_DIMENSIONS)
    }

    fn is_handle(&self, handle: Address) -> bool {
        match handle.0 & 3 {
            0 => self.is_valid(handle),
            DESCRIBED => {
                matches!(self.memory.u8(handle - DESCRIBED), Some(POINTER | REFERENCE | ARRAY | FUNCTION | VECTOR))
            }
            _ => false,
        }
    }

    /// What comes before a description's parts changed in most versions, so they are told by what they point at.
    fn described_structure(&self, description: Address) -> Option<Structure> {
        let word = |place: u64| description + place * self.layout.pointer;
        let handle_at = |place| self.memory.follow(place).filter(|&handle| self.is_handle(handle));
        let inner = || handle_at(word(2)).or_else(|| handle_at(word(1)));
        Some(match self.memory.u8(description)? {
            POINTER => Structure::Pointer(inner()?),
            REFERENCE => Structure::Reference(inner()?),
            ARRAY => Structure::Array { element: inner()?, rank: self.rank(self.memory.follow(word(1))?)? },
            VECTOR => Structure::Vector(inner()?),
            FUNCTION => (1..=3).map(word).find_map(|counts| {
                let count = self.memory.u32(counts).filter(|&count| count < 256)?;
                let result = handle_at(counts + 8)?;
                let parameters = self.handles(counts + 8 + self.layout.pointer, count.into())?;
                Some(Structure::Function { result, parameters })
            })?,
            _ => return None,
        })
    }
}
