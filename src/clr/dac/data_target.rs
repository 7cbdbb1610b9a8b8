//! The dump, as the DAC sees it: `ICLRDataTarget` and `ICLRRuntimeLocator`.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::com::{FAILED, Guid, NO_INTERFACE, NOT_IMPLEMENTED, OK, Status};
use super::records::DacAddress;
use crate::Address;
use crate::target::{Memory, PAGE, Registers, Slot, Target};

const UNKNOWN: Guid = Guid::new(0x00000000_0000_0000_c000_000000000046);
const DATA_TARGET: Guid = Guid::new(0x3e11ccee_d08b_43e5_af01_32717a64da03);
const RUNTIME_LOCATOR: Guid = Guid::new(0xb760bf44_9377_4597_8be7_58083bdc5146);

/// Its owner outlives the DAC's references to it, so they are not counted.
#[repr(C)]
pub struct DataTarget<'t> {
    methods: &'static TargetMethods,
    locator_methods: &'static LocatorMethods,
    target: &'t Target,
    runtime_base: Address,
    registers: FxHashMap<u32, &'t Registers>,
    /// The same builds of mapped files, whose unchanged pages a kernel core or gcore leaves out.
    pub files: RefCell<Vec<Memory>>,
    /// A pointer that the DAC is shown in place of the dump's.
    pub substitute: Cell<Option<Slot>>,
    /// Memory that the DAC is told is missing, in order of address.
    hidden: RefCell<Arc<[Range<Address>]>>,
    /// What the DAC has read since its cache was emptied, all of which it keeps.
    pub cached: Cell<Reads>,
}

#[derive(Clone, Copy, Default)]
pub struct Reads {
    pub count: u64,
    pub bytes: u64,
}

type This = *const c_void;

#[repr(C)]
struct UnknownMethods {
    query: unsafe extern "system" fn(This, &Guid, *mut This) -> Status,
    add_reference: extern "system" fn(This) -> u32,
    release: extern "system" fn(This) -> u32,
}

/// The refused methods differ in type because on x86 a method removes its own arguments.
#[repr(C)]
struct TargetMethods {
    unknown: UnknownMethods,
    machine: unsafe extern "system" fn(This, *mut u32) -> Status,
    pointer_size: unsafe extern "system" fn(This, *mut u32) -> Status,
    image_base: unsafe extern "system" fn(This, *const u16, *mut DacAddress) -> Status,
    read: unsafe extern "system" fn(This, DacAddress, *mut u8, u32, *mut u32) -> Status,
    write: extern "system" fn(This, u64, usize, u32, usize) -> Status,
    thread_local: extern "system" fn(This, u32, u32, usize) -> Status,
    set_thread_local: extern "system" fn(This, u32, u32, u64) -> Status,
    current_thread: extern "system" fn(This, usize) -> Status,
    context: unsafe extern "system" fn(This, u32, u32, u32, *mut u8) -> Status,
    set_context: extern "system" fn(This, u32, u32, usize) -> Status,
    request: extern "system" fn(This, u32, u32, usize, u32, usize) -> Status,
}

#[repr(C)]
struct LocatorMethods {
    unknown: UnknownMethods,
    runtime_base: unsafe extern "system" fn(This, *mut DacAddress) -> Status,
}

const LOCATOR: usize = offset_of!(DataTarget, locator_methods);

macro_rules! refuse {
    ($($argument:ty),*) => {{
        extern "system" fn refuse(_: This $(, _: $argument)*) -> Status {
            NOT_IMPLEMENTED
        }
        refuse
    }};
}

static TARGET_METHODS: TargetMethods = TargetMethods {
    unknown: UnknownMethods { query: query::<0>, add_reference: uncounted, release: uncounted },
    machine,
    pointer_size,
    image_base,
    read,
    write: refuse!(u64, usize, u32, usize),
    thread_local: refuse!(u32, u32, usize),
    set_thread_local: refuse!(u32, u32, u64),
    current_thread: refuse!(usize),
    context,
    set_context: refuse!(u32, u32, usize),
    request: refuse!(u32, u32, usize, u32, usize),
};

static LOCATOR_METHODS: LocatorMethods = LocatorMethods {
    unknown: UnknownMethods { query: query::<LOCATOR>, add_reference: uncounted, release: uncounted },
    runtime_base,
};

impl<'t> DataTarget<'t> {
    pub fn new(target: &'t Target, runtime_base: Address) -> Self {
        let registers = target.registers();
        Self {
            methods: &TARGET_METHODS,
            locator_methods: &LOCATOR_METHODS,
            target,
            runtime_base,
            registers,
            files: RefCell::default(),
            substitute: Cell::default(),
            hidden: RefCell::default(),
            cached: Cell::default(),
        }
    }

