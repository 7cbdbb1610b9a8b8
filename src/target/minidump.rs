//! Windows minidumps.
//!
//! The memory lists are decoded here: the `minidump` crate drops a whole list when the file is cut
//! short or the list is padded.

use memmap2::Mmap;
use minidump::format::MINIDUMP_STREAM_TYPE as Stream;
use minidump::system_info::{Cpu, Os as DumpOs};
use minidump::{
    Minidump, MinidumpException, MinidumpMiscInfo, MinidumpModuleList, MinidumpSystemInfo, MinidumpThreadList,
};
use object::{LittleEndian as LE, U32, U64};

use super::errors::{damaged, no_modules, truncation, unsupported};
use super::exception_record::fault_on_stack;
use super::pe::Stamp;
use super::{
    Arch, Fault, FaultCause, FileVersion, Format, Memory, Module, Os, Process, Region, Registers, Target, Thread,
};
use crate::{Address, Result};

type Dump<'a> = Minidump<'a, &'a [u8]>;

pub fn read(file: Mmap) -> Result<Target> {
    let dump =
        Minidump::read(&*file).map_err(|error| damaged(format!("its stream directory cannot be read ({error})")))?;
    let system = dump
        .get_stream::<MinidumpSystemInfo>()
        .map_err(|_| damaged("its stream directory is empty or lacks the system information"))?;
    if system.os != DumpOs::Windows {
        return Err(unsupported(format!("a {} process, in a Breakpad or Crashpad minidump", system.os.long_name())));
    }
    let arch = match system.cpu {
        Cpu::X86_64 => Arch::X64,
        Cpu::X86 => Arch::X86,
        Cpu::Arm64 => Arch::Arm64,
        other => return Err(unsupported(format!("a Windows process on {other}"))),
    };
    let mut regions: Vec<Region> = full_memory(&dump).into_iter().chain(selected_memory(&dump)).flatten().collect();
    regions.iter_mut().for_each(|region| region.start = address(arch, region.start.0));
    let cut = truncation(file.len() as u64, whole_length(&dump, &regions));
    let modules =
        modules(&dump, arch).ok_or_else(|| no_modules(cut.as_ref(), damaged("its list of modules cannot be read")))?;
    let process = Process {
        name: modules.first().map(|program| program.name().to_owned()),
        pid: dump.get_stream::<MinidumpMiscInfo>().ok().and_then(|info| info.raw.process_id().copied()),
        command_line: None,
        fault: fault(&dump, arch),
    };
    let mut target = Target {
        format: Format::Minidump,
        os: Os::Windows,
        arch,
        modules,
        threads: threads(&dump, &file, arch),
        process,
        file: None,
        taken_at: Some(dump.header.time_date_stamp.into()).filter(|&seconds| seconds != 0),
        problems: Vec::from_iter(cut),
        memory: Memory::of_file(file, regions, arch.pointer_size()),
    };
    let on_a_stack = || target.threads.iter().find_map(|thread| fault_on_stack(&target.memory, thread));
    target.process.fault = target.process.fault.take().or_else(on_a_stack);
    Ok(target)
}

/// The writer of a 32-bit process's dump may extend the sign of an address above 2 GB.
fn address(arch: Arch, recorded: u64) -> Address {
    Address(if arch == Arch::X86 && recorded as i32 as u64 == recorded { recorded & 0xffff_ffff } else { recorded })
}

/// How long the file should be, as far as what is left of it can tell.
fn whole_length(dump: &Dump, regions: &[Region]) -> u64 {
    let streams = dump.all_streams().filter(|stream| stream.stream_type != u32::from(Stream::UnusedStream));
    let stream_ends = streams.map(|stream| u64::from(stream.location.rva) + u64::from(stream.location.data_size));
    regions.iter().map(|region| region.file_offset.saturating_add(region.length)).chain(stream_ends).max().unwrap_or(0)
}

