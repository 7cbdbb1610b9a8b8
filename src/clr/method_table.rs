//! The runtime's type structures, read from the target's memory. Their fixed parts have been the
//! same since .NET Framework 4.

use super::layout::Layout;
use super::reader::Definition;
use super::type_name::DEEPEST_NAME;
use crate::Address;
use crate::target::Memory;

/// Bits of a method table's first word.
pub(super) mod flag {
    /// The low half of the word is then the size of a component, and holds no flags.
    pub const HAS_COMPONENTS: u32 = 0x8000_0000;
    pub const HAS_REFERENCES: u32 = 0x0100_0000;
    pub const CATEGORY: u32 = 0x000c_0000;
    pub const ARRAY: u32 = 0x0008_0000;
    pub const VALUE_TYPE: u32 = 0x0004_0000;
    /// Of an array.
    pub const VECTOR: u32 = 0x0002_0000;
    pub const GENERIC: u32 = 0x30;
    /// Up to .NET 8.
    pub const DYNAMIC_STATICS: u32 = 6;
    pub const GENERIC_STATICS: u32 = 4;
}

/// What the size of an object follows from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Shape {
    /// Includes the header, and a string's terminator.
    pub base_size: u32,
    /// 0 unless the object is an array, a string or a free block.
    pub component_size: u16,
    pub has_references: bool,
}

#[derive(Clone, Copy)]
pub struct MethodTables<'t> {
    pub memory: &'t Memory,
    pub layout: Layout,
}

/// The pointers that follow a method table's first 16 bytes.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Parent,
    Module,
    AuxiliaryData,
    ClassOrCanonical,
    ElementOrDictionaries,
    VirtualTable = 6,
}

