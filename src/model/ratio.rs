//! One config over another: paired by prompt where they share prompts, with intervals that hold together.

use std::cmp::Ordering;

use rayon::prelude::*;
use serde::Serialize;

use super::arm::{Arm, Metric};
use super::estimate::{Estimate, NoInterval, Over, Units};
use super::pairing::{Pair, pair};
use super::row::{FEWEST_UNITS, by_unit};
use super::study::Study;
use super::totals::{assumed_margin, stated_speed};
use crate::stats::{self, Margin, Member, Method, Resampling, Statistic};

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Ratio {
    /// Candidate over base.
    pub ratio: Estimate,
    /// The two levels, over the prompts that the ratio is of.
    pub base_value: f64,
    pub candidate_value: f64,
    /// 0 when the arms were resampled apart.
    pub paired_prompts: usize,
    /// The bounds that verdicts go by. For timings from under 3 runs an arm, they allow for noise between runs.
    #[serde(serialize_with = "super::json::bounds")]
    pub judged: Option<(f64, f64)>,
    /// That allowance, as a share.
    pub run_noise: Option<f64>,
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
    let members: Vec<_> = pairs.par_iter().map(|(base, candidate)| pair(base, candidate)).collect();
    let paired: Vec<_> = members.iter().filter(|it| it.units.len() >= FEWEST_UNITS).collect();
    let mut margins = paired_margins(&paired, &study.resampling).into_iter();
    let shared = study.resampling.shared_by(family);
    let widened = |member: &Member<4>, mut margin: Margin| {
        if family > pairs.len() {
            let freedom = member.units.len() as f64 - 1.0;
            margin.quantile *=
                shared.student(freedom) / study.resampling.shared_by(pairs.len()).student(freedom);
        }
        margin
    };
    let margin_of = |member: &Member<4>| {
        Some(widened(member, (member.units.len() >= FEWEST_UNITS).then(|| margins.next())???))
    };
    let margins: Vec<_> = members.iter().map(margin_of).collect();
    // The allowance is for one pair at the usual level; more pairs have more chances to differ.
    let noise =
        study.run_noise * shared.student(f64::INFINITY) / Resampling::default().student(f64::INFINITY);
    let ratio =
        |((&(base, candidate), member), margin): ((&(&Arm<'a>, &Arm<'a>), &Member<4>), Option<Margin>)| {
            let (ratio, paired_prompts) = match margin {
                Some(_) => (of_pairs(member, margin), member.units.len()),
                None => apart(study, [base, candidate], member, &shared),
            };
            let sums = Pair::total(&member.sums);
            let (base_value, candidate_value) = if paired_prompts > 0 {
                (sums.base(), sums.candidate())
            } else {
                (base.level, candidate.level)
            };
            let plain = Ratio {
                ratio,
                base_value,
                candidate_value,
                paired_prompts,
                judged: ratio.interval(),
                run_noise: None,
            };
            match base.metric {
                Metric::Speed | Metric::Throughput => {
                    allow_for_runs(study, plain, [base, candidate], &shared, noise)
                }
                // Greedy runs repeat exactly, and then the ratio is known exactly.
                Metric::TokensPerRound if ratio.no_interval == Some(NoInterval::AllEqual) => {
                    Ratio { judged: Some((ratio.value, ratio.value)), ..plain }
                }
                Metric::TokensPerRound if are_identical(base, candidate, member) => {
                    let ratio = Estimate::bare(1.0, ratio.over, ratio.units, NoInterval::AllEqual);
                    Ratio { ratio, judged: Some((1.0, 1.0)), ..plain }
                }
                Metric::TokensPerRound => plain,
            }
        };
    pairs.par_iter().zip(&members).zip(margins).map(ratio).collect()
}

/// Candidate over base, without an interval.
pub(crate) fn bare_ratio(base: &Arm, candidate: &Arm) -> f64 {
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
            few.len() < FEWEST_UNITS
                && few.len() == by_unit(&base.rows).count()
                && few.iter().all(|&sums| Pair::of(sums).is_identical())
        }
    }
}

fn of_pairs(member: &Member<4>, margin: Option<Margin>) -> Estimate {
    let value = Pair::total(&member.sums).ratio();
    let value = if (value - 1.0).abs() < 1e-12 { 1.0 } else { value };
    Estimate::around(value, Over::Prompts, member.units.len(), margin, f64::exp)
}

/// Each arm resampled by itself, for arms that share under five prompts.
fn apart<'a>(
    study: &Study<'a>,
    arms: [&Arm<'a>; 2],
    member: &Member<4>,
    resampling: &Resampling,
) -> (Estimate, usize) {
    let value = arms[1].level / arms[0].level;
    if arms.iter().any(|arm| arm.rows.is_empty() && arm.requests.is_none()) {
        return (Estimate::bare(value, Over::Requests, 1, NoInterval::Stated), 0);
    }
    let [base, candidate] = arms.map(|arm| Alone::of(study, arm, resampling));
    let margin = difference(&base, &candidate, resampling);
    let shares_all = arms.iter().all(|arm| by_unit(&arm.rows).count() == member.units.len());
    // Run-to-run intervals hold only for the prompts that were run, so those must be the same.
    let is_by_run = [&base, &candidate].iter().any(|arm| arm.over == Over::Runs) && !shares_all;
    if (margin.is_none() || is_by_run) && !member.units.is_empty() {
        return (of_pairs(member, None), member.units.len());
    }
    // An assumption is named only where a bound rests on it.
    let is_shown = |arm: &&Alone| margin.is_some() || arm.over != Over::AssumedSpread;
    let shown = || [&base, &candidate].into_iter().filter(is_shown);
    let over = shown().map(|arm| arm.over).max().unwrap_or(Over::Runs);
    let is_counted = |arm: &&Alone| over != Over::AssumedSpread || arm.over == over;
    let units = shown().filter(is_counted).map(|arm| arm.units).min().unwrap_or(1);
    let estimate = Estimate::around(value, over, units, margin, f64::exp);
    (estimate, if shares_all { member.units.len() } else { 0 })
}

