//! The shapes of a campaign file's keys, and the ways in which they get mistyped.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::dataset::words::{quoted, suggestion};

const KEYS: [&str; 19] = [
    "title",
    "intro",
    "base",
    "paths",
    "inputs",
    "where",
    "by",
    "group",
    "columns",
    "strict",
    "order",
    "labels",
    "sections",
    "notes",
    "templates",
    "confidence",
    "resamples",
    "seed",
    "run_noise",
];

/// Where the first unknown key is, and what was probably meant.
pub(super) fn mistyped(keys: BTreeMap<Spanned<String>, IgnoredAny>) -> Option<(usize, String)> {
    let key = keys
        .into_keys()
        .filter(|key| !KEYS.contains(&key.get_ref().as_str()))
        .min_by_key(|key| key.span().start)?;
    Some((
        key.span().start,
        format!("there is no key {}; {}", quoted(key.get_ref()), suggestion(key.get_ref(), "key", &KEYS)),
    ))
}

/// A list of strings, or one string alone.
pub(super) struct OneOrMore<T>(pub Vec<T>);

impl<T> Default for OneOrMore<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// A lone string, which has no span of its own until it is given that of the whole value.
pub(super) trait Item<'de>: Deserialize<'de> {
    fn at(text: String, span: std::ops::Range<usize>) -> Self;
}

impl Item<'_> for String {
    fn at(text: String, _: std::ops::Range<usize>) -> Self {
        text
    }
}

impl Item<'_> for Spanned<String> {
    fn at(text: String, span: std::ops::Range<usize>) -> Self {
        Self::new(span, text)
    }
}

enum Shape<T> {
    One(String),
    More(Vec<T>),
}

impl<'de, T: Item<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let shape = Spanned::<Shape<T>>::deserialize(deserializer)?;
        let span = shape.span();
        Ok(Self(match shape.into_inner() {
            Shape::One(text) => vec![T::at(text, span)],
            Shape::More(items) => items,
        }))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Shape<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor(PhantomData))
    }
}

struct ShapeVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ShapeVisitor<T> {
    type Value = Shape<T>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a string or a list of strings")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        String::deserialize(StrDeserializer::new(text)).map(Shape::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Shape::More)
    }
}
