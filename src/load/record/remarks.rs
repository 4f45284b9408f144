//! Comment lines around JSON, and the fences of a result that was pasted from a thread.

use std::borrow::Cow;

/// No line of valid JSON starts this way, since its strings cannot hold a line break.
pub(in crate::load) fn is_remark(line: &str) -> bool {
    ["```", "#", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
}

pub(in crate::load) fn after_remarks(text: &str) -> &str {
    let mut text = text.trim_start();
    while is_remark(text) {
        text = text.split_once('\n').map_or("", |it| it.1.trim_start());
    }
    text
}

/// Leaves blank lines in their place, so that line numbers hold.
pub(in crate::load) fn without_remarks(text: &str) -> Cow<'_, str> {
    if !text.lines().any(is_remark) {
        return text.into();
    }
    Vec::from_iter(text.lines().map(|line| if is_remark(line) { "" } else { line })).join("\n").into()
}
