//! All that differs between major versions of the runtime. Both readers confirm these offsets by
//! what they point at.

use std::ops::Range;

use super::Version;
use super::reader::{Hash, Holder, LockState, ThreadRef};
use crate::Address;
use crate::target::{Memory, Os, Target};

#[derive(Clone, Copy)]
pub struct Layout {
    pub version: Version,
    os: Os,
    pub pointer: u64,
}

/// How a thin lock's bits are shared between its owner and its depth.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ThinLockBits {
    pub owner_bits: u32,
}

impl ThinLockBits {
    const NARROW: Self = Self { owner_bits: 10 };
    const WIDE: Self = Self { owner_bits: 16 };
    pub const RECURSION_BITS: u32 = 6;

    pub fn owner(self, word: u32) -> u32 {
        word & ((1 << self.owner_bits) - 1)
    }

    pub fn depth(self, word: u32) -> u32 {
        (word >> self.owner_bits & ((1 << Self::RECURSION_BITS) - 1)) + 1
    }
}

/// No version's `Thread` is longer.
pub const THREAD_BYTES: u64 = 0x600;

/// Offsets in the runtime's `Thread`.
pub struct ThreadLayout {
    pub state: u64,
    pub frame: u64,
    pub id: u64,
    pub context: ContextPlace,
    /// Counted from the list link, since a mutex of the system's own size comes before both.
    pub os_id_after_link: u64,
}

#[derive(Clone, Copy)]
pub enum ContextPlace {
    Inline(u64),
    ThreadLocal { pointer: u64, offset: u64 },
}

impl Layout {
    pub fn new(target: &Target, version: Version) -> Self {
        Self { version, os: target.os, pointer: target.arch.pointer_size() }
    }

    fn by_width(&self, wide: u64, narrow: u64) -> u64 {
        if self.pointer == 8 { wide } else { narrow }
    }

