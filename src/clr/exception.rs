//! Exception objects. The runtime's native code shares their layout, so no metadata is needed.

use super::Runtime;
use super::reader::ManagedThread;
use super::waits::THREAD_BYTES;
use crate::Address;
use crate::target::FaultCause;

const MOST_FRAMES: u32 = 1 << 17;

pub struct ExceptionObject {
    pub method_table: Address,
    pub message: Option<Address>,
    pub inner: Option<Address>,
    pub hresult: Option<u32>,
    /// Method descriptors, innermost first. `None` if it was never thrown.
    pub frames: Option<Vec<Address>>,
}

impl Runtime<'_> {
    pub fn current_exception(&self, thread: &ManagedThread) -> Option<Address> {
        self.target.memory.follow(thread.exception_handle?)
    }

    pub fn has_unhandled_exception(&self, thread: &ManagedThread) -> bool {
        const MANAGED_EXCEPTION: FaultCause = FaultCause::WindowsException(0xe043_4352);
        let (target, memory) = (self.target, &self.target.memory);
        if self.current_exception(thread).is_none() {
            return false;
        }
        // The runtime sets a flag beside the handle once it has found no handler.
        let handle =
            memory.slots(thread.address.span(THREAD_BYTES)).find(|slot| Some(slot.value) == thread.exception_handle);
        let is_flagged = handle.and_then(|handle| memory.u32(handle.address + memory.pointer_size())) == Some(1);
        is_flagged
            || match &target.process.fault {
                Some(fault) => fault.os_thread == thread.os_id && fault.cause == MANAGED_EXCEPTION,
                // Before .NET 6 the only sign is that the thread asked for this dump.
                None => {
                    self.module.version.major <= 5
                        && target.threads.iter().any(|dumped| dumped.os_id == thread.os_id && dumped.waits_for_child)
                }
            }
    }

    pub fn exception(&self, object: Address) -> Option<ExceptionObject> {
        let (memory, layout) = (&self.target.memory, self.tables.layout);
        let method_table = self.type_of(object)?;
        let reference =
            |index: u64| memory.follow(object + (1 + layout.first_exception_field() + index) * layout.pointer);
        let hresult = self.field_offset(method_table, "_HResult").and_then(|offset| memory.u32(object + offset));
        Some(ExceptionObject {
            method_table,
            message: reference(1),
            inner: reference(3),
            hresult,
            frames: reference(5).and_then(|trace| self.trace(trace)),
        })
    }

    /// An array of bytes, with a count and then four words a frame, of which the method is the third.
    fn trace(&self, array: Address) -> Option<Vec<Address>> {
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        // If a method could be unloaded, an array of objects holds the bytes first and then what keeps it alive.
        let is_wrapped = self.tables.shape(self.type_of(array)?)?.has_references;
        let bytes = if is_wrapped { memory.follow(array + 2 * pointer)? } else { array } + 2 * pointer;
        let frames = bytes + self.tables.layout.stack_trace_header();
        (0..u64::from(memory.u32(bytes)?.min(MOST_FRAMES)))
            .map(|frame| memory.pointer(frames + (4 * frame + 2) * pointer))
            .collect()
    }
}
