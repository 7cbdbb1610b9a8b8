//! JSON, one report to a line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::report::{Analysis, Envelope, HeaderState, ObjectRow, ObjectsReport};

pub fn write(out: &mut impl Write, report: &impl Serialize) -> io::Result<()> {
    value(out, report)?;
    out.write_all(b"\n")
}

fn value(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, AsciiOnly))?)
}

/// The same bytes as [`write`], several times sooner when there are millions of headers. The report is left as it was.
pub fn write_analysis(out: &mut impl Write, report: &mut Analysis) -> io::Result<()> {
    let Some(headers) = &mut report.headers else { return write(out, report) };
    let list = std::mem::take(&mut headers.objects);
    let written = around_rows(out, report, br#""headers":{"#, |rows| list.rows().try_for_each(|row| rows.write(&row)));
    report.headers.iter_mut().zip([list]).for_each(|(headers, list)| headers.objects = list);
    written
}

/// The same bytes as [`write`] gives for an [`ObjectsReport`] of the rows that `fill` writes.
pub fn write_objects<W: Write>(
    out: &mut W,
    envelope: &Envelope,
    fill: impl FnOnce(&mut Rows<W>) -> io::Result<()>,
) -> io::Result<()> {
    around_rows(out, &ObjectsReport { envelope: envelope.clone(), objects: [(); 0] }, br#""objects":"#, fill)
}

/// Writes `report`, with rows in the first list after `mark`. No string can hold the mark, as its quotes would be escaped.
fn around_rows<W: Write>(
    out: &mut W,
    report: &impl Serialize,
    mark: &[u8],
    fill: impl FnOnce(&mut Rows<W>) -> io::Result<()>,
) -> io::Result<()> {
    let mut json = Vec::new();
    write(&mut json, report)?;
    let list = memchr::memmem::find(&json, mark).and_then(|at| Some(at + memchr::memchr(b'[', &json[at..])?));
    let (before, after) = json.split_at(list.expect("the report has the list") + 1);
    out.write_all(before)?;
    fill(&mut Rows { out, is_first: true })?;
    out.write_all(after)
}

pub struct Rows<'o, W> {
    out: &'o mut W,
    is_first: bool,
}

impl<W: Write> Rows<'_, W> {
    /// serde examines every key and value for escapes, so the commonest rows, which need none, bypass it.
    #[inline]
    pub fn write(&mut self, row: &ObjectRow) -> io::Result<()> {
        let out = &mut *self.out;
        if !std::mem::take(&mut self.is_first) {
            out.write_all(b",")?;
        }
        let needs_escape = |byte: u8| !(b' '..=b'~').contains(&byte) | (byte == b'"') | (byte == b'\\');
        if row.state.is_some_and(|state| state != HeaderState::HashCode)
            || row.type_name.bytes().fold(false, |any, byte| any | needs_escape(byte))
        {
            return value(out, row);
        }
        macro_rules! put {
            ($($text:expr),*) => { $(out.write_all($text.as_bytes())?;)* };
        }
        put!(r#"{"address":""#, row.address.spell(&mut [0; 18]), r#"","type":""#, row.type_name);
        put!(r#"","size":"#, itoa::Buffer::new().format(row.size), r#","generation":""#, row.generation.name());
        put!(r#"","header":""#, row.header.spell(&mut [0; 18]), "\"");
        if let Some(code) = row.hash_code {
            put!(r#","state":"hash_code","hash_code":"#, itoa::Buffer::new().format(code));
        }
        out.write_all(b"}")
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{Input, ObjectFilter, Session, Settings};
    use crate::heap::Collect;

    fn bytes(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Vec<u8> {
        let mut out = Vec::new();
        write(&mut out).unwrap();
        out
    }

    #[test]
    fn the_quick_writers_give_the_same_bytes_as_serde() {
        let (sample, settings) = (Input::Dump("dumps/linux-deadlock.dmp.zst".into()), Settings::default());
        let mut analysis =
            Session::run(&sample, &settings, Collect::HEADERS, &(), |session, census| session.analysis(census))
                .unwrap();
        assert!(bytes(|out| write_analysis(out, &mut analysis)) == bytes(|out| write(out, &analysis)));
        let compare_objects = |session: &Session, census: crate::Result<crate::heap::Census>| {
            let report = session.objects(census?, ObjectFilter::default());
            let quick = bytes(|out| {
                write_objects(out, &report.envelope, |rows| report.objects.try_for_each(|row| rows.write(row)))
            });
            Ok(quick.len() > 1 << 20 && quick == bytes(|out| write(out, &report)))
        };
        assert!(
            Session::run(&sample, &settings, Collect::HEADERS, &(), |session, census| compare_objects(session, census))
                .unwrap()
        );
    }
}
