//! Text as a terminal or a thread has it: with colours, no-break spaces, comments, fences and printed settings.

use std::borrow::Cow;

/// Removes a terminal's escape sequences, and the no-break spaces of text copied from a page.
pub(crate) fn plain_text(text: &str) -> Cow<'_, str> {
    if !text.contains('\u{1b}') && !text.contains('\u{a0}') {
        return text.into();
    }
    // Line by line, so that a sequence that was cut short swallows no other line.
    let lines = text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
    Vec::from_iter(lines).join("\n").replace('\u{a0}', " ").into()
}

/// No line of valid JSON starts this way, since its strings cannot hold a line break.
pub(crate) fn is_remark(line: &str) -> bool {
    ["```", "#", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
}

pub(crate) fn after_remarks(text: &str) -> &str {
    let mut text = text.trim_start();
    while is_remark(text) {
        text = text.split_once('\n').map_or("", |it| it.1.trim_start());
    }
    text
}

/// The value of `key=value` or `'key': value` in what Python prints. `None` is unknown.
pub(crate) fn setting<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let value = text.match_indices(key).find_map(|(at, _)| {
        let is_whole = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        text[at + key.len()..].trim_start_matches(['\'', '"']).strip_prefix(['=', ':']).filter(|_| is_whole)
    })?;
    let value = match value.trim_start().strip_prefix(['\'', '"']) {
        Some(quoted) => quoted.split(['\'', '"']).next()?,
        None => value.trim_start().split([',', ')', '}', ' ']).next()?,
    };
    Some(value).filter(|value| !["", "None", "null"].contains(value))
}
