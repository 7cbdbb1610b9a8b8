//! Times clrdump beside the floor and beside ClrMD, and prints a Markdown table.
//!
//! `cargo bench --bench compare -- [--clrmd Microsoft.Diagnostics.Runtime.dll] [CASE...]`

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "the benchmark is a command-line program")]

#[cfg(target_os = "linux")]
mod linux;

#[cfg(target_os = "linux")]
fn main() -> std::process::ExitCode {
    linux::main()
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("This benchmark runs on Linux only.");
}
