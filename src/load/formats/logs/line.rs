//! Picks labelled values out of a line of text.

use std::hash::{DefaultHasher, Hash, Hasher};

use foldhash::HashSet;

use crate::dataset::Skip;

pub(super) const CUT_SHORT: Skip =
    Skip::bad("a figure is missing; the line may have been cut short or wrapped");

pub(super) fn after<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    memchr::memmem::find(line.as_bytes(), label.as_bytes()).map(|at| line[at + label.len()..].trim_start())
}

/// The finite number that the text starts with, and what follows it.
fn leading(text: &str) -> Option<(f64, &str)> {
    let text = text.trim_start();
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let number: f64 = digits.trim_end_matches('.').parse().ok()?;
    number.is_finite().then_some((number, rest.trim_start()))
}

pub(super) fn number(line: &str, label: &str) -> Option<f64> {
    Some(leading(after(line, label)?)?.0)
}

/// A whole number that `unit` follows, which shows that no digit was lost.
pub(super) fn count(line: &str, label: &str, unit: &str) -> Option<u64> {
    let (number, rest) = leading(after(line, label)?)?;
    (rest.starts_with(unit) && number.fract() == 0.0 && number <= 1e12).then_some(number as u64)
}

/// Numbers with commas between them.
pub(super) fn numbers(line: &str, label: &str) -> Vec<f64> {
    let items = after(line, label).unwrap_or_default().split(',');
    items.map_while(|item| Some(leading(item)?.0)).collect()
}

pub(super) fn stamp(identity: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    hasher.finish()
}

/// Notices what was pasted twice.
#[derive(Default)]
pub(super) struct Seen(HashSet<u64>);

impl Seen {
    pub fn once(&mut self, identity: impl Hash) -> Result<(), Skip> {
        let is_new = self.0.insert(stamp(identity));
        if is_new { Ok(()) } else { Err(Skip::Rule("it repeats an earlier line, and counts once")) }
    }
}
