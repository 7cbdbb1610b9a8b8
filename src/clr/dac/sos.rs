//! Safe calls to `ISOSDacInterface` and its later additions.

use std::ffi::c_void;
use std::ops::Range;
use std::path::Path;

use libloading::Library;

use super::com::{self, Guid, Interface, OK, Status, call};
use super::data_target::{DataTarget, Reads};
use super::records::*;
use crate::Address;

const SOS: Guid = Guid::new(0x436f00f2_b42a_4b9f_870c_e73db66ae930);
const SOS_8: Guid = Guid::new(0xc12f35a9_e55c_4520_a894_b3dc5165dfce);
const SOS_12: Guid = Guid::new(0x1b93bacc_8ca4_432d_943a_3e6e7ec0b0a3);
const PROCESS: Guid = Guid::new(0x5c552ab6_fc09_4cb3_8e36_22fa03c798b7);
const MOST_LISTED: u32 = 1 << 20;

pub struct Sos<'t> {
    pub(super) main: Interface,
    /// The same object's `IXCLRDataProcess`.
    pub(super) process: Interface,
    /// Declared last, so that it is dropped after the DAC has let go of it.
    pub(super) data_target: Box<DataTarget<'t>>,
}

/// Lends the DAC a record, with room for the fields that `T` leaves out.
pub(super) fn fill<T: Default>(fill: impl FnOnce(*mut T) -> Status) -> Option<T> {
    #[repr(C)]
    struct Roomy<T>(T, [u64; 64]);
    let mut record = Roomy(T::default(), [0; 64]);
    (fill((&raw mut record).cast()) == OK).then_some(record.0)
}

/// Takes the object that a method gives.
pub(super) fn object(give: impl FnOnce(*mut Option<Interface>) -> Status) -> Option<Interface> {
    fill(give)?
}

/// Asks again with a larger buffer if the first was too small.
fn list<T: Default + Clone>(mut fill: impl FnMut(u32, *mut T, *mut u32) -> Status) -> Option<Vec<T>> {
    let mut capacity = 256;
    loop {
        let (mut items, mut needed) = (vec![T::default(); capacity as usize], 0);
        let status = fill(capacity, items.as_mut_ptr(), &raw mut needed);
        if needed < capacity {
            items.truncate(needed as usize);
            return (status >= OK).then_some(items);
        }
        capacity = Some(needed.saturating_add(1).max(2 * capacity)).filter(|&capacity| capacity <= MOST_LISTED)?;
    }
}

fn addresses(fill: impl FnMut(u32, *mut DacAddress, *mut u32) -> Status) -> Option<Vec<Address>> {
    Some(list(fill)?.into_iter().map(Address::from).collect())
}

fn text(fill: impl FnMut(u32, *mut u16, *mut u32) -> Status) -> Option<String> {
    Some(String::from_utf16_lossy(list(fill)?.split(|&unit| unit == 0).next()?))
}

/// Methods that fill in one record, by slot.
macro_rules! getters {
    ($($slot:literal $name:ident($($argument:ident: $kind:ty as $passed:ty)?) -> $record:ty;)*) => {$(
        pub fn $name(&self $(, $argument: $kind)?) -> Option<$record> {
            // SAFETY: the slot and the types are those of `sospriv.idl`.
            fill(|record| unsafe { call!(self.main, $slot $(, <$passed>::from($argument))?, record) })
        }
    )*};
}

impl<'t> Sos<'t> {
    /// Loads the DAC at `path`, which runs its code: the caller has found reason to trust it.
    pub fn load(path: &Path, data_target: DataTarget<'t>) -> Result<Self, String> {
        type Create = unsafe extern "system" fn(*const Guid, *const c_void, *mut Option<Interface>) -> Status;
        let describe =
            |error: libloading::Error| std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        let (data_target, mut main) = (Box::new(data_target), None);
        // SAFETY: these are the DAC's documented entry points. It is never unloaded, as it leaves
        // thread-exit handlers behind.
        let status = com::enter(|| unsafe {
            let library = &*Box::leak(Box::new(Library::new(path).map_err(describe)?));
            if cfg!(unix) {
                const PROCESS_ATTACH: u32 = 1;
                let start =
                    library.get::<unsafe extern "system" fn(usize, u32, usize) -> i32>("DllMain").map_err(describe)?;
                start(0, PROCESS_ATTACH, 0);
            }
            let create = library.get::<Create>("CLRDataCreateInstance").map_err(describe)?;
            Ok::<_, String>(create(&SOS, std::ptr::from_ref(&*data_target).cast(), &raw mut main))
        })?;
        let main = main.ok_or_else(|| format!("it refused the dump with error {status:#010x}"))?;
        let process = main.query(PROCESS).ok_or("it lacks IXCLRDataProcess")?;
        Ok(Self { main, process, data_target })
    }

    /// Makes the DAC forget what it has read. Its enumerators and stack walks then refuse all calls.
    pub fn empty_cache(&self) {
        // SAFETY: the slot is that of `xclrdata.idl`.
        unsafe { call!(self.process, 3) };
        self.data_target.cached.take();
    }

