//! A fingerprint of a failure. It holds no address or thread id, and nothing that only a DAC sees.

use sha2::{Digest, Sha256};

use super::findings::Failure;
use super::locks::Locking;

/// Further out, frames tell more of the caller than of the fault.
const OWN_FRAMES: usize = 2;

pub fn of(failure: &Failure, locking: Option<&Locking>) -> Option<String> {
    let mut parts: Vec<String> = Vec::new();
    match failure {
        Failure::Unhandled { exception, .. } => {
            for exception in exception.chain() {
                parts.push(exception.type_name.clone());
                // The frame that threw, and the program's own. The libraries' change with each runtime.
                let methods = || exception.stack.iter().flatten().map(|frame| without_compiler_numbers(&frame.method));
                let own =
                    methods().filter(|method| !method.starts_with("System.") && !method.starts_with("Microsoft."));
                parts.extend(methods().take(1).chain(own.take(OWN_FRAMES)));
            }
        }
        Failure::Native(fault) => {
            parts.extend(
                [
                    fault.code.clone(),
                    fault.module.as_ref().map(|name| name.to_lowercase()),
                    fault.offset.map(|offset| offset.to_string()),
                ]
                .map(Option::unwrap_or_default),
            );
        }
        Failure::None => {
            let locking = locking.filter(|locking| !locking.deadlocks.is_empty())?;
            parts.extend(locking.deadlocks.iter().map(|deadlock| {
                let mut types: Vec<&str> = deadlock
                    .threads
                    .iter()
                    .filter_map(|&thread| Some(locking.awaited_by(thread)?.type_name.as_str()))
                    .collect();
                types.sort_unstable();
                format!("deadlock {}", types.join(" "))
            }));
            parts.sort();
            parts.dedup();
        }
    }
    Some(format!("v1:{:016x}", u64::from_be_bytes(*Sha256::digest(parts.join("\n")).first_chunk()?)))
}

/// The compiler numbers closures and state machines, and renumbers them when a file is edited.
fn without_compiler_numbers(method: &str) -> String {
    let is_generated = [">b__", ">d__", ">g__", "<>c"].iter().any(|mark| method.contains(mark));
    method.chars().filter(|character| !(is_generated && character.is_ascii_digit())).collect()
}
