//! Looks at the start of a file, where the JSON may be cut short anywhere.

use foldhash::HashSet;

use super::mend::{InString, mended};
use super::value::Object;
use crate::load::source::pasted::after_remarks;

fn first_object(head: &str) -> Option<&str> {
    let text = after_remarks(head).trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    text.starts_with('{').then_some(text)
}

/// Whether the text opens with an object, alone or in a list.
pub(crate) fn starts_with_object(head: &str) -> bool {
    first_object(head).is_some()
}

/// JSON, other than a log that a container or a logger wrapped line by line.
pub(crate) fn is_data(head: &str) -> bool {
    let Some(object) = first_object(head) else { return false };
    let first = object.lines().next().unwrap_or_default();
    let is_wrapped = ["\"log\"", "\"message\"", "\"MESSAGE\""].iter().any(|key| first.contains(key));
    object[1..].trim_start().starts_with('"') && !(is_wrapped && head.trim().contains("}\n{"))
}

/// Whether one of the first objects passes `test`. One that is cut short has the keys before the cut.
pub(crate) fn any_leading(head: &str, test: impl Fn(&Object) -> bool) -> bool {
    let lines = head.lines().filter(|line| line.starts_with('{')).take(20);
    first_object(head).into_iter().chain(lines).any(|text| test(&Object::start_of(&mended(text))))
}

/// The different keys, each with the number of objects around it.
pub(crate) fn outline(head: &str) -> Vec<(usize, &str)> {
    let head = after_remarks(head);
    let (mut keys, mut depth, mut start, mut string) =
        (HashSet::default(), 0usize, None, InString::default());
    for (at, byte) in head.bytes().enumerate() {
        match (string.step(byte), start, byte) {
            (true, None, _) => start = Some(at + 1),
            (false, Some(from), _) => {
                keys.extend(head[at + 1..].trim_start().starts_with(':').then(|| (depth, &head[from..at])));
                start = None;
            }
            (false, None, b'{') => depth += 1,
            (false, None, b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    let mut keys = Vec::from_iter(keys);
    keys.sort_unstable();
    keys
}

/// A head that is cut short, up to its last whole value, with its lists and objects closed.
pub(crate) fn closed(head: &str) -> String {
    let (mut open, mut string, mut end) = (Vec::new(), InString::default(), (0, 0));
    for (at, byte) in head.bytes().enumerate().filter(|&(_, byte)| !string.step(byte)) {
        match byte {
            b'{' => open.push('}'),
            b'[' => open.push(']'),
            b'}' | b']' => {
                open.pop();
                end = (at + 1, open.len());
            }
            b',' => end = (at, open.len()),
            _ => {}
        }
    }
    head[..end.0].chars().chain(open.into_iter().take(end.1).rev()).collect()
}
