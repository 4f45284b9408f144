//! What the user says of the input.

use std::collections::{BTreeMap, BTreeSet};

use super::description::Description;
use super::source::discover::Found;
use super::source::progress::Progress;
use crate::dataset::words::{folded, quoted};
use crate::error::Error;

/// How inputs are read, and which rows form which configs. Start from `LoadOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Pairs of draftfit's name for a column and the input's, as in `--column rounds=n_steps`.
    pub columns: Vec<(String, String)>,
    /// The columns or tags that make a config, as in `--by`.
    pub by: Vec<String>,
    /// The columns or tags that make a group, as in `--group`. Empty chooses; `none` pools.
    pub group: Vec<String>,
    /// A numeric setting to draw as an ordered axis, such as a checkpoint, as in `--along`.
    pub along: Option<String>,
    /// Conditions that every row must meet, as in `--where`.
    pub conditions: Vec<String>,
    /// Which part of each file's path is which setting, as in `--path '{model}+{config}.json'`.
    pub path: Option<String>,
    /// The column or tag whose values tell which prompts belong together, as in `--cluster`. `None` looks for the
    /// usual names, and `none` takes every prompt by itself.
    pub cluster: Option<String>,
    /// A file of requests to predict for, or one point such as `prompt_tokens=32k,reasoning_share=80%`, as in `--traffic`.
    pub traffic: Option<String>,
    /// Makes a bad row an error, where it would be left out and counted.
    pub strict: bool,
    /// The config that the user named as the base.
    pub(crate) base: Option<String>,
    /// There will be a base, so no baseline need be found by the words of its path.
    pub(crate) has_base: bool,
    /// The `[[source]]` blocks of a campaign file.
    pub(crate) sources: Vec<Description>,
    /// For each key that a campaign file gave, its file and line.
    pub(crate) places: BTreeMap<&'static str, String>,
    /// The input's names in `columns` that the traffic has, and so no other file need have.
    pub(crate) used_elsewhere: BTreeSet<String>,
    /// The names that `--slo` sets limits on, which readers keep as figures of their rows.
    pub(crate) figures: Vec<String>,
    pub(crate) progress: Progress,
}

impl LoadOptions {
    fn tested(&self) -> impl Iterator<Item = &str> {
        let conditions =
            self.conditions.iter().chain(self.sources.iter().flat_map(|source| &source.conditions));
        conditions.filter_map(|condition| condition.split(['<', '>', '=', '!']).next())
    }

    /// The keys that the options name, which readers keep whatever they look like.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.by
            .iter()
            .chain(&self.group)
            .chain(&self.cluster)
            .chain(&self.along)
            .map(String::as_str)
            .chain(self.tested())
    }

    pub(crate) fn names(&self, key: &str) -> bool {
        self.keys().any(|named| folded(named) == folded(key))
    }

    /// Whether the user asked for a key's values as they are. `group` does not, since draftfit itself suggests it.
    pub(crate) fn reveals(&self, key: &str) -> bool {
        self.by
            .iter()
            .chain(&self.along)
            .map(String::as_str)
            .chain(self.tested())
            .any(|named| folded(named) == folded(key))
    }

    /// Whether they may split or leave out rows.
    pub(crate) fn selects(&self) -> bool {
        self.keys().next().is_some()
    }

    /// The block that names a file.
    pub(crate) fn description(&self, file: &Found) -> Option<&Description> {
        self.sources.get(file.listing.as_ref()?.block)
    }

    /// The error for a mistake in one option, whether a flag or a campaign file gave it. `value` may be empty.
    pub(crate) fn fault(&self, key: &str, value: &str, cause: &str) -> Error {
        let value = if value.is_empty() { String::new() } else { format!(" {}", quoted(value)) };
        Error::Usage(match self.places.get(key) {
            Some(place) => format!("{place}: `{key}`{value}: {cause}"),
            None => format!("--{key}{value}: {cause}"),
        })
    }

    /// The error for a mistake in what was said of one file.
    pub(crate) fn file_fault(&self, file: &Found, cause: &str) -> Error {
        match self.description(file) {
            Some(source) => source.fault(cause),
            None => self.fault("path", self.path.as_deref().unwrap_or_default(), cause),
        }
    }

    pub(crate) fn flags(&self) -> Vec<String> {
        let keys = [("--by", &self.by), ("--group", &self.group)].into_iter().filter(|it| !it.1.is_empty());
        let columns = self.columns.iter().map(|(ours, theirs)| ("--column", format!("{ours}={theirs}")));
        let conditions = self.conditions.iter().map(|condition| ("--where", condition.clone()));
        let path = self.path.iter().map(|pattern| ("--path", pattern.clone()));
        let cluster = self.cluster.iter().map(|key| ("--cluster", key.clone()));
        let along = self.along.iter().map(|key| ("--along", key.clone()));
        let flags = columns
            .chain(path)
            .chain(cluster)
            .chain(keys.map(|(flag, keys)| (flag, keys.join(","))))
            .chain(along)
            .chain(conditions);
        flags.flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }
}