impl MethodTables<'_> {
    fn place(&self, table: Address, slot: Slot) -> Address {
        table + 16 + slot as u64 * self.layout.pointer
    }

    pub(super) fn slot(&self, table: Address, slot: Slot) -> Option<Address> {
        self.memory.follow(self.place(table, slot))
    }

    /// The shape, if the bytes at `table` could be a method table's.
    pub fn shape(&self, table: Address) -> Option<Shape> {
        let pointer = self.layout.pointer;
        let both = self.memory.u64(table).filter(|_| table.is_aligned(pointer))?;
        let (flags, base_size) = (both as u32, (both >> 32) as u32);
        let component_size = if flags & flag::HAS_COMPONENTS == 0 { 0 } else { flags as u16 };
        let size = u64::from(base_size);
        // The 64-bit Framework pads its strings by four bytes.
        let is_string = component_size == 2 && [2 * pointer + 6, 26].contains(&size);
        let plausible = is_string || size.is_multiple_of(pointer) && (3 * pointer..1 << 28).contains(&size);
        plausible.then_some(Shape { base_size, component_size, has_references: flags & flag::HAS_REFERENCES != 0 })
    }

    pub fn parent(&self, table: Address) -> Option<Address> {
        self.slot(table, Slot::Parent)
    }

    /// The type itself, then each of its base types.
    pub fn ancestry(&self, table: Address) -> impl Iterator<Item = Address> {
        std::iter::successors(Some(table), |&table| self.parent(table)).take(DEEPEST_NAME)
    }

    /// `System.Object`, from which every object's type descends.
    pub fn root(&self, table: Address) -> Address {
        self.ancestry(table).last().unwrap_or(table)
    }

    /// The method table that holds what instantiations of one generic type share.
    pub fn canonical(&self, table: Address) -> Option<Address> {
        let word = self.slot(table, Slot::ClassOrCanonical)?;
        Some(if word.is_aligned(4) { table } else { Address(word.0 & !3) })
    }

    pub fn class(&self, table: Address) -> Option<Address> {
        self.slot(self.canonical(table)?, Slot::ClassOrCanonical)
    }

    /// Whether `table` has a class that points back at it.
    pub fn is_valid(&self, table: Address) -> bool {
        let check = || {
            let canonical = self.canonical(table).filter(|_| table.is_aligned(self.layout.pointer))?;
            let place = self.class(table)? + 2 * self.layout.pointer;
            let owner = self.memory.follow(place)?;
            let same_size = self.memory.u32(table + 4)? == self.memory.u32(canonical + 4)?;
            // .NET 11 gives one class to all the types that hold suspended async methods.
            let shares_class = || self.layout.version.major >= 11 && self.is_sibling(table, owner);
            Some(same_size && (owner == canonical || shares_class()))
        };
        check() == Some(true)
    }

    fn is_sibling(&self, table: Address, other: Address) -> bool {
        self.parent(table).is_some()
            && self.parent(table) == self.parent(other)
            && self.class(table) == self.class(other)
    }

    /// A free block is shaped like an array of bytes, but has no base type.
    pub fn is_free_type(&self, table: Address) -> bool {
        self.memory.u64(table) == Some((3 * self.layout.pointer) << 32 | u64::from(flag::HAS_COMPONENTS | 1))
            && self.parent(table).is_none()
    }

    pub fn is_string(&self, table: Address) -> bool {
        self.shape(table).is_some_and(|shape| shape.component_size == 2 && shape.base_size % 4 == 2)
            && self.is_valid(table)
    }

    pub fn is_value_type(&self, handle: Address) -> bool {
        self.has_method_table(handle)
            && self.memory.u32(handle).is_some_and(|flags| flags & flag::CATEGORY == flag::VALUE_TYPE)
    }

    pub fn is_collectible(&self, table: Address) -> bool {
        self.memory.u32(table).is_some_and(|flags| flags & self.layout.collectible_flag() != 0)
    }

    /// Up to .NET 8: whether the type's static fields lie among its module's. Those of generic and
    /// unloadable types do not.
    pub fn has_statics_in_module(&self, table: Address) -> bool {
        !self.has_low_flag(table, flag::DYNAMIC_STATICS) && !self.is_collectible(table)
    }

    pub fn is_generic(&self, table: Address) -> bool {
        self.has_low_flag(table, flag::GENERIC)
    }

    fn has_low_flag(&self, table: Address, wanted: u32) -> bool {
        self.memory.u32(table).is_some_and(|flags| flags & flag::HAS_COMPONENTS == 0 && flags & wanted != 0)
    }

    pub fn auxiliary_data(&self, table: Address) -> Option<Address> {
        self.slot(table, Slot::AuxiliaryData)
    }

    /// The module that the type lives and dies with. For an instantiation, it may be an argument's.
    pub fn loader_module(&self, table: Address) -> Option<Address> {
        match self.layout.has_optional_slots() {
            true => self.slot(table, Slot::Module),
            false => self.memory.follow(self.auxiliary_data(table)? + 8),
        }
    }

    /// Where a type is defined. An array or a pointer has the definition of what it is made of.
    pub fn definition(&self, handle: Address) -> Option<Definition> {
        let table = self.innermost(handle)?;
        if !self.layout.has_optional_slots() {
            return Some(Definition { module: self.slot(table, Slot::Module)?, row: self.memory.u32(table + 8)? >> 8 });
        }
        const HAS_MODULE_OVERRIDE: u16 = 0x10;
        let canonical = self.canonical(table)?;
        let flags = self.memory.u16(canonical + 8)?;
        let module = match flags & HAS_MODULE_OVERRIDE {
            0 => self.slot(canonical, Slot::Module)?,
            _ => self.memory.follow(self.optional_slot(canonical, (flags & 0xf).count_ones())?)?,
        };
        let row = match self.memory.u16(table + 10)? {
            0xffff => self.overflowed_row(table)?,
            row => row.into(),
        };
        Some(Definition { module, row })
    }

    /// The first two optional slots lie in the fixed part, and the rest after the virtual table.
    fn optional_slot(&self, table: Address, index: u32) -> Option<Address> {
        let chunks = u64::from(self.memory.u16(table + 12)?).div_ceil(8);
        Some(match u64::from(index) {
            index @ ..2 => self.place(table, Slot::ElementOrDictionaries) + index * self.layout.pointer,
            index => self.place(table, Slot::VirtualTable) + (chunks + index - 2) * self.layout.pointer,
        })
    }

    /// The members that only some types have follow the optional slots.
    fn optional_members(&self, table: Address) -> Option<Address> {
        self.optional_slot(table, (self.memory.u16(table + 8)? & 0x1f).count_ones().max(2))
    }

    /// Up to .NET 8: an instantiation's number among those with static fields in its loader module. It follows a
    /// pointer to the descriptors of those fields, which begin with the type.
    pub fn generic_statics_number(&self, table: Address) -> Option<u64> {
        let members = self.optional_members(table).filter(|_| self.has_low_flag(table, flag::GENERIC_STATICS))?;
        self.memory.pointer(self.memory.follow(members)?).filter(|&owner| owner == table)?;
        self.memory.u32(members + self.layout.pointer).map(u64::from)
    }

    /// A row past 65,534 is kept as a whole token among the optional members.
    fn overflowed_row(&self, table: Address) -> Option<u32> {
        let members = self.optional_members(table)?;
        let mut words = self.memory.slots(members.span(8 * self.layout.pointer)).map(|slot| slot.value.0);
        words.find(|word| (0x0200_ffff..0x0300_0000).contains(word)).map(|token| token as u32 & 0xff_ffff)
    }
}
