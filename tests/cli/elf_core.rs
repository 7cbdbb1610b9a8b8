//! Writes ELF cores, with its own idea of the format so that it can catch the reader's mistakes.

const HEADER_SIZE: usize = 64;
const SEGMENT_SIZE: usize = 56;
const PT_LOAD: u32 = 1;
const PT_NOTE: u32 = 4;
/// In place of a count of segments that does not fit. The first section header then has the count.
const PN_XNUM: usize = 0xffff;

pub struct Core {
    pub segments: Vec<Segment>,
}

pub struct Segment {
    kind: u32,
    address: u64,
    bytes: Vec<u8>,
}

impl Segment {
    fn memory(address: u64, bytes: Vec<u8>) -> Self {
        Self { kind: PT_LOAD, address, bytes }
    }
}

fn words(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

impl Core {
    /// A process that has mapped one page of one file.
    pub fn with_module(path: &str) -> Self {
        const NT_FILE: u32 = 0x4649_4c45;
        let (start, page) = (0x40_0000, 4096);
        let mut files = [&words(&[1, page, start, start + page, 0]), path.as_bytes(), b"\0"].concat();
        files.resize(files.len().next_multiple_of(4), 0);
        let note =
            [[5, files.len() as u32, NT_FILE].map(u32::to_le_bytes).as_flattened(), b"CORE\0\0\0\0", &files].concat();
        let notes = Segment { kind: PT_NOTE, address: 0, bytes: note };
        Self { segments: vec![notes, Segment::memory(start, vec![0; page as usize])] }
    }

    pub fn parse(file: &[u8]) -> Self {
        let word = |at: usize| u64::from_le_bytes(*file[at..].first_chunk().unwrap());
        let segment = |index| {
            let at = word(32) as usize + index * SEGMENT_SIZE;
            let bytes = file[word(at + 8) as usize..][..word(at + 32) as usize].to_vec();
            Segment { kind: word(at) as u32, address: word(at + 16), bytes }
        };
        Self { segments: (0..usize::from(word(56) as u16)).map(segment).collect() }
    }

    /// Cuts all memory into adjacent ranges of this size.
    pub fn split(self, size: usize) -> Self {
        let (memory, mut segments): (Vec<_>, Vec<_>) = self.segments.into_iter().partition(|one| one.kind == PT_LOAD);
        for whole in memory {
            let pieces = whole.bytes.chunks(size).zip((whole.address..).step_by(size));
            // In reverse, so that neighbours in memory are not neighbours in the file.
            segments.extend(
                pieces
                    .map(|(bytes, address)| Segment::memory(address, bytes.to_vec()))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .rev(),
            );
        }
        Self { segments }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let count = self.segments.len();
        let (table, section) = (HEADER_SIZE, HEADER_SIZE + count * SEGMENT_SIZE);
        let (core, x64) = (4, 62);
        let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
        file.extend([core, x64, 1, 0].map(u16::to_le_bytes).as_flattened());
        file.extend(words(&[0, table as u64, section as u64]));
        let sizes = [0, 0, HEADER_SIZE, SEGMENT_SIZE, count.min(PN_XNUM), 64, 1, 0];
        file.extend(sizes.map(|size| (size as u16).to_le_bytes()).as_flattened());
        let mut offset = section as u64 + 64;
        for segment in &self.segments {
            let (length, read_write) = (segment.bytes.len() as u64, 6 << 32);
            file.extend(words(&[u64::from(segment.kind) | read_write, offset, segment.address, 0, length, length, 4]));
            offset += length;
        }
        file.extend(words(&[0, 0, 0, 0, 0, (count as u64) << 32, 0, 0]));
        self.segments.iter().for_each(|segment| file.extend(&segment.bytes));
        file
    }
}
