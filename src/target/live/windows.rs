//! A running process on Windows, through `ReadProcessMemory`.

use std::io;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEMORY_BASIC_INFORMATION, PAGE_GUARD, PAGE_NOACCESS, VirtualQueryEx,
};
use windows_sys::Win32::System::ProcessStatus::{K32EnumProcessModulesEx, K32GetModuleFileNameExW, LIST_MODULES_ALL};
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_QUERY_INFORMATION, PROCESS_VM_READ};

use crate::target::{Arch, Format, Memory, Module, Os, Process, Target, Thread, pe};
use crate::{Address, Error, ErrorCode, Result};

const MAX_MODULES: usize = 16384;

pub struct ProcessMemory(OwnedHandle);

impl ProcessMemory {
    pub fn read(&self, address: Address, buffer: &mut [u8]) -> usize {
        let mut read = 0;
        // SAFETY: the system writes only within `buffer`, and checks the remote address itself.
        unsafe {
            ReadProcessMemory(
                self.0.as_raw_handle(),
                address.0 as _,
                buffer.as_mut_ptr().cast(),
                buffer.len(),
                &mut read,
            )
        };
        read
    }

    /// Guard pages are left out: reading one would take it away from the stack that it guards.
    fn readable(&self) -> Vec<Range<Address>> {
        let mut ranges = Vec::new();
        let mut next = Address::NULL;
        let mut info = MEMORY_BASIC_INFORMATION::default();
        // SAFETY: `info` has the size that is passed.
        while unsafe { VirtualQueryEx(self.0.as_raw_handle(), next.0 as _, &mut info, size_of_val(&info)) } != 0 {
            let range = Address(info.BaseAddress as u64).span(info.RegionSize as u64);
            next = range.end;
            if info.State == MEM_COMMIT && info.Protect & (PAGE_GUARD | PAGE_NOACCESS) == 0 {
                ranges.push(range);
            }
        }
        ranges
    }

    /// The program comes first. Sizes and versions are still to be filled in.
    fn modules(&self) -> Vec<Module> {
        let mut bases = vec![null_mut(); MAX_MODULES];
        let mut length = 0;
        // SAFETY: `bases` has the size that is passed.
        unsafe {
            K32EnumProcessModulesEx(
                self.0.as_raw_handle(),
                bases.as_mut_ptr(),
                size_of_val(&*bases) as u32,
                &mut length,
                LIST_MODULES_ALL,
            )
        };
        bases.truncate(length as usize / size_of::<usize>());
        let mut path = vec![0; 32768];
        let modules = bases.into_iter().map(|base| {
            // SAFETY: `path` has the length that is passed.
            let length =
                unsafe { K32GetModuleFileNameExW(self.0.as_raw_handle(), base, path.as_mut_ptr(), path.len() as u32) };
            Module {
                mappings: Vec::new(),
                path: String::from_utf16_lossy(&path[..length as usize]),
                range: Address(base as u64).span(0),
                stamp: None,
                version: None,
            }
        });
        modules.collect()
    }
}

pub fn attach(pid: u32, arch: Arch) -> Result<Target> {
    // SAFETY: no pointers are passed.
    let handle = unsafe { OpenProcess(PROCESS_VM_READ | PROCESS_QUERY_INFORMATION, 0, pid) };
    if handle.is_null() {
        let message = match io::Error::last_os_error().kind() {
            io::ErrorKind::PermissionDenied => {
                format!("no permission to read process {pid}. Run as its user, or from an administrator's prompt")
            }
            _ => format!("there is no process {pid}. `dotnet-dump ps` or `tasklist` lists the running ones"),
        };
        return Err(Error::new(ErrorCode::Unreadable, message));
    }
    // SAFETY: the handle is open, and nothing else owns it.
    let process = ProcessMemory(unsafe { OwnedHandle::from_raw_handle(handle) });
    let (mut modules, readable) = (process.modules(), process.readable());
    let memory = Memory::of_process(process, readable.into_iter(), arch.pointer_size());
    for module in &mut modules {
        if let Some(image) = pe::Image::loaded(&memory, module.base()) {
            module.range = module.base().span(image.stamp.image_size.into());
            (module.stamp, module.version) = (Some(image.stamp), image.file_version());
        }
    }
    let process = Process {
        name: modules.first().map(|program| program.name().to_owned()),
        pid: Some(pid),
        ..Process::default()
    };
    modules.sort_by_key(Module::base);
    Ok(Target {
        format: Format::Process,
        os: Os::Windows,
        arch,
        memory,
        modules,
        threads: threads(pid),
        process,
        file: None,
        taken_at: None,
        problems: Vec::new(),
    })
}

fn threads(pid: u32) -> Vec<Thread> {
    let mut threads = Vec::new();
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..THREADENTRY32::default() };
    // SAFETY: the snapshot is checked before it is used or owned, and `entry` states its own size.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
        if snapshot == INVALID_HANDLE_VALUE {
            return threads;
        }
        let _closes = OwnedHandle::from_raw_handle(snapshot);
        let mut more = Thread32First(snapshot, &mut entry);
        while more != 0 {
            if entry.th32OwnerProcessID == pid {
                threads.push(Thread { os_id: entry.th32ThreadID, registers: None, waits_for_child: false });
            }
            more = Thread32Next(snapshot, &mut entry);
        }
    }
    threads
}
