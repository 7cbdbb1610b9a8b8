//! Addresses in the dumped process, and other numbers that are written in hex.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Range, Sub};
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An address in the target process. Arithmetic wraps, because the operands come from the dump.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl Address {
    pub const NULL: Self = Self(0);

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn non_null(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    pub fn is_aligned(self, alignment: u64) -> bool {
        self.0.is_multiple_of(alignment)
    }

    /// The bytes from `start` up to here, or 0 if `start` is higher.
    pub fn since(self, start: Self) -> u64 {
        self.0.saturating_sub(start.0)
    }

    /// The `length` bytes that begin here.
    pub fn span(self, length: u64) -> Range<Self> {
        self..Self(self.0.saturating_add(length))
    }
}

impl Add<u64> for Address {
    type Output = Self;
    fn add(self, offset: u64) -> Self {
        Self(self.0.wrapping_add(offset))
    }
}

impl Sub<u64> for Address {
    type Output = Self;
    fn sub(self, offset: u64) -> Self {
        Self(self.0.wrapping_sub(offset))
    }
}

impl FromStr for Address {
    type Err = String;

    /// Reads hex as debuggers print it: with or without `0x`, leading zeros or WinDbg's backtick.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or(text);
        let value = digits.bytes().filter(|&byte| byte != b'`').try_fold(None, |value: Option<u64>, byte| {
            Some(Some(value.unwrap_or(0).checked_mul(16)? + u64::from(char::from(byte).to_digit(16)?)))
        });
        value.flatten().map(Self).ok_or_else(|| "expected a hex address, such as 0x7f3a1c2d4e50".to_owned())
    }
}

/// A 32-bit word that is written as eight hex digits: an object header, a token, an exception code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(pub u32);

/// Spells `value` as `0x` and at least `digits` digits. Reports hold millions of these, and
/// `format!` would take most of the time needed to write one.
#[inline(always)]
fn hex(value: u64, digits: usize, buffer: &mut [u8; 18]) -> &str {
    buffer[2..10].copy_from_slice(&eight_digits((value >> 32) as u32));
    buffer[10..].copy_from_slice(&eight_digits(value as u32));
    let spelled = &mut buffer[16 - digits.max((value | 1).ilog2() as usize / 4 + 1)..];
    spelled[..2].copy_from_slice(b"0x");
    // SAFETY: every byte of this part of the buffer was just set to an ASCII character.
    unsafe { str::from_utf8_unchecked(spelled) }
}

/// Spreads the digits' values to a byte each, and makes characters of all at once.
#[inline(always)]
fn eight_digits(value: u32) -> [u8; 8] {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let steps = [(16, 0x0000_ffff_0000_ffff), (8, 0x00ff_00ff_00ff_00ff), (4, 0x0f * EACH_BYTE)];
    let values = steps.iter().fold(u64::from(value), |bits, (shift, mask)| (bits | bits << shift) & mask);
    let letters = (values + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    (values + u64::from(b'0') * EACH_BYTE + u64::from(b'a' - b'0' - 10) * letters).to_be_bytes()
}

/// The name under which hex is serialized, which tells a writer that it needs no escapes.
pub const HEX_NEWTYPE: &str = "Hex";

/// A bare `Cow` would copy the text.
#[derive(Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

macro_rules! written_in_hex {
    ($name:ident, $digits:literal, $pattern:literal) => {
        impl $name {
            #[inline(always)]
            pub fn spell(self, buffer: &mut [u8; 18]) -> &str {
                hex(self.0.into(), $digits, buffer)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(self.spell(&mut [0; 18]))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, formatter)
            }
        }

        impl Serialize for $name {
            #[inline(always)]
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_newtype_struct(HEX_NEWTYPE, self.spell(&mut [0; 18]))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                use serde::de::Error;
                let Borrowed(text) = Borrowed::deserialize(deserializer)?;
                let Address(value) = text.parse().map_err(Error::custom)?;
                value.try_into().map(Self).map_err(Error::custom)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "pattern": $pattern })
            }
        }
    };
}

written_in_hex!(Address, 1, "^0x[0-9a-f]{1,16}$");
written_in_hex!(Word, 8, "^0x[0-9a-f]{8}$");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_parse_as_debuggers_print_them() {
        for text in ["7f3a1c2d4e50", "0x7F3A1C2D4E50", "00007f3a`1c2d4e50", " 0X00007f3a1c2d4e50\r"] {
            assert_eq!(text.parse(), Ok(Address(0x7f3a_1c2d_4e50)), "{text}");
        }
        for text in ["", "0x", "`", "-1", "gate", "1ffffffffffffffff"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }

    #[test]
    fn hex_agrees_with_the_standard_formatter() {
        let mut random = fastrand::Rng::with_seed(1);
        for shift in 0..64 {
            let value = random.u64(..) >> shift;
            assert_eq!(Address(value).to_string(), format!("{value:#x}"));
            assert_eq!(Word(value as u32).to_string(), format!("{:#010x}", value as u32));
        }
        assert_eq!(Address::NULL.to_string(), "0x0");
    }
}
