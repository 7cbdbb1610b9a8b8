//! Unwinds the managed part of each thread's stack, through `IXCLRDataProcess`.

use rustc_hash::FxHashMap;

use super::com::{Interface, OK, call};
use super::records::DacAddress;
use super::sos::{Sos, fill, object};
use crate::Address;
use crate::clr::reader::Listed;
use crate::target::{Arch, Registers};

/// A stack that overflowed has some tens of thousands of frames.
const MOST_FRAMES: usize = 1 << 20;

// SAFETY, throughout: the slots and the types are those of `xclrdata.idl`.

pub struct Unwinder<'a> {
    sos: &'a Sos<'a>,
    arch: Arch,
    /// By instruction. Most threads are at the same few places, and each look-up is slow.
    methods: FxHashMap<Address, Option<Address>>,
}

impl<'a> Unwinder<'a> {
    pub fn new(sos: &'a Sos<'a>, arch: Arch) -> Self {
        Self { sos, arch, methods: FxHashMap::default() }
    }

    /// A thread's methods, innermost first.
    pub fn unwind(&mut self, os_id: u32) -> Listed<Address> {
        const EVERY_KIND_OF_FRAME: u32 = 0xf;
        object(|task| unsafe { call!(self.sos.process, 7, os_id, task) })
            .and_then(|task| object(|walk| unsafe { call!(task, 11, EVERY_KIND_OF_FRAME, walk) }))
            .map_or_else(Listed::unreadable, |walk| self.frames(&walk))
    }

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
        const CONTROL: u32 = 1;
        // The DAC copies as many bytes as it is offered, even past the end of its own record.
        let mut length = 0_u32;
        unsafe { call!(walk, 3, CONTROL, 0_u32, &raw mut length, 0_usize) };
        let mut context = vec![0_u8; length as usize];
        let status = unsafe { call!(walk, 3, CONTROL, length, 0_usize, context.as_mut_ptr()) };
        let instruction = Registers::from_context(self.arch, context).filter(|_| status == OK)?.instruction_pointer();
        *self.methods.entry(instruction).or_insert_with(|| self.sos.method_at(instruction).map(Address::from))
    }
}
