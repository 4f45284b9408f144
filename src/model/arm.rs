//! One side of a comparison, and the prompts that two sides share.

use std::collections::BTreeSet;
use std::hash::Hash;

use foldhash::HashMap;

use super::levels::{self, commonest_batch};
use super::ratio::Metric;
use super::row::{Row, Rows, add, by_unit, fetched, split_by, total};
use super::study::Study;
use crate::stats::Member;

/// The rows of one side that have the metric, sorted by unit.
pub(crate) struct Arm<'a> {
    pub metric: Metric,
    pub rows: Rows<'a>,
    /// Those with an id, worked out once since an arm may be in many pairs.
    prompts: Vec<Prompt>,
    /// Over all its rows, or as stated where it has none.
    pub level: f64,
}

#[derive(Clone, Copy)]
struct Prompt {
    unit: u32,
    /// It was run at several lengths or budgets.
    has_variants: bool,
    average: [f64; 2],
}

type Variant = (Option<u32>, Option<u32>);

fn variant(row: &Row) -> Variant {
    (row.prompt_tokens, row.max_tokens)
}

impl Metric {
    /// The sums whose quotient is the metric. A row without drafts makes one token a round.
    #[inline(always)]
    fn sums(self, row: &Row, is_baseline: bool) -> Option<[f64; 2]> {
        match self {
            Self::Speed => row.timed(),
            Self::TokensPerRound if is_baseline => Some([1.0; 2]),
            Self::TokensPerRound => row.kept().map(|[accepted, rounds]| [accepted + rounds, rounds]),
        }
    }
}

impl<'a> Arm<'a> {
    /// `None` when the rows do not have the metric.
    pub fn of(study: &Study<'a>, all: Rows<'a>, metric: Metric) -> Option<Self> {
        let is_baseline = all.iter().all(|row| row.drafted_nothing());
        let batch = commonest_batch(study, &all);
        let sums_of = |row: &Row| {
            metric.sums(row, is_baseline).filter(|_| metric != Metric::Speed || row.batch == batch)
        };
        let (mut kept, mut whole, mut prompts) = (0, [0.0; 2], Vec::with_capacity(by_unit(&all).count()));
        fetched(&all).flat_map(by_unit).for_each(|unit| {
            let (mut repeats, mut sums, mut first, mut has_variants) = (0, [0.0; 2], None, false);
            for row in unit {
                let Some(own) = sums_of(row) else { continue };
                (repeats, sums) = (repeats + 1, add(sums, own));
                has_variants |= *first.get_or_insert(variant(row)) != variant(row);
            }
            (kept, whole) = (kept + repeats as usize, add(whole, sums));
            if repeats > 0 && unit[0].prompt.is_some() {
                let average = [sums[0] / f64::from(repeats), sums[1] / f64::from(repeats)];
                prompts.push(Prompt { unit: unit[0].unit, has_variants, average });
            }
        });
        let level = match metric {
            _ if kept > 0 => whole[0] / whole[1],
            Metric::Speed => levels::speed(study, &all)?.value,
            Metric::TokensPerRound => levels::tokens_per_round(study, &all)?.value,
        };
        let rows = if kept == all.len() { all } else { all.filtered(|row| sums_of(row).is_some()) };
        Some(Self { metric, rows, prompts, level })
    }

    /// An arm for the rows under each value of a key, in the key's order.
    pub fn split_by<K: Ord + Hash>(
        &self,
        study: &Study<'a>,
        key: impl Fn(&Row) -> Option<K>,
    ) -> Vec<(K, Self)> {
        if self.prompts.len() != self.rows.len() {
            let arm = |(key, rows)| Some((key, Self::of(study, Rows::Some(rows), self.metric)?));
            return split_by(&self.rows, |row| key(row)).into_iter().filter_map(arm).collect();
        }
        // Each row is a prompt of its own, whose sums are known.
        let mut parts = HashMap::<K, (Vec<Row>, Vec<Prompt>)>::default();
        for (row, prompt) in fetched(&self.rows).flatten().zip(&self.prompts) {
            let Some(part) = key(row).map(|key| parts.entry(key).or_default()) else { continue };
            part.0.push(*row);
            part.1.push(*prompt);
        }
        let arm = |(key, (rows, prompts)): (K, (_, Vec<Prompt>))| {
            let [above, below] = prompts.iter().map(|it| it.average).fold([0.0; 2], add);
            (key, Self { metric: self.metric, rows: Rows::Some(rows), prompts, level: above / below })
        };
        let mut parts = Vec::from_iter(parts.into_iter().map(arm));
        parts.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        parts
    }

