//! The dataset: every observation, with the strings, tags and sources that they refer to.

use std::collections::BTreeMap;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::observation::Observation;
use super::source::{Finding, PassedOver, Source, SourceId};
use super::symbol::{Strings, Symbol, natural_order};
use super::tags::{TagSet, Tags};
use super::traffic::Traffic;
use crate::sorting::ShortList;

/// What a server instance says of its prefix cache.
#[derive(Clone, Debug)]
pub(crate) struct CacheSnapshot {
    pub instance: String,
    /// Queries and hits, or why they are unknown.
    pub counts: Result<(u64, u64), String>,
}

/// One of the things that the rows of a group have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct GroupPart {
    pub key: String,
    pub value: String,
    /// As it stands in the group's name.
    pub shown: String,
}

/// Where a setting came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    File,
    Path,
    /// `--path`.
    Flag,
}

/// Measurements read from files, ready to be analysed or exported.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    pub(crate) observations: Vec<Observation>,
    pub(crate) caches: Vec<CacheSnapshot>,
    pub(crate) strings: Strings,
    pub(crate) tags: Tags,
    pub(crate) sources: Vec<Source>,
    pub(crate) passed_over: Vec<PassedOver>,
    pub(crate) findings: Vec<Finding>,
    /// An input's own name for a column, and ours, so that `--where` takes either.
    pub(crate) aliases: Vec<(String, &'static str)>,
    /// What `--cluster` names: a key, or `none`.
    pub(crate) cluster: Option<String>,
    /// The keys that the groups were split on.
    pub(crate) grouped_by: Vec<String>,
    /// The tags that the layout found to be conditions, beside those that are known to be.
    pub(crate) conditions: Vec<Symbol>,
    /// The settings that did not come from the files' contents.
    pub(crate) origins: BTreeMap<String, Origin>,
    /// The name that a group had before the layout told conditions apart. A campaign file may quote it.
    pub(crate) former_names: BTreeMap<String, String>,
    /// What each group's name stands for.
    pub(crate) groups: HashMap<Symbol, Vec<GroupPart>>,
    /// The inputs and flags that give this dataset again, without the folders above the inputs.
    pub(crate) arguments: Vec<String>,
    /// The config that a comparison starts from, unless another is named.
    pub(crate) base: Option<String>,
    /// What a report calls configs and groups, and which configs it lists first.
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) order: Vec<String>,
    /// What `--traffic` asks about.
    pub(crate) traffic: Option<Traffic>,
    /// Where the sources are, so that no output replaces one.
    pub(crate) files: Vec<std::path::PathBuf>,
}

impl Dataset {
    /// Keeps a row, or counts it against its source when its counts are impossible.
    pub(crate) fn push(&mut self, row: Observation) {
        match row.check() {
            Ok(()) => self.push_checked(row),
            Err(reason) => self.source_mut(row.source).reject(row.line, reason),
        }
    }

    /// Keeps a row that has passed [`Observation::check`].
    pub(crate) fn push_checked(&mut self, row: Observation) {
        self.source_mut(row.source).observations += 1;
        self.observations.push(row);
    }

    /// The places of one source's rows, while the rows are in order of source.
    pub(crate) fn rows_of(&self, source: usize) -> std::ops::Range<usize> {
        let start = |source| self.observations.partition_point(|row| (row.source.0 as usize) < source);
        start(source)..start(source + 1)
    }

