//! One level over another, with what it claims and what would settle it.

use super::claim::budget::Budget;
use super::claim::{Claim, SAME_WITHIN, Standing};
use super::estimate::{Estimate, NoInterval, Over};
use super::fitted::Fitted;
use super::runs::RunOrder;
use crate::dataset::FEWEST_UNITS;
use crate::stats::{Margin, Resampling};

/// An interval that reaches half as far as [`SAME_WITHIN`] either excludes no change or fits within that, wherever it
/// lies. One that reaches this far does so more than four times in five, whatever the true ratio.
pub(crate) const SETTLING: f64 = 0.54 * SAME_WITHIN;
/// Nobody runs a benchmark more often than this. A machine that needs it is too noisy.
const MOST_RUNS: usize = 100;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Contrast {
    /// Candidate over base, with the interval that verdicts go by.
    pub ratio: Estimate,
    /// The two levels that it divides.
    pub base_value: f64,
    pub candidate_value: f64,
    pub pairing: Pairing,
    /// For timings, the share that the interval allows for noise between runs, where repeats did not measure it.
    pub run_noise: Option<f64>,
    /// For timings from 3 or more runs an arm.
    pub repeats: Option<Repeats>,
    pub claim: Claim,
}

/// What the two levels have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pairing {
    Prompts(usize),
    /// The times at which both ran.
    Intervals,
    /// They are totals of the same prompts, at two depths of one drafter.
    Depths {
        is_noise_measured: bool,
    },
    /// They ran different mixes of workloads, and were given the same.
    Workloads,
    Apart,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Repeats {
    pub order: RunOrder,
    /// The fastest run of an arm over its slowest, in the arm where that is more.
    pub spread: f64,
}

/// What would narrow an interval enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// So many prompts, or whatever else the interval is over.
    Units(usize),
    /// Repeats of each arm, in turns, to measure the noise between runs.
    Runs,
    /// A steadier machine.
    Quiet,
}

impl Need {
    pub fn units(self) -> Option<usize> {
        if let Self::Units(count) = self { Some(count) } else { None }
    }
}

impl Contrast {
    /// Without a claim, which [`Self::judged`] adds.
    pub(super) fn new(ratio: Estimate, [base_value, candidate_value]: [f64; 2], pairing: Pairing) -> Self {
        Self {
            ratio,
            base_value,
            candidate_value,
            pairing,
            run_noise: None,
            repeats: None,
            claim: Claim::OPEN,
        }
    }

    pub(super) fn judged(self, budget: &Budget) -> Self {
        Self { claim: budget.ratio(&self.ratio, self.run_noise), ..self }
    }

    /// Of two levels whose errors are independent, and were worked out on their logarithms.
    pub fn of_levels(budget: &Budget, base: &Estimate, candidate: &Estimate) -> Self {
        let value = candidate.value / base.value;
        let (over, units) = (base.over.max(candidate.over), base.units.min(candidate.units));
        let ratio = match (base.log_margin(), candidate.log_margin()) {
            _ if base.bounds().and(candidate.bounds()).is_none() => {
                Estimate::from_log(value, over, units, None)
            }
            (Some(a), Some(b)) => {
                Estimate::from_log(value, over, units, Some(a.independent_of(b, value.ln())))
            }
            (Some(only), None) | (None, Some(only)) => {
                Estimate::from_log(value, over, units, Some(Margin { centre: value.ln(), ..only }))
            }
            (None, None) => Estimate::bare(value, over, units, NoInterval::AllEqual),
        };
        Self::new(ratio, [base.value, candidate.value], Pairing::Apart).judged(budget)
    }

    /// Of two fitted levels on the same prompts. `noise` is the allowance for noise between runs.
    pub fn of_fits(budget: &Budget, [base, candidate]: [&Fitted; 2], level: &Resampling, noise: f64) -> Self {
        let ratio = candidate.over(base).estimate(level, noise);
        Self::new(ratio, [base.value, candidate.value], Pairing::Prompts(ratio.units)).judged(budget)
    }

    /// Each side over a reference of its own, such as its baseline. What both shared, such as a slow machine, cancels.
    pub fn relative_to(&self, budget: &Budget, references: &Self) -> Self {
        let noises = [self.run_noise, references.run_noise].into_iter().flatten();
        let contrast = Self {
            ratio: Self::of_levels(budget, &references.ratio, &self.ratio).ratio,
            base_value: self.base_value / references.base_value,
            candidate_value: self.candidate_value / references.candidate_value,
            run_noise: noises.reduce(f64::hypot),
            ..*self
        };
        contrast.judged(budget)
    }

    /// Base over candidate.
    pub fn inverted(self) -> Self {
        Self {
            ratio: self.ratio.recip(),
            base_value: self.candidate_value,
            candidate_value: self.base_value,
            claim: self.claim.inverted(),
            ..self
        }
    }

    /// For a contrast that was looked at in so many places.
    pub fn among(self, places: usize) -> Self {
        Self { claim: self.claim.among(places), ..self }
    }

    /// For two levels that no ratio can fairly rank.
    pub fn unjudged(self) -> Self {
        Self { claim: Claim::OPEN, ..self }
    }

    pub fn paired_prompts(&self) -> usize {
        if let Pairing::Prompts(count) = self.pairing { count } else { 0 }
    }

    pub fn run_order(&self) -> Option<RunOrder> {
        self.repeats.map(|repeats| repeats.order)
    }

    /// What it takes for an interval that reaches no further than this on the log scale.
    pub fn need(&self, reach: f64) -> Need {
        let Estimate { over, units, .. } = self.ratio;
        let noise = self.run_noise.unwrap_or(0.0).powi(2);
        let room = reach.powi(2) - noise;
        let Some(margin) = self.ratio.log_margin() else {
            let has_hope = room > 0.0 && over != Over::Runs;
            return if has_hope { Need::Units(FEWEST_UNITS.max(units + 1)) } else { Need::Runs };
        };
        let own = margin.half_width().powi(2) - noise;
        let are_runs_measured = over == Over::Runs && self.repeats.is_some();
        // The quantile of a few runs is far above that of many.
        let of_many = own * (Resampling::default().student(f64::INFINITY) / margin.quantile).powi(2);
        if are_runs_measured && units as f64 * of_many / SETTLING.powi(2) > MOST_RUNS as f64 {
            return Need::Quiet;
        }
        if room <= 0.0 {
            return Need::Runs;
        }
        match rounded_up(units as f64 * if are_runs_measured { of_many } else { own } / room).max(units + 1) {
            runs if are_runs_measured && runs > MOST_RUNS => Need::Quiet,
            needed => Need::Units(needed),
        }
    }

    /// Whether it settles nothing because runs of one config differ so much.
    pub fn is_too_noisy(&self) -> bool {
        self.claim.standing() == Standing::Open && self.need(SETTLING) == Need::Quiet
    }
}

/// To two significant figures, since it is only a rough guide.
fn rounded_up(count: f64) -> usize {
    let step = 10f64.powf((count.log10() - 1.0).floor().max(0.0));
    ((count / step).ceil() * step) as usize
}