/// `Memory64ListStream`: a count, an offset, then the ranges, whose bytes lie end to end.
fn full_memory(dump: &Dump) -> Option<Vec<Region>> {
    let stream = dump.get_raw_stream(Stream::Memory64ListStream.into()).ok()?;
    let (rows, _) = object::slice_from_bytes::<[U64<LE>; 2]>(stream, stream.len() / 16).ok()?;
    let ([count, first_offset], ranges) = rows.split_first()?;
    let regions = ranges.iter().take(count.get(LE) as usize).scan(first_offset.get(LE), |offset, [start, length]| {
        let region = Region { start: Address(start.get(LE)), length: length.get(LE), file_offset: *offset };
        *offset = offset.saturating_add(region.length);
        Some(region)
    });
    Some(regions.collect())
}

/// `MemoryListStream`: a count, then the ranges, each with its own offset.
fn selected_memory(dump: &Dump) -> Option<Vec<Region>> {
    let stream = dump.get_raw_stream(Stream::MemoryListStream.into()).ok()?;
    let (count, rest) = object::from_bytes::<U32<LE>>(stream).ok()?;
    let count = count.get(LE) as usize;
    // Some writers align the ranges to 8 bytes.
    let rest = if rest.len() as u64 == count as u64 * 16 + 4 { &rest[4..] } else { rest };
    let (ranges, _) = object::slice_from_bytes::<[U64<LE>; 2]>(rest, count.min(rest.len() / 16)).ok()?;
    let regions = ranges.iter().map(|[start, place]| Region {
        start: Address(start.get(LE)),
        length: place.get(LE) & 0xffff_ffff,
        file_offset: place.get(LE) >> 32,
    });
    // An offset of 0 means that the range was not saved.
    Some(regions.filter(|region| region.file_offset != 0).collect())
}

fn modules(dump: &Dump, arch: Arch) -> Option<Vec<Module>> {
    const HAS_VERSION: u32 = 0xfeef_04bd;
    let list = dump.get_stream::<MinidumpModuleList>().ok()?;
    let modules = list.iter().map(|module| {
        let (raw, info) = (&module.raw, &module.raw.version_info);
        Module {
            mappings: Vec::new(),
            path: module.name.clone(),
            range: address(arch, raw.base_of_image).span(raw.size_of_image.into()),
            stamp: Some(Stamp { timestamp: raw.time_date_stamp, image_size: raw.size_of_image }),
            version: (info.signature == HAS_VERSION)
                .then(|| FileVersion::from_halves(info.file_version_hi, info.file_version_lo)),
        }
    });
    Some(modules.collect())
}

fn threads(dump: &Dump, file: &[u8], arch: Arch) -> Vec<Thread> {
    const LONGEST_CONTEXT: u32 = 0x1000;
    let Ok(list) = dump.get_stream::<MinidumpThreadList>() else { return Vec::new() };
    let threads = list.threads.iter().map(|thread| {
        let place = thread.raw.thread_context;
        let context =
            file.get(place.rva as usize..).and_then(|rest| rest.get(..place.data_size.min(LONGEST_CONTEXT) as usize));
        Thread {
            waits_for_child: false,
            os_id: thread.raw.thread_id,
            registers: context.and_then(|context| Registers::from_context(arch, context.to_vec())),
        }
    });
    threads.collect()
}

fn fault(dump: &Dump, arch: Arch) -> Option<Fault> {
    // A debugger that writes a dump records its own break-in, or no code at all.
    const NOT_A_CRASH: [u32; 4] = [0, 0x8000_0003, 0x8000_0007, 0x4000_001f];
    let exception = dump.get_stream::<MinidumpException>().ok()?;
    let record = &exception.raw.exception_record;
    (!NOT_A_CRASH.contains(&record.exception_code)).then(|| Fault {
        cause: FaultCause::WindowsException(record.exception_code),
        os_thread: exception.thread_id,
        instruction: address(arch, record.exception_address).non_null(),
    })
}
