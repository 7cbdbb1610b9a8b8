//! Holds the private memory that `analyze` and `retained` need against their allowances.

use super::dump::Dump;
use super::job::{Format, Reader, Subcommand};
use super::limits::{MB, least_private_memory};
use super::programs::run_for_json;
use super::report::{Report, Retention};
use super::table::{Measurement, Row, Verdict};
use super::{Result, programs};

const BASE_ALLOWANCE: u64 = 64 * MB;
const ALLOWANCE_PER_HEADER: u64 = 24;
const RETAINED_ALLOWANCE_PER_OBJECT: u64 = 48;

struct Need {
    bytes: u64,
    listed_headers: u64,
}

pub fn of_analyze(case: &str, dumps: &[&str]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let mut dac_share = None;
    for name in dumps {
        let dump = Dump::make(name)?;
        let [dac, native] = [Reader::Dac, Reader::Native].map(|reader| analyze_need(reader, &dump));
        // The DAC's own memory is taken to be what it adds on the smallest dump, so growth counts against clrdump.
        let dac_share = *dac_share.get_or_insert(match (&dac, &native) {
            (Ok(dac), Ok(native)) => dac.bytes.saturating_sub(native.bytes),
            _ => 0,
        });
        let case = format!("{case} ({name})");
        rows.push(analyze_row(&case, Reader::Dac, dac, dac_share));
        rows.push(analyze_row(&case, Reader::Native, native, 0));
    }
    Ok(rows)
}

fn analyze_row(case: &str, reader: Reader, need: Result<Need>, dac_share: u64) -> Row {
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

fn analyze_need(reader: Reader, dump: &Dump) -> Result<Need> {
    let command = || programs::clrdump(Subcommand::Analyze, Format::Json, reader, dump);
    let listed_headers = run_for_json::<Report>(command()?)?.headers.objects.len() as u64;
    Ok(Need { bytes: least_private_memory(command)?, listed_headers })
}

pub fn of_retained(case: &str, name: &str) -> Result<Vec<Row>> {
    let dump = Dump::make(name)?;
    let row = |&reader| Row {
        case: format!("{case} ({name})"),
        reader,
        baselines: String::new(),
        target: format!("at most {RETAINED_ALLOWANCE_PER_OBJECT} bytes per object"),
        outcome: measure_retained(reader, &dump),
    };
    Ok(dump.readers().iter().map(row).collect())
}

fn measure_retained(reader: Reader, dump: &Dump) -> Result<Measurement> {
    let command = || programs::clrdump(Subcommand::Retained, Format::Json, reader, dump);
    let objects = run_for_json::<Retention>(command()?)?.reachable.objects;
    let bytes = least_private_memory(command)?;
    Ok(Measurement {
        value: format!("{} MB", bytes / MB),
        ratios: format!("{:.1} bytes per reachable object", bytes as f64 / objects as f64),
        verdict: Verdict::met_if(bytes <= RETAINED_ALLOWANCE_PER_OBJECT * objects),
    })
}
