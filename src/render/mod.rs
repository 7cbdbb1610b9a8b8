//! Writes reports for people and for programs. Nothing here reads a dump.

pub mod json;
mod order;
pub mod retention_words;
pub mod text;
mod words;

pub use order::TypeOrder;
pub use words::plain;
