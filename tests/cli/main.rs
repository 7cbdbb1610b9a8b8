//! The command line, on the shipped samples and on files made here. These tests need only Rust.

#[path = "../common/mod.rs"]
mod common;

mod schemas;
mod truth;