    /// Leaves out each row for which there is a reason, and counts it against its source.
    pub(crate) fn leave_out<'r>(&mut self, mut reason: impl FnMut(&Observation) -> Option<&'r str>) {
        self.observations.retain(|row| {
            let Some(reason) = reason(row) else { return true };
            let source = &mut self.sources[row.source.0 as usize];
            source.observations = source.observations.saturating_sub(1);
            source.leave_out(row.line, reason);
            false
        });
    }

    /// The different values that the rows give, in no order.
    pub(crate) fn distinct<T: Copy + Eq + Hash + Send>(
        &self,
        value: impl Fn(&Observation) -> T + Sync,
    ) -> HashSet<T> {
        let of_part = |rows: &[Observation]| {
            let (mut values, mut last) = (HashSet::default(), None);
            for value in rows.iter().map(&value) {
                if last.replace(value) != Some(value) && !values.contains(&value) {
                    values.insert(value);
                }
            }
            values
        };
        self.observations
            .par_chunks(1 << 14)
            .map(of_part)
            .collect::<Vec<HashSet<T>>>()
            .into_iter()
            .flatten()
            .collect()
    }

    /// Whether some row passes the test.
    pub(crate) fn any(&self, test: impl Fn(&Observation) -> bool + Sync) -> bool {
        self.observations.par_chunks(1 << 14).any(|rows| rows.iter().any(&test))
    }

    pub(crate) fn has_cache_counts(&self) -> bool {
        self.caches.iter().any(|snapshot| snapshot.counts.is_ok())
    }

    pub(crate) fn source_mut(&mut self, id: SourceId) -> &mut Source {
        &mut self.sources[id.0 as usize]
    }

    pub(crate) fn add_source(&mut self, source: Source) -> SourceId {
        self.sources.push(source);
        SourceId(self.sources.len() as u32 - 1)
    }

    /// Interns a label. An empty one is unknown.
    pub(crate) fn label(&mut self, text: &str) -> Option<Symbol> {
        let text = text.trim();
        (!text.is_empty()).then(|| self.strings.intern(text))
    }

    /// The text of a label; empty when unknown.
    pub(crate) fn text(&self, label: Option<Symbol>) -> &str {
        label.map_or("", |symbol| self.strings.get(symbol))
    }

    /// What a report calls a config or a group.
    pub(crate) fn labelled<'a>(&'a self, name: &'a str) -> &'a str {
        self.labels
            .get(name)
            .or_else(|| self.labels.get(self.former_names.get(name)?))
            .map_or(name, String::as_str)
    }

    /// Interns tags, without those whose value is empty.
    pub(crate) fn tag_set(&mut self, pairs: &[(&str, &str)]) -> TagSet {
        let pairs: Vec<_> =
            pairs.iter().filter_map(|(key, value)| Some((self.label(key)?, self.label(value)?))).collect();
        self.tags.intern(&pairs)
    }

    /// A set of tags with one more.
    pub(crate) fn with_tag(&mut self, set: TagSet, key: &str, value: &str) -> TagSet {
        let Some(pair) = self.label(key).zip(self.label(value)) else { return set };
        let others = self.tags.pairs(set).iter().copied().filter(|other| other.0 != pair.0);
        let pairs = Vec::from_iter(others.chain([pair]));
        self.tags.intern(&pairs)
    }

    /// Changes every row's tags, each different set once.
    pub(crate) fn change_tags(&mut self, mut change: impl FnMut(&mut Vec<(Symbol, Symbol)>, &mut Strings)) {
        let (old, mut changed) = (std::mem::take(&mut self.tags), HashMap::default());
        for row in &mut self.observations {
            row.tags = *changed.entry(row.tags).or_insert_with(|| {
                let mut pairs = old.pairs(row.tags).to_vec();
                change(&mut pairs, &mut self.strings);
                self.tags.intern(&pairs)
            });
        }
    }

    pub(crate) fn note_origin(&mut self, key: &str, origin: Origin) {
        if !self.origins.contains_key(key) {
            self.origins.insert(key.into(), origin);
        }
    }

    pub(crate) fn tag(&self, row: &Observation, key: &str) -> Option<&str> {
        Some(self.strings.get(self.tags.value(row.tags, self.strings.find(key)?)?))
    }

    pub(crate) fn add_alias(&mut self, theirs: &str, ours: &'static str) {
        if theirs != ours && !self.aliases.iter().any(|alias| alias.0 == theirs) {
            self.aliases.push((theirs.to_owned(), ours));
        }
    }

    /// Every tag key in use, in natural order.
    pub(crate) fn tag_keys(&self) -> Vec<Symbol> {
        let mut keys = self.tags.keys();
        keys.order_by(|&a, &b| natural_order(self.strings.get(a), self.strings.get(b)));
        keys
    }

    pub(crate) fn add_flag(&mut self, index: usize, flag: &str) {
        let flags = format!("{};{flag}", self.text(self.observations[index].details().flags));
        self.observations[index].details_mut().flags = self.label(flags.trim_start_matches(';'));
    }

    pub(crate) fn has_flag(&self, row: &Observation, flag: &str) -> bool {
        let flags = row.details().flags;
        flags.is_some_and(|flags| self.strings.get(flags).split(';').any(|word| word == flag))
    }
}
