//! An ELF module as it lies in the target's memory, of which a dump may hold only some pages.

use std::fmt;
use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader};

use super::Memory;
use crate::Address;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BuildId(pub Vec<u8>);

impl fmt::Display for BuildId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl BuildId {
    pub fn of_file(file: &[u8]) -> Option<Self> {
        let segments = FileHeader64::<LE>::parse(file).ok()?.program_headers(LE, file).ok()?;
        segments.iter().find_map(|segment| Self::in_notes(segment.notes(LE, file).ok()??))
    }

    fn in_notes(notes: NoteIterator<FileHeader64<LE>>) -> Option<Self> {
        let mut notes = notes.map_while(Result::ok);
        let note = notes.find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(LE) == elf::NT_GNU_BUILD_ID)?;
        Some(Self(note.desc().to_vec()))
    }
}

pub struct Image<'a> {
    memory: &'a Memory,
    /// What to add to an address in the headers.
    bias: u64,
    segments: Vec<ProgramHeader64<LE>>,
}

impl<'a> Image<'a> {
    pub fn at(memory: &'a Memory, base: Address) -> Option<Self> {
        let bytes = memory.bytes(base, size_of::<FileHeader64<LE>>() as u64)?;
        let header = FileHeader64::<LE>::parse(&*bytes).ok()?;
        let length = u64::from(header.e_phnum(LE)) * size_of::<ProgramHeader64<LE>>() as u64;
        let table = memory.bytes(base + header.e_phoff(LE), length)?;
        let segments: Vec<ProgramHeader64<LE>> = object::slice_from_all_bytes(&table).ok()?.to_vec();
        let first = segments.iter().find(|segment| segment.p_type(LE) == elf::PT_LOAD)?;
        let bias = base.0.wrapping_sub(first.p_vaddr(LE).wrapping_sub(first.p_offset(LE)));
        Some(Self { memory, bias, segments })
    }

    fn of_type(&self, kind: elf::ProgramType) -> impl Iterator<Item = &ProgramHeader64<LE>> {
        self.segments.iter().filter(move |segment| segment.p_type(LE) == kind)
    }

    fn range(&self, segment: &ProgramHeader64<LE>) -> Range<Address> {
        (Address(self.bias) + segment.p_vaddr(LE)).span(segment.p_memsz(LE))
    }

    pub fn build_id(&self) -> Option<BuildId> {
        self.of_type(elf::PT_NOTE).find_map(|segment| {
            let bytes = self.memory.prefix(self.range(segment).start, segment.p_memsz(LE).min(0x1000));
            BuildId::in_notes(NoteIterator::new(LE, segment.p_align(LE), &bytes).ok()?)
        })
    }

    pub fn writable_data(&self) -> Vec<Range<Address>> {
        self.of_type(elf::PT_LOAD)
            .filter(|load| load.p_flags(LE).contains(elf::PF_W))
            .map(|load| self.range(load))
            .collect()
    }

    /// Looks the symbol up by its hash, since a heap dump holds only the pages that such a look-up reads.
    pub fn export(&self, name: &str) -> Option<Address> {
        const DT_STRTAB: u64 = 5;
        const DT_SYMTAB: u64 = 6;
        const DT_GNU_HASH: u64 = 0x6fff_fef5;
        let memory = self.memory;
        let (strings, symbols, table) =
            (self.dynamic(DT_STRTAB)?, self.dynamic(DT_SYMTAB)?, self.dynamic(DT_GNU_HASH)?);
        let word = |address| memory.u32(address).map(u64::from);
        let (bucket_count, first_symbol, filter_words) = (word(table)?, word(table + 4)?, word(table + 8)?);
        let buckets = table + 16 + 8 * filter_words;
        let hash = u64::from(elf::gnu_hash(name.as_bytes()));
        let first = word(buckets + 4 * hash.checked_rem(bucket_count)?)?;
        for index in first..first + 1000 {
            let link = word(buckets + 4 * (bucket_count + index.checked_sub(first_symbol)?))?;
            let symbol = symbols + 24 * index;
            if link | 1 == hash | 1 && memory.c_string(strings + word(symbol)?, 256)? == name {
                return Some(Address(self.bias) + memory.u64(symbol + 8)?);
            }
            if link & 1 == 1 {
                break;
            }
        }
        None
    }

    fn dynamic(&self, tag: u64) -> Option<Address> {
        let table = self.range(self.of_type(elf::PT_DYNAMIC).next()?);
        let entries = (0..table.end.since(table.start).min(0x4000) / 16).map(|index| table.start + 16 * index);
        let value = self.memory.u64(entries.into_iter().find(|&entry| self.memory.u64(entry) == Some(tag))? + 8)?;
        // glibc relocates these entries in place, and musl does not.
        Some(if value < self.bias { Address(self.bias) + value } else { Address(value) })
    }
}
