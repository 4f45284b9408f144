//! The one join of two sets of requests, and the one meaning of "the same request".
//!
//! Two rows are the same request when they share a prompt id, a prompt length and a budget.

use std::collections::BTreeSet;

use super::arm::Arm;
use super::metric::Metric;
use super::row::{Row, add, total};
use crate::stats::{Fraction, Member, Statistic, quotient};

/// One prompt's rows in the base and in the candidate.
pub(crate) type Sides<'r, 'a> = [&'r [Row<'a>]; 2];

/// Each side's tokens and their cost, in rounds or seconds.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    base_tokens: f64,
    pub base_cost: f64,
    candidate_tokens: f64,
    pub candidate_cost: f64,
}

/// A [`Pair`] in the form that is added up and resampled.
pub(crate) type Columns = [f64; 4];

pub(crate) fn columns(base: [f64; 2], candidate: [f64; 2]) -> Columns {
    [base[0], base[1], candidate[0], candidate[1]]
}

impl Pair {
    pub fn of([base_tokens, base_cost, candidate_tokens, candidate_cost]: Columns) -> Self {
        Self { base_tokens, base_cost, candidate_tokens, candidate_cost }
    }

    pub fn total(prompts: &[Columns]) -> Self {
        Self::of(prompts.iter().copied().fold([0.0; 4], add))
    }

    pub fn base(self) -> f64 {
        self.base_tokens / self.base_cost
    }

    pub fn candidate(self) -> f64 {
        self.candidate_tokens / self.candidate_cost
    }

    pub fn levels(self) -> [f64; 2] {
        [self.base(), self.candidate()]
    }

    pub fn is_identical(self) -> bool {
        (self.base_tokens, self.base_cost) == (self.candidate_tokens, self.candidate_cost)
    }

    /// Candidate over base.
    pub fn ratio(self) -> f64 {
        quotient(self.fraction())
    }

    /// The logarithm of that ratio, as it is resampled.
    pub fn log_ratio() -> Statistic<impl Fn(Columns) -> Fraction + Sync, 4> {
        Statistic::logarithm_of(|sums| Self::of(sums).fraction())
    }

    #[inline]
    pub fn fraction(self) -> Fraction {
        [self.candidate_tokens * self.base_cost, self.candidate_cost * self.base_tokens]
    }
}

/// Whether two rows of one prompt id hold the same text. A chat template may add a few tokens.
pub(crate) fn is_same_length(a: &Row, b: &Row) -> bool {
    a.prompt_tokens
        .get()
        .zip(b.prompt_tokens.get())
        .is_none_or(|(a, b)| a.abs_diff(b) <= 8.max(a.min(b) / 20))
}

fn is_same_request(a: &Row, b: &Row) -> bool {
    a.details().max_tokens == b.details().max_tokens && is_same_length(a, b)
}

/// Within one config, rows of a prompt are exact repeats when this is equal.
pub(crate) fn repeat_key(row: &Row) -> impl Ord + Copy + use<> {
    (row.variant(), row.setting.map(f32::to_bits), row.segment)
}

/// Joins two lists that are sorted by a key: each key's items on both sides, of which one may be empty.
pub(crate) fn join<T, K: Ord>(
    mut sides: [&[T]; 2],
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = [&[T]; 2]> {
    std::iter::from_fn(move || {
        let next = match sides {
            [[ours, ..], [theirs, ..]] => key(ours).min(key(theirs)),
            [rest, []] | [[], rest] => key(rest.first()?),
        };
        let taken = |items: &[T]| items.iter().position(|item| key(item) != next).unwrap_or(items.len());
        let (ours, theirs) = (sides[0].split_at(taken(sides[0])), sides[1].split_at(taken(sides[1])));
        sides = [ours.1, theirs.1];
        Some([ours.0, theirs.0])
    })
}

/// Visits each prompt that both arms have, with its sums. One with no request in common is paired as a
/// whole, since the arms may differ in budget or template on purpose; a comparison's caveats say so.
pub(crate) fn shared_prompts(base: &Arm, candidate: &Arm, mut visit: impl FnMut(u32, Columns)) {
    let mut theirs = candidate.prompts.iter().peekable();
    for ours in &base.prompts {
        while theirs.next_if(|it| it.unit < ours.unit).is_some() {}
        let Some(theirs) = theirs.next_if(|it| it.unit == ours.unit) else { continue };
        let in_common = || same_requests([base, candidate].map(|arm| arm.rows_of(ours.unit)), base.metric);
        let matched = (ours.has_variants || theirs.has_variants).then(in_common).flatten();
        visit(ours.unit, matched.unwrap_or(columns(ours.average, theirs.average)));
    }
}

/// All of the [`shared_prompts`].
pub(crate) fn pair(base: &Arm, candidate: &Arm) -> Member<4> {
    let most = base.prompts.len().min(candidate.prompts.len());
    let mut paired = Member { units: Vec::with_capacity(most), sums: Vec::with_capacity(most) };
    shared_prompts(base, candidate, |unit, sums| {
        paired.units.push(unit);
        paired.sums.push(sums);
    });
    paired
}

/// One prompt's sums over the requests that both sides ran, unless there are none. The repeats of each
/// request are averaged, so that both sides hold the same mix.
pub(crate) fn same_requests(sides: Sides, metric: Metric) -> Option<Columns> {
    let [ours, theirs] = sides.map(|rows| {
        let mut rows = rows.to_vec();
        rows.sort_by_key(Row::variant);
        let average = |repeats: &[Row]| {
            total(repeats, |row| metric.sums(row)).unwrap_or_default().map(|sum| sum / repeats.len() as f64)
        };
        Vec::from_iter(rows.chunk_by(|a, b| a.variant() == b.variant()).map(|it| (it[0], average(it))))
    });
    let partner = |row: &Row, others: &[(Row, [f64; 2])]| {
        let equal = others.binary_search_by_key(&row.variant(), |it| it.0.variant()).ok();
        equal.or_else(|| others.iter().position(|it| is_same_request(row, &it.0)))
    };
    // Each side picks its partners, so that swapping the sides gives the same pairs.
    let forth = (0..ours.len()).filter_map(|at| Some((at, partner(&ours[at].0, &theirs)?)));
    let back = (0..theirs.len()).filter_map(|at| Some((partner(&theirs[at].0, &ours)?, at)));
    let pairs = BTreeSet::from_iter(forth.chain(back));
    pairs.into_iter().map(|(own, other)| columns(ours[own].1, theirs[other].1)).reduce(add)
}

/// Whether the base ran a prompt at a length, or at one of several budgets, that the candidate did not.
pub(crate) fn lacks_a_request([ours, theirs]: Sides) -> bool {
    let has_budgets = ours.iter().any(|row| row.details().max_tokens != ours[0].details().max_tokens);
    let is_same = if has_budgets { is_same_request } else { is_same_length };
    let mut variants = ours.chunk_by(|a, b| a.variant() == b.variant());
    variants.any(|rows| !theirs.iter().any(|other| is_same(&rows[0], other)))
}
