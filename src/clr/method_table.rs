//! The runtime's type structures, read from the target's memory. Their fixed parts have been the
//! same since .NET Framework 4.

use super::layout::Layout;
use super::reader::Definition;
use super::type_name::DEEPEST_NAME;
use crate::Address;
use crate::target::Memory;

const HAS_COMPONENTS: u32 = 0x8000_0000;

/// What the size of an object follows from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Shape {
    /// Includes the header, and a string's terminator.
    pub base_size: u32,
    /// 0 unless the object is an array, a string or a free block.
    pub component_size: u16,
    pub has_references: bool,
}

/// What a type is made of. Each address is a type handle.
pub enum Structure {
    Defined { arguments: Vec<Address> },
    Vector(Address),
    Array { element: Address, rank: usize },
    Pointer(Address),
    Reference(Address),
    Function { result: Address, parameters: Vec<Address> },
}

#[derive(Clone, Copy)]
pub struct MethodTables<'t> {
    pub memory: &'t Memory,
    pub layout: Layout,
}

/// The pointers that follow a method table's first 16 bytes.
#[derive(Clone, Copy)]
enum Slot {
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

    fn slot(&self, table: Address, slot: Slot) -> Option<Address> {
        self.memory.follow(self.place(table, slot))
    }

    /// The shape, if the bytes at `table` could be a method table's.
    pub fn shape(&self, table: Address) -> Option<Shape> {
        let pointer = self.layout.pointer;
        let both = self.memory.u64(table).filter(|_| table.is_aligned(pointer))?;
        let (flags, base_size) = (both as u32, (both >> 32) as u32);
        let component_size = if flags & HAS_COMPONENTS == 0 { 0 } else { flags as u16 };
        let size = u64::from(base_size);
        // The 64-bit Framework pads its strings by four bytes.
        let is_string = component_size == 2 && [2 * pointer + 6, 26].contains(&size);
        let plausible = is_string || size.is_multiple_of(pointer) && (3 * pointer..1 << 28).contains(&size);
        plausible.then_some(Shape { base_size, component_size, has_references: flags & 0x0100_0000 != 0 })
    }

    pub fn parent(&self, table: Address) -> Option<Address> {
        self.slot(table, Slot::Parent)
    }

    /// The type itself, then each of its base types.
    pub fn ancestry(&self, table: Address) -> impl Iterator<Item = Address> {
        std::iter::successors(Some(table), |&table| self.parent(table)).take(DEEPEST_NAME)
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
        self.memory.u64(table) == Some((3 * self.layout.pointer) << 32 | u64::from(HAS_COMPONENTS | 1))
            && self.parent(table).is_none()
    }

    pub fn is_string(&self, table: Address) -> bool {
        self.shape(table).is_some_and(|shape| shape.component_size == 2 && shape.base_size % 4 == 2)
            && self.is_valid(table)
    }

    pub fn is_value_type(&self, table: Address) -> bool {
        self.memory.u32(table).is_some_and(|flags| flags & 0x000c_0000 == 0x0004_0000)
    }

    pub fn is_collectible(&self, table: Address) -> bool {
        self.memory.u32(table).is_some_and(|flags| flags & self.layout.collectible_flag() != 0)
    }

