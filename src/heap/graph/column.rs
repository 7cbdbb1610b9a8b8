//! Arrays with an entry for each object.

use std::alloc::{Layout, handle_alloc_error};

use bytemuck::allocation::{cast_slice_box, try_zeroed_vec};
use bytemuck::{Pod, Zeroable};

/// Zeros that take up memory only once they are written.
pub fn zeroed<T: Zeroable>(length: usize) -> Vec<T> {
    // Fails as any allocation does. A panic would need memory of its own.
    let no_memory = |()| handle_alloc_error(Layout::array::<T>(length).unwrap_or(Layout::new::<T>()));
    in_huge_pages(try_zeroed_vec(length).unwrap_or_else(no_memory))
}

pub fn with_room<T>(capacity: usize) -> Vec<T> {
    in_huge_pages(Vec::with_capacity(capacity))
}

/// Faulting in small pages would take longer than filling them.
fn in_huge_pages<T>(column: Vec<T>) -> Vec<T> {
    #[cfg(target_os = "linux")]
    if let bytes @ 0x40_0000.. = column.capacity() * size_of::<T>() {
        let lead = column.as_ptr().addr() % 0x1000;
        let start = column.as_ptr().wrapping_byte_sub(lead).cast_mut().cast();
        // SAFETY: this advice changes no contents, and the range is mapped. It does no harm if it is refused.
        unsafe { libc::madvise(start, lead + bytes, libc::MADV_HUGEPAGE) };
    }
    column
}

/// Arrays that have served their purpose. Using them again spares faulting in fresh memory.
#[derive(Default)]
pub struct Spare(Vec<Vec<u32>>);

/// Entries are made of `u32`.
impl Spare {
    pub fn keep<T: Pod>(&mut self, column: Vec<T>) {
        self.0.push(cast_slice_box(column.into_boxed_slice()).into_vec());
    }

    /// What it holds is left over, and must be overwritten.
    pub fn take<T: Pod>(&mut self, length: usize) -> Vec<T> {
        let words = length * size_of::<T>() / size_of::<u32>();
        let nearest = (0..self.0.len()).min_by_key(|&place| self.0[place].len().abs_diff(words));
        let mut column = nearest.map(|place| self.0.swap_remove(place)).unwrap_or_default();
        column.reserve_exact(words.saturating_sub(column.len()));
        column = in_huge_pages(column);
        column.resize(words, 0);
        cast_slice_box(column.into_boxed_slice()).into_vec()
    }

    pub fn zeroed(&mut self, length: usize) -> Vec<u32> {
        let mut column = self.take(length);
        column.fill(0);
        column
    }
}

/// A set of objects.
pub struct Bits(Vec<u64>);

impl Bits {
    pub fn new(length: usize) -> Self {
        Self(zeroed(length.div_ceil(64)))
    }

    #[inline(always)]
    pub fn contains(&self, member: u32) -> bool {
        self.0[member as usize / 64] >> (member % 64) & 1 == 1
    }

    /// Says whether it is new.
    #[inline(always)]
    pub fn insert(&mut self, member: u32) -> bool {
        let is_new = !self.contains(member);
        self.0[member as usize / 64] |= 1 << (member % 64);
        is_new
    }
}
