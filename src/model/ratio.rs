//! One config over another: paired by prompt where they share prompts, with intervals that hold together.

use rayon::prelude::*;
use serde::Serialize;

use super::estimate::{Estimate, FEWEST_UNITS, NoInterval, Over, Units};
use super::levels::{self, commonest_batch};
use super::row::{Row, add, by_unit, split_by, total};
use super::study::Study;
use super::totals::stated_speed;
use crate::stats::{self, Margin, Member, Method, Resampling};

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
}

/// The rows of one side that have the metric, sorted by unit.
pub(crate) struct Arm<'a> {
    metric: Metric,
    pub rows: Vec<Row<'a>>,
    /// The level of a side that has only a stated figure.
    stated: Option<f64>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Ratio {
    /// Candidate over base.
    pub ratio: Estimate,
    /// The two levels, over the prompts that the ratio is of.
    pub base_value: f64,
    pub candidate_value: f64,
    /// 0 when the arms were resampled apart.
    pub paired_prompts: usize,
    /// The bounds that verdicts go by. For speed from under 3 runs an arm, they allow for noise between runs.
    #[serde(serialize_with = "super::json::bounds")]
    pub judged: Option<(f64, f64)>,
    /// That allowance, as a share.
    pub run_noise: Option<f64>,
}

impl Metric {
    /// The sums whose quotient is the metric. A row without drafts makes one token a round.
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
    pub fn of(study: &Study<'a>, rows: &[Row<'a>], metric: Metric) -> Option<Self> {
        let is_baseline = rows.iter().all(|row| row.drafted_nothing());
        let batch = commonest_batch(rows);
        let has_it = |row: &&Row| {
            metric.sums(row, is_baseline).is_some() && (metric != Metric::Speed || row.batch == batch)
        };
        let kept: Vec<Row> = rows.iter().filter(has_it).copied().collect();
        let stated = match metric {
            _ if !kept.is_empty() => None,
            Metric::Speed => Some(levels::speed(study, rows)?.value),
            Metric::TokensPerRound => Some(levels::tokens_per_round(study, rows)?.value),
        };
        Some(Self { metric, rows: kept, stated })
    }

    fn sums(&self, row: &Row) -> Option<[f64; 2]> {
        // Only a baseline's arm keeps rows that drafted nothing for tokens per round.
        self.metric.sums(row, row.drafted_nothing())
    }

    pub fn level(&self) -> f64 {
        total(&self.rows, |row| self.sums(row))
            .map_or(self.stated.unwrap_or(1.0), |[above, below]| above / below)
    }

    /// The average of a prompt's repeats, so that both arms hold the same mix.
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

/// The variant of a prompt among `others` that has the same key, or else is the same request.
fn partner<K: PartialEq>((key, rows): &(K, Vec<Row>), others: &[(K, Vec<Row>)]) -> Option<usize> {
    let near = || others.iter().position(|it| is_same_request(&rows[0], &it.1[0], true));
    others.iter().position(|it| it.0 == *key).or_else(near)
}

/// For each shared prompt: the base's two sums, then the candidate's.
pub(crate) fn pair(base: &Arm, candidate: &Arm) -> Member<4> {
    let mut paired = Member::default();
    let mut others = by_unit(&candidate.rows).peekable();
    for ours in by_unit(&base.rows).filter(|rows| rows[0].prompt.is_some()) {
        while others.next_if(|rows| rows[0].unit < ours[0].unit).is_some() {}
        let Some(theirs) = others.next_if(|rows| rows[0].unit == ours[0].unit) else { continue };
        let joined = |ours: &[Row], theirs: &[Row]| {
            let ([a, b], [c, d]) = (base.average(ours), candidate.average(theirs));
            [a, b, c, d]
        };
        // A prompt run at several lengths or budgets is compared at those that both arms have.
        let variant = |row: &Row| Some((row.prompt_tokens, row.max_tokens));
        let is_one = |rows: &[Row]| rows.iter().all(|row| variant(row) == variant(&rows[0]));
        let matched = (!is_one(ours) || !is_one(theirs)).then(|| {
            let (ours, theirs) = (split_by(ours, variant), split_by(theirs, variant));
            // Each side picks its partners, so that swapping the arms gives the same pairs.
            let forth = (0..ours.len()).filter_map(|at| Some((at, partner(&ours[at], &theirs)?)));
            let back = (0..theirs.len()).filter_map(|at| Some((partner(&theirs[at], &ours)?, at)));
            let shared = std::collections::BTreeSet::from_iter(forth.chain(back));
            shared.into_iter().map(|(a, b)| joined(&ours[a].1, &theirs[b].1)).reduce(add)
        });
        paired.units.push(ours[0].unit);
        paired.sums.push(matched.flatten().unwrap_or_else(|| joined(ours, theirs)));
    }
    paired
}

