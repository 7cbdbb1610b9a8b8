//! Reads the references in one object after another.

use std::borrow::Cow;

use super::types::Type;
use super::{Bits, Graph, Id, ObjectIndex, Types};
use crate::Address;
use crate::clr::reference_map::Series;
use crate::heap::machine::prefetch;
use crate::heap::object::size;
use crate::target::Memory;

/// How one object keeps another alive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Link {
    /// A field or an element, this far from the object's address.
    Offset(u64),
    DependentHandle,
    LoaderAllocator,
}

#[derive(Clone, Copy)]
pub struct Described<'g> {
    pub address: Address,
    pub type_number: u32,
    pub of_type: &'g Type,
    /// Meaningless if the type has no elements.
    pub length: u32,
    pointer: u64,
}

impl Described<'_> {
    #[inline(always)]
    pub fn size(&self) -> u64 {
        size(self.of_type.shape, self.length, self.pointer)
    }

    /// Of each field or element that is a reference.
    #[inline(always)]
    fn for_each_offset(&self, mut visit: impl FnMut(u64)) {
        let (element, length) = (u64::from(self.of_type.shape.component_size), u64::from(self.length));
        match self.of_type.references[..] {
            [] => {}
            [Series { offset, count: 1 }] if element != 0 => {
                (0..length).for_each(|index| visit(index * element + u64::from(offset)));
            }
            ref series => {
                for index in 0..if element == 0 { 1 } else { length } {
                    for run in series {
                        let first = index * element + u64::from(run.offset);
                        (0..u64::from(run.count)).for_each(|word| visit(first + word * self.pointer));
                    }
                }
            }
        }
    }

    pub fn most_references(&self) -> u64 {
        u64::from(self.of_type.shape.has_references) * self.size() / self.pointer
    }
}

/// Remembers where it last read, as the next object is mostly nearby.
pub struct References<'g> {
    memory: &'g Memory,
    types: &'g Types,
    index: &'g ObjectIndex,
    dependents: &'g [(Id, Id)],
    keys: &'g Bits,
    pointer: u64,
    pointer_mask: u64,
    window: Cow<'g, [u8]>,
    window_start: Address,
}

impl<'g> References<'g> {
    pub(super) fn new(graph: &'g Graph) -> Self {
        Self {
            memory: &graph.runtime.target.memory,
            types: &graph.types,
            index: &graph.index,
            dependents: &graph.dependents,
            keys: &graph.keys,
            pointer: graph.runtime.tables.layout.pointer,
            pointer_mask: u64::MAX >> (64 - 8 * graph.runtime.tables.layout.pointer),
            window: Cow::Borrowed(&[]),
            window_start: Address::NULL,
        }
    }

    /// From `address` to the window's end.
    #[inline(always)]
    pub(super) fn near(&self, address: Address) -> Option<&[u8]> {
        self.window.get(usize::try_from(address.0.wrapping_sub(self.window_start.0)).ok()?..)
    }

    /// A page that the dump left out was never written, and so holds nulls.
    #[inline(always)]
    fn word(&mut self, address: Address) -> Address {
        match self.near(address).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => Address(u64::from_le_bytes(bytes) & self.pointer_mask),
            None => self.far_word(address),
        }
    }

    #[cold]
    fn far_word(&mut self, address: Address) -> Address {
        (self.window, self.window_start) = (self.memory.window(address, u64::MAX), address);
        self.memory.pointer(address).unwrap_or_default()
    }

    #[inline(always)]
    pub fn object(&mut self, address: Address) -> Option<Described<'g>> {
        // The GC marks objects in the low bits.
        let type_number = self.types.number(Address(self.word(address).0 & !(self.pointer - 1)))?;
        let of_type = &self.types.all[type_number as usize];
        let length = self.word(address + self.pointer).0 as u32;
        Some(Described { address, type_number, of_type, length, pointer: self.pointer })
    }

    pub fn object_of(&mut self, id: Id) -> Option<Described<'g>> {
        self.object(self.index.address(id))
    }

    #[inline(always)]
    pub fn prefetch(&self, address: Address) {
        prefetch(&self.window, address.0.wrapping_sub(self.window_start.0) as usize);
    }

    /// The length and the characters of the string at `address`.
    #[inline(always)]
    pub fn text(&mut self, address: Address) -> Option<Cow<'g, [u8]>> {
        let start = address + self.pointer;
        let length = 4 + 2 * u64::from(self.word(start).0 as u32);
        let offset = start.0.wrapping_sub(self.window_start.0) as usize;
        let near = match self.window {
            Cow::Borrowed(window) => window.get(offset..).and_then(|rest| rest.get(..usize::try_from(length).ok()?)),
            Cow::Owned(_) => None,
        };
        near.map(Cow::Borrowed).or_else(|| self.memory.bytes(start, length))
    }

    /// Gives the offset and the value of each field or element that is a reference, null or not.
    #[inline(always)]
    fn for_each_word(&mut self, object: Described, mut visit: impl FnMut(u64, Address)) {
        let mask = self.pointer_mask;
        match self.near(object.address).filter(|bytes| bytes.len() as u64 >= object.size()) {
            Some(bytes) => object.for_each_offset(|offset| {
                let word = bytes[offset as usize..].first_chunk().unwrap();
                visit(offset, Address(u64::from_le_bytes(*word) & mask));
            }),
            None => object.for_each_offset(|offset| visit(offset, self.word(object.address + offset))),
        }
    }

    /// Gives what the object keeps alive without a field for it.
    #[inline(always)]
    fn for_each_implied(&self, id: Id, object: Described, mut visit: impl FnMut(Link, Id)) {
        if let Some(allocator) = object.of_type.allocator {
            visit(Link::LoaderAllocator, allocator);
        }
        if self.keys.contains(id) {
            let pairs = &self.dependents[self.dependents.partition_point(|&(key, _)| key < id)..];
            for &(_, value) in pairs.iter().take_while(|&&(key, _)| key == id) {
                visit(Link::DependentHandle, value);
            }
        }
    }

    /// Adds the address of each object that this one keeps alive.
    pub fn gather(&mut self, id: Id, object: Described, targets: &mut Vec<Address>) {
        // Nulls cannot be predicted, so each word is written, and a null is then overwritten.
        const GROWTH: usize = 32;
        let mut count = targets.len();
        self.for_each_word(object, |_, target| {
            if count == targets.len() {
                targets.extend([Address::NULL; GROWTH]);
            }
            targets[count] = target;
            count += usize::from(!target.is_null());
        });
        targets.truncate(count);
        self.for_each_implied(id, object, |_, target| targets.push(self.index.address(target)));
    }

    /// The first way in which the object refers to `held`.
    pub fn link(&mut self, id: Id, object: Described, held: Address) -> Option<Link> {
        let mut found = None;
        self.for_each_word(object, |offset, target| {
            if target == held {
                std::hint::cold_path();
                found.get_or_insert(Link::Offset(offset));
            }
        });
        self.for_each_implied(id, object, |link, target| {
            found = found.or((self.index.address(target) == held).then_some(link));
        });
        found
    }

    pub fn link_between(&mut self, holder: Id, held: Id) -> Option<Link> {
        let object = self.object_of(holder)?;
        self.link(holder, object, self.index.address(held))
    }
}
