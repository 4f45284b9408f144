//! What readers state: every observation, with the strings, tags, totals and sources that they refer to.

use std::collections::BTreeSet;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::observation::Observation;
use super::observation::SourceId;
use super::pairs::{TagSet, Tags, TotalSet, Totals};
use super::source::{Finding, PassedOver, Source};
use super::symbol::{Strings, Symbol, natural_order};
use crate::sorting::ShortList;

/// What one thread takes at a time, in a pass over all rows.
pub(crate) const BLOCK_ROWS: usize = 1 << 14;

/// What a server instance says of its prefix cache.
#[derive(Clone, Debug)]
pub(crate) struct CacheSnapshot {
    pub instance: String,
    /// Queries and hits, or why they are unknown.
    pub counts: Result<(u64, u64), String>,
}

/// What the files hold. It is `pub` only because a dataset derefs to it; nothing in it is.
#[derive(Clone, Debug, Default)]
#[allow(unnameable_types)]
pub struct Readings {
    pub(crate) observations: Vec<Observation>,
    /// What is known of each request that failed. One that covers a run stands for a run that finished none.
    pub(crate) failed: Vec<Observation>,
    pub(crate) caches: Vec<CacheSnapshot>,
    pub(crate) strings: Strings,
    pub(crate) tags: Tags,
    pub(crate) totals: Totals,
    pub(crate) sources: Vec<Source>,
    pub(crate) passed_over: Vec<PassedOver>,
    pub(crate) findings: Vec<Finding>,
    /// An input's own name for a column, and ours, so that `--where` takes either.
    pub(crate) aliases: Vec<(String, &'static str)>,
    /// The tags that a header or `--column` marks as such.
    pub(crate) marked: BTreeSet<String>,
    /// The tags that the plan left out as private. Naming one would keep it.
    pub(crate) private: Vec<String>,
}

impl Readings {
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

    /// Adds the rows and remarks of `part`, whose one source is a file, or the next piece of one.
    pub(crate) fn absorb(&mut self, mut part: Self, source: SourceId) {
        let symbols = self.strings.intern_all(&part.strings);
        let ours = |symbol: Symbol| symbols[symbol.index()];
        let tags = self.tags.append_all(&part.tags, |key, value| (ours(key), ours(value)));
        let totals = self.totals.intern_all(&part.totals, |key, value| Some((ours(key), value)));
        for row in part.observations.iter_mut().chain(&mut part.failed) {
            (row.source, row.tags, row.totals) = (source, tags[row.tags.index()], totals[row.totals.index()]);
            row.for_each_label(|label| *label = label.map(ours));
        }
        self.observations.append(&mut part.observations);
        self.failed.append(&mut part.failed);
        part.sources.into_iter().for_each(|part| self.source_mut(source).absorb(part));
        part.aliases.iter().for_each(|(theirs, ours)| self.add_alias(theirs, ours));
        self.marked.extend(part.marked);
        self.findings.extend(part.findings);
        self.caches.extend(part.caches);
        self.passed_over.extend(part.passed_over);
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
            .par_chunks(BLOCK_ROWS)
            .map(of_part)
            .collect::<Vec<HashSet<T>>>()
            .into_iter()
            .flatten()
            .collect()
    }

    /// How many rows give each value.
    pub(crate) fn counts<T: Copy + Eq + Hash + Send>(
        &self,
        value: impl Fn(&Observation) -> T + Sync,
    ) -> HashMap<T, usize> {
        let of_block = |rows: &[Observation]| {
            let mut counts = HashMap::<T, usize>::default();
            for same in rows.chunk_by(|a, b| value(a) == value(b)) {
                *counts.entry(value(&same[0])).or_default() += same.len();
            }
            counts
        };
        let mut all = HashMap::default();
        for (value, count) in
            Vec::from_par_iter(self.observations.par_chunks(BLOCK_ROWS).map(of_block)).into_iter().flatten()
        {
            *all.entry(value).or_default() += count;
        }
        all
    }

    /// Whether some row passes the test.
    pub(crate) fn any(&self, test: impl Fn(&Observation) -> bool + Sync) -> bool {
        self.observations.par_chunks(BLOCK_ROWS).any(|rows| rows.iter().any(&test))
    }

    pub(crate) fn has_cache_counts(&self) -> bool {
        self.caches.iter().any(|snapshot| snapshot.counts.is_ok())
    }

    pub(crate) fn source(&self, id: SourceId) -> &Source {
        &self.sources[id.0 as usize]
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

    pub(crate) fn tag(&self, row: &Observation, key: &str) -> Option<&str> {
        Some(self.strings.get(self.tags.value(row.tags, self.strings.find(key)?)?))
    }

    /// A set of totals with more of them, which replace those of the same names.
    pub(crate) fn with_totals(&mut self, set: TotalSet, totals: &[(&str, f64)]) -> TotalSet {
        let mut pairs = self.totals.pairs(set).to_vec();
        for &(name, value) in totals {
            let name = self.strings.intern(name);
            pairs.retain(|pair| pair.0 != name);
            pairs.push((name, value.into()));
        }
        self.totals.intern(&pairs)
    }

    /// A figure that the source states for a row's whole run.
    pub(crate) fn total(&self, row: &Observation, name: &str) -> Option<f64> {
        let mut pairs = self.totals.pairs(row.totals).iter();
        pairs.find(|pair| self.strings.get(pair.0) == name).map(|pair| pair.1.get())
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
