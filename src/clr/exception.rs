//! Exception objects. The runtime's native code shares their layout, so no metadata is needed.

use super::Runtime;
use super::reader::ManagedThread;
use crate::Address;
use crate::target::{FaultCause, pe};

const MOST_FRAMES: u64 = 1 << 17;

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

    /// Whether the thread's current exception is what ended the process. The runtime keeps no flag
    /// for that, so it follows from how the process ended.
    pub fn has_unhandled_exception(&self, thread: &ManagedThread) -> bool {
        const MANAGED_EXCEPTION: u32 = 0xe043_4352;
        let target = self.target;
        let asked_for_dump =
            || target.threads.iter().any(|dumped| dumped.os_id == thread.os_id && dumped.waits_for_child);
        let is_managed_code = |instruction| {
            let image =
                target.module_at(instruction).and_then(|module| pe::Image::loaded(&target.memory, module.base()));
            image.is_none_or(|image| image.directory(object::pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR).is_some())
        };
        self.current_exception(thread).is_some()
            && match &target.process.fault {
                // Up to the first patches of .NET 7, the dump writer may record no signal.
                None => self.module.version.major <= 7 && asked_for_dump(),
                Some(fault) if fault.os_thread != thread.os_id => false,
                Some(fault) => match fault.cause {
                    // The runtime starts its dump writer before it aborts, so a signal that did arrive came from other code.
                    FaultCause::Signal(name) => name == "SIGABRT" && !(asked_for_dump() && fault.instruction.is_some()),
                    FaultCause::WindowsException(code) => {
                        code == MANAGED_EXCEPTION || fault.instruction.is_some_and(is_managed_code)
                    }
                },
            }
    }

    pub fn exception(&self, object: Address) -> Option<ExceptionObject> {
        let (memory, layout) = (&self.target.memory, self.tables.layout);
        let method_table = self.type_of(object)?;
        let reference =
            |past_message: u64| memory.follow(object + layout.exception_message() + past_message * layout.pointer);
        let hresult = self.field_offset(method_table, "_HResult").and_then(|offset| memory.u32(object + offset));
        Some(ExceptionObject {
            method_table,
            message: reference(0),
            inner: reference(2),
            hresult,
            frames: reference(4).and_then(|trace| self.trace(trace)),
        })
    }

    /// An array of bytes, with a count and then four words a frame, of which the method is the third.
    fn trace(&self, array: Address) -> Option<Vec<Address>> {
        let (memory, pointer) = (&self.target.memory, self.tables.layout.pointer);
        // If a method could be unloaded, an array of objects holds the bytes first and then what keeps it alive.
        let is_wrapped = self.tables.shape(self.type_of(array)?)?.has_references;
        let array = if is_wrapped { memory.follow(array + 2 * pointer)? } else { array };
        let (bytes, header) = (array + 2 * pointer, self.tables.layout.stack_trace_header());
        let room = u64::from(memory.u32(array + pointer)?).checked_sub(header)? / (4 * pointer);
        let count = u64::from(memory.u32(bytes)?).min(room).min(MOST_FRAMES);
        (0..count).map(|frame| memory.pointer(bytes + header + (4 * frame + 2) * pointer)).collect()
    }
}
