//! A running process on Linux, through `/proc` and `process_vm_readv`.

use std::{fs, io};

use crate::target::module::{Mapping, modules_of, undeleted};
use crate::target::{Arch, Format, Memory, Os, Process, Target, Thread};
use crate::{Address, Error, ErrorCode, Result};

pub struct ProcessMemory(libc::pid_t);

impl ProcessMemory {
    pub fn read(&self, address: Address, buffer: &mut [u8]) -> usize {
        self.try_read(address, buffer).unwrap_or(0)
    }

    fn try_read(&self, address: Address, buffer: &mut [u8]) -> io::Result<usize> {
        let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let remote = libc::iovec { iov_base: address.0 as *mut libc::c_void, iov_len: buffer.len() };
        // SAFETY: the kernel writes only within `buffer`, and checks the remote address itself.
        let read = unsafe { libc::process_vm_readv(self.0, &local, 1, &remote, 1, 0) };
        usize::try_from(read).map_err(|_| io::Error::last_os_error())
    }
}

pub fn attach(pid: u32, arch: Arch) -> Result<Target> {
    let refused = |error| refusal(pid, &error);
    let maps = fs::read(format!("/proc/{pid}/maps")).map_err(refused)?;
    let rows: Vec<MapsRow> = String::from_utf8_lossy(&maps).lines().filter_map(MapsRow::parse).collect();
    let readable: Vec<_> = rows.iter().filter(|row| row.readable).map(|row| row.mapping.range.clone()).collect();
    let process = ProcessMemory(pid as libc::pid_t);
    if let Some(first) = readable.first() {
        process.try_read(first.start, &mut [0]).map_err(refused)?;
    }
    let tasks = fs::read_dir(format!("/proc/{pid}/task")).map_err(refused)?;
    let threads = tasks.filter_map(|task| task.ok()?.file_name().to_str()?.parse().ok()).map(|os_id| Thread {
        os_id,
        registers: None,
        waits_for_child: false,
    });
    let program = fs::read_link(format!("/proc/{pid}/exe")).ok();
    Ok(Target {
        format: Format::Process,
        os: Os::Linux,
        arch,
        memory: Memory::of_process(process, readable.into_iter(), arch.pointer_size()),
        modules: modules_of(rows.into_iter().map(|row| row.mapping).collect()),
        threads: threads.collect(),
        process: Process {
            name: program.and_then(|path| Some(undeleted(&path.file_name()?.to_string_lossy()).to_owned())),
            pid: Some(pid),
            ..Process::default()
        },
        file: None,
        taken_at: None,
        problems: Vec::new(),
    })
}

fn refusal(pid: u32, error: &io::Error) -> Error {
    let message = match error.kind() {
        io::ErrorKind::NotFound => {
            format!("there is no process {pid}. `dotnet-dump ps` or `ps` lists the running ones")
        }
        io::ErrorKind::PermissionDenied => format!(
            "no permission to read process {pid}. Run as root or with CAP_SYS_PTRACE (in Docker, `--cap-add SYS_PTRACE`), \
             or as the process's own user with kernel.yama.ptrace_scope set to 0"
        ),
        _ => format!("cannot read process {pid}: {error}. Take a dump of it instead"),
    };
    Error::new(ErrorCode::Unreadable, message)
}

struct MapsRow {
    mapping: Mapping,
    readable: bool,
}

impl MapsRow {
    /// `start-end permissions offset device inode path`
    fn parse(line: &str) -> Option<Self> {
        let mut columns = line.splitn(6, ' ');
        let (start, end) = columns.next()?.split_once('-')?;
        let readable = columns.next()?.starts_with('r');
        let file_offset = u64::from_str_radix(columns.next()?, 16).ok()?;
        let path = columns.nth(2).unwrap_or_default().trim_start().to_owned();
        Some(Self { mapping: Mapping { range: start.parse().ok()?..end.parse().ok()?, file_offset, path }, readable })
    }
}