/// One arm's log level, with its own interval if it has one.
struct Alone {
    margin: Option<Margin>,
    over: Over,
    units: usize,
}

impl Alone {
    fn of<'a>(study: &Study<'a>, arm: &Arm<'a>, resampling: &Resampling) -> Self {
        if arm.metric == Metric::Throughput {
            return Self::over(&Units { over: Over::Runs, sums: arm.runs.clone() }, resampling);
        }
        let stated = stated_speed(study, &arm.rows, resampling).filter(|_| arm.metric == Metric::Speed);
        let measured = match (stated, Units::of(study, &arm.rows, |row| arm.metric.sums(row))) {
            (Some((margin, units)), _) => Self { margin: Some(margin), over: Over::StatedSpread, units },
            (None, Some(units)) => Self::over(&units, resampling),
            (None, None) => Self { margin: None, over: Over::Requests, units: 0 },
        };
        match arm.requests.filter(|_| measured.margin.is_none()) {
            Some(units) => Self {
                margin: Some(assumed_margin(arm.level, units, resampling)),
                over: Over::AssumedSpread,
                units,
            },
            None => measured,
        }
    }

    fn over(units: &Units<2>, resampling: &Resampling) -> Self {
        let margin = units.margin(&Statistic::logarithm_of(|[above, below]| above / below), resampling);
        Self { margin, over: units.over, units: units.sums.len() }
    }
}

/// The log ratio of two independent levels: Welch's interval for runs, else their own half-widths combined.
fn difference(base: &Alone, candidate: &Alone, resampling: &Resampling) -> Option<Margin> {
    let (a, b) = (base.margin?, candidate.margin?);
    let standard_error = a.standard_error.hypot(b.standard_error);
    let share = |margin: Margin, arm: &Alone| {
        (margin.standard_error / standard_error).powi(4) / (arm.units - 1) as f64
    };
    let (quantile, method) = match (base.over, candidate.over) {
        _ if standard_error == 0.0 => (0.0, Method::Student),
        (Over::Runs, Over::Runs) => {
            (resampling.student(1.0 / (share(a, base) + share(b, candidate))), Method::Student)
        }
        _ => (a.half_width().hypot(b.half_width()) / standard_error, a.method),
    };
    Some(Margin { centre: b.centre - a.centre, standard_error, quantile, method })
}

/// Resampling prompts cannot see that one run had a slower machine.
fn allow_for_runs<'a>(
    study: &Study<'a>,
    plain: Ratio,
    arms: [&Arm<'a>; 2],
    resampling: &Resampling,
    noise: f64,
) -> Ratio {
    let Ratio { ratio, .. } = plain;
    if ratio.over == Over::Runs && ratio.interval().is_some() {
        return plain;
    }
    let own = ratio.interval().map(|(low, high)| (high / low).ln() / 2.0);
    let around = |reach: f64| (ratio.value / reach.exp(), ratio.value * reach.exp());
    let [base, candidate] = arms.map(|arm| {
        Units::by_run(study, &arm.rows, |row| arm.metric.sums(row)).map(|it| Alone::over(&it, resampling))
    });
    let runs =
        base.zip(candidate).and_then(|(a, b)| Some((difference(&a, &b, resampling)?, a.units.min(b.units))));
    match runs {
        Some((margin, units)) if margin.half_width() > own.unwrap_or(0.0) => {
            let margin = Margin { centre: ratio.value.ln(), ..margin };
            let ratio = Estimate::around(ratio.value, Over::Runs, units, Some(margin), f64::exp);
            Ratio { ratio, judged: ratio.interval(), ..plain }
        }
        Some(_) => plain,
        None => {
            // Throughput is a whole run's, so all of its error is noise between runs.
            let is_whole = arms[0].metric == Metric::Throughput;
            let own = own.or((is_whole || ratio.no_interval == Some(NoInterval::AllEqual)).then_some(0.0));
            Ratio { judged: own.map(|own| around(own.hypot(noise))), run_noise: Some(noise), ..plain }
        }
    }
}

impl Ratio {
    /// On which side of 1 it clearly lies, if any. `run_noise` is the allowance for a single pair.
    pub fn side_of_one(&self, run_noise: f64) -> Option<Ordering> {
        let change = self.ratio.value.ln();
        let own = self.ratio.interval().map(|(low, high)| if change > 0.0 { low } else { high });
        let own = own.map_or(0.0, |end| end.ln() - change);
        (change.abs() > own.hypot(self.run_noise.map_or(0.0, |_| run_noise))).then(|| change.total_cmp(&0.0))
    }

    /// Base over candidate.
    pub fn inverted(self) -> Self {
        let ratio = self.ratio.recip();
        let judged = self.judged.map(|(low, high)| (high.recip(), low.recip()));
        Self { ratio, judged, base_value: self.candidate_value, candidate_value: self.base_value, ..self }
    }
}
