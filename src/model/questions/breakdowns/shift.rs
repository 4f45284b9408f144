//! A change between two periods, split into prompt mix, output length and like for like.

use rayon::prelude::*;
use serde::Serialize;

use super::breakdown::{By, Part, Split, mean_depth};
use super::change::Changes;
use super::track::{Subject, Track};
use crate::dataset::Covers;
use crate::model::measure::claim::Claim;
use crate::model::measure::claim::budget::Budget;
use crate::model::measure::estimate::{Estimate, Over};
use crate::model::measure::row::{FEWEST_UNITS, pooled_tokens_per_round};
use crate::model::measure::study::Study;
use crate::sorting::ShortList;
use crate::stats;

/// A change this large in the mean draft length is a new depth. Drafts cut by the budget move it less.
const DEPTH_CHANGE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    PromptMix,
    OutputLength,
    LikeForLike,
}

/// Estimates are ratios of tokens per round, after over before. The three parts multiply to `total`.
#[derive(Clone, Debug)]
pub(crate) struct Shift {
    pub by: By,
    pub subject: Subject,
    pub from: String,
    pub to: String,
    /// False for the first period against the last.
    pub consecutive: bool,
    /// For a step in a series of totals, the periods on each side of it. `before` and `after` are their means.
    pub periods: Option<[usize; 2]>,
    /// For a step along intervals: when it came, in Unix seconds, and the mean prompt length on each side.
    pub time: Option<i64>,
    pub prompt_tokens: Option<[f64; 2]>,
    pub before: f64,
    pub after: f64,
    pub shared_prompts: usize,
    /// Shared prompts that also ran at the same budget.
    pub matched_prompts: usize,
    /// When false, a changed budget may hide in like for like.
    pub budgets_known: bool,
    /// Before and after, when they differ.
    pub depths: Option<[f64; 2]>,
    pub total: Estimate,
    pub prompt_mix: Option<Estimate>,
    pub output_length: Option<Estimate>,
    pub like_for_like: Option<Estimate>,
    /// Output length and like for like together, where no prompt kept its budget.
    pub unsplit: Option<Estimate>,
    /// The total moved, even allowing for the number of shifts in the report.
    pub moved: Claim,
    pub like_for_like_moved: Claim,
    /// The parts that clearly pushed the way the total moved, largest first.
    pub causes: Vec<Cause>,
}

impl Shift {
    /// One between neighbouring periods, of which only the whole is known.
    pub(super) fn of_total(
        by: By,
        track: &Track,
        [from, to]: [String; 2],
        [before, after]: [f64; 2],
        depths: Option<(f64, f64)>,
        total: Estimate,
    ) -> Self {
        Self {
            by,
            subject: track.subject.clone(),
            from,
            to,
            consecutive: true,
            periods: None,
            time: None,
            prompt_tokens: None,
            before,
            after,
            shared_prompts: 0,
            matched_prompts: 0,
            budgets_known: false,
            depths: depths.filter(|(a, b)| (a - b).abs() >= DEPTH_CHANGE).map(Into::into),
            total,
            prompt_mix: None,
            output_length: None,
            like_for_like: None,
            unsplit: None,
            moved: Claim::OPEN,
            like_for_like_moved: Claim::OPEN,
            causes: Vec::new(),
        }
    }

    /// That the total moved, or its like-for-like part.
    pub fn claim(&self) -> Claim {
        Claim::any([self.moved, self.like_for_like_moved])
    }

    pub fn part(&self, cause: Cause) -> Option<&Estimate> {
        match cause {
            Cause::PromptMix => self.prompt_mix.as_ref(),
            Cause::OutputLength => self.output_length.as_ref(),
            Cause::LikeForLike => self.like_for_like.as_ref(),
        }
    }

