//! Where in an object its references lie, from the GC's description before the method table.

use super::method_table::{MethodTables, Shape};
use crate::Address;

/// References that lie side by side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Series {
    /// From the object's address. In an array, this is for the first element.
    pub offset: u32,
    pub count: u32,
}

impl MethodTables<'_> {
    /// The references of an object or, in an array, of one element. `None` if the description is missing or
    /// does not fit the type.
    pub fn reference_map(&self, table: Address, shape: Shape) -> Option<Vec<Series>> {
        if !shape.has_references {
            return Some(Vec::new());
        }
        let pointer = self.layout.pointer;
        let unused_bits = 64 - 8 * pointer;
        let word = |back: u64| Some(self.memory.pointer(table - back * pointer)?.0);
        let signed = |back: u64| Some((word(back)? << unused_bits) as i64 >> unused_bits);
        let (base_size, element_size) = (u64::from(shape.base_size), u64::from(shape.component_size));
        // The base size counts the header, which lies before the object's address.
        let fields_end = base_size - pointer;
        let room = if element_size == 0 { pointer..fields_end } else { fields_end..fields_end + element_size };
        let count =
            signed(1).filter(|&count| count != 0 && count.unsigned_abs() <= (room.end - room.start) / pointer)?;

        let mut runs = Vec::new();
        if count > 0 {
            for index in 0..count as u64 {
                // The length is stored less the object's size, so that one entry serves arrays of any length.
                let bytes = (base_size + element_size).checked_add_signed(signed(3 + 2 * index)?)?;
                runs.push((word(2 + 2 * index)?, bytes / pointer));
            }
        } else {
            // An array of structs has pairs of half words: references, then bytes to skip.
            let (mut offset, half) = (word(2)?, 4 * pointer);
            for index in 0..count.unsigned_abs() {
                let pair = word(3 + index)?;
                let references = pair & ((1 << half) - 1);
                runs.push((offset, references));
                offset = offset.checked_add(references * pointer + (pair >> half))?;
            }
        }
        runs.sort_unstable();
        let mut reached = room.start;
        let checked = |(offset, count): (u64, u64)| {
            let end = offset.checked_add(count.checked_mul(pointer)?)?;
            let fits = std::mem::replace(&mut reached, end) <= offset && end <= room.end;
            (fits && offset.is_multiple_of(pointer)).then_some(Series { offset: offset as u32, count: count as u32 })
        };
        runs.into_iter().map(checked).collect()
    }
}
