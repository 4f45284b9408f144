//! Makes the contrasts of arms: picks each one's pairing, and gives them intervals that hold together.

use rayon::prelude::*;

use super::arm::Arm;
use super::contrast::{Contrast, Pairing, Repeats};
use super::estimate::{Estimate, NoInterval, Over};
use super::grid::CellRatio;
use super::metric::Metric;
use super::pairing::{Columns, Pair, pair};
use super::row::{Row, by_unit};
use super::runs::{self, RunOrder};
use super::shared::{Shared, margins};
use super::study::Study;
use super::{moments, unpaired};
use crate::dataset::FEWEST_UNITS;
use crate::stats::{Margin, Member, Resampling};

/// A base and a candidate.
pub(crate) type Arms<'r, 'a> = [&'r Arm<'a>; 2];

/// The contrasts whose intervals must hold together.
#[derive(Clone, Copy)]
pub(crate) enum Family {
    /// So many, from which these were picked.
    Of(usize),
    /// Candidates over their base. What is only assumed is generous already, and stays that of a single pair, so that
    /// a config does not stop paying when another is added.
    OverBase,
    /// The other depths of a sweep of totals, over the one that leads.
    BehindLeader,
}

/// The levels at which a family's intervals are made.
struct Confidence {
    size: usize,
    measured: Resampling,
    /// For an assumed spread, and for the allowance for noise between runs.
    assumed: Resampling,
    /// The looks at the data that `assumed` does not allow for.
    looks: usize,
}

impl Family {
    fn confidence(self, usual: &Resampling, pairs: usize) -> Confidence {
        let (size, measured, assumed, looks) = match self {
            Self::Of(size) => (size, usual.shared_by(size), usual.shared_by(size), 1),
            Self::OverBase => (pairs, usual.shared_by(pairs), *usual, pairs),
            Self::BehindLeader => {
                (pairs, usual.against_rivals(pairs), usual.against_rivals(pairs), pairs + 1)
            }
        };
        Confidence { size, measured, assumed, looks }
    }
}

pub(crate) fn contrasts<'a>(study: &Study<'a>, pairs: &[Arms<'_, 'a>], family: Family) -> Vec<Contrast> {
    let confidence = family.confidence(&study.resampling, pairs.len());
    let shared: Vec<_> = pairs
        .par_iter()
        .map(|[base, candidate]| Shared::of(study, pair(base, candidate), confidence.size))
        .collect();
    let margins = margins(study, &shared, confidence.size);
    let contrast = |((&arms, shared), margin): ((&Arms<'_, 'a>, &Shared), Option<Margin>)| {
        let contrast = divided(study, arms, shared, margin, &confidence).judged(&study.budget);
        let is_assumed = contrast.run_noise.is_some() || contrast.ratio.over == Over::AssumedSpread;
        contrast.among(if is_assumed { confidence.looks } else { 1 })
    };
    pairs.par_iter().zip(&shared).zip(margins).map(contrast).collect()
}

/// Of tokens per round, on some prompts that were paired already.
pub(crate) fn of_prompts(study: &Study, prompts: Member<4>) -> Contrast {
    let shared = [Shared::of(study, prompts, 1)];
    shared[0].contrast(margins(study, &shared, 1)[0]).judged(&study.budget)
}

/// Of tokens per round, in the intervals that two configs share.
pub(crate) fn of_intervals(study: &Study, shared: &[Columns], level: &Resampling) -> Contrast {
    let ratio = moments::in_blocks(shared).positive(|sums| Pair::of(sums).fraction(), level);
    Contrast::new(ratio, Pair::total(shared).levels(), Pairing::Intervals).judged(&study.budget)
}

/// The value that their contrast would have, without the cost of its interval.
pub(crate) fn bare_ratio<'a>(study: &Study<'a>, arms @ [base, candidate]: Arms<'_, 'a>) -> f64 {
    if let Some(contrast) = in_step(study, arms, &study.resampling) {
        return contrast.ratio.value;
    }
    match pair(base, candidate).sums {
        few if few.len() < FEWEST_UNITS => unpaired::bare_ratio(study, arms),
        sums => Pair::total(&sums).ratio(),
    }
}

fn divided<'a>(
    study: &Study<'a>,
    arms @ [base, candidate]: Arms<'_, 'a>,
    shared: &Shared,
    margin: Option<Margin>,
    confidence: &Confidence,
) -> Contrast {
    let level = &confidence.measured;
    if let Some(contrast) =
        in_step(study, arms, level).or_else(|| of_depths(study, arms, &confidence.assumed))
    {
        return contrast;
    }
    let contrast = match margin {
        // A speed-up has the heavy tail of tokens per round. Between two drafters most of that cancels.
        Some(margin) if base.is_baseline != candidate.is_baseline => {
            shared.contrast(Some(margin.at_least(shared.floor(candidate.is_baseline), level)))
        }
        Some(_) => shared.contrast(margin),
        None => apart(study, arms, shared, confidence),
    };
    if are_identical(arms, shared) {
        let ratio = Estimate::bare(1.0, contrast.ratio.over, contrast.ratio.units, NoInterval::AllEqual);
        return Contrast { ratio, ..contrast };
    }
    match base.metric.is_timed() {
        true => allow_for_runs(study, contrast, arms, level, study.noise_at(&confidence.assumed)),
        false => contrast,
    }
}

