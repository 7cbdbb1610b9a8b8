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
        let bare = text.trim().to_ascii_lowercase().replace('`', "");
        u64::from_str_radix(bare.strip_prefix("0x").unwrap_or(&bare), 16)
            .map(Self)
            .map_err(|_| "expected a hex address, such as 0x7f3a1c2d4e50".to_owned())
    }
}

/// A 32-bit word that is written as eight hex digits: an object header, a token, an exception code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(pub u32);

/// Spells `value` as `0x` and at least `digits` digits. Reports hold millions of these, and
/// `format!` would take most of the time needed to write one.
fn hex(value: u64, digits: usize, buffer: &mut [u8; 18]) -> &str {
    let digits = digits.max((value | 1).ilog2() as usize / 4 + 1);
    buffer[..2].copy_from_slice(b"0x");
    for (place, digit) in buffer[2..2 + digits].iter_mut().rev().enumerate() {
        *digit = b"0123456789abcdef"[(value >> (4 * place)) as usize & 15];
    }
    // SAFETY: every byte of this part of the buffer was just set to an ASCII character.
    unsafe { str::from_utf8_unchecked(&buffer[..2 + digits]) }
}

macro_rules! written_in_hex {
    ($name:ident, $digits:literal, $pattern:literal) => {
        impl $name {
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
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.spell(&mut [0; 18]))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                use serde::de::Error;
                let text = Cow::<str>::deserialize(deserializer)?;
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
        for text in ["", "0x", "gate", "1ffffffffffffffff"] {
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
