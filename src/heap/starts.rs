//! A bit for each word of a run, which is set where an object begins.

use std::sync::Arc;

pub struct StartBits {
    bits: Vec<u64>,
    pointer: u64,
}

impl StartBits {
    pub fn new(pointer: u64) -> Self {
        Self { bits: Vec::new(), pointer }
    }

    /// The bits, with room for an object at `offset`.
    pub fn covering(&mut self, offset: u64) -> &mut [u64] {
        self.bits.resize(self.bits.len().max((offset / self.pointer / 64) as usize + 1), 0);
        &mut self.bits
    }

    #[inline(always)]
    pub fn set<const P: usize>(bits: &mut [u64], offset: u64, is_object: bool) {
        let word = offset / P as u64;
        bits[(word / 64) as usize] |= u64::from(is_object) << (word % 64);
    }

    /// Those of a run of `length` bytes. An object beyond it was found to be damaged after it was counted.
    pub fn take(&mut self, length: u64) -> Arc<[u64]> {
        let words = length / self.pointer;
        self.bits.truncate((words / 64) as usize + 1);
        self.bits.get_mut((words / 64) as usize).into_iter().for_each(|last| *last &= (1 << (words % 64)) - 1);
        self.bits[..].into()
    }

    pub fn clear(&mut self) {
        self.bits.clear();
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
