//! vLLM's counters, by series name and label set.

use std::collections::BTreeMap;

use super::drafts::{Drafts, RESET};
use crate::dataset::Skip;
use crate::load::json::{Object, count};

pub(crate) const ROUNDS: &str = "vllm:spec_decode_num_drafts_total";
pub(crate) const DRAFTED: &str = "vllm:spec_decode_num_draft_tokens_total";
pub(crate) const ACCEPTED: &str = "vllm:spec_decode_num_accepted_tokens_total";
pub(crate) const PER_POSITION: &str = "vllm:spec_decode_num_accepted_tokens_per_pos_total";

/// Sorted, so that the order in which they were written does not matter.
type Labels = Vec<(String, String)>;

/// Values by name and labels. NaN is a series whose value is unknown.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counters(BTreeMap<String, BTreeMap<Labels, f64>>);

impl Counters {
    pub fn from_record(record: &Object) -> Self {
        let mut counters = Self::default();
        record.entries().for_each(|(series, value)| counters.insert(series, value.number()));
        counters
    }

    /// `series` is `name` or `name{label="value",...}`.
    pub fn insert(&mut self, series: &str, value: Option<f64>) {
        self.replace(series, value.unwrap_or(f64::NAN));
    }

    /// Inserts, and gives the value that the series had.
    pub fn replace(&mut self, series: &str, value: f64) -> Option<f64> {
        let (name, labels) = series.split_once('{').unwrap_or((series, ""));
        self.0.entry(name.trim().into()).or_default().insert(parse_labels(labels), value)
    }

    /// Makes a name known, so that its series count from zero.
    pub fn declare(&mut self, name: &str) {
        self.0.entry(name.into()).or_default();
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn series(&self, name: &str) -> impl Iterator<Item = (&Labels, f64)> + use<'_> {
        self.0.get(name).into_iter().flatten().map(|(labels, &value)| (labels, value))
    }

    /// The change in each label set. It is taken before any sum, where one engine's gain could hide
    /// another's restart. A name that `before` lacks altogether has no known change.
    pub fn since(&self, before: &Self) -> Result<Self, Skip> {
        // Positions appear when a draft first reaches them, so a fresh server has none.
        let fresh = (before.sum(ACCEPTED) == Some(0.0)).then(BTreeMap::new);
        let mut change = Self::default();
        for (name, now) in &self.0 {
            let Some(then) = before.0.get(name).or(fresh.as_ref().filter(|_| name == PER_POSITION)) else {
                continue;
            };
            let value = |sets: &BTreeMap<Labels, f64>, labels| sets.get(labels).copied().unwrap_or(0.0);
            let sets = now.keys().chain(then.keys());
            let sets = sets.map(|labels| (labels.clone(), value(now, labels) - value(then, labels)));
            change.0.insert(name.clone(), sets.collect());
        }
        change.checked_as_change()
    }

    /// Refuses a change in which a counter fell. Gauges may fall.
    pub fn checked_as_change(self) -> Result<Self, Skip> {
        let counters = self.0.iter().filter(|(name, _)| name.ends_with("_total"));
        let fell = counters.flat_map(|(_, sets)| sets.values()).any(|&change| change < 0.0);
        if fell { Err(RESET) } else { Ok(self) }
    }

    /// A whole name, summed over its label sets.
    pub fn sum(&self, name: &str) -> Option<f64> {
        Some(self.0.get(name)?.values().sum::<f64>()).filter(|sum| !sum.is_nan())
    }

    pub fn count<T: TryFrom<u64>>(&self, name: &str) -> Result<Option<T>, Skip> {
        self.sum(name).map(|sum| count(sum, name)).transpose()
    }

    pub fn mentions_speculation(&self) -> bool {
        self.0.keys().any(|name| name.contains("spec_decode"))
    }

    pub fn drafts(&self) -> Result<Drafts, Skip> {
        let positions = self.0.get(PER_POSITION).into_iter().flatten().filter_map(|(labels, &value)| {
            let position = labels.iter().find(|label| label.0 == "position")?;
            Some((position.1.as_str(), Some(value).filter(|value| !value.is_nan())))
        });
        Ok(Drafts {
            rounds: self.count(ROUNDS)?,
            drafted: self.count(DRAFTED)?,
            accepted: self.count(ACCEPTED)?,
            per_position: Drafts::positions(positions, PER_POSITION)?,
        })
    }
}

/// Values keep their escapes, since they are only compared.
fn parse_labels(mut text: &str) -> Labels {
    let mut labels = Labels::new();
    while let Some((key, rest)) = text.split_once('=') {
        let rest = rest.trim_start();
        let (value, after) = match rest.strip_prefix('"') {
            Some(rest) => {
                let mut escaped = false;
                let closes = |c| {
                    let closes = c == '"' && !escaped;
                    escaped = c == '\\' && !escaped;
                    closes
                };
                rest.split_once(closes).unwrap_or((rest, ""))
            }
            None => rest.split_once([',', '}']).unwrap_or((rest, "")),
        };
        labels.push((key.trim_matches([',', ' ']).into(), value.into()));
        text = after;
    }
    labels.sort();
    labels
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counters(series: &[(&str, &str, f64)]) -> Counters {
        let mut counters = Counters::default();
        series
            .iter()
            .for_each(|(name, labels, value)| counters.insert(&format!("{name}{labels}"), Some(*value)));
        counters
    }

    #[test]
    fn a_restart_is_not_hidden_by_another_engines_gain() {
        let engines = |a, b| counters(&[(ROUNDS, r#"{engine="0"}"#, a), (ROUNDS, r#"{engine="1"}"#, b)]);
        assert_eq!(engines(900.0, 60.0).since(&engines(100.0, 50.0)).unwrap().sum(ROUNDS), Some(810.0));
        assert_eq!(engines(900.0, 5.0).since(&engines(100.0, 50.0)).unwrap_err(), RESET);
        let one_gone = counters(&[(ROUNDS, r#"{engine="0"}"#, 900.0)]);
        assert_eq!(one_gone.since(&engines(100.0, 50.0)).unwrap_err(), RESET);
    }

    #[test]
    fn a_missing_snapshot_is_not_zero_and_a_gauge_may_fall() {
        let after = counters(&[(ROUNDS, "", 900.0), ("vllm:num_requests_running", "", 0.0)]);
        let change = after.since(&counters(&[("vllm:num_requests_running", "", 4.0)])).unwrap();
        assert_eq!(change.sum(ROUNDS), None);
    }

    #[test]
    fn positions_come_from_their_label_alone() {
        let before =
            counters(&[(ACCEPTED, "", 3.0), (PER_POSITION, r#"{position="0",m="a\",position=\"7"}"#, 3.0)]);
        let after = counters(&[
            (ACCEPTED, "", 20.0),
            (PER_POSITION, r#"{m="a\",position=\"7", position="0"}"#, 13.0),
            (PER_POSITION, r#"{m="b",position="0"}"#, 5.0),
            (PER_POSITION, r#"{m="b",position="2"}"#, 2.0),
            (PER_POSITION, "", 20.0),
        ]);
        let drafts = after.since(&before).unwrap().drafts().unwrap();
        assert_eq!((drafts.accepted, drafts.per_position), (Some(17), vec![15, 0, 2]));
    }
}
