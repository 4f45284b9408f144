//! An observation as the model sees it: with its unit of resampling and its depth setting.

use std::hash::Hash;
use std::ops::Deref;

use foldhash::HashMap;

pub(crate) use crate::dataset::FEWEST_UNITS;
use crate::dataset::{Covers, Observation};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub observation: &'a Observation,
    /// The prompt, shared between configs. Without one: the request, the run or a block of log lines.
    pub unit: u32,
    /// The depth that the drafter was set to; `None` when unknown or when the drafter picks it.
    pub setting: Option<f32>,
    /// How many of `output_tokens` came from prefill, which `decode_s` does not cover: one for each request.
    pub first_tokens: u32,
}

impl Deref for Row<'_> {
    type Target = Observation;

    fn deref(&self) -> &Observation {
        self.observation
    }
}

/// Some rows of a config. They are copied only when they are not all of them.
pub(crate) enum Rows<'a> {
    All(&'a [Row<'a>]),
    Some(Vec<Row<'a>>),
}

impl<'a> Rows<'a> {
    pub fn filtered(self, keeps: impl Fn(&Row) -> bool) -> Self {
        let keeps_all = self.iter().all(&keeps);
        if keeps_all { self } else { Self::Some(self.iter().copied().filter(keeps).collect()) }
    }
}

impl<'a> Deref for Rows<'a> {
    type Target = [Row<'a>];

    fn deref(&self) -> &[Row<'a>] {
        match self {
            Self::All(rows) => rows,
            Self::Some(rows) => rows,
        }
    }
}

impl Row<'_> {
    /// Accepted tokens and rounds, for a row that speculated.
    pub fn kept(&self) -> Option<[f64; 2]> {
        self.accepted_and_rounds().map(|(accepted, rounds)| [accepted as f64, rounds as f64])
    }

    /// Accepted and drafted tokens, for a row that speculated.
    pub fn kept_of_drafted(&self) -> Option<[f64; 2]> {
        Some([self.accepted.get()? as f64, self.drafted.get().filter(|&drafted| drafted > 0)? as f64])
    }

    /// Output tokens that came from decoding, where the source counts them.
    pub fn decoded_tokens(&self) -> Option<f64> {
        Some(self.output_tokens.get()?.saturating_sub(self.first_tokens.into()) as f64)
    }

    /// Decoded tokens and the seconds that they took. A prompt or a repeat with only a speed counts as one second of it, so
    /// several give their plain mean.
    pub fn timed(&self) -> Option<[f64; 2]> {
        let tokens =
            self.decoded_tokens().or_else(|| Some((self.rounds.get()? + self.accepted.get()?) as f64));
        let stated = || {
            Some([
                self.details()
                    .stated_tokens_per_s
                    .filter(|_| if self.is_request() { self.prompt } else { self.run }.is_some())?,
                1.0,
            ])
        };
        let pair = tokens.zip(self.decode_s.get()).map(<[f64; 2]>::from).or_else(stated);
        pair.filter(|pair| pair.iter().all(|&x| x > 0.0))
    }

    /// Accepted tokens and every decode step, with a draft or without.
    pub fn kept_in_steps(&self) -> Option<[f64; 2]> {
        let accepted = self.accepted.get()? as f64;
        // A stop token can cut the last round short, which would leave fewer steps than rounds.
        let steps = (self.decoded_tokens()? - accepted).max(self.rounds.get().unwrap_or(0) as f64);
        (steps > 0.0).then_some([accepted, steps])
    }

    /// Draft tokens a round, as measured, else as set.
    pub fn draft_length(&self) -> Option<f64> {
        let measured = || Some(self.drafted.get()? as f64 / self.accepted_and_rounds()?.1 as f64);
        measured().or(self.setting.map(f64::from))
    }

    /// Draft tokens and rounds, for a row that speculated at a known draft length.
    pub fn drafted_in_rounds(&self) -> Option<[f64; 2]> {
        let [_, rounds] = self.kept()?;
        Some([self.draft_length()? * rounds, rounds])
    }

    /// Cached tokens and prompt tokens.
    pub fn cached_of_prompt(&self) -> Option<[f64; 2]> {
        Some(
            [self.details().cached_tokens?, self.prompt_tokens.get().filter(|&tokens| tokens > 0)?]
                .map(f64::from),
        )
    }

    /// The prompt length and the budget, which distinguish the requests of one prompt id.
    pub fn variant(&self) -> (Option<u32>, Option<u32>) {
        (self.prompt_tokens.get(), self.details().max_tokens)
    }

    pub fn is_request(&self) -> bool {
        matches!(self.covers, Covers::Request | Covers::Batch)
    }
}

pub(crate) fn add<const N: usize>(left: [f64; N], right: [f64; N]) -> [f64; N] {
    std::array::from_fn(|column| left[column] + right[column])
}

/// The sum over the rows that have the quantity, unless none has.
pub(crate) fn total<'a, const N: usize>(
    rows: &[Row<'a>],
    quantity: impl Fn(&Row<'a>) -> Option<[f64; N]>,
) -> Option<[f64; N]> {
    rows.iter().filter_map(quantity).reduce(add)
}

/// Rows sorted by unit, one unit at a time.
pub(crate) fn by_unit<'r, 'a>(rows: &'r [Row<'a>]) -> impl Iterator<Item = &'r [Row<'a>]> {
    rows.chunk_by(|a, b| a.unit == b.unit)
}

/// Splits rows by a key, in the key's order. Rows keep their own order; those without a key are left out.
pub(crate) fn split_by<'r, 'a: 'r, K: Ord + Hash>(
    rows: impl IntoIterator<Item = &'r Row<'a>>,
    key: impl Fn(&Row<'a>) -> Option<K>,
) -> Vec<(K, Vec<Row<'a>>)> {
    split_and_sum(rows, key, |(), _| ()).into_iter().map(|(key, (rows, ()))| (key, rows)).collect()
}

/// As [`split_by`], with what `add` makes of each part's rows. That is much faster than a later pass over each part,
/// whose rows lie far apart in memory.
pub(crate) fn split_and_sum<'r, 'a: 'r, K: Ord + Hash, Sums: Default>(
    rows: impl IntoIterator<Item = &'r Row<'a>>,
    key: impl Fn(&Row<'a>) -> Option<K>,
    add: impl Fn(&mut Sums, &Row<'a>),
) -> Vec<(K, (Vec<Row<'a>>, Sums))> {
    let mut parts = HashMap::<K, (Vec<Row>, Sums)>::default();
    for row in rows {
        if let Some(key) = key(row) {
            let (rows, sums) = parts.entry(key).or_default();
            rows.push(*row);
            add(sums, row);
        }
    }
    let mut parts = Vec::from_iter(parts);
    parts.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    parts
}

pub(crate) fn pooled_tokens_per_round(rows: &[Row]) -> Option<f64> {
    total(rows, Row::kept).map(|[accepted, rounds]| 1.0 + accepted / rounds)
}
