//! JSON objects read in place: a value is parsed only when asked for, so prompt and output text is never copied.

mod columns;
mod remarks;
#[cfg(test)]
pub(super) mod testing;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;

use foldhash::HashMap;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

pub(super) use self::columns::{Columns, Picked};
pub(super) use self::remarks::{after_remarks, is_remark, without_remarks};
use crate::dataset::Source;
pub(super) use crate::dataset::words::unix_date;

/// Why a record gives no observation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    Bad(Cow<'static, str>),
    /// The record is sound, but a rule of the format leaves it out.
    Rule(&'static str),
}

impl Skip {
    pub const fn bad(reason: &'static str) -> Self {
        Self::Bad(Cow::Borrowed(reason))
    }

    pub fn reason(&self) -> &str {
        match self {
            Self::Bad(reason) => reason,
            Self::Rule(reason) => reason,
        }
    }

    pub fn count_against(&self, source: &mut Source, line: u32) {
        match self {
            Self::Bad(reason) => source.reject(line, reason),
            Self::Rule(reason) => source.leave_out(line, reason),
        }
    }
}

pub(super) const NOT_JSON: Skip = Skip::bad("not a JSON object; the line may have been cut short");

/// The text of one valid JSON value. What is missing is `null`.
#[derive(Clone, Copy)]
pub(super) struct Json<'a>(&'a str);

const NULL: Json<'static> = Json("null");

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Json<'a> {
    /// Checks a whole document, which has been through [`without_non_finite`].
    pub fn document(text: &'a str) -> Result<Self, String> {
        match serde_json::from_str::<&RawValue>(text) {
            Ok(value) => Ok(Self(value.get())),
            Err(cause) => Err(format!("it is not valid JSON ({cause}); if it was cut short, copy it again")),
        }
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_false(self) -> bool {
        self.0 == "false"
    }

    /// As Python sees it: anything but null, false, zero and what is empty.
    pub fn is_set(self) -> bool {
        let is_empty = self.0.starts_with(['[', '{']) && self.0[1..self.0.len() - 1].trim().is_empty();
        !(is_empty || matches!(self.0, "null" | "false" | "0" | "\"\""))
    }

    pub fn is_text(self, word: &str) -> bool {
        self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) == Some(word)
    }

    pub fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_null() { other() } else { self }
    }

    /// A finite number, quoted or not.
    pub fn number(self) -> Option<f64> {
        self.0.trim_matches('"').parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn positive(self) -> Option<f64> {
        self.number().filter(|&number| number > 0.0)
    }

    /// Any scalar as text. An empty one is unknown.
    pub fn label(self) -> Option<Cow<'a, str>> {
        let text = match self.0.as_bytes().first()? {
            b'"' => serde_json::from_str::<Text>(self.0).ok()?.0,
            b'[' | b'{' | b'n' => return None,
            _ => self.0.into(),
        };
        (!text.trim().is_empty()).then_some(text)
    }

    pub fn items(self) -> Option<Vec<Self>> {
        if !self.0.starts_with('[') {
            return None;
        }
        let items: Vec<&RawValue> = serde_json::from_str(self.0).ok()?;
        Some(items.into_iter().map(|item| Self(item.get())).collect())
    }

    pub fn record(self) -> Option<Record<'a>> {
        self.0.starts_with('{').then(|| Record::parse(self.0))?
    }
}

/// Finds the lines on which the values of one document start, when asked in order.
pub(super) struct Lines<'a> {
    rest: &'a str,
    line: u32,
}

impl<'a> Lines<'a> {
    pub fn new(document: &'a str) -> Self {
        Self { rest: document, line: 1 }
    }

    pub fn of(&mut self, value: Json<'a>) -> u32 {
        self.at(value.0)
    }

    /// `part` is a slice of the document.
    pub fn at(&mut self, part: &str) -> u32 {
        let offset = part.as_ptr().addr().wrapping_sub(self.rest.as_ptr().addr());
        if let Some((before, rest)) = self.rest.split_at_checked(offset) {
            self.line =
                self.line.saturating_add(memchr::memchr_iter(b'\n', before.as_bytes()).count() as u32);
            self.rest = rest;
        }
        self.line
    }
}

#[derive(Default)]
pub(super) struct Record<'a> {
    entries: Vec<(Cow<'a, str>, Json<'a>)>,
    /// The places of each key in lower case, for a record that is too long to search.
    index: OnceCell<HashMap<String, Vec<usize>>>,
}

/// A longer record holds measurements by their names, and each of those looks up its settings in it.
const LONGEST_DESCRIPTION: usize = 256;

