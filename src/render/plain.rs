//! Keeps a dump's text from steering a terminal or reordering a line.

use std::borrow::Cow;

/// Whether all bytes are printable ASCII, and none is one of `barred`. It looks at eight at a time, as names are short
/// and there may be hundreds of millions.
#[inline(always)]
pub fn is_printable_ascii<const N: usize>(text: &str, barred: [u8; N]) -> bool {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let bytes = text.as_bytes();
    let Some(last) = bytes.last_chunk() else {
        return bytes.iter().all(|byte| (b' '..=b'~').contains(byte) && !barred.contains(byte));
    };
    // A byte that is too high overflows into its top bit, and one that is too low, or equal to a barred one, borrows.
    let top_bits = |eight: &[u8; 8]| {
        let word = u64::from_le_bytes(*eight);
        let outside = word | word.wrapping_add(EACH_BYTE) | word.wrapping_sub(0x20 * EACH_BYTE);
        barred.iter().fold(outside, |bits, &byte| bits | (word ^ (u64::from(byte) * EACH_BYTE)).wrapping_sub(EACH_BYTE))
    };
    let mut bits = top_bits(last);
    for eight in bytes.as_chunks().0 {
        bits |= top_bits(eight);
    }
    bits & (0x80 * EACH_BYTE) == 0
}

/// The text, with control characters and bidirectional marks spelled out.
#[inline(always)]
pub fn plain(text: &str) -> Cow<'_, str> {
    if is_printable_ascii(text, []) { text.into() } else { spell_out(text).into() }
}

fn spell_out(text: &str) -> String {
    let mut spelled = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            spelled.extend(character.escape_default())
        } else {
            spelled.push(character)
        }
    }
    spelled
}

/// [`plain`] text of at most `most_bytes`, and an ellipsis if there was more.
pub fn clipped(text: &str, most_bytes: usize) -> String {
    let text = plain(&text[..text.ceil_char_boundary(most_bytes + 1)]);
    if text.len() <= most_bytes { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(most_bytes)]) }
}
