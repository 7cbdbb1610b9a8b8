//! JSON, one report to a line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

pub fn write(out: &mut impl Write, report: &impl Serialize) -> io::Result<()> {
    report.serialize(&mut Serializer::with_formatter(&mut *out, AsciiOnly))?;
    out.write_all(b"\n")
}

/// Windows PowerShell decodes a program's output with a legacy code page, which would garble any other letter.
struct AsciiOnly;

impl Formatter for AsciiOnly {
    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.is_ascii() {
            return out.write_all(fragment.as_bytes());
        }
        fragment
            .encode_utf16()
            .try_for_each(|unit| if unit < 0x80 { out.write_all(&[unit as u8]) } else { write!(out, "\\u{unit:04x}") })
    }
}
