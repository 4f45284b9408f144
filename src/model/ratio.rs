//! One config over another: paired by prompt where they share prompts, with intervals that hold together.

use std::cmp::Ordering;

use rayon::prelude::*;
use serde::Serialize;

use super::arm::{Arm, Metric};
use super::estimate::{Estimate, NoInterval, Over};
use super::moments;
use super::pairing::{Columns, Pair, pair};
use super::row::{FEWEST_UNITS, by_unit};
use super::runs::{self, RunOrder};
use super::study::Study;
use super::unpaired::{Alone, difference};
use crate::stats::{self, Margin, Member, Method, Resampling, Statistic};

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Ratio {
    /// Candidate over base, with the interval that verdicts go by.
    pub ratio: Estimate,
    /// The two levels, over the prompts that the ratio is of.
    pub base_value: f64,
    pub candidate_value: f64,
    /// 0 when the arms were resampled apart.
    pub paired_prompts: usize,
    /// The same bounds; or the value twice, where the ratio is known exactly.
    #[serde(serialize_with = "super::json::bounds")]
    pub judged: Option<(f64, f64)>,
    /// For timings, the share that the interval allows for noise between runs, where runs did not measure it.
    pub run_noise: Option<f64>,
    /// For timings from 3 or more runs an arm.
    pub run_order: Option<RunOrder>,
}

/// The margins of the log ratios of several sets of paired prompts, which hold together.
pub(super) fn paired_margins(members: &[&Member<4>], resampling: &Resampling) -> Vec<Option<Margin>> {
    stats::joint_margins(members, &Statistic::logarithm_of(|sums| Pair::of(sums).ratio()), resampling)
}

/// Each pair is a base and a candidate. The intervals hold for all the pairs at once.
pub(crate) fn ratios<'a>(study: &Study<'a>, pairs: &[(&Arm<'a>, &Arm<'a>)]) -> Vec<Ratio> {
    ratios_among(study, pairs, pairs.len())
}

/// The same for some pairs that were picked from a `family` of so many, with intervals widened to hold for all.
pub(crate) fn ratios_among<'a>(
    study: &Study<'a>,
    pairs: &[(&Arm<'a>, &Arm<'a>)],
    family: usize,
) -> Vec<Ratio> {
    in_family(study, pairs, family, &study.resampling.shared_by(family))
}

/// Candidates over their base. What is measured holds for all at once. What is only assumed is generous already,
/// and stays that of a single pair, so that a config does not stop paying when another is added.
pub(crate) fn over_base<'a>(study: &Study<'a>, pairs: &[(&Arm<'a>, &Arm<'a>)]) -> Vec<Ratio> {
    in_family(study, pairs, pairs.len(), &study.resampling)
}

/// `assumed` is the level for an assumed spread, and for the allowance for noise between runs.
fn in_family<'a>(
    study: &Study<'a>,
    pairs: &[(&Arm<'a>, &Arm<'a>)],
    family: usize,
    assumed: &Resampling,
) -> Vec<Ratio> {
    let pair_up = |(base, candidate): &(&Arm<'a>, &Arm<'a>)| {
        let prompts = pair(base, candidate);
        let clusters = study.by_cluster(prompts.units.iter().copied(), &prompts.sums);
        Paired { prompts, clusters }
    };
    let all: Vec<_> = pairs.par_iter().map(pair_up).collect();
    let is_enough = |member: &&Member<4>| member.units.len() >= FEWEST_UNITS;
    let enough = Vec::from_iter(all.iter().map(Paired::resampled).filter(is_enough));
    let mut margins = paired_margins(&enough, &study.resampling).into_iter();
    let shared = study.resampling.shared_by(family);
    let margin_of = |paired: &Paired| {
        let freedom = Some(paired.resampled()).filter(is_enough)?.units.len() as f64 - 1.0;
        let mut margin = margins.next()??;
        if family > pairs.len() {
            margin.quantile *=
                shared.student(freedom) / study.resampling.shared_by(pairs.len()).student(freedom);
        }
        Some(margin)
    };
    let margins: Vec<_> = all.iter().map(margin_of).collect();
    let noise = noise_at(study, assumed);

    let ratio =
        |((&(base, candidate), paired), margin): ((&(&Arm<'a>, &Arm<'a>), &Paired), Option<Margin>)| {
            if let Some(ratio) = in_step(study, [base, candidate], &shared) {
                return ratio;
            }
            let (ratio, paired_prompts) = match margin {
                Some(_) => (paired.estimate(margin), paired.prompts.units.len()),
                None => apart(study, [base, candidate], paired, [&shared, assumed]),
            };
            let sums = Pair::total(&paired.prompts.sums);
            let (base_value, candidate_value) = if paired_prompts > 0 {
                (sums.base(), sums.candidate())
            } else {
                (base.level, candidate.level)
            };
            let (judged, run_noise, run_order) = (ratio.interval(), None, None);
            let plain =
                Ratio { ratio, base_value, candidate_value, paired_prompts, judged, run_noise, run_order };
            match base.metric {
                Metric::Speed | Metric::Throughput => {
                    allow_for_runs(study, plain, [base, candidate], &shared, noise)
                }
                // Greedy runs repeat exactly, and then the ratio is known exactly.
                Metric::TokensPerRound if ratio.no_interval == Some(NoInterval::AllEqual) => {
                    Ratio { judged: Some((ratio.value, ratio.value)), ..plain }
                }
                Metric::TokensPerRound
                    if margin.is_none() && are_identical(base, candidate, &paired.prompts) =>
                {
                    let ratio = Estimate::bare(1.0, ratio.over, ratio.units, NoInterval::AllEqual);
                    Ratio { ratio, judged: Some((1.0, 1.0)), ..plain }
                }
                Metric::TokensPerRound => plain,
            }
        };
    pairs.par_iter().zip(&all).zip(margins).map(ratio).collect()
}

