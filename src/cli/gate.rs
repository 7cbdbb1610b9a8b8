//! `--fail-on`, and the exit code that a result earns.

use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use clrdump::report::{Envelope, Finding, FindingCode, Severity};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Complete = 0,
    NoResult = 1,
    Usage = 2,
    Partial = 3,
    GateFailed = 4,
}

impl Exit {
    pub fn from_code(code: i32) -> Option<Self> {
        [Self::Complete, Self::NoResult, Self::Usage, Self::Partial, Self::GateFailed]
            .into_iter()
            .find(|&exit| exit as i32 == code)
    }

    pub fn of(envelope: &Envelope, findings: &[Finding], gates: &[Gate]) -> Self {
        match findings.iter().any(|finding| gates.iter().any(|gate| gate.is_tripped_by(finding))) {
            true => Self::GateFailed,
            false if envelope.complete => Self::Complete,
            false => Self::Partial,
        }
    }

    pub fn of_batch(exits: &[Self]) -> Self {
        let all = |wanted: Self| exits.iter().all(|&exit| exit == wanted);
        match exits.contains(&Self::GateFailed) {
            true => Self::GateFailed,
            false if all(Self::NoResult) => Self::NoResult,
            false if all(Self::Complete) => Self::Complete,
            false => Self::Partial,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gate {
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
