//! Damaged dumps, and a machine that misbehaves.

#[path = "../common/mod.rs"]
mod common;
mod mutation;
mod salvage;
mod specimen;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod supervision;