impl<'a> Record<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut record = Self { entries: Vec::with_capacity(16), index: OnceCell::new() };
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.deserialize_map(&mut record).and_then(|()| parser.end()).ok()?;
        Some(record)
    }

    /// Reads one line of JSON Lines.
    pub fn with_line<T>(line: &str, read: impl FnOnce(&Record) -> Result<T, Skip>) -> Result<T, Skip> {
        match Record::parse(line) {
            Some(record) => read(&record),
            None => read(&Record::parse(&without_non_finite(line)).ok_or(NOT_JSON)?),
        }
    }

    /// Whether one of a file's first lines passes `test`. A line cut short has the keys before the cut.
    pub fn any_leading(head: &str, test: impl Fn(&Record) -> bool) -> bool {
        head.lines().filter(|line| line.starts_with('{')).take(20).any(|line| {
            let line = without_non_finite(line);
            let mut record = Record::default();
            drop(serde_json::Deserializer::from_str(&line).deserialize_map(&mut record));
            test(&record)
        })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.entries.iter().map(|(key, value)| (key.as_ref(), *value))
    }

    pub fn is_collection(&self) -> bool {
        self.entries.len() > LONGEST_DESCRIPTION
    }

    /// The last value whose key `fits`, which only one that is `key` in some case may do.
    fn last(&self, key: &str, fits: impl Fn(&str) -> bool) -> Option<Json<'a>> {
        if !self.is_collection() {
            return self.entries.iter().rev().find(|entry| fits(&entry.0)).map(|entry| entry.1);
        }
        let index = self.index.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::default();
            self.entries()
                .zip(0..)
                .for_each(|((key, _), at)| index.entry(key.to_ascii_lowercase()).or_default().push(at));
            index
        });
        let mut entries = index.get(&key.to_ascii_lowercase())?.iter().rev().map(|&at| &self.entries[at]);
        entries.find(|entry| fits(&entry.0)).map(|entry| entry.1)
    }

    /// The value at a key, or at a dotted path such as `usage.prompt_tokens` or `choices.0.index`.
    pub fn get(&self, path: &str) -> Json<'a> {
        let at = |key: &str| self.last(key, |own| own == key);
        let nested = || {
            let (first, rest) = path.split_once('.')?;
            let mut value = at(first)?;
            for key in rest.split('.') {
                value = match value.record() {
                    Some(record) => record.get(key),
                    None => *value.items()?.get(key.parse::<usize>().ok()?)?,
                };
            }
            Some(value)
        };
        let in_any_case = || self.last(path, |own| own.eq_ignore_ascii_case(path));
        at(path).or_else(nested).or_else(in_any_case).unwrap_or(NULL)
    }

    pub fn has(&self, path: &str) -> bool {
        !self.get(path).is_null()
    }

    /// Whether the key is there, even with an unknown value.
    pub fn names(&self, key: &str) -> bool {
        self.entries().any(|entry| entry.0 == key)
    }

    /// The count at the first of `paths` that has a number.
    pub fn count<T: TryFrom<u64>>(&self, paths: &[&str]) -> Result<Option<T>, Skip> {
        let stated = paths.iter().find_map(|path| Some((self.get(path).number()?, path)));
        stated.map(|(number, path)| count(number, path)).transpose()
    }
}

/// Counters are written as floats, so `595.0` is a count.
pub(super) fn count<T: TryFrom<u64>>(number: f64, name: &str) -> Result<T, Skip> {
    let fault = |fault| Skip::Bad(format!("`{name}` {fault}").into());
    if number < 0.0 {
        Err(fault("holds a negative count"))
    } else if number.fract() != 0.0 {
        Err(fault("is not a whole number"))
    } else {
        // Low enough that sums over a record's lists cannot overflow.
        T::try_from(number as u64).ok().filter(|_| number <= 1e12).ok_or_else(|| fault("is too large"))
    }
}

/// The sum, when every term is known.
pub(super) fn total(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().try_fold(0u64, |sum, count| Some(sum.saturating_add(count?)))
}

/// The `YYYY-MM-DD` that an ISO time starts with.
pub(super) fn iso_date(time: &str) -> Option<&str> {
    time.get(..10).filter(|date| crate::table::is_day(date))
}

impl<'a> Visitor<'a> for &mut Record<'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some((key, value)) = map.next_entry::<Text, &RawValue>()? {
            self.entries.push((key.0, Json(value.get())));
        }
        Ok(())
    }
}

/// Turns the bare `NaN` and `Infinity` that Python writes into `null`.
pub(super) fn without_non_finite(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut mended, mut copied, mut at, mut in_string) = (String::new(), 0, 0, false);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' if in_string => at += 1,
            b'"' => in_string = !in_string,
            b'N' | b'I' | b'-' if !in_string => {
                let words = ["NaN", "Infinity", "-Infinity"];
                if let Some(word) = words.iter().find(|word| bytes[at..].starts_with(word.as_bytes())) {
                    mended.push_str(&text[copied..at]);
                    mended.push_str("null");
                    copied = at + word.len();
                    at = copied - 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    if copied == 0 { text.into() } else { (mended + &text[copied..]).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn non_finite_numbers_are_unknown_and_text_is_untouched() {
        let line = r#"{"a":NaN,"b":[-Infinity,-1],"c":"\"NaN\\","d":Infinity,"e":1e999}"#;
        let mended = r#"{"a":null,"b":[null,-1],"c":"\"NaN\\","d":null,"e":1e999}"#;
        assert_eq!(without_non_finite(line), mended);
        let numbers =
            Record::with_line(line, |it| Ok(["a", "b.0", "b.1", "e"].map(|key| it.get(key).number())));
        assert_eq!(numbers, Ok([None, None, Some(-1.0), None]));
    }

    #[test]
    fn unix_times_fall_on_the_right_day() {
        let dates =
            [86_399.9, 951_782_400.0, 1_735_689_599.0, 1_735_689_600.0].map(|it| unix_date(it).unwrap());
        assert_eq!(dates, ["1970-01-01", "2000-02-29", "2024-12-31", "2025-01-01"]);
    }
}
