//! Arrays with an entry for each object.

/// Zeros that take up memory only once they are written.
pub fn zeroed<T: Copy + Default>(length: usize) -> Vec<T> {
    let column = vec![T::default(); length];
    #[cfg(target_os = "linux")]
    if size_of_val(&*column) >= 1 << 22 {
        // Faulting in small pages would take longer than filling them.
        let start = column.as_ptr().map_addr(|address| address & !0xfff);
        let bytes = column.as_ptr_range().end.addr() - start.addr();
        // SAFETY: this advice changes no contents, and the range is mapped. It does no harm if it is refused.
        unsafe { libc::madvise(start.cast_mut().cast(), bytes, libc::MADV_HUGEPAGE) };
    }
    column
}

/// Arrays that have served their purpose. Using them again spares faulting in fresh memory.
#[derive(Default)]
pub struct Spare(Vec<Vec<u32>>);

impl Spare {
    pub fn keep(&mut self, columns: impl IntoIterator<Item = Vec<u32>>) {
        self.0.extend(columns);
    }

    /// What it holds is left over, and must be overwritten.
    pub fn take(&mut self, length: usize) -> Vec<u32> {
        let Some(place) = self.0.iter().position(|column| column.capacity() >= length) else { return zeroed(length) };
        let mut column = self.0.swap_remove(place);
        column.resize(length, 0);
        column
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
        Self(vec![0; length.div_ceil(64)])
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

/// The places of a word's set bits, lowest first.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(lowest)
    })
}
