//! Keeps a dump's text from acting as Markdown. A backslash would not stop a host from linking `@name`, `#123` or a
//! URL, and a code span does.

use crate::render::words::clipped;

pub const NAME_BYTES: usize = 300;

/// A run of backticks that is longer than any in the text.
fn fence(text: &str, shortest: usize) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest_run + 1))
}

fn span(text: &str) -> String {
    let (text, fence) = (text.trim(), fence(text, 1));
    match text {
        "" => String::new(),
        _ if text.contains('`') => format!("{fence} {text} {fence}"),
        _ => format!("{fence}{text}{fence}"),
    }
}

pub fn name(text: &str) -> String {
    span(&clipped(text, NAME_BYTES))
}

/// A pipe ends a cell even in a code span. Parsers differ on one that follows a backslash, so that is spelled out.
pub fn cell(markdown: &str) -> String {
    markdown.replace("\\|", "\\\\u{7c}").replace('|', "\\|")
}

/// Lines that come from [`clipped`].
pub fn block(lines: &str) -> String {
    format!("{0}text\n{lines}{0}\n", fence(lines, 3))
}

/// A sentence with names in it: all but ordinary words and numbers goes into code spans. It must not begin a line.
pub fn prose(text: &str, most_bytes: usize) -> String {
    let text = clipped(text, most_bytes);
    let mut in_quotes = false;
    let classified = text.split(' ').map(|word| {
        let is_code = in_quotes || !is_ordinary(word);
        in_quotes ^= word.matches('"').count() % 2 == 1;
        (is_code, word)
    });
    let words: Vec<(bool, &str)> = classified.collect();
    let runs = words.chunk_by(|one, next| one.0 == next.0).map(|run| {
        let joined = run.iter().map(|(_, word)| *word).collect::<Vec<_>>().join(" ");
        let (body, punctuation) = joined.split_at(joined.trim_end_matches(PUNCTUATION).len());
        if run[0].0 { span(body) + punctuation } else { joined }
    });
    runs.collect::<Vec<_>>().join(" ")
}

const PUNCTUATION: [char; 4] = [',', '.', ';', ':'];

fn is_ordinary(word: &str) -> bool {
    const SHORTEST_COMMIT_ID: usize = 7;
    let word = word.trim_start_matches('(').trim_end_matches(PUNCTUATION).trim_end_matches(')');
    let is_word = word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"'-".contains(&byte));
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit() || b",.%".contains(&byte));
    let looks_like_commit = word.len() >= SHORTEST_COMMIT_ID && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_word || is_number || word == ".NET") && !looks_like_commit
}
