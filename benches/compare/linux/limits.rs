//! Runs commands under `ulimit -d`, which counts private memory and not the mapped dump.

use std::fs;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use super::{Result, programs};

pub const MB: u64 = 1 << 20;

/// A search ends within 1 MB or this fraction of the answer.
const PRECISION: u64 = 64;

/// A process that has run out of memory may hang rather than exit.
const PATIENCE_FACTOR: u32 = 3;
const LEAST_PATIENCE_SECONDS: u32 = 20;
const MOST_PATIENCE_SECONDS: u32 = 900;

/// Makes a runaway fail alone, before the kernel has to pick a process to kill.
pub fn within_the_machine(command: Command) -> Result<Command> {
    Ok(restrict(command, spare_memory()?, MOST_PATIENCE_SECONDS))
}

/// The smallest limit, in bytes, under which the command still succeeds.
pub fn least_private_memory(command: impl Fn() -> Result<Command>) -> Result<u64> {
    let run = |bytes, seconds| programs::run(restrict(command()?, bytes, seconds).stdout(Stdio::null()));
    let (mut too_little, mut enough) = (MB, spare_memory()?);
    let start = Instant::now();
    run(enough, MOST_PATIENCE_SECONDS)?;
    let patience = LEAST_PATIENCE_SECONDS + PATIENCE_FACTOR * u32::try_from(start.elapsed().as_secs())?;

    while enough - too_little > MB.max(enough / PRECISION) {
        // The geometric mean, since the answer may be megabytes or gigabytes.
        let limit = too_little.isqrt() * enough.isqrt();
        match run(limit, patience) {
            Ok(_) => enough = limit,
            Err(_) => too_little = limit,
        }
    }
    Ok(enough)
}

/// Most of what is available, leaving some to cache the dump.
fn spare_memory() -> Result<u64> {
    let info = fs::read_to_string("/proc/meminfo")?;
    let field = info.split_whitespace().skip_while(|&word| word != "MemAvailable:").nth(1);
    let kilobytes: u64 = field.ok_or("/proc/meminfo has no MemAvailable")?.parse()?;
    Ok(kilobytes * 1024 / 8 * 7)
}

fn restrict(mut command: Command, bytes: u64, seconds: u32) -> Command {
    let set_limits = move || {
        // Many of these runs abort, and none should leave a core file.
        for (resource, value) in [(libc::RLIMIT_DATA, bytes), (libc::RLIMIT_CORE, 0)] {
            let limit = libc::rlimit { rlim_cur: value, rlim_max: value };
            // SAFETY: `limit` outlives the call.
            if unsafe { libc::setrlimit(resource, &raw const limit) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        // SAFETY: it only sets a timer, which survives exec.
        unsafe { libc::alarm(seconds) };
        Ok(())
    };
    // SAFETY: `set_limits` makes system calls only; it neither allocates nor locks.
    unsafe { command.pre_exec(set_limits) };
    command
}
