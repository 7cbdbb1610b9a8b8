//! The runtime's descriptors of methods. Those of one type lie in chunks, each after a header.

use super::method_table::MethodTables;
use super::reader::Definition;
use crate::Address;

const KIND: u16 = 7;
const GENERATED: u16 = 7;
const ROW_BITS: u32 = 24;

impl MethodTables<'_> {
    /// Where the method is defined. One that was generated, as a stub or a `DynamicMethod` is, has row 0.
    pub fn method_definition(&self, method: Address) -> Option<Definition> {
        if self.memory.u16(method + 6)? & KIND == GENERATED {
            return Some(Definition { module: Address::NULL, row: 0 });
        }
        let (pointer, bits) = (self.layout.pointer, self.layout.method_row_bits());
        let chunk = method - u64::from(self.memory.u8(method + 2)?) * pointer - 3 * pointer;
        let table = self.memory.follow(chunk).filter(|&table| self.is_valid(table))?;
        let low = u32::from(self.memory.u16(method)?) & ((1 << bits) - 1);
        let high = u32::from(self.memory.u16(chunk + 2 * pointer + 2)?) & ((1 << (ROW_BITS - bits)) - 1);
        Some(Definition { module: self.definition(table)?.module, row: high << bits | low })
    }
}
