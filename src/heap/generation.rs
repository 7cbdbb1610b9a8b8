//! The parts of the GC heap.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Generation {
    Gen0,
    Gen1,
    Gen2,
    Loh,
    Poh,
    Frozen,
}

impl Generation {
    /// In the order of the GC's own table, which has no entry for frozen segments.
    pub const ALL: [Self; 6] = [Self::Gen0, Self::Gen1, Self::Gen2, Self::Loh, Self::Poh, Self::Frozen];

    pub fn name(self) -> &'static str {
        ["gen0", "gen1", "gen2", "loh", "poh", "frozen"][self as usize]
    }

    pub fn holds_large_objects(self) -> bool {
        matches!(self, Self::Loh | Self::Poh)
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Generation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        let bare = match text.trim_start_matches("gen") {
            "3" => "loh",
            bare => bare,
        };
        let named = |generation: &Self| generation.name().trim_start_matches("gen") == bare;
        Self::ALL.into_iter().find(named).ok_or_else(|| "expected 0, 1, 2, loh, poh or frozen".to_owned())
    }
}