/// Arms that ran at the same times shared their traffic, whose changes then cancel.
fn in_step(study: &Study, arms: [&Arm; 2], resampling: &Resampling) -> Option<Ratio> {
    (arms[0].metric == Metric::TokensPerRound).then_some(())?;
    let (base, candidate) = (moments::of(study, &arms[0].rows)?, moments::of(study, &arms[1].rows)?);
    Some(Ratio::of_intervals(&moments::shared(study, [&base, &candidate])?.intervals, resampling))
}

/// The allowance for noise between runs. `--run-noise` is that at the usual level.
pub(super) fn noise_at(study: &Study, level: &Resampling) -> f64 {
    study.run_noise * level.student(f64::INFINITY) / Resampling::default().student(f64::INFINITY)
}

/// The prompts that two arms share, and the same by cluster where there are clusters.
struct Paired {
    prompts: Member<4>,
    clusters: Option<Member<4>>,
}

impl Paired {
    fn resampled(&self) -> &Member<4> {
        self.clusters.as_ref().unwrap_or(&self.prompts)
    }

    fn estimate(&self, margin: Option<Margin>) -> Estimate {
        let value = Pair::total(&self.prompts.sums).ratio();
        let value = if (value - 1.0).abs() < 1e-12 { 1.0 } else { value };
        let over = if self.clusters.is_some() { Over::Clusters } else { Over::Prompts };
        Estimate::around(value, over, self.resampled().units.len(), margin, f64::exp)
    }
}

/// Candidate over base, without an interval.
pub(crate) fn bare_ratio(study: &Study, base: &Arm, candidate: &Arm) -> f64 {
    if let Some(shared) = in_step(study, [base, candidate], &study.resampling) {
        return shared.ratio.value;
    }
    match pair(base, candidate).sums {
        few if few.len() < FEWEST_UNITS => candidate.level / base.level,
        sums => Pair::total(&sums).ratio(),
    }
}

/// Equal counts on every shared prompt or, without ids, in every request.
fn are_identical(base: &Arm, candidate: &Arm, member: &Member<4>) -> bool {
    let counts = |arm: &Arm| {
        let mut counts: Vec<_> = arm.rows.iter().map(|row| row.accepted_and_rounds()).collect();
        counts.sort();
        counts
    };
    match &member.sums[..] {
        [] => {
            !base.rows.is_empty()
                && base.rows.len() == candidate.rows.len()
                && counts(base) == counts(candidate)
        }
        few => {
            few.len() == by_unit(&base.rows).count() && few.iter().all(|&sums| Pair::of(sums).is_identical())
        }
    }
}

/// Each arm resampled by itself, for arms that share under five prompts. The levels are those of what is measured,
/// and of what is assumed.
fn apart<'a>(
    study: &Study<'a>,
    arms: [&Arm<'a>; 2],
    paired: &Paired,
    [level, assumed]: [&Resampling; 2],
) -> (Estimate, usize) {
    let (value, shared) = (arms[1].level / arms[0].level, paired.prompts.units.len());
    if arms.iter().any(|arm| arm.rows.is_empty() && arm.requests.is_none() && !arm.is_baseline_total) {
        return (Estimate::bare(value, Over::Requests, 1, NoInterval::Stated), 0);
    }
    let [base, candidate] = arms.map(|arm| Alone::of(study, arm, level, assumed));
    // Two totals that draft nothing have no error but the noise between runs.
    let margin =
        difference(&base, &candidate, level).filter(|_| base.units.min(candidate.units) < usize::MAX);
    let shares_all = arms.iter().all(|arm| by_unit(&arm.rows).count() == shared);
    // Run-to-run intervals hold only for the prompts that were run, so those must be the same.
    let is_by_run = [&base, &candidate].iter().any(|arm| arm.over == Over::Runs) && !shares_all;
    if (margin.is_none() || is_by_run) && shared > 0 {
        return (paired.estimate(None), shared);
    }
    // An assumption is named only where a bound rests on it.
    let is_shown =
        |arm: &&Alone| arm.units < usize::MAX && (margin.is_some() || arm.over != Over::AssumedSpread);
    let shown = || [&base, &candidate].into_iter().filter(is_shown);
    let over = shown().map(|arm| arm.over).max().unwrap_or(Over::Runs);
    let is_counted = |arm: &&Alone| over != Over::AssumedSpread || arm.over == over;
    let units = shown().filter(is_counted).map(|arm| arm.units).min().unwrap_or(1);
    // On the same prompts the ratio is the paired one, whatever its interval comes from.
    let (value, shared) =
        if shares_all && shared > 0 { (paired.estimate(None).value, shared) } else { (value, 0) };
    let margin = margin.map(|margin| Margin { centre: value.ln(), ..margin });
    (Estimate::around(value, over, units, margin, f64::exp), shared)
}

