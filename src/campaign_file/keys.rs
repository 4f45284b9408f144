//! The keys of a campaign file, and the shapes of their values.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

pub(super) const KEYS: [&str; 29] = [
    "title",
    "intro",
    "summary",
    "figure",
    "figure_groups",
    "base",
    "paths",
    "inputs",
    "source",
    "where",
    "by",
    "group",
    "along",
    "cluster",
    "columns",
    "path",
    "strict",
    "traffic",
    "slo",
    "order",
    "labels",
    "commands",
    "sections",
    "notes",
    "templates",
    "confidence",
    "resamples",
    "seed",
    "run_noise",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Contents {
    pub title: Option<String>,
    pub intro: Option<String>,
    pub summary: Option<String>,
    pub figure: Option<Name>,
    pub figure_groups: OneOrMore,
    pub base: Option<Name>,
    pub paths: OneOrMore,
    pub inputs: BTreeMap<Name, OneOrMore>,
    pub source: Vec<Spanned<Source>>,
    #[serde(rename = "where")]
    pub conditions: OneOrMore,
    pub by: OneOrMore,
    pub group: OneOrMore,
    pub along: Option<String>,
    pub cluster: Option<String>,
    pub columns: BTreeMap<String, String>,
    pub path: Option<String>,
    pub strict: bool,
    pub traffic: Option<String>,
    pub slo: OneOrMore,
    pub order: Vec<Name>,
    pub labels: BTreeMap<Name, Name>,
    pub commands: BTreeMap<String, String>,
    pub sections: Option<Vec<Name>>,
    pub notes: BTreeMap<Name, String>,
    pub templates: Option<PathBuf>,
    pub confidence: Option<f64>,
    pub resamples: Option<usize>,
    pub seed: Option<u64>,
    pub run_noise: Option<f64>,
}

pub(super) const SOURCE_KEYS: [&str; 8] =
    ["files", "format", "rows", "table", "transpose", "columns", "set", "where"];

/// One `[[source]]` block.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Source {
    pub files: OneOrMore,
    pub format: Option<Name>,
    pub rows: Option<String>,
    pub table: Option<Spanned<usize>>,
    pub transpose: bool,
    pub columns: BTreeMap<Name, String>,
    pub set: BTreeMap<Name, toml::Value>,
    #[serde(rename = "where")]
    pub conditions: OneOrMore,
}

/// The keys of each `[[source]]` block, whatever they hold.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SourceKeys {
    pub source: Vec<BTreeMap<Name, IgnoredAny>>,
}

/// A string, with its place in the file.
pub(super) type Name = Spanned<String>;

/// A list of strings, or one string alone.
#[derive(Default)]
pub(super) struct OneOrMore(pub Vec<Name>);

/// A lone string has no span of its own, so it is given that of the whole value.
enum Shape {
    One(String),
    More(Vec<Name>),
}

impl<'de> Deserialize<'de> for OneOrMore {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let shape = Spanned::<Shape>::deserialize(deserializer)?;
        let span = shape.span();
        Ok(Self(match shape.into_inner() {
            Shape::One(text) => vec![Name::new(span, text)],
            Shape::More(items) => items,
        }))
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a string or a list of strings")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Shape, E> {
        Ok(Shape::One(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Shape, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Shape::More)
    }
}