/// Arms that ran at the same times shared their traffic, whose changes then cancel.
fn in_step(study: &Study, [base, candidate]: Arms, level: &Resampling) -> Option<Contrast> {
    (base.metric == Metric::TokensPerRound).then_some(())?;
    let (base, candidate) = (moments::of(study, &base.rows)?, moments::of(study, &candidate.rows)?);
    Some(of_intervals(study, &moments::shared(study, [&base, &candidate])?.intervals, level))
}

fn of_depths(study: &Study, [base, candidate]: Arms, level: &Resampling) -> Option<Contrast> {
    let (ours, theirs) = base.cell.as_ref().zip(candidate.cell.as_ref()).filter(|(a, b)| a.pairs_with(b))?;
    let CellRatio { margin, requests, run_noise, is_noise_measured } = theirs.over(ours, study, level);
    let ratio = Estimate::from_log(candidate.level / base.level, Over::AssumedSpread, requests, Some(margin));
    let contrast = Contrast::new(ratio, [base.level, candidate.level], Pairing::Depths { is_noise_measured });
    Some(Contrast { run_noise: Some(run_noise), ..contrast })
}

/// For arms that share under five prompts.
fn apart<'a>(study: &Study<'a>, arms: Arms<'_, 'a>, shared: &Shared, confidence: &Confidence) -> Contrast {
    let (contrast, is_by_run) = unpaired::contrast(study, arms, &confidence.measured, &confidence.assumed);
    let count = shared.prompts;
    if count == 0 {
        return contrast;
    }
    let paired = shared.contrast(None);
    if arms.iter().all(|arm| by_unit(&arm.rows).count() == count)
        && contrast.ratio.no_interval() != Some(NoInterval::TooFew)
    {
        // On the same prompts the ratio is the paired one, whatever its interval comes from.
        let Estimate { over, units, .. } = contrast.ratio;
        let ratio = match contrast.ratio.no_interval() {
            Some(why) => Estimate::bare(paired.ratio.value, over, units, why),
            None => recentred(paired.ratio.value, over, units, contrast.ratio.log_margin()),
        };
        return Contrast { ratio, ..paired };
    }
    // Run-to-run intervals hold only for the prompts that were run, so those must be the same.
    if is_by_run || contrast.ratio.no_interval() == Some(NoInterval::TooFew) { paired } else { contrast }
}

fn recentred(value: f64, over: Over, units: usize, margin: Option<Margin>) -> Estimate {
    Estimate::from_log(value, over, units, margin.map(|margin| Margin { centre: value.ln(), ..margin }))
}

/// Greedy runs repeat their counts exactly. Times never repeat, so equal ones are one measurement read twice.
fn are_identical([base, candidate]: Arms, shared: &Shared) -> bool {
    let is_timed = base.metric.is_timed();
    if !is_timed && shared.prompts > 0 {
        return shared.are_identical && shared.prompts == by_unit(&base.rows).count();
    }
    let measurements = |arm: &Arm| {
        let times =
            |row: &Row| is_timed.then(|| (row.output_tokens.get(), row.decode_s.get().map(f64::to_bits)));
        let mut all = Vec::from_iter(arm.rows.iter().map(|row| (row.accepted_and_rounds(), times(row))));
        all.sort_unstable();
        all
    };
    (candidate.level / base.level - 1.0).abs() < 1e-12 && measurements(base) == measurements(candidate)
}

/// Resampling prompts cannot see that one run had a slower machine. Runs measure that noise, unless they came in
/// blocks; without them it is allowed for.
fn allow_for_runs<'a>(
    study: &Study<'a>,
    mut contrast: Contrast,
    arms @ [base, candidate]: Arms<'_, 'a>,
    level: &Resampling,
    noise: f64,
) -> Contrast {
    let reach = |ratio: &Estimate| ratio.log_margin().map_or(0.0, |margin| margin.half_width());
    if let Some((ours, theirs)) = base.repeats(study).and_then(|ours| Some((ours, candidate.repeats(study)?)))
    {
        let repeats = [&ours[..], &theirs[..]];
        let order = RunOrder::of(repeats);
        contrast.repeats = Some(Repeats { order, spread: runs::spread(&ours).max(runs::spread(&theirs)) });
        let margin = match order {
            RunOrder::Alternating => runs::paired_margin(repeats, level),
            _ => unpaired::of_runs(repeats, level),
        };
        let ratio = contrast.ratio;
        // Without spread, the two widths are rounding errors.
        let is_wider = |margin: Margin| margin.has_spread() && margin.half_width() > reach(&ratio);
        if margin.is_some_and(|margin| ratio.over == Over::Runs || is_wider(margin)) {
            contrast.ratio = recentred(ratio.value, Over::Runs, ours.len().min(theirs.len()), margin);
        }
        if order != RunOrder::Blocks && contrast.ratio.interval().is_some() {
            return contrast;
        }
    }
    // Throughput is a whole run's, so its error may be all noise between runs. So is that of totals with no drafts.
    let is_only_noise = base.metric == Metric::Throughput
        || arms.iter().all(|arm| arm.is_baseline_total)
        || contrast.ratio.no_interval() == Some(NoInterval::AllEqual);
    let Estimate { value, over, units, .. } = contrast.ratio;
    let own = contrast
        .ratio
        .log_margin()
        .or(is_only_noise.then(|| Margin::student(0.0, 0.0, f64::INFINITY, level)));
    let widened =
        |own: Margin| Margin { standard_error: own.half_width().hypot(noise) / own.quantile, ..own };
    let ratio = own.map_or(contrast.ratio, |own| recentred(value, over, units, Some(widened(own))));
    Contrast { ratio, run_noise: Some(noise), ..contrast }
}
