//! JSON, one report to a line. serde_json would spend most of a long list's time in looking for escapes byte by byte,
//! in every key too, so this serializer writes the structure and the plain strings, and leaves it the rest.

use std::io::{self, Write};

use serde::ser::{self, Error as _, Impossible, Serialize};
use serde_json::ser::Formatter;
use serde_json::{Error, Result};

use super::plain::is_printable_ascii;
use crate::address::HEX_NEWTYPE;

pub fn write(out: &mut impl Write, report: &impl Serialize) -> io::Result<()> {
    report.serialize(Json::new(out))?;
    out.write_all(b"\n")
}

struct Json<'o, W> {
    out: &'o mut W,
    /// The value is known to need no escapes.
    is_hex: bool,
}

/// A list or an object that is being written.
struct Items<'o, W> {
    out: &'o mut W,
    is_first: bool,
}

#[inline(always)]
fn put<const N: usize>(out: &mut impl Write, parts: [&str; N]) -> Result<()> {
    for part in parts {
        out.write_all(part.as_bytes()).map_err(Error::io)?;
    }
    Ok(())
}

impl<'o, W: Write> Json<'o, W> {
    fn new(out: &'o mut W) -> Self {
        Self { out, is_hex: false }
    }

    fn by_serde_json(self, value: impl Serialize) -> Result<()> {
        value.serialize(&mut serde_json::Serializer::with_formatter(self.out, AsciiOnly))
    }

    #[inline(always)]
    fn open(self, bracket: &str) -> Result<Items<'o, W>> {
        put(self.out, [bracket]).map(|()| Items { out: self.out, is_first: true })
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method(self, value: $type) -> Result<()> { self.by_serde_json(value) })*
    };
}

macro_rules! in_no_report {
    ($($method:ident$(<$value:ident>)?($($argument:ty),*) -> $result:ty;)*) => {
        $(fn $method$(<$value: ?Sized>)?(self, $(_: $argument),*) -> Result<$result> {
            Err(Error::custom(concat!("a report cannot use ", stringify!($method))))
        })*
    };
}

impl<'o, W: Write> ser::Serializer for Json<'o, W> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Items<'o, W>;
    type SerializeMap = Items<'o, W>;
    type SerializeStruct = Items<'o, W>;
    type SerializeTuple = Impossible<(), Error>;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeTupleVariant = Impossible<(), Error>;
    type SerializeStructVariant = Impossible<(), Error>;

    scalars! {
        serialize_bool: bool, serialize_char: char, serialize_bytes: &[u8], serialize_f32: f32, serialize_f64: f64,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64
    }

    in_no_report! {
        serialize_none() -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&str) -> ();
        serialize_newtype_variant<T>(&str, u32, &str, &T) -> ();
        serialize_tuple(usize) -> Self::SerializeTuple;
        serialize_tuple_struct(&str, usize) -> Self::SerializeTupleStruct;
        serialize_tuple_variant(&str, u32, &str, usize) -> Self::SerializeTupleVariant;
        serialize_struct_variant(&str, u32, &str, usize) -> Self::SerializeStructVariant;
    }

    #[inline(always)]
    fn serialize_str(self, text: &str) -> Result<()> {
        if self.is_hex || is_printable_ascii(text, *br#""\"#) {
            put(self.out, ["\"", text, "\""])
        } else {
            self.by_serde_json(text)
        }
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<()> {
        put(self.out, ["\"", variant, "\""])
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: ?Sized + Serialize>(self, name: &str, value: &T) -> Result<()> {
        value.serialize(Self { is_hex: name == HEX_NEWTYPE, ..self })
    }

    #[inline(always)]
    fn serialize_some<T: ?Sized + Serialize>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Items<'o, W>> {
        self.open("[")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Items<'o, W>> {
        self.open("{")
    }

    #[inline(always)]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Items<'o, W>> {
        self.open("{")
    }
}

impl<W: Write> Items<'_, W> {
    #[inline(always)]
    fn separate(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_first) { Ok(()) } else { put(self.out, [","]) }
    }
}

impl<W: Write> ser::SerializeSeq for Items<'_, W> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: ?Sized + Serialize>(&mut self, value: &T) -> Result<()> {
        self.separate()?;
        value.serialize(Json::new(self.out))
    }

    fn end(self) -> Result<()> {
        put(self.out, ["]"])
    }
}

impl<W: Write> ser::SerializeMap for Items<'_, W> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: ?Sized + Serialize>(&mut self, key: &T) -> Result<()> {
        ser::SerializeSeq::serialize_element(self, key)
    }

    fn serialize_value<T: ?Sized + Serialize>(&mut self, value: &T) -> Result<()> {
        put(self.out, [":"])?;
        value.serialize(Json::new(self.out))
    }

    fn end(self) -> Result<()> {
        put(self.out, ["}"])
    }
}

impl<W: Write> ser::SerializeStruct for Items<'_, W> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_field<T: ?Sized + Serialize>(&mut self, key: &'static str, value: &T) -> Result<()> {
        self.separate()?;
        put(self.out, ["\"", key, "\":"])?;
        value.serialize(Json::new(self.out))
    }

    #[inline(always)]
    fn end(self) -> Result<()> {
        put(self.out, ["}"])
    }
}

/// Windows PowerShell decodes a program's output with a legacy code page, which would garble any other letter.
struct AsciiOnly;

impl Formatter for AsciiOnly {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        fragment
            .encode_utf16()
            .try_for_each(|unit| if unit < 0x80 { out.write_all(&[unit as u8]) } else { write!(out, "\\u{unit:04x}") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_are_those_of_serde_json_wherever_an_escape_falls() {
        let mut texts = vec![String::new()];
        for odd in ('\0'..='\u{80}').chain(['ö', '\u{2028}', '🦀']) {
            let around = |(before, after)| format!("{}{odd}{}", "a".repeat(before), "z".repeat(after));
            texts.extend((0..20).flat_map(|before| [0, 1, 9].map(|after| (before, after))).map(around));
        }
        let value = serde_json::json!({ "texts": texts, "\"key\"": [[], {}, { "a": -1, "b": 0.5 }, true, u64::MAX] });
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        value.serialize(Json::new(&mut ours)).unwrap();
        Json::new(&mut theirs).by_serde_json(&value).unwrap();
        assert!(ours.is_ascii() && ours == theirs);
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&ours).unwrap(), value);
    }
}