    /// The cache is a hash table that never grows, so each read slows those after it. It also holds whole
    /// metadata, which is read again only as often as the other reads pay for.
    pub fn trim_cache(&self) {
        const READS_KEPT: u64 = 1 << 11;
        const BYTES_PER_READ: u64 = 1 << 8;
        let Reads { count, bytes } = self.data_target.cached.get();
        if count > READS_KEPT.max(bytes / BYTES_PER_READ) {
            self.empty_cache();
        }
    }

    getters! {
        3 thread_store() -> ThreadStoreData;
        4 domain_store() -> AppDomainStoreData;
        17 thread(thread: Address as DacAddress) -> ThreadData;
        21 method_at(instruction: Address as DacAddress) -> DacAddress;
        23 method_of_frame(frame: Address as DacAddress) -> DacAddress;
        37 method_table(table: Address as DacAddress) -> MethodTableData;
        46 gc() -> GcData;
        48 server_heap(heap: Address as DacAddress) -> HeapData;
        49 workstation_heap() -> HeapData;
        50 segment(segment: Address as DacAddress) -> SegmentData;
        59 sync_block(index: u32 as u32) -> SyncBlockData;
        70 global_types() -> GlobalTypes;
    }

    // SAFETY, for the methods that follow: the slots and the types are those of `sospriv.idl`.

    pub fn domains(&self) -> Option<Vec<Address>> {
        addresses(|count, items, needed| unsafe { call!(self.main, 5, count, items, needed) })
    }

    pub fn assemblies(&self, domain: Address) -> Option<Vec<Address>> {
        addresses(|count, items, needed| unsafe { call!(self.main, 9, DacAddress::from(domain), count, items, needed) })
    }

    pub fn modules(&self, assembly: Address) -> Option<Vec<Address>> {
        addresses(|count, items, needed| unsafe {
            call!(self.main, 15, DacAddress::from(assembly), count, items, needed)
        })
    }

    /// Without the module's PE header the call fails, but only once it has named the file.
    pub fn module(&self, module: Address) -> Option<ModuleData> {
        fill(|record| unsafe { call!(self.main, 13, DacAddress::from(module), record) }.max(OK))
    }

    pub fn stack_range(&self, thread: Address) -> Option<Range<Address>> {
        let [one, other, _frame]: [DacAddress; 3] = fill(|ends: *mut [DacAddress; 3]| unsafe {
            let ends = ends.cast::<DacAddress>();
            call!(self.main, 19, DacAddress::from(thread), ends, ends.add(1), ends.add(2))
        })?;
        let (one, other) = (Address::from(one), Address::from(other));
        Some(one.min(other)..one.max(other))
    }

    pub fn method(&self, method: Address) -> Option<MethodDescData> {
        let mut versions = 0_u32;
        fill(|record| unsafe {
            call!(self.main, 20, DacAddress::from(method), 0_u64, record, 0_u32, 0_usize, &raw mut versions)
        })
    }

    pub fn type_name(&self, table: Address) -> Option<String> {
        text(|count, units, needed| unsafe { call!(self.main, 36, DacAddress::from(table), count, units, needed) })
    }

    pub fn file_path(&self, file: Address) -> Option<String> {
        text(|count, units, needed| unsafe { call!(self.main, 45, DacAddress::from(file), count, units, needed) })
    }

    pub fn server_heaps(&self, count: u32) -> Option<Vec<Address>> {
        let (mut heaps, mut needed) = (vec![DacAddress::default(); count as usize], 0_u32);
        let status = unsafe { call!(self.main, 47, count, heaps.as_mut_ptr(), &raw mut needed) };
        (status == OK).then(|| heaps.into_iter().map(Address::from).collect())
    }

    pub fn heap(&self, server_heap: Option<Address>) -> Option<HeapData> {
        server_heap.map_or_else(|| self.workstation_heap(), |heap| self.server_heap(heap))
    }

    /// Every generation of one heap. Before .NET 5 there is no such call, and no POH.
    pub fn generations(&self, server_heap: Option<Address>) -> Option<Vec<GenerationData>> {
        let sos = self.main.query(SOS_8)?;
        list(|count, items, needed| match server_heap {
            None => unsafe { call!(sos, 4, count, items, needed) },
            Some(heap) => unsafe { call!(sos, 6, DacAddress::from(heap), count, items, needed) },
        })
    }

    /// Where each part of one heap's finalization queue ends. This call too is new in .NET 5.
    pub fn finalization_ends(&self, server_heap: Option<Address>) -> Option<Vec<Address>> {
        let sos = self.main.query(SOS_8)?;
        addresses(|count, items, needed| match server_heap {
            None => unsafe { call!(sos, 5, count, items, needed) },
            Some(heap) => unsafe { call!(sos, 7, DacAddress::from(heap), count, items, needed) },
        })
    }

    pub fn global_allocation_context(&self) -> Option<Range<Address>> {
        let sos = self.main.query(SOS_12)?;
        let [start, limit]: [DacAddress; 2] = fill(|ends: *mut [DacAddress; 2]| unsafe {
            call!(sos, 3, ends.cast::<DacAddress>(), ends.cast::<DacAddress>().add(1))
        })?;
        Some(start.into()..limit.into())
    }
}