    pub fn registers(&self, os_id: u32) -> Option<&'t Registers> {
        self.registers.get(&os_id).copied()
    }

    /// Fails every read that reaches into one of `ranges`, for the length of one call.
    pub fn hiding<T>(&self, ranges: &Arc<[Range<Address>]>, call: impl FnOnce() -> T) -> T {
        let before = self.hidden.replace(ranges.clone());
        let result = call();
        self.hidden.replace(before);
        result
    }

    fn is_hidden(&self, range: Range<Address>) -> bool {
        let hidden = self.hidden.borrow();
        hidden.get(hidden.partition_point(|one| one.end <= range.start)).is_some_and(|next| next.start < range.end)
    }

    /// Fills `buffer` up to the first gap, and says how much that is.
    fn read(&self, address: Address, buffer: &mut [u8]) -> usize {
        if self.is_hidden(address.span(buffer.len() as u64)) {
            return 0;
        }
        let Reads { count, bytes } = self.cached.get();
        self.cached.set(Reads { count: count + 1, bytes: bytes + buffer.len() as u64 });
        let mut filled = 0;
        while filled < buffer.len() {
            match self.read_piece(address + filled as u64, &mut buffer[filled..]) {
                0 => break,
                read => filled += read,
            }
        }
        if let Some(Slot { address: place, value }) = self.substitute.get() {
            let size = self.target.memory.pointer_size() as usize;
            let offset = place.0.wrapping_sub(address.0).try_into().unwrap_or(usize::MAX);
            if let Some(pointer) = buffer[..filled].get_mut(offset..offset.saturating_add(size)) {
                pointer.copy_from_slice(&value.0.to_le_bytes()[..size]);
            }
        }
        filled
    }

    fn read_piece(&self, address: Address, buffer: &mut [u8]) -> usize {
        let dumped = self.target.memory.read(address, buffer);
        if dumped > 0 {
            return dumped;
        }
        // The dump may hold the next page, changed since it came from the file.
        let length = buffer.len().min((PAGE - address.0 % PAGE) as usize);
        let files = self.files.borrow();
        files.iter().map(|file| file.read(address, &mut buffer[..length])).find(|&read| read > 0).unwrap_or(0)
    }

    /// # Safety
    /// `this` must point `offset` bytes into a live data target, as the pointers given to the DAC do.
    unsafe fn of<'a>(this: This, offset: usize) -> &'a Self {
        // SAFETY: as required of the caller.
        unsafe { &*this.byte_sub(offset).cast() }
    }
}

// SAFETY, for all that follows: the DAC passes the pointers and sizes that the interfaces' definitions call for.

extern "system" fn uncounted(_: This) -> u32 {
    1
}

unsafe extern "system" fn query<const OFFSET: usize>(this: This, id: &Guid, found: *mut This) -> Status {
    let start = this.wrapping_byte_sub(OFFSET);
    let (interface, status) = match *id {
        UNKNOWN | DATA_TARGET => (start, OK),
        RUNTIME_LOCATOR => (start.wrapping_byte_add(LOCATOR), OK),
        _ => (std::ptr::null(), NO_INTERFACE),
    };
    unsafe { found.write(interface) };
    status
}

unsafe extern "system" fn machine(this: This, machine: *mut u32) -> Status {
    unsafe { machine.write(DataTarget::of(this, 0).target.arch.pe_machine().into()) };
    OK
}

unsafe extern "system" fn pointer_size(this: This, size: *mut u32) -> Status {
    unsafe { size.write(DataTarget::of(this, 0).target.arch.pointer_size() as u32) };
    OK
}

/// The only image that a DAC asks for by name is its runtime.
unsafe extern "system" fn image_base(this: This, _name: *const u16, base: *mut DacAddress) -> Status {
    unsafe { base.write(DataTarget::of(this, 0).runtime_base.into()) };
    OK
}

unsafe extern "system" fn runtime_base(this: This, base: *mut DacAddress) -> Status {
    unsafe { base.write(DataTarget::of(this, LOCATOR).runtime_base.into()) };
    OK
}

unsafe extern "system" fn read(
    this: This,
    address: DacAddress,
    buffer: *mut u8,
    length: u32,
    done: *mut u32,
) -> Status {
    let filled = unsafe {
        buffer.write_bytes(0, length as usize);
        DataTarget::of(this, 0).read(address.into(), std::slice::from_raw_parts_mut(buffer, length as usize))
    };
    if !done.is_null() {
        unsafe { done.write(filled as u32) };
    }
    if filled == 0 && length != 0 { FAILED } else { OK }
}

unsafe extern "system" fn context(this: This, os_id: u32, _flags: u32, length: u32, buffer: *mut u8) -> Status {
    let Some(registers) = unsafe { DataTarget::of(this, 0) }.registers(os_id) else { return FAILED };
    let context = registers.context();
    unsafe {
        buffer.write_bytes(0, length as usize);
        buffer.copy_from_nonoverlapping(context.as_ptr(), context.len().min(length as usize));
    }
    OK
}
