//! The numbers inside names such as `eagle3-ckpt2000`.

use std::ops::Range;

use crate::dataset::words::folded;
use crate::load::schema::condition::number;
use crate::load::schema::labels::reads_as_label;

/// The letters for thousands, millions and billions, in either case.
const SUFFIXES: [(char, &str); 3] = [('k', "e3"), ('m', "e6"), ('b', "e9")];

/// A number in a name.
pub(super) struct Number {
    span: Range<usize>,
    /// `None` where what follows may belong to it, as in `2x` or `0_5`.
    pub value: Option<f64>,
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// The length of a mark and the digits after it; 0 where the text does not start so.
fn marked_digits(text: &str, marks: &[&str]) -> usize {
    let after = |mark: &&str| {
        Some(digits(text.strip_prefix(mark)?)).filter(|&count| count > 0).map(|count| mark.len() + count)
    };
    marks.iter().find_map(after).unwrap_or(0)
}

/// `1000`, `0.7`, `0p7`, `1e-4` or `2k`. A dash before one is a separator.
pub(super) fn numbers(name: &str) -> Vec<Number> {
    let (mut found, mut end) = (Vec::new(), 0);
    while let Some(start) = name[end..].find(|c: char| c.is_ascii_digit()).map(|at| end + at) {
        end = start + digits(&name[start..]);
        end += marked_digits(&name[end..], &[".", "p"]);
        end += marked_digits(&name[end..], &["e", "e-", "e+", "E", "E-", "E+"]);
        let mut text = name[start..end].replace('p', ".");
        let suffix = SUFFIXES.into_iter().find(|(letter, _)| {
            let after = name[end..].strip_prefix(|c: char| c.eq_ignore_ascii_case(letter));
            after.is_some_and(|after| !after.starts_with(char::is_alphanumeric))
        });
        if let Some((_, exponent)) = suffix {
            (text, end) = (text + exponent, end + 1);
        }
        let goes_on = name[end..].starts_with(char::is_alphanumeric)
            || marked_digits(&name[end..], &["_", ".", ","]) > 0;
        found.push(Number {
            span: start..end,
            value: text.parse().ok().filter(|x: &f64| x.is_finite() && !goes_on),
        });
    }
    found
}

/// The number that a cell holds, alone or in a label such as `step_2000`.
pub(super) fn in_cell(text: &str) -> Option<f64> {
    let inside = || match &numbers(text)[..] {
        [only] if reads_as_label(text) => only.value,
        _ => None,
    };
    number(text).or_else(inside)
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
    let equal = Vec::from_iter(numbers(name).into_iter().filter(|number| number.value == Some(value)));
    let after_key = equal.iter().find(|number| folded(word_before(name, number)) == folded(key));
    after_key.or(equal.last()).map_or(name.into(), |number| without(name, number, key))
}

#[test]
fn numbers_are_found_in_names() {
    let found = |name| Vec::from_iter(numbers(name).iter().map(|it| (word_before(name, it), it.value)));
    assert_eq!(
        found("eagle3-ckpt_2k/p0.75.csv"),
        [("eagle", Some(3.0)), ("ckpt", Some(2000.0)), ("p", Some(0.75))]
    );
    let cells = ["lr2.5e-4", "temp0p75", "1.1M", "7b", "step_500", "-1", "50%"];
    assert_eq!(cells.map(in_cell), [0.00025, 0.75, 1.1e6, 7e9, 500.0, -1.0, 0.5].map(Some));
    assert_eq!(
        ["0_5", "2x", "1.2.3", "1,000", "final", "1e999", "Is Alice 30 years old now?"].map(in_cell),
        [None; 7]
    );
    let name = "head / train_step 500-b";
    assert_eq!(without(name, &numbers(name)[0], "train_step"), "head-b");
}
