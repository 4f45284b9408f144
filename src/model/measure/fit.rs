//! Regresses logit alpha on one term, with the other two and the controls held fixed.

use std::collections::BTreeSet;
use std::iter::repeat_n;

use serde::Serialize;

use super::cases::{FitCase, Scale};
use super::estimate::{Estimate, Over};
use super::row::{FEWEST_UNITS, add};
use super::weights;
use crate::dataset::Segment;
use crate::stats::{self, Design, Regression};

/// In doublings. A prompt whose lengths span less has one length: a chat template can add that much.
const SEVERAL_LENGTHS: f64 = 0.5;

/// Something that acceptance may depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Term {
    /// The length of the prompt.
    PromptTokens,
    /// The answer, as against the reasoning before it.
    Segment,
    /// The number of tokens drafted in a round.
    Depth,
}

impl Term {
    pub(crate) const ALL: [Self; 3] = [Self::PromptTokens, Self::Segment, Self::Depth];

    /// Doublings of prompt length, 1 for an answer, or draft tokens.
    pub(crate) fn of(self, case: &FitCase) -> Option<f64> {
        match self {
            Self::PromptTokens => case.prompt_tokens.map(|_| case.doublings),
            Self::Segment => case.segment.map(|segment| f64::from(segment == Segment::Answer)),
            Self::Depth => case.setting.get().map(f64::from),
        }
    }

    /// Depth is compared across the configs of a drafter; the others inside a config.
    pub(crate) fn stratum(self, case: &FitCase) -> u32 {
        if self == Self::Depth { case.drafter } else { case.config }
    }
}

/// The fit at the two ends of what was measured, for a typical prompt.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub from: End,
    pub to: End,
    /// Tokens per round at `to` over that at `from`, with the draft length held fixed.
    pub ratio: Estimate,
}

/// The share of draft tokens kept in each segment, for a typical prompt.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rates {
    pub reasoning: f64,
    pub answer: f64,
    pub ratio: Estimate,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    /// Prompt tokens, 0 for reasoning and 1 for answer, or depth.
    pub at: f64,
    pub alpha: f64,
    pub tokens_per_round: f64,
}

/// The median draft length, at which fitted values are turned into tokens per round.
pub(crate) fn typical_depth(mut depths: Vec<f32>) -> Option<f64> {
    let middle = depths.len().checked_sub(1)? / 2;
    Some(f64::from(*depths.select_nth_unstable_by(middle, f32::total_cmp).1))
}

/// The cases that have a term, sorted by unit.
pub(crate) struct Sample<'c> {
    pub term: Term,
    pub cases: Vec<&'c FitCase>,
    /// Whether each prompt is compared with itself.
    pub is_within: bool,
    /// Cases that have the term, but another basis or another knowledge of depth than those fitted.
    pub left_out: usize,
    /// Segments that are too short to fit.
    pub too_short: usize,
    pub scale: Scale,
    /// The least and the greatest value of the term.
    pub ends: Option<(f64, f64)>,
    /// The mean of the term's value, and of logit alpha.
    pub means: [f64; 2],
    /// Of the two, with nothing held fixed.
    pub covariance: f64,
    /// `None` for the depth term, which has a depth of its own at each end.
    pub typical_depth: Option<f64>,
    /// Some count was worked out from rounded figures.
    pub is_estimated: bool,
    /// For each term, whether some case has it.
    has: [bool; 3],
    /// The number of cases of each unit.
    sizes: Vec<u32>,
}

/// Keeps the cases that can share a fit: those on the commonest scale and, for segments, of the strongest basis.
fn keep_alike(term: Term, cases: &mut Vec<&FitCase>) {
    if term == Term::Segment {
        let is_scarce = |basis| cases.iter().filter(|case| case.basis == basis).count() < 2 * FEWEST_UNITS;
        let bases = BTreeSet::from_iter(cases.iter().map(|case| case.basis));
        let strongest = bases.into_iter().min_by_key(|&basis| is_scarce(basis));
        cases.retain(|case| Some(case.basis) == strongest);
    }
    let scale = Scale::commonest(cases.iter().map(|case| case.scale));
    cases.retain(|case| case.scale == scale);
}

