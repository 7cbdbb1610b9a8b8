//! Real runtimes and their dumps, on Linux and under Wine. `scripts/test-runtimes` prepares and runs these.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;

mod assemblies;
mod busy;
mod cache;
mod checks;
mod corpus;
mod crashes;
mod generics;
mod live;
mod many_roots;
mod no_heap;
mod real_programs;
mod retention;
mod running;
mod runtime_written;
mod thread_statics;
mod trust;
mod truth;
mod windows_habits;
mod wine;
