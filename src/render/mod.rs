//! Writes reports for people and for programs. Nothing here reads a dump.

pub mod html;
pub mod json;
pub mod markdown;
mod order;
mod plain;
mod retention_words;
mod tables;
pub mod text;
mod traces;
mod urgency;
mod words;

pub use order::TypeOrder;
pub use plain::plain;
