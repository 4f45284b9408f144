//! One side of a comparison, and the metric that it is compared on.

use std::hash::Hash;

use serde::Serialize;

use super::levels::{self, commonest_batch};
use super::row::{Row, Rows, add, by_unit, split_by};
use super::study::Study;

/// What configs are compared on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// 1 + accepted / rounds.
    #[default]
    TokensPerRound,
    /// Decode tokens per second, as one user sees them.
    #[serde(rename = "decode_tokens_per_s")]
    Speed,
    /// Output tokens per second of the whole server, over all users.
    Throughput,
}

impl Metric {
    /// As `--metric` spells it.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::TokensPerRound => "tokens-per-round",
            Self::Speed => "speed",
            Self::Throughput => "throughput",
        }
    }

    /// Whether it is measured against the clock, and so compares across depths but not across loads.
    pub(crate) fn is_timed(self) -> bool {
        self != Self::TokensPerRound
    }

    /// Tokens and their cost, in rounds or seconds. A row without drafts makes one token a round.
    pub(super) fn sums(self, row: &Row) -> Option<[f64; 2]> {
        match self {
            Self::Speed => row.timed(),
            // It belongs to a whole run.
            Self::Throughput => None,
            Self::TokensPerRound if row.drafted_nothing() => Some([1.0; 2]),
            Self::TokensPerRound => row.kept().map(|[accepted, rounds]| [accepted + rounds, rounds]),
        }
    }
}

/// The rows of one side that have the metric, sorted by unit.
pub(crate) struct Arm<'a> {
    pub metric: Metric,
    pub rows: Rows<'a>,
    /// Those with an id, worked out once since an arm may be in many pairs.
    pub(super) prompts: Vec<Prompt>,
    /// For throughput, the tokens and seconds of each run.
    pub(super) runs: Vec<[f64; 2]>,
    /// Over all its rows, or as stated where it has none.
    pub level: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Prompt {
    pub unit: u32,
    /// It was run at several lengths or budgets.
    pub has_variants: bool,
    /// The metric's sums for an average repeat.
    pub average: [f64; 2],
}

impl<'a> Arm<'a> {
    /// `None` when the rows do not have the metric.
    pub fn of(study: &Study<'a>, all: Rows<'a>, metric: Metric) -> Option<Self> {
        let is_baseline = all.iter().all(|row| row.drafted_nothing());
        let batch = commonest_batch(study, &all);
        let sums_of = |row: &Row| {
            metric.sums(row).filter(|_| match metric {
                Metric::Speed | Metric::Throughput => row.batch == batch,
                Metric::TokensPerRound => is_baseline || !row.drafted_nothing(),
            })
        };
        let (mut kept, mut whole, mut prompts) = (0, [0.0; 2], Vec::with_capacity(by_unit(&all).count()));
        by_unit(&all).for_each(|unit| {
            let (mut repeats, mut sums, mut first, mut has_variants) = (0, [0.0; 2], None, false);
            for row in unit {
                let Some(own) = sums_of(row) else { continue };
                (repeats, sums) = (repeats + 1, add(sums, own));
                has_variants |= *first.get_or_insert(row.variant()) != row.variant();
            }
            (kept, whole) = (kept + repeats as usize, add(whole, sums));
            if repeats > 0 && unit[0].prompt.is_some() {
                let average = [sums[0] / f64::from(repeats), sums[1] / f64::from(repeats)];
                prompts.push(Prompt { unit: unit[0].unit, has_variants, average });
            }
        });
        let level = match metric {
            _ if kept > 0 => whole[0] / whole[1],
            Metric::Throughput => return None,
            Metric::Speed => levels::speed(study, &all)?.value,
            Metric::TokensPerRound => levels::tokens_per_round(study, &all)?.value,
        };
        let rows = if kept == all.len() { all } else { all.filtered(|row| sums_of(row).is_some()) };
        Some(Self { metric, rows, prompts, runs: vec![], level })
    }

    /// An arm for throughput, which has no prompts to pair and no parts.
    pub fn of_runs(rows: &'a [Row<'a>], runs: &[[f64; 2]]) -> Option<Self> {
        let [tokens, seconds] = runs.iter().copied().reduce(add)?;
        let (metric, rows, runs) = (Metric::Throughput, Rows::All(rows), runs.to_vec());
        Some(Self { metric, rows, prompts: vec![], runs, level: tokens / seconds })
    }

    /// An arm for the rows under each value of a key, in the key's order.
    pub fn split_by<K: Ord + Hash>(
        &self,
        study: &Study<'a>,
        key: impl Fn(&Row) -> Option<K>,
    ) -> Vec<(K, Self)> {
        let arm = |(key, rows)| Some((key, Self::of(study, Rows::Some(rows), self.metric)?));
        split_by(self.rows.iter(), |row| key(row)).into_iter().filter_map(arm).collect()
    }

    pub fn rows_of(&self, unit: u32) -> &[Row<'a>] {
        let start = self.rows.partition_point(|row| row.unit < unit);
        by_unit(&self.rows[start..]).next().unwrap_or_default()
    }
}