/// Resampling prompts cannot see that one run had a slower machine. Runs measure that noise, unless they came in
/// blocks; without them it is allowed for.
fn allow_for_runs<'a>(
    study: &Study<'a>,
    plain: Ratio,
    arms: [&Arm<'a>; 2],
    resampling: &Resampling,
    noise: f64,
) -> Ratio {
    let mut ratio = plain.ratio;
    let reach = |ratio: &Estimate| ratio.interval().map(|(low, high)| (high / low).ln() / 2.0);
    let repeats = arms[0].repeats(study).and_then(|base| Some([base, arms[1].repeats(study)?]));
    let repeats = repeats.as_ref().map(|runs| runs.each_ref().map(Vec::as_slice));
    let run_order = repeats.map(RunOrder::of);
    if let Some(repeats) = repeats {
        let [base, candidate] = repeats.map(|it| Alone::over(&runs::units(it), resampling));
        let margin = match run_order {
            Some(RunOrder::Alternating) => runs::paired_margin(repeats, resampling),
            _ => difference(&base, &candidate, resampling),
        };
        let is_used =
            |it: &Margin| ratio.over == Over::Runs || it.half_width() > reach(&ratio).unwrap_or(0.0);
        if let Some(margin) = margin.filter(is_used) {
            let (margin, units) =
                (Margin { centre: ratio.value.ln(), ..margin }, base.units.min(candidate.units));
            ratio = Estimate::around(ratio.value, Over::Runs, units, Some(margin), f64::exp);
        }
        if run_order != Some(RunOrder::Blocks) && ratio.interval().is_some() {
            return Ratio { ratio, judged: ratio.interval(), run_order, ..plain };
        }
    }
    // Throughput is a whole run's, so its error may be all noise between runs. So is that of totals with no drafts.
    let is_only_noise = arms[0].metric == Metric::Throughput
        || arms.iter().all(|arm| arm.is_baseline_total)
        || ratio.no_interval == Some(NoInterval::AllEqual);
    let reach = reach(&ratio).or(is_only_noise.then_some(0.0)).map(|own| own.hypot(noise).exp());
    let judged = reach.map(|reach| (ratio.value / reach, ratio.value * reach));
    if let Some((low, high)) = judged.filter(|(low, high)| low < high) {
        let method = ratio.method.or(Some(Method::Student));
        ratio = Estimate { low: Some(low), high: Some(high), method, no_interval: None, ..ratio };
    }
    Ratio { ratio, judged, run_noise: Some(noise), run_order, ..plain }
}

impl Ratio {
    pub(super) fn of_intervals(shared: &[Columns], resampling: &Resampling) -> Self {
        let (sums, blocks) = (Pair::total(shared), moments::in_blocks(shared));
        let ratio = blocks.positive(|sums| Pair::of(sums).ratio(), resampling);
        let exact = (ratio.no_interval == Some(NoInterval::AllEqual)).then_some((ratio.value, ratio.value));
        Self {
            ratio,
            base_value: sums.base(),
            candidate_value: sums.candidate(),
            paired_prompts: 0,
            judged: ratio.interval().or(exact),
            run_noise: None,
            run_order: None,
        }
    }

    /// On which side of 1 it clearly lies, if on one. A ratio without any interval has only the noise between runs to clear.
    pub fn side_of_one(&self) -> Option<Ordering> {
        let change = self.ratio.value.ln();
        match self.ratio.interval() {
            Some(_) => self.ratio.side_of_one(),
            None => (change.abs() > self.run_noise?).then(|| change.total_cmp(&0.0)),
        }
    }

    /// Base over candidate.
    pub fn inverted(self) -> Self {
        let ratio = self.ratio.recip();
        let judged = self.judged.map(|(low, high)| (high.recip(), low.recip()));
        Self { ratio, judged, base_value: self.candidate_value, candidate_value: self.base_value, ..self }
    }
}