    /// Up to .NET 8: whether the type's static fields lie among its module's. Those of generic and
    /// unloadable types do not.
    pub fn has_statics_in_module(&self, table: Address) -> bool {
        const DYNAMIC_STATICS: u32 = 6;
        self.memory.u32(table).is_some_and(|flags| flags & HAS_COMPONENTS != 0 || flags & DYNAMIC_STATICS == 0)
            && !self.is_collectible(table)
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

    pub fn innermost(&self, mut handle: Address) -> Option<Address> {
        for _ in 0..DEEPEST_NAME {
            handle = match self.structure(handle)? {
                Structure::Defined { .. } => return Some(handle),
                Structure::Function { .. } => return None,
                Structure::Vector(inner)
                | Structure::Array { element: inner, .. }
                | Structure::Pointer(inner)
                | Structure::Reference(inner) => inner,
            };
        }
        None
    }

    /// The first two optional slots lie in the fixed part, and the rest after the virtual table.
    fn optional_slot(&self, table: Address, index: u32) -> Option<Address> {
        let chunks = u64::from(self.memory.u16(table + 12)?).div_ceil(8);
        Some(match u64::from(index) {
            index @ ..2 => self.place(table, Slot::ElementOrDictionaries) + index * self.layout.pointer,
            index => self.place(table, Slot::VirtualTable) + (chunks + index - 2) * self.layout.pointer,
        })
    }

    /// A row past 65,534 is kept as a whole token among the members that follow the optional slots.
    fn overflowed_row(&self, table: Address) -> Option<u32> {
        let members = self.optional_slot(table, (self.memory.u16(table + 8)? & 0x1f).count_ones().max(2))?;
        let mut words = self.memory.slots(members.span(8 * self.layout.pointer)).map(|slot| slot.value.0);
        words.find(|word| (0x0200_ffff..0x0300_0000).contains(word)).map(|token| token as u32 & 0xff_ffff)
    }

    pub fn structure(&self, handle: Address) -> Option<Structure> {
        if handle.0 & 2 != 0 {
            return self.described_structure(handle - 2);
        }
        let flags = self.memory.u32(handle)?;
        let extra = || self.slot(handle, Slot::ElementOrDictionaries);
        if flags & 0x000c_0000 == 0x0008_0000 {
            return Some(match flags & 0x0002_0000 {
                0 => Structure::Array { element: extra()?, rank: self.rank(handle)? },
                _ => Structure::Vector(extra()?),
            });
        }
        if flags & HAS_COMPONENTS != 0 || flags & 0x30 == 0 {
            return Some(Structure::Defined { arguments: Vec::new() });
        }
        // Each generic base type has a dictionary. The type's own is last, and begins with its arguments.
        let (dictionaries, pointer) = (extra()?, self.layout.pointer);
        let last = u64::from(self.memory.u16(dictionaries - 4)?).checked_sub(1)?;
        let own = self.memory.follow(dictionaries + last * pointer)?;
        Some(Structure::Defined { arguments: self.handles(own, self.memory.u16(dictionaries - 2)?.into())? })
    }

    fn handles(&self, start: Address, count: u64) -> Option<Vec<Address>> {
        (0..count).map(|place| self.memory.follow(start + place * self.layout.pointer)).collect()
    }

    fn rank(&self, array: Address) -> Option<usize> {
        let bounds = u64::from(self.memory.u32(array + 4)?).checked_sub(3 * self.layout.pointer)?;
        Some(bounds as usize / 8).filter(|&rank| rank <= 32)
    }

    fn is_handle(&self, handle: Address) -> bool {
        match handle.0 & 3 {
            0 => self.is_valid(handle),
            2 => self.memory.u8(handle - 2).is_some_and(|kind| matches!(kind, 0x0f | 0x10 | 0x14 | 0x1b | 0x1d)),
            _ => false,
        }
    }

    /// A type that has no method table. What comes before its parts changed in most versions, so
    /// they are told by what they point at.
    fn described_structure(&self, description: Address) -> Option<Structure> {
        let word = |place: u64| description + place * self.layout.pointer;
        let handle_at = |place| self.memory.follow(place).filter(|&handle| self.is_handle(handle));
        let inner = || handle_at(word(2)).or_else(|| handle_at(word(1)));
        Some(match self.memory.u8(description)? {
            0x0f => Structure::Pointer(inner()?),
            0x10 => Structure::Reference(inner()?),
            0x14 => Structure::Array { element: inner()?, rank: self.rank(self.memory.follow(word(1))?)? },
            0x1d => Structure::Vector(inner()?),
            0x1b => (1..=3).map(word).find_map(|counts| {
                let count = self.memory.u32(counts).filter(|&count| count < 256)?;
                let result = handle_at(counts + 8)?;
                let parameters = self.handles(counts + 8 + self.layout.pointer, count.into())?;
                Some(Structure::Function { result, parameters })
            })?,
            _ => return None,
        })
    }

    /// Where the method that a descriptor stands for is defined. Generated stubs have row 0.
    pub fn method_definition(&self, method: Address) -> Option<Definition> {
        const GENERATED: u16 = 7;
        let (pointer, bits) = (self.layout.pointer, self.layout.method_row_bits());
        let chunk = method - u64::from(self.memory.u8(method + 2)?) * pointer - 3 * pointer;
        let table = self.memory.follow(chunk).filter(|&table| self.is_valid(table))?;
        let low = u32::from(self.memory.u16(method)?) & ((1 << bits) - 1);
        let high = u32::from(self.memory.u16(chunk + 2 * pointer + 2)?) & ((1 << (24 - bits)) - 1);
        let is_generated = self.memory.u16(method + 6)? & 7 == GENERATED;
        Some(Definition {
            module: self.definition(table)?.module,
            row: if is_generated { 0 } else { high << bits | low },
        })
    }
}
