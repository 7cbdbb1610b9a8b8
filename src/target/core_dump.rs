//! Linux core files, as createdump, gcore and the kernel write them.

use memmap2::Mmap;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader};

use super::errors::{damaged, no_modules, truncation, unsupported};
use super::module::{Mapping, modules_of};
use super::{
    Arch, Fault, FaultCause, Format, Memory, Module, Os, Process, Region, Registers, Target, Thread, signal_frame,
};
use crate::{Address, Error, ErrorCode, Result};

const AT_ENTRY: u64 = 9;

pub fn read(file: Mmap) -> Result<Target> {
    if file.get(4..6).is_some_and(|kind| kind != [2, 1]) {
        return Err(unsupported("a 32-bit or big-endian Linux process"));
    }
    let header = FileHeader64::<LE>::parse(&*file).map_err(|_| damaged("its ELF header is incomplete"))?;
    let arch = match header.e_machine(LE) {
        elf::EM_X86_64 => Arch::X64,
        elf::EM_AARCH64 => Arch::Arm64,
        _ => return Err(unsupported("a Linux process on a processor other than x64 or ARM64")),
    };
    let segments = program_headers(header, &file).ok_or_else(|| damaged("its table of memory ranges is incomplete"))?;
    let expected = segments
        .iter()
        .filter(|segment| segment.p_filesz(LE) > 0)
        .map(|segment| segment.p_offset(LE).saturating_add(segment.p_filesz(LE)))
        .max();
    let problems = Vec::from_iter(truncation(file.len() as u64, expected.unwrap_or(0)));

    let mut notes = Notes::default();
    for segment in segments {
        let Ok(Some(mut list)) = segment.notes(LE, &*file) else { continue };
        while let Ok(Some(note)) = list.next() {
            if note.name() == elf::ELF_NOTE_CORE {
                notes.add(arch, note.n_type(LE), note.desc());
            }
        }
    }
    if notes.modules.is_empty() {
        let message = "the core has no list of mapped files. It is damaged, or the kernel left out a list that was longer \
            than kernel.core_file_note_size_limit. Take a dump with `dotnet-dump collect -p PID` or DOTNET_DbgEnableMiniDump=1";
        return Err(no_modules(problems.first(), Error::new(ErrorCode::DamagedDump, message)));
    }

    // The part of a segment beyond `p_filesz` was left out of the dump. It is not zeros.
    let loads = segments.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD);
    let regions = loads
        .map(|load| Region {
            start: Address(load.p_vaddr(LE)),
            length: load.p_filesz(LE),
            file_offset: load.p_offset(LE),
        })
        .collect();
    let memory = Memory::of_file(file, regions, 8);
    notes.process.fault = notes.fault(&memory, arch);
    let Notes { modules, threads, mut process, entry_point, .. } = notes;
    // The name in the process note is cut to 15 bytes.
    if let Some(program) = modules.iter().find(|module| module.range.contains(&entry_point)) {
        process.name = Some(program.name().to_owned());
    }
    Ok(Target {
        format: Format::Elf,
        os: Os::Linux,
        arch,
        memory,
        modules,
        threads,
        process,
        file: None,
        taken_at: None,
        problems,
    })
}

fn program_headers<'a>(header: &FileHeader64<LE>, file: &'a [u8]) -> Option<&'a [ProgramHeader64<LE>]> {
    header.program_headers(LE, file).ok().or_else(|| {
        // The kernel stores a count over 65,534 at the very end, where a cut loses it. The table
        // runs up to the notes, which are its first entry.
        let table = file.get(header.e_phoff(LE) as usize..).filter(|_| header.e_phnum(LE) == elf::PN_XNUM)?;
        let (notes, _) = object::from_bytes::<ProgramHeader64<LE>>(table).ok()?;
        let count = notes.p_offset(LE).checked_sub(header.e_phoff(LE))? as usize / size_of::<ProgramHeader64<LE>>();
        Some(object::slice_from_bytes(table, count).ok()?.0)
    })
}

