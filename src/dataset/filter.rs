//! The conditions of `--where`.

use std::cmp::Ordering;

use foldhash::HashSet;

use super::key::{Key, Value};
use super::observation::Observation;
use super::store::Dataset;
use super::symbol::natural_order;
use super::words::{listed, quoted};
use crate::sorting::ShortList;

type Test = fn(Ordering) -> bool;

/// Longer signs first, so that `>=` is not read as `>`.
const SIGNS: [(&str, Test); 7] = [
    (">=", Ordering::is_ge),
    ("<=", Ordering::is_le),
    ("!=", Ordering::is_eq),
    ("==", Ordering::is_eq),
    ("=", Ordering::is_eq),
    (">", Ordering::is_gt),
    ("<", Ordering::is_lt),
];

pub(super) struct Condition {
    pub key: Key,
    /// The text after the sign, whole and then split at commas, each with its number if it is one.
    wanted: Vec<(String, Option<f64>)>,
    holds: Test,
    negated: bool,
}

impl Condition {
    pub fn parse(text: &str, dataset: &Dataset) -> Result<Self, String> {
        let malformed =
            || "expected a key, a sign and a value, as in `workload=code` or `prompt_tokens>=8000`";
        let (name, rest) = text.split_at(text.find(['<', '>', '=', '!']).ok_or_else(malformed)?);
        let &(sign, holds) = SIGNS.iter().find(|(sign, _)| rest.starts_with(sign)).ok_or_else(malformed)?;
        let value = rest[sign.len()..].trim();
        if name.trim().is_empty() || value.is_empty() {
            return Err(malformed().into());
        }
        let key = dataset.key(name.trim())?;
        if dataset.key_name(key) == "date" && value.contains(':') {
            return Err("only the day of a time stamp is kept; give a day, as in `date>=2026-10-01`".into());
        }
        let is_equality = !sign.starts_with(['<', '>']);
        let parts = value.split(',').filter(|_| is_equality);
        let wanted: Vec<_> = [value]
            .into_iter()
            .chain(parts)
            .map(|part| (part.trim().to_owned(), number(part.trim())))
            .collect();
        let is_numeric = |row| matches!(dataset.value(row, key), Value::Number(_));
        if wanted.iter().all(|it| it.1.is_none()) && dataset.observations.iter().any(is_numeric) {
            return Err(format!("{} holds numbers, and {} is not one", quoted(name.trim()), quoted(value)));
        }
        Ok(Self { key, wanted, holds, negated: sign == "!=" })
    }

    /// A row without the key passes only `!=`.
    pub fn passes(&self, row: &Observation, dataset: &Dataset) -> bool {
        self.wanted.iter().any(|wanted| self.compares(row, wanted, dataset)) != self.negated
    }

    /// A value in a list that no row has, which is most likely mistyped.
    pub fn unmatched(&self, dataset: &Dataset) -> Option<&str> {
        let is_found = |wanted| dataset.observations.iter().any(|row| self.compares(row, wanted, dataset));
        let (whole, parts) = self.wanted.split_first()?;
        let missing = parts.iter().find(|part| parts.len() > 1 && !is_found(part))?;
        (!is_found(whole)).then_some(&missing.0)
    }

    fn compares(&self, row: &Observation, (text, number): &(String, Option<f64>), dataset: &Dataset) -> bool {
        let value = dataset.value(row, self.key);
        let order = match (value, dataset.value_number(value), number) {
            (_, Some(have), Some(want)) => have.partial_cmp(want),
            (Value::Label(group), ..)
                if dataset.former_names.get(dataset.strings.get(group)) == Some(text) =>
            {
                Some(Ordering::Equal)
            }
            (Value::Label(symbol), ..) => Some(natural_order(dataset.strings.get(symbol), text)),
            (Value::Word(word), ..) => Some(word.cmp(text)),
            _ => None,
        };
        order.is_some_and(self.holds)
    }

    /// What the key holds, for a condition that no row meets.
    pub fn choices(&self, dataset: &Dataset) -> String {
        let values: HashSet<Value> =
            dataset.observations.iter().map(|row| dataset.value(row, self.key)).collect();
        let mut values: Vec<_> =
            values.into_iter().filter(|&it| it != Value::Unknown).map(|it| dataset.value_text(it)).collect();
        values.order_by(|a, b| natural_order(a, b));
        let name = quoted(dataset.key_name(self.key));
        match &values[..] {
            [first, .., last] if values.len() > 12 => {
                format!("{name} runs from {} to {}", quoted(first), quoted(last))
            }
            _ => format!("{name} holds {}", listed(values.iter().map(|value| quoted(value)), 12)),
        }
    }
}

/// Also `90%`, and `8k` for 8,000.
pub(super) fn number(text: &str) -> Option<f64> {
    let scaled = |suffix, factor: f64| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * factor);
    text.parse().ok().or_else(|| scaled('%', 0.01)).or_else(|| scaled('k', 1000.0)).filter(|x| x.is_finite())
}
