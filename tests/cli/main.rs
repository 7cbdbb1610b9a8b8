//! The command line, on the shipped samples and on files made here. These tests need only Rust.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod compressed;
mod diff;
mod elf_core;
mod exit_codes;
mod files;
mod formats;
mod framework;
mod help;
mod inspect;
mod invocations;
mod many_ranges;
mod objects;
mod output_files;
mod pipes;
mod privacy;
mod refusals;
mod saved_reports;
mod schemas;
mod several_inputs;
mod stats;
mod truth;
