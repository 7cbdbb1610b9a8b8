//! Keeps a dump's text from acting as Markdown. A backslash would not stop a host from linking `@name`, `#123` or a
//! URL, and a code span does.

use crate::render::plain::clipped;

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
    let is_code = |phrase: &&str| !is_ordinary(phrase);
    let phrases: Vec<&str> = phrases(&text).collect();
    let runs = phrases.chunk_by(|one, next| is_code(one) && is_code(next) && !one.ends_with(PUNCTUATION)).map(|run| {
        let joined = run.join(" ");
        let (body, punctuation) = joined.split_at(joined.trim_end_matches(PUNCTUATION).len());
        let command = body.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).filter(|rest| !rest.contains('`'));
        if is_code(&run[0]) { span(command.unwrap_or(body)) + punctuation } else { joined }
    });
    runs.collect::<Vec<_>>().join(" ")
}

/// Words, where a "quoted name", a `quoted command` or a `Generic<Type, Name>` counts as one.
fn phrases(text: &str) -> impl Iterator<Item = &str> {
    let (mut open_quote, mut open_brackets, mut previous) = (None, 0_usize, ' ');
    text.split(move |character| {
        match open_quote {
            None if previous == ' ' && ['"', '`'].contains(&character) => open_quote = Some(character),
            Some(quote) if quote == character => open_quote = None,
            None if character == '<' => open_brackets += 1,
            None if character == '>' => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        previous = character;
        character == ' ' && open_quote.is_none() && open_brackets == 0
    })
}

const PUNCTUATION: [char; 4] = [',', '.', ';', ':'];

fn is_ordinary(phrase: &str) -> bool {
    const SHORTEST_COMMIT_ID: usize = 7;
    let word = phrase.trim_start_matches('(').trim_end_matches(PUNCTUATION).trim_end_matches(')');
    let is_word = word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"'-".contains(&byte));
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit() || b",.%".contains(&byte));
    let looks_like_commit = word.len() >= SHORTEST_COMMIT_ID && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_word || is_number || [".NET", "x64", "x86", "arm64"].contains(&word)) && !looks_like_commit
}
