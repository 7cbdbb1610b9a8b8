//! The word before each object.

pub const HASH_OR_INDEX: u32 = 0x0800_0000;
pub const IS_HASH: u32 = 0x0400_0000;
pub const PAYLOAD: u32 = 0x03ff_ffff;
/// A thin lock's owner, in the wider layout. In the narrower, the depth lies here too, and the
/// Framework's domain index just above.
const THIN_LOCK: u32 = 0x0000_ffff;
/// A header with none of these bits shows nothing.
pub const MARKED: u32 = HASH_OR_INDEX | THIN_LOCK;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Header {
    Plain,
    /// What its bits mean depends on the runtime.
    ThinLock,
    HashCode(u32),
    SyncBlock {
        index: u32,
    },
}

impl Header {
    pub fn of(word: u32) -> Self {
        match (word & HASH_OR_INDEX != 0, word & IS_HASH != 0) {
            (true, true) => Self::HashCode(word & PAYLOAD),
            (true, false) => Self::SyncBlock { index: word & PAYLOAD },
            (false, _) if word & THIN_LOCK != 0 => Self::ThinLock,
            (false, _) => Self::Plain,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_and_the_frameworks_domain_index_are_not_locks() {
        for word in [0, 0x4000_0000, 0xc000_0000, 0x2000_0000, 0x1000_0000, 0x0001_0000, 0x07ff_0000] {
            assert_eq!(Header::of(word), Header::Plain, "{word:#x}");
        }
        assert_eq!(Header::of(0x4002_0809), Header::ThinLock);
        assert_eq!(Header::of(0x0ebf_8098), Header::HashCode(46_104_728));
        assert_eq!(Header::of(0x4800_0001), Header::SyncBlock { index: 1 });
    }
}
