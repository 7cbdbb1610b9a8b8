//! `--fail-on`.

use std::sync::LazyLock;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use clrdump::report::{Finding, FindingCode, Severity};

use super::exit::Exit;

#[derive(Args)]
pub struct Gates {
    /// Exit with 4 on a finding of this code, or of this severity or worse; may be repeated
    #[arg(long, value_name = "CODE|SEVERITY", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Gate>,
}

impl Gates {
    pub fn name(&self, code: FindingCode) -> bool {
        self.fail_on.contains(&Gate::Code(code))
    }

    pub fn judge(&self, findings: &[Finding], otherwise: Exit) -> Exit {
        let trips_one = |finding| self.fail_on.iter().any(|gate| gate.is_tripped_by(finding));
        if findings.iter().any(trips_one) { Exit::GateFailed } else { otherwise }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gate {
    Code(FindingCode),
    AtLeast(Severity),
}

impl Gate {
    fn is_tripped_by(self, finding: &Finding) -> bool {
        match self {
            Self::Code(code) => finding.code == code,
            Self::AtLeast(severity) => finding.severity >= severity,
        }
    }
}

impl ValueEnum for Gate {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Gate>> = LazyLock::new(|| {
            let severities = Severity::value_variants().iter().copied().map(Gate::AtLeast);
            FindingCode::value_variants().iter().copied().map(Gate::Code).chain(severities).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let value = match self {
            Self::Code(code) => code.to_possible_value(),
            Self::AtLeast(severity) => severity.to_possible_value(),
        }?;
        Some(PossibleValue::new(value.get_name().to_owned()).alias(value.get_name().replace('_', "-")))
    }
}