    #[inline(always)]
    pub fn sums(&self, row: &Row) -> Option<[f64; 2]> {
        // Only a baseline's arm keeps rows that drafted nothing for tokens per round.
        self.metric.sums(row, row.drafted_nothing())
    }

    pub fn rows_of(&self, unit: u32) -> &[Row<'a>] {
        let start = self.rows.partition_point(|row| row.unit < unit);
        by_unit(&self.rows[start..]).next().unwrap_or_default()
    }

    /// The average of a prompt's repeats, so that both arms hold the same mix.
    #[inline(always)]
    fn average(&self, rows: &[Row]) -> [f64; 2] {
        total(rows, |row| self.sums(row)).unwrap_or_default().map(|sum| sum / rows.len() as f64)
    }
}

/// Whether two rows of one prompt id are the same request. A chat template may add a few tokens.
pub(crate) fn is_same_request(a: &Row, b: &Row, by_budget: bool) -> bool {
    let is_near =
        a.prompt_tokens.zip(b.prompt_tokens).is_none_or(|(a, b)| a.abs_diff(b) <= 8.max(a.min(b) / 20));
    is_near && (!by_budget || a.max_tokens == b.max_tokens)
}

/// For each shared prompt: the base's two sums, then the candidate's.
pub(crate) fn pair(base: &Arm, candidate: &Arm) -> Member<4> {
    let most = base.prompts.len().min(candidate.prompts.len());
    let mut paired = Member { units: Vec::with_capacity(most), sums: Vec::with_capacity(most) };
    let mut others = candidate.prompts.iter().peekable();
    for ours in &base.prompts {
        while others.next_if(|it| it.unit < ours.unit).is_some() {}
        let Some(theirs) = others.next_if(|it| it.unit == ours.unit) else { continue };
        let matched =
            (ours.has_variants || theirs.has_variants).then(|| shared_variants(base, candidate, ours.unit));
        let ([a, b], [c, d]) = (ours.average, theirs.average);
        paired.units.push(ours.unit);
        paired.sums.push(matched.flatten().unwrap_or([a, b, c, d]));
    }
    paired
}

/// A prompt run at several lengths or budgets is compared at those that both arms have.
fn shared_variants(base: &Arm, candidate: &Arm, unit: u32) -> Option<[f64; 4]> {
    let ours = split_by(base.rows_of(unit), |row| Some(variant(row)));
    let theirs = split_by(candidate.rows_of(unit), |row| Some(variant(row)));
    // Each side picks its partners, so that swapping the arms gives the same pairs.
    let forth = (0..ours.len()).filter_map(|at| Some((at, partner(&ours[at], &theirs)?)));
    let back = (0..theirs.len()).filter_map(|at| Some((partner(&theirs[at], &ours)?, at)));
    let joined = |(own, other): (usize, usize)| {
        let ([a, b], [c, d]) = (base.average(&ours[own].1), candidate.average(&theirs[other].1));
        [a, b, c, d]
    };
    BTreeSet::from_iter(forth.chain(back)).into_iter().map(joined).reduce(add)
}

/// The variant among `others` that is equal, or else is the same request.
fn partner((key, rows): &(Variant, Vec<Row>), others: &[(Variant, Vec<Row>)]) -> Option<usize> {
    let near = || others.iter().position(|it| is_same_request(&rows[0], &it.1[0], true));
    others.binary_search_by_key(key, |it| it.0).ok().or_else(near)
}
