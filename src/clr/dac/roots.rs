//! Asks the DAC for handles, the finalizer queue and the references on a stack.

use super::com::{Interface, OK, call};
use super::records::{HandleData, StackReferenceData};
use super::sos::{Sos, fill};
use crate::Address;
use crate::clr::reader::{Handle, HandleKind, Listed};
use crate::target::Memory;

/// More than any process has, in case damage makes an enumeration go round in circles.
const MOST_ENTRIES: usize = 1 << 26;

// SAFETY, throughout: the slots and the types are those of `sospriv.idl`.

/// Empties an `ISOSEnum` of records of type `T`.
fn drain<T: Default + Copy>(entries: &Interface) -> Listed<T> {
    const BATCH: u32 = 1 << 12;
    let (mut items, mut batch) = (Vec::new(), vec![T::default(); BATCH as usize]);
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
    let entries = fill::<Option<Interface>>(|entries| unsafe { call!(sos.main, 61, entries) })??;
    let Listed { items, whole } = drain::<HandleData>(&entries);
    let handle = |data: HandleData| {
        let kind = match HandleKind::of(data.kind)? {
            HandleKind::Counted if data.is_strong == 0 => HandleKind::Weak,
            HandleKind::Counted => HandleKind::Strong,
            kind => kind,
        };
        let dependent = if kind == HandleKind::Dependent { data.dependent.into() } else { Address::NULL };
        Some(Handle { address: data.handle.into(), object: memory.follow(data.handle.into())?, kind, dependent })
    };
    // Every process has handles.
    Some(Listed { whole: whole && !items.is_empty(), items: items.into_iter().filter_map(handle).collect() })
}

/// `None` if the DAC could not unwind every frame.
pub fn stack_references(sos: &Sos, os_id: u32) -> Option<Vec<Address>> {
    let entries = fill::<Option<Interface>>(|entries| unsafe { call!(sos.main, 79, os_id, entries) })??;
    let references = Some(drain::<StackReferenceData>(&entries)).filter(|references| references.whole)?;
    let errors = fill::<Option<Interface>>(|errors| unsafe { call!(entries, 7, errors) }).flatten();
    let error_count = errors.and_then(|errors| fill::<u32>(|count| unsafe { call!(errors, 5, count) }));
    (error_count.unwrap_or(0) == 0).then(|| references.items.iter().map(|data| data.object.into()).collect())
}
