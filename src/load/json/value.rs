//! JSON objects read in place: a value is parsed only when asked for, so prompt and output text is never copied.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::dataset::{Skip, marks_unknown};
use crate::load::schema::columns::Rename;

/// The text of one valid JSON value. What is missing is `null`.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a>(&'a str);

const NULL: Json<'static> = Json("null");

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Json<'a> {
    /// Checks a whole document, which has been through [`mended`].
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
        (!self.is_nested()).then(|| self.cell()).filter(|text| !text.trim().is_empty())
    }

    /// Any value as a table's cell. What is missing is empty.
    pub fn cell(self) -> Cow<'a, str> {
        match self.0.as_bytes() {
            b"null" => "".into(),
            [b'"', inner @ .., _] if !inner.contains(&b'\\') => self.0[1..=inner.len()].into(),
            // Half a surrogate pair, from text cut in mid-character, stays in its escaped form.
            [b'"', ..] => serde_json::from_str::<Text>(self.0).map_or(self.0.into(), |text| text.0),
            _ => self.0.into(),
        }
    }

    pub fn is_nested(self) -> bool {
        self.0.starts_with(['[', '{'])
    }

    pub fn items(self) -> Option<Vec<Self>> {
        if !self.0.starts_with('[') {
            return None;
        }
        let items: Vec<&RawValue> = serde_json::from_str(self.0).ok()?;
        Some(items.into_iter().map(|item| Self(item.get())).collect())
    }

    pub fn object(self) -> Option<Object<'a>> {
        Object::parse(self.0)
    }
}

/// Finds the lines on which the values of one document start, when asked in order.
pub(crate) struct Lines<'a> {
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

#[derive(Clone, Default)]
pub(crate) struct Object<'a> {
    text: &'a str,
    entries: Vec<(Cow<'a, str>, Json<'a>)>,
    is_cut_short: bool,
}

/// A longer object holds measurements by their names.
const LONGEST_DESCRIPTION: usize = 256;

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (object, mut rest) = text.starts_with('{').then(|| Self::read(text))?;
        (!object.is_cut_short && rest.end().is_ok()).then_some(object)
    }

    /// The object that a text starts with, as far as it goes.
    pub(super) fn start_of(text: &'a str) -> Self {
        Self::read(text).0
    }

    fn read(text: &'a str) -> (Self, serde_json::Deserializer<serde_json::de::StrRead<'a>>) {
        let mut object = Self { text, entries: Vec::with_capacity(16), is_cut_short: false };
        let mut parser = serde_json::Deserializer::from_str(text);
        object.is_cut_short = parser.deserialize_map(&mut object).is_err();
        (object, parser)
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.entries.iter().map(|(key, value)| (key.as_ref(), *value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.entries.iter().map(|entry| entry.0.as_ref())
    }

    pub fn is_collection(&self) -> bool {
        self.entries.len() > LONGEST_DESCRIPTION
    }

    fn last(&self, fits: impl Fn(&str) -> bool) -> Option<Json<'a>> {
        self.entries.iter().rev().find(|entry| fits(&entry.0)).map(|entry| entry.1)
    }

    /// The value that a `--column` asks for.
    pub fn find(&self, rename: &Rename) -> Json<'a> {
        self.get(&rename.theirs).or(|| self.last(|key| rename.takes(key)).unwrap_or(NULL))
    }

    /// The value at a key, or at a dotted path such as `usage.prompt_tokens` or `choices.0.index`.
    pub fn get(&self, path: &str) -> Json<'a> {
        let at = |key: &str| self.last(|own| own == key);
        let nested = || {
            let (first, rest) = path.split_once('.')?;
            let mut value = at(first)?;
            for key in rest.split('.') {
                value = match value.object() {
                    Some(object) => object.get(key),
                    None => *value.items()?.get(key.parse::<usize>().ok()?)?,
                };
            }
            Some(value)
        };
        let in_any_case = || self.last(|own| own.eq_ignore_ascii_case(path));
        at(path).or_else(nested).or_else(in_any_case).unwrap_or(NULL)
    }

    pub fn has(&self, path: &str) -> bool {
        !self.get(path).is_null()
    }

    /// Whether the key is there, even with an unknown value.
    pub fn names(&self, key: &str) -> bool {
        self.entries().any(|entry| entry.0 == key)
    }

    /// The first of `paths` that has a number, with that number.
    fn first_number<'p>(&self, paths: &[&'p str]) -> Option<(f64, &'p str)> {
        paths.iter().find_map(|&path| Some((self.get(path).number()?, path)))
    }

    /// The count at the first of `paths` that has a number.
    pub fn count<T: TryFrom<u64>>(&self, paths: &[&str]) -> Result<Option<T>, Skip> {
        self.first_number(paths).map(|(number, path)| count(number, path)).transpose()
    }

    /// The same for a count that may be [marked as unknown](marks_unknown).
    pub fn count_if_known<T: TryFrom<u64>>(&self, paths: &[&str]) -> Result<Option<T>, Skip> {
        let known = self.first_number(paths).filter(|it| !marks_unknown(it.0));
        known.map(|(number, path)| count(number, path)).transpose()
    }
}

/// Counters are written as floats, so `595.0` is a count.
pub(crate) fn count<T: TryFrom<u64>>(number: f64, name: &str) -> Result<T, Skip> {
    let fault = |fault| Skip::Bad(format!("`{name}` {fault}").into());
    if number < 0.0 {
        Err(fault("holds a negative count"))
    } else if number.fract() != 0.0 {
        Err(fault("is not a whole number"))
    } else {
        // Low enough that sums over an object's lists cannot overflow.
        T::try_from(number as u64).ok().filter(|_| number <= 1e12).ok_or_else(|| fault("is too large"))
    }
}

/// The sum, when every term is known.
pub(crate) fn total(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().try_fold(0u64, |sum, count| Some(sum.saturating_add(count?)))
}

impl<'a> Visitor<'a> for &mut Object<'a> {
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
