//! Finds the smallest `ulimit -d` under which `analyze` still gives a complete result.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use super::Result;
use super::cases::{ANALYZE, Reader};
use super::dump::Dump;
use super::programs;
use super::report::Report;
use super::table::{Measurement, Row, Verdict};

const MB: u64 = 1 << 20;
const BASE_ALLOWANCE: u64 = 64 * MB;
const ALLOWANCE_PER_HEADER: u64 = 24;
const HIGHEST_LIMIT: u64 = 4096 * MB;

/// A process that has run out of memory may hang rather than exit.
const TIMEOUT_SECONDS: u32 = 60;

struct Need {
    bytes: u64,
    listed_headers: u64,
}

pub fn measure(case: &str, dumps: &[&str]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let mut dac_share = None;
    for name in dumps {
        let dump = Dump::make(name)?;
        let [dac, native] = [Reader::Dac, Reader::Native].map(|reader| find_need(reader, &dump));
        // The DAC's own memory is taken to be what it adds on the smallest dump, so growth counts against clrdump.
        let dac_share = *dac_share.get_or_insert(match (&dac, &native) {
            (Ok(dac), Ok(native)) => dac.bytes.saturating_sub(native.bytes),
            _ => 0,
        });
        let case = format!("{case} ({name})");
        rows.push(row(&case, Reader::Dac, dac, dac_share));
        rows.push(row(&case, Reader::Native, native, 0));
    }
    Ok(rows)
}

fn row(case: &str, reader: Reader, need: Result<Need>, dac_share: u64) -> Row {
    let headers = need.as_ref().map_or(0, |need| need.listed_headers);
    let allowance = BASE_ALLOWANCE + dac_share + ALLOWANCE_PER_HEADER * headers;
    Row {
        case: case.to_owned(),
        reader,
        baselines: match reader {
            Reader::Dac => format!("the DAC's own {} MB", dac_share / MB),
            Reader::Native => String::new(),
        },
        target: format!("at most {} MB", allowance / MB),
        outcome: need.map(|need| Measurement {
            value: format!("{} MB", need.bytes / MB),
            ratios: String::new(),
            verdict: Verdict::met_if(need.bytes <= allowance),
        }),
    }
}

fn find_need(reader: Reader, dump: &Dump) -> Result<Need> {
    let report = Report::printed_by(programs::clrdump(&ANALYZE, reader, dump))?;
    let listed_headers = report.headers.objects.len() as u64;

    run_with_limit(reader, dump, HIGHEST_LIMIT)?;
    let (mut too_little, mut enough) = (0, HIGHEST_LIMIT);
    while enough - too_little > MB {
        let limit = u64::midpoint(too_little, enough);
        match run_with_limit(reader, dump, limit) {
            Ok(()) => enough = limit,
            Err(_) => too_little = limit,
        }
    }
    Ok(Need { bytes: enough, listed_headers })
}

fn run_with_limit(reader: Reader, dump: &Dump, bytes: u64) -> Result<()> {
    let mut command = programs::clrdump(&ANALYZE, reader, dump);
    let restrict = move || {
        // Many of these runs abort, and none should leave a core file.
        for (resource, value) in [(libc::RLIMIT_DATA, bytes), (libc::RLIMIT_CORE, 0)] {
            let limit = libc::rlimit { rlim_cur: value, rlim_max: value };
            // SAFETY: `limit` outlives the call.
            if unsafe { libc::setrlimit(resource, &raw const limit) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        // SAFETY: it only sets a timer, which survives exec.
        unsafe { libc::alarm(TIMEOUT_SECONDS) };
        Ok(())
    };
    // SAFETY: `restrict` makes system calls only; it neither allocates nor locks.
    unsafe { command.pre_exec(restrict) };
    programs::run(command.stdout(Stdio::null())).map(drop)
}
