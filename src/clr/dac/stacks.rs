//! Unwinds the managed part of each thread's stack, through `IXCLRDataProcess`.

use rustc_hash::FxHashMap;

use super::com::{Guid, Interface, OK, call};
use super::records::DacAddress;
use super::sos::{Sos, fill};
use crate::Address;
use crate::clr::reader::{Listed, Stack};
use crate::target::{Arch, Registers};

const PROCESS: Guid = Guid::new(0x5c552ab6_fc09_4cb3_8e36_22fa03c798b7);
/// A stack that overflowed has some tens of thousands of frames.
const MOST_FRAMES: usize = 1 << 20;

// SAFETY, throughout: the slots and the types are those of `xclrdata.idl`.

pub fn unwind_all(sos: &Sos, arch: Arch, thread_count: usize) -> Option<Vec<Stack>> {
    const MANAGED_AND_RUNTIME_FRAMES: u32 = 0xf;
    let process = sos.main.query(PROCESS)?;
    let mut cursor: u64 = fill(|cursor| unsafe { call!(process, 4, cursor) })?;
    let tasks =
        std::iter::from_fn(|| fill::<Option<Interface>>(|task| unsafe { call!(process, 5, &raw mut cursor, task) })?);
    let mut unwinder = Unwinder { sos, arch, methods: FxHashMap::default() };
    let stacks = tasks.take(thread_count).filter_map(|task| {
        let os_id = fill(|os_id| unsafe { call!(task, 12, os_id) })?;
        let walk = fill::<Option<Interface>>(|walk| unsafe { call!(task, 11, MANAGED_AND_RUNTIME_FRAMES, walk) })??;
        Some(Stack { os_id, frames: unwinder.frames(&walk) })
    });
    Some(stacks.collect())
}

struct Unwinder<'a> {
    sos: &'a Sos<'a>,
    arch: Arch,
    /// By instruction. Most threads are at the same few places, and each look-up is slow.
    methods: FxHashMap<Address, Option<Address>>,
}

impl Unwinder<'_> {
    fn frames(&mut self, walk: &Interface) -> Listed<Address> {
        let (mut frames, mut after_marker) = (Vec::new(), false);
        for _ in 0..MOST_FRAMES {
            let marker = self.marker(walk);
            let method = match marker {
                Some(marker) => self.sos.method_of_frame(marker).and_then(|method| Address::from(method).non_null()),
                None => self.running_method(walk),
            };
            // A call into native code shows twice: as the runtime's marker, and as code.
            frames
                .extend(method.filter(|method| !((after_marker || marker.is_some()) && frames.last() == Some(method))));
            after_marker = marker.is_some();
            match unsafe { call!(walk, 5) } {
                OK => {}
                status => return Listed { items: frames, whole: status > OK },
            }
        }
        Listed { items: frames, whole: false }
    }

    /// The record that the runtime pushed where managed code called into it, if the walk is at one.
    fn marker(&self, walk: &Interface) -> Option<Address> {
        const FRAME_DATA: u32 = 0xf000_0000;
        let frame: DacAddress = fill(|frame| unsafe { call!(walk, 9, FRAME_DATA, 0_u32, 0_usize, 8_u32, frame) })?;
        Address::from(frame).non_null()
    }

    fn running_method(&mut self, walk: &Interface) -> Option<Address> {
        #[repr(align(16))]
        struct Context([u8; 0x1000]);
        const CONTROL: u32 = 1;
        let (mut context, mut written) = (Context([0; 0x1000]), 0_u32);
        let status = unsafe { call!(walk, 3, CONTROL, 0x1000_u32, &raw mut written, context.0.as_mut_ptr()) };
        let registers =
            Registers::from_context(self.arch, context.0.get(..written as usize).filter(|_| status == OK)?)?;
        let instruction = registers.instruction_pointer();
        *self.methods.entry(instruction).or_insert_with(|| self.sos.method_at(instruction).map(Address::from))
    }
}
