//! One budget of false claims for the whole page.
//!
//! Each interval is wrong one time in twenty, and a page asks many questions. So the questions share that risk.
//! A difference starts as a hint, and becomes a fact if it holds within its share.

use std::cmp::Ordering;

use super::{Claim, FLAT_WITHIN, SAME_WITHIN, Standing};
use crate::model::measure::estimate::{Estimate, Over};
use crate::stats::Resampling;

/// `compare` gives the whole risk to the verdict that it was asked for, and this share of it again to all the rest.
const BESIDE_A_VERDICT: f64 = 0.2;

const SAME: Claim = Claim { standing: Standing::Same, ..Claim::OPEN };

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    resampling: Resampling,
    /// The prompts seem to come in so many clusters that nobody named.
    pub suspected_sets: Option<usize>,
    /// Those, or failed requests, may pass for an effect of length.
    pub doubts_length: bool,
}

fn hint(side: Option<Ordering>, chance: f64) -> Claim {
    Claim { standing: Standing::Hint, side, chance, is_asked: false }
}

impl Budget {
    pub fn new(resampling: Resampling) -> Self {
        Self { resampling, suspected_sets: None, doubts_length: false }
    }

    /// That a ratio is not 1. One without an interval has only the noise between runs to clear, and stays open.
    pub fn ratio(&self, ratio: &Estimate, run_noise: Option<f64>) -> Claim {
        let side = Some(ratio.value.total_cmp(&1.0));
        match ratio.bounds() {
            Some((low, high)) if low >= 1.0 - SAME_WITHIN && high <= 1.0 + SAME_WITHIN => SAME,
            Some((low, high)) if low > 1.0 || high < 1.0 => hint(side, self.chance(ratio)),
            None if run_noise.is_some_and(|noise| ratio.value.ln().abs() > noise) => {
                Claim { side, ..Claim::OPEN }
            }
            _ => Claim::OPEN,
        }
    }

    /// That a slope is not 0. `ratio` is the change in tokens per round that it makes over the measured range.
    pub fn slope(&self, slope: &Estimate, ratio: &Estimate) -> Claim {
        let Some(((low, high), (least, most))) = slope.interval().zip(ratio.interval()) else {
            return Claim::OPEN;
        };
        if least > 1.0 - FLAT_WITHIN && most < 1.0 + FLAT_WITHIN {
            SAME
        } else if low > 0.0 || high < 0.0 {
            hint(Some(slope.value.total_cmp(&0.0)), self.chance(slope))
        } else {
            Claim::OPEN
        }
    }

    /// That a ratio is not 1, and by enough to matter, where it is one of so many that were searched.
    pub fn searched(&self, ratio: &Estimate, among: usize) -> Claim {
        let Some(margin) = ratio.margin() else { return Claim::OPEN };
        let own = self.resampling.chance(margin.centre / margin.half_width(), margin.freedom) * among as f64;
        match own < 1.0 - self.resampling.confidence && (ratio.value - 1.0).abs() >= SAME_WITHIN {
            true => hint(Some(ratio.value.total_cmp(&1.0)), self.chance(ratio)).among(among),
            false => Claim::OPEN,
        }
    }

    /// That a curve has a shape, which chance alone gives so often.
    pub fn shape(&self, chance: f64) -> Claim {
        self.of_length(hint(None, chance))
    }

    /// That something goes both ways. Two clear results are stricter than their share already.
    pub fn both_ways(&self) -> Claim {
        hint(None, f64::from(self.suspected_sets.is_some()))
    }

    /// A claim about prompt length is at most a hint where something else may pass for it.
    pub fn of_length(&self, claim: Claim) -> Claim {
        if self.doubts_length { Claim { chance: 1.0, ..claim } } else { claim }
    }

    /// How often chance alone gives an estimate so far from no change. It never gives an exact one.
    fn chance(&self, estimate: &Estimate) -> f64 {
        let Some(margin) = estimate.margin() else { return 0.0 };
        let half_widths = margin.centre / margin.half_width();
        let is_by_prompt = estimate.over <= Over::Requests;
        let Some(sets) = self.suspected_sets.filter(|&sets| is_by_prompt && sets < estimate.units) else {
            return self.resampling.chance(half_widths, margin.freedom);
        };
        // At worst, a set's prompts say no more than one of them.
        let (worth, fewer) = (sets as f64 / estimate.units as f64, sets as f64 - 1.0);
        let widening =
            self.resampling.student(fewer) / self.resampling.student(margin.freedom) / worth.sqrt();
        self.resampling.chance(half_widths / widening, fewer)
    }

    /// Makes facts of the hints that hold when so many questions share the risk.
    pub fn weigh(&self, claims: Vec<&mut Claim>, questions: usize, is_comparison: bool) {
        let whole = 1.0 - self.resampling.confidence;
        let share = whole * if is_comparison { BESIDE_A_VERDICT } else { 1.0 } / questions.max(1) as f64;
        for claim in claims.into_iter().filter(|claim| claim.is_hint()) {
            if claim.chance < if claim.is_asked { whole } else { share } {
                claim.standing = Standing::Fact;
            }
        }
    }
}