impl<'c> Sample<'c> {
    /// Each pass over a million cases is slow, so the first one notes which others are needed.
    pub fn new(term: Term, lists: impl IntoIterator<Item = &'c [FitCase], IntoIter: Clone>) -> Self {
        let lists = lists.into_iter();
        let mut cases = Vec::<&FitCase>::with_capacity(lists.clone().map(<[_]>::len).sum());
        let (mut too_short, mut are_alike, mut are_sorted) = (0, true, true);
        for case in lists.flatten().filter(|case| term.of(case).is_some()) {
            if case.is_short {
                too_short += 1;
                continue;
            }
            if let Some(last) = cases.last() {
                are_alike &= (last.basis, last.scale) == (case.basis, case.scale);
                are_sorted &= last.unit <= case.unit;
            }
            cases.push(case);
        }
        let had = cases.len();
        if !are_alike {
            keep_alike(term, &mut cases);
        }
        if !are_sorted {
            cases.sort_by_key(|case| case.unit);
        }
        let (left_out, scale) = (had - cases.len(), cases.first().map_or(Scale::Alpha, |case| case.scale));

        let least = if term == Term::PromptTokens { SEVERAL_LENGTHS } else { f64::MIN_POSITIVE };
        let spans = |cases: &[&FitCase]| {
            cases.len() > 1
                && stats::range(cases.iter().filter_map(|it| term.of(it)))
                    .is_some_and(|(a, b)| b - a >= least)
        };
        let size_and_variation = |unit: &mut [&FitCase]| {
            unit.sort_by_key(|case| term.stratum(case));
            (unit.len() as u32, unit.chunk_by(|a, b| term.stratum(a) == term.stratum(b)).any(spans))
        };
        let (mut sizes, vary): (Vec<u32>, Vec<bool>) =
            cases.chunk_by_mut(|a, b| a.unit == b.unit).map(size_and_variation).unzip();
        let varying = || sizes.iter().zip(&vary).filter(|it| *it.1).map(|it| *it.0);
        // A few ids that recur at another length must not displace all the other prompts.
        let is_usual = || 2 * varying().sum::<u32>() as usize >= cases.len();
        let is_within = varying().count() >= FEWEST_UNITS && (term != Term::PromptTokens || is_usual());
        if is_within && vary.contains(&false) {
            let mut kept =
                sizes.iter().zip(&vary).flat_map(|(&size, &varies)| repeat_n(varies, size as usize));
            cases.retain(|_| kept.next() == Some(true));
            sizes = varying().collect();
        }
        let (mut sums, mut is_estimated, mut has) = ([0.0; 3], false, [false; 3]);
        let mut depths = Vec::with_capacity(cases.len());
        let ends = stats::range(cases.iter().filter_map(|case| {
            let value = term.of(case)?;
            sums = add(sums, [value, case.logit_alpha, value * case.logit_alpha]);
            is_estimated |= case.is_estimated;
            Term::ALL.iter().zip(&mut has).for_each(|(term, has)| *has |= term.of(case).is_some());
            depths.extend(case.draft_length.get().filter(|_| term != Term::Depth));
            Some(value)
        }));
        let [value, level, product] = sums.map(|sum| sum / cases.len() as f64);
        let (means, covariance, typical_depth) =
            ([value, level], product - value * level, typical_depth(depths));
        Self {
            term,
            cases,
            is_within,
            left_out,
            too_short,
            scale,
            ends,
            means,
            covariance,
            typical_depth,
            is_estimated,
            has,
            sizes,
        }
    }

    pub fn units(&self) -> usize {
        self.sizes.len()
    }

    pub fn over(&self) -> Over {
        self.cases.first().map_or(Over::Prompts, |case| case.over)
    }

    /// The term's value in each case.
    pub fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.cases.iter().filter_map(|case| self.term.of(case))
    }

    /// The straight-line fit, whose slope is column 0.
    pub fn line(&self) -> Regression<'_> {
        self.fit(|value| [value])
    }

    /// A fit whose first N columns are `shape` of the term's value.
    pub fn fit<'s, const N: usize>(&'s self, shape: impl Fn(f64) -> [f64; N] + 's) -> Regression<'s> {
        let term = self.term;
        // Each other term that some case has takes a column for the value and one for "unknown".
        let others = [1, 2].map(|step| Term::ALL[(term as usize + step) % 3]);
        let others = Vec::from_iter(others.into_iter().filter(|&other| self.has[other as usize]));
        let levels =
            move |row: usize| [term.stratum(self.cases[row]) as usize, self.cases[row].workload as usize];
        let sizes = self.sizes.iter().map(|&size| size as usize);
        let design = Design::with_controls(
            N + 2 * others.len(),
            self.is_within,
            sizes,
            levels,
            move |row, entries| {
                let case = self.cases[row];
                let own = shape(term.of(case).unwrap_or_default());
                entries.extend((0..N).zip(own));
                for (place, other) in others.iter().enumerate() {
                    let column = N + 2 * place;
                    entries.push(other.of(case).map_or((column + 1, 1.0), |value| (column, value)));
                }
                case.logit_alpha
            },
        );
        let weights = (term == Term::Segment && self.is_within).then(|| weights::of_prompts(&self.cases));
        let fit = Regression::new(match weights.flatten() {
            Some(weights) => design.weighted(move |row| weights[row]),
            None => design,
        });
        if self.over() == Over::Totals { fit.with_even_noise() } else { fit }
    }
}
