//! A PE image in the target's memory or in a file.

use std::fmt;
use std::ops::Range;

use object::LittleEndian as LE;
use object::pe::{self, ImageSectionHeader};

use super::Memory;
use crate::Address;

/// What tells one build of a PE file from another. It prints as symbol servers spell it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub timestamp: u32,
    pub image_size: u32,
}

impl fmt::Display for Stamp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:08X}{:x}", self.timestamp, self.image_size)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileVersion(pub [u16; 4]);

impl FileVersion {
    pub(super) fn from_halves(high: u32, low: u32) -> Self {
        Self([(high >> 16) as u16, high as u16, (low >> 16) as u16, low as u16])
    }
}

impl fmt::Display for FileVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, build, revision] = self.0;
        write!(formatter, "{major}.{minor}.{build}.{revision}")
    }
}

/// Whether an image's sections lie at their addresses or where they are in the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Loaded,
    Flat,
}

pub struct Image<'a> {
    memory: &'a Memory,
    base: Address,
    layout: Layout,
    directories: Address,
    sections: Vec<ImageSectionHeader>,
    pub machine: u16,
    pub stamp: Stamp,
}

impl<'a> Image<'a> {
    pub fn loaded(memory: &'a Memory, base: Address) -> Option<Self> {
        Self::at(memory, base, Layout::Loaded)
    }

    pub fn at(memory: &'a Memory, base: Address, layout: Layout) -> Option<Self> {
        const PE32_PLUS: u16 = 0x20b;
        let signature = base + memory.u32(base + 0x3c)?.into();
        if memory.array(base)? != *b"MZ" || memory.array(signature)? != *b"PE\0\0" {
            return None;
        }
        let optional_header = signature + 24;
        let table_length = u64::from(memory.u16(signature + 6)?.min(96)) * size_of::<ImageSectionHeader>() as u64;
        let table = memory.prefix(optional_header + memory.u16(signature + 20)?.into(), table_length);
        Some(Self {
            memory,
            base,
            layout,
            directories: optional_header + if memory.u16(optional_header)? == PE32_PLUS { 112 } else { 96 },
            sections: object::slice_from_bytes(&table, table.len() / size_of::<ImageSectionHeader>()).ok()?.0.to_vec(),
            machine: memory.u16(signature + 4)?,
            stamp: Stamp { timestamp: memory.u32(signature + 8)?, image_size: memory.u32(optional_header + 56)? },
        })
    }

    pub fn address_of(&self, rva: u32) -> Option<Address> {
        let offset = match self.layout {
            Layout::Loaded => rva.into(),
            Layout::Flat => self.sections.iter().find_map(|section| {
                let within = rva
                    .checked_sub(section.virtual_address.get(LE))
                    .filter(|&within| within < section.size_of_raw_data.get(LE))?;
                Some(u64::from(section.pointer_to_raw_data.get(LE)) + u64::from(within))
            })?,
        };
        Some(self.base + offset)
    }

    /// The range that an RVA and a size, stored at `entry`, describe.
    pub fn range_at(&self, entry: Address) -> Option<Range<Address>> {
        let rva = self.memory.u32(entry).filter(|&rva| rva != 0)?;
        Some(self.address_of(rva)?.span(self.memory.u32(entry + 4)?.into()))
    }

    pub fn directory(&self, index: usize) -> Option<Range<Address>> {
        self.range_at(self.directories + 8 * index as u64)
    }

    pub fn writable_data(&self) -> Vec<Range<Address>> {
        let writable =
            self.sections.iter().filter(|section| section.characteristics.get(LE).contains(pe::IMAGE_SCN_MEM_WRITE));
        writable
            .map(|section| {
                (self.base + section.virtual_address.get(LE).into()).span(section.virtual_size.get(LE).into())
            })
            .collect()
    }

    pub fn export(&self, name: &str) -> Option<Address> {
        let directory = self.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT)?.start;
        let follow = |address| self.address_of(self.memory.u32(address)?);
        let (functions, names, ordinals) = (follow(directory + 28)?, follow(directory + 32)?, follow(directory + 36)?);
        let count = u64::from(self.memory.u32(directory + 24)?.min(0xffff));
        let name_at = |index: u64| self.memory.c_string(follow(names + 4 * index)?, 256);
        let index = (0..count).find(|&index| name_at(index).as_deref() == Some(name))?;
        follow(functions + 4 * u64::from(self.memory.u16(ordinals + 2 * index)?))
    }

    /// The file version in the image's version resource.
    pub fn file_version(&self) -> Option<FileVersion> {
        const FIXED_FILE_INFO: [u8; 8] = [0xbd, 0x04, 0xef, 0xfe, 0, 0, 1, 0];
        let info = self.memory.find(self.directory(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE)?, &FIXED_FILE_INFO).next()?;
        Some(FileVersion::from_halves(self.memory.u32(info + 8)?, self.memory.u32(info + 12)?))
    }
}
