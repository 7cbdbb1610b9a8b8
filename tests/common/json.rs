//! Reads reports as plain JSON, so that the tests share no types with the product.

use serde_json::Value;

/// Accessors that fail the test when the value is not what was expected.
pub trait Json {
    fn list(&self) -> &[Value];
    fn text(&self) -> &str;
    fn number(&self) -> u64;
    /// A `0x` string.
    fn address(&self) -> u64;
    /// The first row of a list whose `key` is `value`.
    fn find(&self, key: &str, value: impl Into<Value>) -> Option<&Value>;
    /// The text under `key` in each row of a list.
    fn column(&self, key: &str) -> Vec<&str>;
    /// The sum of `key` over the rows of a list.
    fn sum(&self, key: &str) -> u64;
}

impl Json for Value {
    #[track_caller]
    fn list(&self) -> &[Value] {
        self.as_array().unwrap_or_else(|| panic!("not a list: {self}"))
    }

    #[track_caller]
    fn text(&self) -> &str {
        self.as_str().unwrap_or_else(|| panic!("not text: {self}"))
    }

    #[track_caller]
    fn number(&self) -> u64 {
        self.as_u64().unwrap_or_else(|| panic!("not a count: {self}"))
    }

    #[track_caller]
    fn address(&self) -> u64 {
        let digits = self.text().strip_prefix("0x");
        digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()).unwrap_or_else(|| panic!("not hex: {self}"))
    }

    fn find(&self, key: &str, value: impl Into<Value>) -> Option<&Value> {
        let value = value.into();
        self.list().iter().find(|row| row[key] == value)
    }

    fn column(&self, key: &str) -> Vec<&str> {
        self.list().iter().map(|row| row[key].text()).collect()
    }

    fn sum(&self, key: &str) -> u64 {
        self.list().iter().map(|row| row[key].number()).sum()
    }
}

/// An address as reports spell it.
pub fn hex(address: u64) -> String {
    format!("{address:#x}")
}