    fn find_causes(&self) -> Vec<Cause> {
        let push = |cause| {
            let (low, high) = self.part(cause)?.interval()?;
            let is_clear = if self.total.value > 1.0 { low > 1.0 } else { high < 1.0 };
            is_clear.then_some((cause, self.part(cause)?.value.ln().abs()))
        };
        let mut pushes: Vec<_> = Cause::ALL.into_iter().filter_map(push).collect();
        pushes.order_by(|a, b| b.1.total_cmp(&a.1));
        pushes.into_iter().map(|(cause, _)| cause).collect()
    }
}

impl Cause {
    pub const ALL: [Self; 3] = [Self::PromptMix, Self::OutputLength, Self::LikeForLike];
}

pub(super) fn shifts<'a>(study: &Study<'a>, track: &Track, periods: &Split<'a>) -> Vec<Shift> {
    let parts = &periods.parts;
    let neighbours = parts.windows(2).skip(usize::from(periods.omitted > 0));
    let mut pairs: Vec<_> = neighbours.map(|pair| (&pair[0], &pair[1], true)).collect();
    if let [first, _, .., last] = &parts[..] {
        pairs.push((first, last, false));
    }
    let resampling = &study.resampling;
    let shift = |(from, to, consecutive): (&Part<'a>, &Part<'a>, bool)| {
        let changes = Changes::of(study, &from.rows, &to.rows)?;
        let (total, like_for_like) = (changes.total(resampling), changes.like_for_like(study));

        let (names, depths) =
            ([from, to].map(|it| it.name.clone()), mean_depth(&from.rows).zip(mean_depth(&to.rows)));
        Some(Shift {
            consecutive,
            shared_prompts: changes.prompts[0],
            matched_prompts: changes.prompts[1],
            budgets_known: from.rows.iter().chain(&to.rows).all(|row| row.details().max_tokens.is_some()),
            prompt_mix: changes.prompt_mix(resampling),
            output_length: changes.output_length(resampling),
            like_for_like,
            unsplit: like_for_like.is_none().then(|| changes.on_shared_prompts(resampling)).flatten(),
            ..Shift::of_total(periods.by, track, names, changes.levels(), depths, total)
        })
    };
    let mut shifts: Vec<_> = pairs.into_par_iter().filter_map(shift).collect();
    shifts.extend(step(study, parts, &shifts));
    shifts
}

/// The clearest step in a series of totals. Two totals show no spread, but many periods do.
fn step(study: &Study, parts: &[Part], shifts: &[Shift]) -> Option<Shift> {
    let are_totals = parts.iter().flat_map(|part| &part.rows).all(|row| row.covers == Covers::Run);
    (are_totals && parts.len() >= FEWEST_UNITS && shifts.iter().all(|it| it.total.interval().is_none()))
        .then_some(())?;
    let levels = parts.iter().map(|part| Some(pooled_tokens_per_round(&part.rows)?.ln()));
    let levels = levels.collect::<Option<Vec<_>>>()?;
    let (cut, mut margin) = stats::clearest_cut(&levels, &study.resampling)?;
    // Greedy runs repeat exactly, and then any step is real.
    margin.standard_error = margin.standard_error.max(1e-6);
    let total = Estimate::from_log(margin.centre.exp(), Over::Totals, levels.len(), Some(margin));
    let [before, after] = [&levels[..cut], &levels[cut..]].map(|it| stats::mean(it.iter().copied()).exp());
    let at_cut = shifts.iter().find(|it| it.consecutive && it.to == parts[cut].name)?;
    Some(Shift { periods: Some([cut, levels.len() - cut]), before, after, total, ..at_cut.clone() })
}

/// Among many shifts some interval misses by chance, so each is judged as one of all that were tested (Bonferroni).
pub(super) fn judge(shifts: &mut [Shift], budget: &Budget) {
    let tested = shifts.iter().flat_map(|it| [Some(it.total), it.like_for_like]).flatten();
    let tests = tested.filter(|ratio| ratio.interval().is_some()).count();
    for shift in shifts {
        shift.moved = budget.searched(&shift.total, tests);
        shift.like_for_like_moved =
            shift.like_for_like.map_or(Claim::OPEN, |part| budget.searched(&part, tests));
        if shift.moved.differs() {
            shift.causes = shift.find_causes();
        }
    }
}
