//! Asks the DAC for handles and the references on a stack.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::com::{Interface, OK, call};
use super::records::{HandleData, StackReferenceData};
use super::sos::{Sos, fill, object};
use crate::Address;
use crate::clr::reader::{Handle, HandleKind, Listed};
use crate::target::Memory;

// SAFETY, throughout: the slots and the types are those of `sospriv.idl`.

/// Empties an `ISOSEnum` of records of type `T`.
fn drain<T: Default + Copy>(entries: &Interface) -> Listed<T> {
    /// More than any process has, in case damage makes an enumeration go round in circles.
    const MOST_ENTRIES: usize = 1 << 26;
    const BATCH: u32 = 1 << 7;
    let (mut items, mut batch) = (Vec::new(), [T::default(); BATCH as usize]);
    while items.len() < MOST_ENTRIES {
        let mut filled = 0_u32;
        let status = unsafe { call!(entries, 6, BATCH, batch.as_mut_ptr(), &raw mut filled) };
        items.extend(batch.iter().take(filled as usize));
        if status < OK || filled < BATCH {
            return Listed { items, whole: status >= OK };
        }
    }
    Listed { items, whole: false }
}

pub fn handles(sos: &Sos, memory: &Memory) -> Option<Listed<Handle>> {
    let entries = object(|entries| unsafe { call!(sos.main, 61, entries) })?;
    let Listed { items, whole } = drain::<HandleData>(&entries);
    let handle = |data: HandleData| {
        let kind = match HandleKind::of(data.kind)? {
            // The DAC counts only built-in COM's references, so its "weak" may be a `ComWrappers` object in use.
            HandleKind::Counted if data.is_strong != 0 => HandleKind::Strong,
            kind => kind,
        };
        let dependent = if kind == HandleKind::Dependent { data.dependent.into() } else { Address::NULL };
        Some(Handle { address: data.handle.into(), object: memory.follow(data.handle.into())?, kind, dependent })
    };
    // Every process has handles.
    Some(Listed { whole: whole && !items.is_empty(), items: items.into_iter().filter_map(handle).collect() })
}

/// Adds the handles that only `all` lists.
pub fn complete(listed: &mut Listed<Handle>, all: Listed<Handle>) {
    let known: FxHashSet<Address> = listed.items.iter().map(|handle| handle.address).collect();
    listed.items.extend(all.items.into_iter().filter(|handle| !known.contains(&handle.address)));
    listed.whole = all.whole;
}

/// `None` if the DAC could not unwind every frame. It unwinds without the memory in `hidden`.
pub fn stack_references(sos: &Sos, os_id: u32, hidden: &Arc<[Range<Address>]>) -> Option<Vec<Address>> {
    // Given no registers, the DAC would start from whatever its own stack holds, and report no error.
    sos.data_target.registers(os_id)?;
    let entries = object(|entries| unsafe { call!(sos.main, 79, os_id, entries) })?;
    // Asking for the errors walks the stack, so it comes first. Up to .NET 7 it would otherwise walk
    // again, and overrun the lists that the first walk filled.
    let errors = sos.data_target.hiding(hidden, || object(|errors| unsafe { call!(entries, 7, errors) }))?;
    fill::<u32>(|count| unsafe { call!(errors, 5, count) }).filter(|&count| count == 0)?;
    let references = drain::<StackReferenceData>(&entries);
    references.whole.then(|| references.items.iter().map(|data| data.object.into()).collect())
}
