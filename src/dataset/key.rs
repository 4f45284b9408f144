//! Columns and tags by name, for `--by`, `--group` and `--where`.

use super::observation::Observation;
use super::readings::Readings;
use super::settings;
use super::symbol::{Symbol, natural_order};
use super::words::{folded, listed, quoted};
use crate::sorting::ShortList;

/// What a row holds under a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Unknown,
    Label(Symbol),
    Word(&'static str),
    /// The bits of an `f64`, so that values can be hashed.
    Number(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Key {
    Column(&'static str, fn(&Observation) -> Value),
    Tag(Symbol),
    Total(Symbol),
}

fn label(symbol: Option<Symbol>) -> Value {
    symbol.map_or(Value::Unknown, Value::Label)
}

fn number(value: Option<impl Into<f64>>) -> Value {
    value.map_or(Value::Unknown, |value| Value::Number(value.into().to_bits()))
}

fn count(value: Option<u64>) -> Value {
    number(value.map(|value| value as f64))
}

fn ratio(above: Option<u64>, below: Option<u64>) -> Option<f64> {
    Some(above? as f64 / below.filter(|&below| below > 0)? as f64)
}

fn depth(row: &Observation) -> Value {
    let stated = row.depth.get().map(f64::from).or(row.drafted_nothing().then_some(0.0));
    number(stated.or(ratio(row.drafted.get(), row.rounds.get()).map(f64::round)))
}

const COLUMNS: [Key; 23] = [
    Key::Column("config", |row| label(row.config)),
    Key::Column("drafter", |row| label(row.drafter)),
    Key::Column("group", |row| label(row.group)),
    Key::Column("prompt", |row| label(row.prompt)),
    Key::Column("workload", |row| label(row.workload)),
    Key::Column("run", |row| label(row.run)),
    Key::Column("date", |row| label(row.date)),
    Key::Column("segment", |row| row.segment.map_or(Value::Unknown, |it| Value::Word(it.name()))),
    Key::Column("request", |row| label(row.request)),
    Key::Column("covers", |row| Value::Word(row.covers.name())),
    Key::Column("flags", |row| label(row.details().flags)),
    Key::Column("depth", depth),
    Key::Column("batch", |row| number(row.batch.get())),
    Key::Column("max_tokens", |row| number(row.details().max_tokens)),
    Key::Column("prompt_tokens", |row| number(row.prompt_tokens.get())),
    Key::Column("cached_tokens", |row| number(row.details().cached_tokens)),
    Key::Column("output_tokens", |row| count(row.output_tokens.get())),
    Key::Column("reasoning_tokens", |row| count(row.details().reasoning_tokens)),
    Key::Column("rounds", |row| count(row.rounds.get())),
    Key::Column("drafted", |row| count(row.drafted.get())),
    Key::Column("accepted", |row| count(row.accepted.get())),
    Key::Column("tokens_per_round", |row| {
        let counted = ratio(row.accepted.get(), row.rounds.get()).map(|accepted| 1.0 + accepted);
        number(counted.or(row.details().stated_tokens_per_round))
    }),
    Key::Column("acceptance_rate", |row| {
        number(ratio(row.accepted.get(), row.drafted.get()).or(row.details().stated_acceptance_rate))
    }),
];

impl Readings {
    /// The tags and totals, and those of the wanted columns that some row has.
    pub(crate) fn keys(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Key> {
        let used = |&key: &Key| {
            is_wanted(self.key_name(key)) && self.any(|row| self.value(row, key) != Value::Unknown)
        };
        let mut others = Vec::from_iter(self.tags.keys().into_iter().map(Key::Tag));
        others.extend(self.totals.keys().into_iter().map(Key::Total));
        others.order_by(|&a, &b| natural_order(self.key_name(a), self.key_name(b)));
        COLUMNS.into_iter().filter(used).chain(others).collect()
    }

    /// Finds a key whatever its case and punctuation, or says which there are.
    pub(crate) fn key(&self, name: &str) -> Result<Key, String> {
        let find = |name: &str| {
            let is_it = |other: &str| folded(other) == folded(name);
            self.keys(is_it).into_iter().find(|&key| is_it(self.key_name(key)))
        };
        let alias = || find(self.aliases.iter().find(|alias| folded(&alias.0) == folded(name))?.1);
        let setting = || self.keys(|_| false).into_iter().find(|&key| settings::is(self.key_name(key), name));
        find(name).or_else(alias).or_else(setting).ok_or_else(|| {
            let kept = self.keys(|_| true).into_iter().map(|key| self.key_name(key));
            let known = listed(kept.chain(self.private.iter().map(String::as_str)).map(quoted), 40);
            format!("the input has no column or tag {}; it has {known}", quoted(name))
        })
    }

    pub(crate) fn key_name(&self, key: Key) -> &str {
        match key {
            Key::Column(name, _) => name,
            Key::Tag(name) | Key::Total(name) => self.strings.get(name),
        }
    }

    pub(crate) fn value(&self, row: &Observation, key: Key) -> Value {
        match key {
            Key::Column(_, read) => read(row),
            Key::Tag(name) => label(self.tags.value(row.tags, name)),
            Key::Total(name) => number(self.totals.value(row.totals, name).map(|total| total.get())),
        }
    }

    pub(crate) fn value_text(&self, value: Value) -> String {
        match value {
            Value::Unknown => "unknown".into(),
            Value::Label(symbol) => self.strings.get(symbol).into(),
            Value::Word(word) => word.into(),
            // A depth is an f32, whose widening would print as 2.299999952316284.
            Value::Number(bits) => ((f64::from_bits(bits) * 1e4).round() / 1e4).to_string(),
        }
    }

    pub(crate) fn value_number(&self, value: Value) -> Option<f64> {
        match value {
            Value::Number(bits) => Some(f64::from_bits(bits)),
            Value::Label(symbol) => self.strings.get(symbol).parse().ok().filter(|x: &f64| x.is_finite()),
            Value::Unknown | Value::Word(_) => None,
        }
    }
}