#[derive(Default)]
struct Notes {
    modules: Vec<Module>,
    threads: Vec<Thread>,
    process: Process,
    entry_point: Address,
    thread_signals: Vec<u32>,
    /// From the note that describes the signal. Older dump writers have none, and make up each thread's.
    signal: Option<u32>,
}

impl Notes {
    fn fault(&self, memory: &Memory, arch: Arch) -> Option<Fault> {
        let fault = |thread: &Thread, signal, instruction| {
            Some(Fault { cause: FaultCause::Signal(fatal_signal(signal)?), os_thread: thread.os_id, instruction })
        };
        let in_handler = self.threads.iter().filter(|thread| thread.waits_for_child).find_map(|thread| {
            let frames = signal_frame::interruptions(memory, arch, thread.registers.as_ref()?);
            frames
                .filter(|frame| self.signal.is_none_or(|signal| signal == frame.signal))
                .find_map(|frame| fault(thread, frame.signal, Some(frame.instruction)))
        });
        in_handler.or_else(|| {
            // The kernel gives every thread the signal, and puts the one that received it first.
            let (thread, &signal) =
                self.threads.iter().zip(&self.thread_signals).find(|&(_, &signal)| Some(signal) == self.signal)?;
            fault(
                thread,
                signal,
                thread.registers.as_ref().filter(|_| !thread.waits_for_child).map(Registers::instruction_pointer),
            )
        })
    }

    fn add(&mut self, arch: Arch, kind: elf::NoteType, note: &[u8]) -> Option<()> {
        match kind {
            elf::NT_PRSTATUS => {
                let (os_id, registers) = (u32_at(note, 32)?, Registers::from_linux(arch, note.get(112..)?));
                let waits_for_child = signal_frame::waits_for_child(arch, note.get(112..)?);
                self.thread_signals.push(u32_at(note, 12)? & 0xffff);
                self.threads.push(Thread { os_id, registers, waits_for_child });
            }
            elf::NT_SIGINFO => self.signal = self.signal.or(u32_at(note, 0)),
            elf::NT_PRPSINFO => {
                self.process.pid = u32_at(note, 24);
                self.process.name = text(note.get(40..56)?);
                self.process.command_line = text(note.get(56..136)?);
            }
            elf::NT_AUXV => {
                let entry = note.chunks_exact(16).find(|entry| u64_at(entry, 0) == Some(AT_ENTRY))?;
                self.entry_point = Address(u64_at(entry, 8)?);
            }
            elf::NT_FILE => {
                let rows_length = usize::try_from(u64_at(note, 0)?).ok()?.checked_mul(24)?;
                let (rows, paths) = note.get(16..)?.split_at_checked(rows_length)?;
                let mappings = rows.chunks_exact(24).zip(paths.split(|&byte| byte == 0)).filter_map(|(row, path)| {
                    let range = Address(u64_at(row, 0)?)..Address(u64_at(row, 8)?);
                    Some(Mapping {
                        range,
                        file_offset: u64_at(row, 16)?.checked_mul(u64_at(note, 8)?)?,
                        path: String::from_utf8_lossy(path).into_owned(),
                    })
                });
                self.modules = modules_of(mappings.collect());
            }
            _ => {}
        }
        Some(())
    }
}

/// The name of a signal that ends a process with a core, unlike a debugger's SIGSTOP.
fn fatal_signal(number: u32) -> Option<&'static str> {
    Some(match number {
        3..=8 => ["SIGQUIT", "SIGILL", "SIGTRAP", "SIGABRT", "SIGBUS", "SIGFPE"][number as usize - 3],
        11 => "SIGSEGV",
        24 => "SIGXCPU",
        25 => "SIGXFSZ",
        31 => "SIGSYS",
        _ => return None,
    })
}

fn u32_at(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

fn u64_at(bytes: &[u8], offset: usize) -> Option<u64> {
    bytes.get(offset..)?.first_chunk().copied().map(u64::from_le_bytes)
}

fn text(padded: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(padded.split(|&byte| byte == 0).next()?).trim().to_owned();
    (!text.is_empty()).then_some(text)
}
