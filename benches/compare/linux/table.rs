//! The Markdown table of results.

use super::Result;
use super::job::Reader;

pub struct Row {
    pub case: String,
    pub reader: Reader,
    pub baselines: String,
    pub target: String,
    pub outcome: Result<Measurement>,
}

pub struct Measurement {
    pub value: String,
    pub ratios: String,
    pub verdict: Verdict,
}

/// From best to worst: a row with several targets takes the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    NoTarget,
    Met,
    NeedsClrMd,
    Missed,
}

impl Verdict {
    pub fn met_if(met: bool) -> Self {
        if met { Self::Met } else { Self::Missed }
    }

    fn label(self) -> &'static str {
        match self {
            Self::NoTarget => "",
            Self::Met => "met",
            Self::NeedsClrMd => "needs `--clrmd`",
            Self::Missed => "**missed**",
        }
    }
}

pub fn print_heading() {
    println!("| Case | Reader | clrdump | Beside | Ratios | Target | Result |");
    println!("|---|---|--:|---|---|---|---|");
}

/// The table goes to stdout, after the reason for each failure on stderr.
pub fn print(rows: &[Row]) {
    for row in rows {
        if let Err(error) = &row.outcome {
            eprintln!("\n{}, {} reader: {error}", row.case, row.reader);
        }
    }
    for Row { case, reader, baselines, target, outcome } in rows {
        let (value, ratios, result) = match outcome {
            Ok(it) => (it.value.as_str(), it.ratios.as_str(), it.verdict.label()),
            Err(_) => ("", "", "**failed**"),
        };
        println!("| {case} | {reader} | {value} | {baselines} | {ratios} | {target} | {result} |");
    }
}
