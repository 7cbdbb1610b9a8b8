//! Reads objects one at a time.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Generation, Span};
use crate::Address;
use crate::clr::Runtime;
use crate::clr::method_table::{MethodTables, Shape};
use crate::clr::reader::Reader;

#[derive(Debug, Clone, Copy)]
pub struct Object {
    pub address: Address,
    pub method_table: Address,
    pub header: u32,
    /// The number of elements or characters. Meaningless if the type has none.
    pub length: u32,
    pub shape: Shape,
    pub generation: Generation,
}

impl Object {
    pub fn size(&self, pointer: u64) -> u64 {
        size(self.shape, self.length, pointer)
    }
}

/// The words around an object's address, for pointers of `P` bytes.
#[derive(Clone, Copy)]
pub struct Head {
    pub header: u32,
    pub method_table: Address,
    pub length: u32,
}

/// The header lies this far before the object's address.
pub const HEADER_BYTES: u64 = 4;

impl Head {
    /// `bytes` begin at the header.
    #[inline(always)]
    pub fn parse<const P: usize>(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..P + 8)?;
        let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
        let table = if P == 8 { u64::from_le_bytes(bytes[4..12].try_into().unwrap()) } else { word(4).into() };
        // The GC marks objects in the low bits.
        Some(Self { header: word(0), method_table: Address(table & !(P as u64 - 1)), length: word(4 + P) })
    }
}

/// The size as SOS counts it: without padding, but never below the smallest object's.
#[inline(always)]
pub fn size(shape: Shape, length: u32, pointer: u64) -> u64 {
    (u64::from(shape.base_size) + u64::from(shape.component_size) * u64::from(length)).max(3 * pointer)
}

#[inline(always)]
pub fn padded(size: u64, generation: Generation, pointer: u64) -> u64 {
    let mask = if generation.holds_large_objects() { 7 } else { pointer - 1 };
    (size + mask) & !mask
}

pub struct ObjectReader<'r> {
    pub tables: MethodTables<'r>,
    reader: &'r dyn Reader,
    pointer: u64,
    shapes: FxHashMap<Address, Shape>,
    window: Cow<'r, [u8]>,
    window_start: Address,
}

impl<'r> ObjectReader<'r> {
    pub fn new(runtime: &'r Runtime) -> Self {
        let pointer = runtime.tables.layout.pointer;
        Self {
            tables: runtime.tables,
            reader: &*runtime.reader,
            pointer,
            shapes: FxHashMap::default(),
            window: Cow::Borrowed(&[]),
            window_start: Address::NULL,
        }
    }

    fn shape(&mut self, table: Address) -> Option<Shape> {
        if let Some(&shape) = self.shapes.get(&table) {
            return Some(shape);
        }
        let (reader, shape) = (self.reader, self.tables.shape(table)?);
        (table == reader.free_type() || reader.is_method_table(table))
            .then(|| *self.shapes.entry(table).or_insert(shape))
    }

    fn head(&mut self, address: Address) -> Option<Head> {
        let (memory, start) = (self.tables.memory, address - HEADER_BYTES);
        let parse = if self.pointer == 8 { Head::parse::<8> } else { Head::parse::<4> };
        let offset = usize::try_from(start.0.wrapping_sub(self.window_start.0)).ok();
        offset.and_then(|offset| parse(self.window.get(offset..)?)).or_else(|| {
            (self.window, self.window_start) = (memory.window(start, u64::MAX), start);
            parse(&self.window).or_else(|| {
                // A heap dump leaves out pages that were never written, and a blank header may lie in one.
                let mut bytes = [0; 16];
                memory.read(start, &mut bytes[..4]);
                (memory.read(address, &mut bytes[4..]) as u64 >= self.pointer).then(|| parse(&bytes))?
            })
        })
    }

    /// The object or free block at `address`, if it has a type and ends within `span`.
    pub fn object(&mut self, address: Address, span: &Span) -> Option<Object> {
        let Head { header, method_table, length } = self.head(address)?;
        let object = Object {
            address,
            method_table,
            header,
            length,
            shape: self.shape(method_table)?,
            generation: span.generation,
        };
        (self.stride(&object) <= span.range.end.since(address)).then_some(object)
    }

    fn stride(&self, object: &Object) -> u64 {
        padded(object.size(self.pointer), object.generation, self.pointer)
    }

    /// Where the next object begins.
    pub fn end(&self, object: &Object) -> Address {
        object.address + self.stride(object)
    }

    /// Whether a blocking collection has marked an object in `runs`. The GC says that it is at work only once it has
    /// finished marking.
    pub fn shows_marking(&mut self, runs: &[Span]) -> bool {
        let memory = self.tables.memory;
        let is_marked = |object: Object| memory.u8(object.address).is_some_and(|low| low & 1 == 1);
        runs.iter().any(|run| self.walk(run.range.start, run).any(is_marked))
    }

    /// Objects and free blocks from `start`, up to the end of `span` or the first that cannot be read.
    pub fn walk<'a>(&'a mut self, start: Address, span: &'a Span) -> impl Iterator<Item = Object> + use<'a, 'r> {
        let mut next = start;
        std::iter::from_fn(move || self.object(next, span).inspect(|object| next = self.end(object)))
    }
}
