//! The numbers inside names such as `eagle3-ckpt2000`.

use std::ops::Range;

use crate::dataset::words::folded;
use crate::load::schema::condition::number;

/// A number in a name.
pub(super) struct Number {
    span: Range<usize>,
    pub value: f64,
}

/// `1000`, `0.7` or `2k`. A dash before one is a separator.
pub(super) fn numbers(name: &str) -> Vec<Number> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = name[from..].find(|c: char| c.is_ascii_digit()).map(|at| from + at) {
        let rest = &name[start..];
        let digits = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
        let length = rest[..digits].trim_end_matches('.').len();
        let has_k =
            rest[length..].strip_prefix('k').is_some_and(|after| !after.starts_with(char::is_alphanumeric));
        from = start + length + usize::from(has_k);
        found.extend(number(&name[start..from]).map(|value| Number { span: start..from, value }));
    }
    found
}

pub(super) fn word_before<'n>(name: &'n str, number: &Number) -> &'n str {
    let before = name[..number.span.start].trim_end_matches(['-', '_', '=', ' ']);
    before.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default()
}

/// A name without one of its numbers, and without the word before it if that is the axis's.
fn without(name: &str, number: &Number, key: &str) -> String {
    let is_separator = |c: char| "-_=/ ".contains(c);
    let before = name[..number.span.start].trim_end_matches(is_separator);
    let start = (0..before.len()).rfind(|&at| before.get(at..).is_some_and(|end| folded(end) == folded(key)));
    let before = before[..start.unwrap_or(before.len())].trim_end_matches(is_separator);
    format!("{before}{}", &name[number.span.end..]).trim_matches(is_separator).into()
}

/// The name without the number that has this value, or all of it where it has none.
pub(super) fn without_value(name: &str, value: f64, key: &str) -> String {
    let equal = Vec::from_iter(numbers(name).into_iter().filter(|number| number.value == value));
    let after_key = equal.iter().find(|number| folded(word_before(name, number)) == folded(key));
    after_key.or(equal.last()).map_or(name.into(), |number| without(name, number, key))
}

#[test]
fn numbers_are_found_in_names() {
    let found = |name| Vec::from_iter(numbers(name).iter().map(|it| (word_before(name, it), it.value)));
    assert_eq!(found("eagle3-ckpt_2k/p0.75.csv"), [("eagle", 3.0), ("ckpt", 2000.0), ("p", 0.75)]);
    let name = "head / train_step 500-b";
    assert_eq!(without(name, &numbers(name)[0], "train_step"), "head-b");
}