pub(crate) fn quotient([a, b, c, d]: [f64; 4]) -> f64 {
    (c * b) / (d * a)
}

/// Each pair is a base and a candidate. The intervals hold for all the pairs at once.
pub(crate) fn ratios<'a>(study: &Study<'a>, pairs: &[(&Arm<'a>, &Arm<'a>)]) -> Vec<Ratio> {
    let members: Vec<_> = pairs.par_iter().map(|(base, candidate)| pair(base, candidate)).collect();
    let paired: Vec<_> = members.iter().filter(|it| it.units.len() >= FEWEST_UNITS).collect();
    let mut margins =
        stats::joint_margins(&paired, |sums| quotient(sums).ln(), &study.resampling).into_iter();
    let margins: Vec<_> = members
        .iter()
        .map(|it| (it.units.len() >= FEWEST_UNITS).then(|| margins.next()).flatten().flatten())
        .collect();
    let shared = study.resampling.shared_by(pairs.len());
    // The allowance is for one pair at the usual level; more pairs have more chances to differ.
    let noise =
        study.run_noise * shared.student(f64::INFINITY) / Resampling::default().student(f64::INFINITY);
    let ratio =
        |((&(base, candidate), member), margin): ((&(&Arm<'a>, &Arm<'a>), &Member<4>), Option<Margin>)| {
            let (ratio, paired_prompts) = match margin {
                Some(_) => (of_pairs(member, margin), member.units.len()),
                None => apart(study, [base, candidate], member, &shared),
            };
            let [a, b, c, d] = member.sums.iter().copied().fold([0.0; 4], add);
            let (base_value, candidate_value) =
                if paired_prompts > 0 { (a / b, c / d) } else { (base.level(), candidate.level()) };
            let plain = Ratio {
                ratio,
                base_value,
                candidate_value,
                paired_prompts,
                judged: ratio.interval(),
                run_noise: None,
            };
            match base.metric {
                Metric::Speed => allow_for_runs(study, plain, [base, candidate], &shared, noise),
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
                && few.iter().all(|[a, b, c, d]| (a, b) == (c, d))
        }
    }
}

fn of_pairs(member: &Member<4>, margin: Option<Margin>) -> Estimate {
    let value = quotient(member.sums.iter().copied().fold([0.0; 4], add));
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
    let value = arms[1].level() / arms[0].level();
    if arms.iter().any(|arm| arm.rows.is_empty()) {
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
    let units = base.units.min(candidate.units);
    let estimate = Estimate::around(value, base.over.max(candidate.over), units, margin, f64::exp);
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
        let stated = stated_speed(study, &arm.rows, resampling).filter(|_| arm.metric == Metric::Speed);
        match (stated, Units::of(study, &arm.rows, |row| arm.sums(row))) {
            (Some((margin, units)), _) => Self { margin: Some(margin), over: Over::StatedSpread, units },
            (None, Some(units)) => Self::over(&units, resampling),
            (None, None) => Self { margin: None, over: Over::Requests, units: 0 },
        }
    }

    fn over(units: &Units<2>, resampling: &Resampling) -> Self {
        let margin = units.margin(|[above, below]| (above / below).ln(), resampling);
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
        Units::by_run(study, &arm.rows, |row| arm.sums(row)).map(|it| Alone::over(&it, resampling))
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
            let own = own.or((ratio.no_interval == Some(NoInterval::AllEqual)).then_some(0.0));
            Ratio { judged: own.map(|own| around(own.hypot(noise))), run_noise: Some(noise), ..plain }
        }
    }
}

impl Ratio {
    /// Base over candidate.
    pub fn inverted(self) -> Self {
        let ratio = self.ratio.map(f64::recip);
        let ratio = Estimate { low: ratio.high, high: ratio.low, ..ratio };
        let judged = self.judged.map(|(low, high)| (high.recip(), low.recip()));
        Self { ratio, judged, base_value: self.candidate_value, candidate_value: self.base_value, ..self }
    }
}
