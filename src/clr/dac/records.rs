//! The records that the DAC fills in, as the runtime's `dacprivate.h` lays them out. Each stops at
//! the last field that is used, unless it comes in arrays.

use crate::Address;

/// An address as the DAC passes it: 64 bits wide, and sign-extended from a 32-bit target. A DAC
/// reads only targets of its own width, which is the host's.
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub struct DacAddress(u64);

impl From<Address> for DacAddress {
    fn from(address: Address) -> Self {
        Self(address.0 as isize as u64)
    }
}

impl From<DacAddress> for Address {
    fn from(address: DacAddress) -> Self {
        Self(address.0 as usize as u64)
    }
}

type A = DacAddress;

macro_rules! records {
    ($($name:ident { $($field:ident: $kind:ty),* })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Default)]
        pub struct $name { $(pub $field: $kind),* }
    )*};
}

records! {
    ThreadStoreData { _counts: [i32; 5], first_thread: A, finalizer_thread: A }
    AppDomainStoreData { shared: A }
    ModuleData { _address: A, file: A, image: A, _metadata: [A; 2], _assembly: A, is_dynamic: u32 }
    ThreadData {
        id: u32, os_id: u32, state: u32, _preemptive: u32, context_start: A, context_limit: A, _context_domain_frame: [A; 3],
        _lock_count: u32, _nested_teb_fiber: [A; 3], last_thrown_handle: A, next: A
    }
    MethodDescData { _has_code: u32, is_dynamic: u32, _slot: u16, _code_entry_method_table: [A; 4], module: A, token: u32 }
    MethodTableData { is_free: u32, module: A, _class_and_parent: [A; 2], _counts: [u16; 4], _sizes: [u32; 2], token: u32 }
    GcData { is_server: u32, is_valid: u32, heap_count: u32 }
    GenerationData { segment: A, first_object: A, context_start: A, context_limit: A }
    HeapData { _address: A, ephemeral_end: A, _background: [A; 7], generations: [GenerationData; 4], ephemeral_segment: A, finalization_ends: [A; 6] }
    SegmentData { _address: A, allocated: A, committed: A, _reserved_and_used: [A; 2], start: A, next: A, _heap_and_mark: [A; 2], flags: usize }
    SyncBlockData { object: A, is_free: u32, block: A, _com_flags: u32, held: u32, depth: u32, owner: A }
    HandleData { _domain: A, handle: A, dependent: A, kind: u32, is_strong: u32, _counts: [u32; 3] }
    StackReferenceData { _register: [u32; 3], _address: A, object: A, _flags_and_source: [u32; 2], _source_and_stack: [A; 2] }
    GlobalTypes { _array_string_object_exception: [A; 4], free: A }
}
