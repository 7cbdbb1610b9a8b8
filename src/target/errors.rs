//! What to say of a dump that cannot be read whole.

use crate::{Error, ErrorCode, Problem, ProblemCode};

const RETAKE: &str = "Copy the dump again, or take it again with enough free disk space";

/// The problem of a file that is shorter than its own tables say.
pub fn truncation(actual: u64, expected: u64) -> Option<Problem> {
    (expected > actual).then(|| Problem {
        bytes: Some(expected - actual),
        ..Problem::new(
            ProblemCode::Truncated,
            format!("the dump is truncated: it has {actual} bytes and should have {expected}. {RETAKE}"),
        )
    })
}

pub fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::DamagedDump, format!("the dump is truncated or damaged: {what}. {RETAKE}"))
}

pub fn unsupported(what: impl std::fmt::Display) -> Error {
    let supported = "clrdump reads Windows x64 and x86, and Linux x64 and ARM64";
    Error::new(
        ErrorCode::Unsupported,
        format!(
            "this is a dump of {what}. {supported}; open this one with `dotnet-dump analyze` on a machine of its kind"
        ),
    )
}

/// The error of a dump without a list of modules. `cut` is what `truncation` found.
pub fn no_modules(cut: Option<&Problem>, otherwise: Error) -> Error {
    cut.map_or(otherwise, |cut| {
        Error::new(ErrorCode::DamagedDump, format!("{}. Its list of modules is in the lost part", cut.message))
    })
}