    /// The readings that a thin lock may have. The owner's bits were widened after 7.0.10 and by 7.0.14.
    pub fn thin_lock_readings(&self) -> &'static [ThinLockBits] {
        match (self.version.major, self.version.patch) {
            (..=6, _) | (7, Some(..=10)) => &[ThinLockBits::NARROW],
            (8.., _) | (7, Some(14..)) => &[ThinLockBits::WIDE],
            (7, _) => &[ThinLockBits::NARROW, ThinLockBits::WIDE],
        }
    }

    /// The hash code in a sync block of .NET Core 3.1 to .NET 10, which no DAC gives.
    pub fn sync_block_hash(&self, memory: &Memory, block: Address, index: u32) -> Hash {
        const PRECIOUS: u32 = 1 << 31;
        let (own_index, hash) = match (self.version.major, self.os) {
            (3 | 5, Os::Linux) => (0x14, 0x40),
            (3 | 5..=7, _) => (self.by_width(0x14, 0x10), self.by_width(0x48, 0x2c)),
            (8..=10, _) => (self.by_width(0x1c, 0x14), self.by_width(0x50, 0x34)),
            _ => return Hash::Unknown,
        };
        let confirmed = memory.u32(block + own_index).is_some_and(|own| own & !PRECIOUS == index);
        Hash::of(memory.u32(block + hash).filter(|_| confirmed))
    }

    /// The monitor at the start of a sync block, up to .NET 10.
    pub fn monitor(&self, memory: &Memory, block: Address) -> Option<LockState> {
        let (state, depth) = (memory.u32(block)?, memory.u32(block + 4)?);
        let thread = match self.version.major {
            ..=9 => ThreadRef::Address(memory.pointer(block + 8)?),
            _ => ThreadRef::Id(memory.u32(block + 8)?),
        };
        Some(LockState { holder: (state & 1 == 1).then_some(Holder { thread, depth }), waiting: state >> 6 })
    }

    /// A `System.Threading.Lock`, whose fields follow its one reference.
    pub fn lock_object(&self, memory: &Memory, lock: Address) -> Option<LockState> {
        let fields = lock + 2 * self.pointer;
        let (owner, state, recursion) = (memory.u32(fields)?, memory.u32(fields + 4)?, memory.u32(fields + 8)?);
        let thread = if self.version.major <= 10 { ThreadRef::OsId(owner) } else { ThreadRef::Id(owner) };
        let holder = (state & 1 == 1).then_some(Holder { thread, depth: recursion.saturating_add(1) });
        Some(LockState { holder, waiting: state >> 7 })
    }

    pub fn thread(&self) -> ThreadLayout {
        let pointer = self.pointer;
        match self.version.major {
            major @ ..=8 => ThreadLayout {
                state: pointer,
                frame: pointer + 8,
                id: 3 * pointer + if major == 3 { 12 } else { 8 },
                context: ContextPlace::Inline(self.by_width(0x58, 0x38)),
                os_id_after_link: if major == 3 { self.by_width(0xc8, 0x70) } else { self.by_width(0xc0, 0x68) },
            },
            major => ThreadLayout {
                state: 0,
                frame: 8,
                id: pointer + 8,
                context: ContextPlace::ThreadLocal {
                    pointer: self.by_width(0x20, 0x14),
                    offset: if major == 9 { 0 } else { 8 },
                },
                os_id_after_link: self.by_width(0xb8, 0x64),
            },
        }
    }

    pub fn has_pinned_heap(&self) -> bool {
        self.version.major >= 5
    }

    pub fn generation_count(&self) -> u64 {
        4 + u64::from(self.has_pinned_heap())
    }

    /// Where a generation's record names its first segment. Its first object follows.
    pub fn generation_start_segment(&self) -> u64 {
        self.by_width(56, 40)
    }

    /// Whether a method table keeps a 16-bit row number, and its module in an optional slot.
    pub fn has_optional_slots(&self) -> bool {
        self.version.major <= 8
    }

    /// Whether each type has its own storage for static fields. Before, a module's types shared theirs.
    pub fn has_statics_per_type(&self) -> bool {
        self.version.major >= 9
    }

    /// For a thread that is handling an exception, the DAC of .NET 9 lists other references from one run to the next.
    pub fn dac_finds_roots_in_handlers(self) -> bool {
        self.version.major != 9
    }

    /// The heads of the chains in one of a module's hash tables, which begins with the module, a heap and its
    /// buckets. From .NET 7 their count comes first among them, and then one or two words that are no heads.
    pub fn hash_buckets(&self, memory: &Memory, table: Address) -> Option<Range<Address>> {
        let buckets = memory.follow(table + 2 * self.pointer)?;
        let (count, skipped) = match self.version.major {
            ..=6 => (memory.u32(table + 3 * self.pointer)?.into(), 0),
            7 => (memory.pointer(buckets)?.0, 2),
            _ => (memory.pointer(buckets)?.0, 3),
        };
        (count < 1 << 22).then(|| (buckets + skipped * self.pointer).span(count * self.pointer))
    }

    /// The flag of a method table whose type can be unloaded.
    pub fn collectible_flag(&self) -> u32 {
        if self.version.major <= 8 { 0x1000_0000 } else { 0x0020_0000 }
    }

    /// How many bits of its row number a method descriptor holds. Its chunk holds the rest.
    pub fn method_row_bits(&self) -> u32 {
        match self.version.major {
            ..=6 => 14,
            7 => 13,
            _ => 12,
        }
    }

    /// Where in an exception its message lies. Before it comes the method that threw and, in the Framework, the
    /// names of the class and of that method.
    pub fn exception_message(&self) -> u64 {
        self.pointer * if self.version.is_framework() { 4 } else { 2 }
    }

    /// The bytes before the first frame of an exception's recorded trace.
    pub fn stack_trace_header(&self) -> u64 {
        if self.version.major <= 8 { 2 * self.pointer } else { 8 + self.pointer }
    }
}

/// A pair of pointers, as an allocation context begins.
pub fn pointer_range(memory: &Memory, address: Address) -> Option<Range<Address>> {
    Some(memory.pointer(address)?..memory.pointer(address + memory.pointer_size())?)
}
