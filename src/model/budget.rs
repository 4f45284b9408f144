//! One budget of false claims for the whole first screen.
//!
//! Each interval is wrong one time in twenty, and a page asks many questions. So the questions share that risk.
//! What passes within its share is *firm*. What passes only by its own interval is a hint.

use std::collections::BTreeSet;

use super::breakdowns::{self, Shift, Timeline};
use super::compare::{Comparison, Ranking, Verdict};
use super::depth::DepthAdvice;
use super::effects::{Effect, Trend};
use super::estimate::{Estimate, Over};
use super::findings::design::Doubts;
use super::fit::Term;
use super::length::Lengths;
use super::load::LoadCurve;
use crate::dataset::Basis;
use crate::stats::Resampling;

/// `compare` gives the whole risk to the verdict that it was asked for, and this share of it again to all the rest.
const BESIDE_A_VERDICT: f64 = 0.2;

/// The results that a first screen may quote.
pub(super) struct Claims<'c> {
    pub effects: &'c mut [Effect],
    pub lengths: &'c mut Lengths,
    pub comparisons: &'c mut [Comparison],
    pub rankings: &'c mut [Ranking],
    pub traffic_rankings: &'c mut [Ranking],
    pub depth_advice: &'c mut [DepthAdvice],
    pub load_curves: &'c mut [LoadCurve],
    pub shifts: &'c mut [Shift],
    pub timelines: &'c mut [Timeline],
    /// The configs that have a speed-up.
    pub speedups: usize,
    pub is_comparison: bool,
    pub doubts: Doubts,
}

/// Works out how often chance alone gives an estimate so far from no change.
#[derive(Clone, Copy)]
struct Chance<'r> {
    resampling: &'r Resampling,
    suspected_sets: Option<usize>,
}

impl Chance<'_> {
    /// `scale` makes the estimate's interval symmetric.
    fn of(self, estimate: &Estimate, scale: fn(f64) -> f64) -> f64 {
        let Some((low, high)) = estimate.interval() else { return 1.0 };
        let half_widths = 2.0 * scale(estimate.value) / (scale(high) - scale(low));
        let freedom = estimate.over.freedom(estimate.units);
        let is_by_prompt = matches!(estimate.over, Over::Prompts | Over::Requests);
        let Some(sets) = self.suspected_sets.filter(|&sets| is_by_prompt && sets < estimate.units) else {
            return self.resampling.chance(half_widths, freedom);
        };
        // At worst, a set's prompts say no more than one of them.
        let (worth, fewer) = (sets as f64 / estimate.units as f64, sets as f64 - 1.0);
        let widening = self.resampling.student(fewer) / self.resampling.student(freedom) / worth.sqrt();
        self.resampling.chance(half_widths / widening, fewer)
    }
}

impl Claims<'_> {
    /// Marks what is firm.
    pub fn weigh(mut self, resampling: &Resampling) {
        let chance = Chance { resampling, suspected_sets: self.doubts.sets };
        let whole = 1.0 - resampling.confidence;
        let risk =
            whole * if self.is_comparison { BESIDE_A_VERDICT } else { 1.0 } / self.questions().max(1) as f64;
        self.weigh_terms(chance, risk);
        self.weigh_verdicts(chance, if self.is_comparison { whole } else { risk }, risk);
        let is_firm = |ratio: &Estimate, among: usize| chance.of(ratio, f64::ln) * (among as f64) < risk;
        for ranking in self.rankings.iter_mut().chain(self.traffic_rankings) {
            // Greedy runs may differ by an exact ratio, which has no interval.
            let is_behind = |ratio: Estimate| is_firm(&ratio, 1) || ratio.interval().is_none();
            let mut others = ranking.places[1..].iter();
            ranking.is_firm = !ranking.provisional
                && others.all(|it| !it.tied_for_best && it.of_best.is_some_and(is_behind));
        }
        // Their intervals hold together already.
        for timeline in self.timelines {
            timeline.is_firm = timeline.against_others.is_some_and(|ratio| is_firm(&ratio, 1));
        }
        let sweeps = self.depth_advice.len();
        for advice in self.depth_advice {
            advice.is_firm = advice.behind.iter().any(|ratio| is_firm(ratio, sweeps));
        }
        for point in self.load_curves.iter_mut().flat_map(|curve| &mut curve.points) {
            point.is_firm = is_firm(&point.gain.speedup, self.speedups);
        }
        for (moves, shift) in breakdowns::moves(self.shifts, resampling, risk).into_iter().zip(self.shifts) {
            shift.is_firm = moves.contains(&true);
        }
    }

    /// The fits of a term for single configs, of which a sweep's configs share one.
    fn own_fits(&self, term: Term) -> usize {
        let own =
            self.effects.iter().filter(|it| it.term == term && it.config.is_some() && it.estimate.is_some());
        BTreeSet::from_iter(own.map(|it| (&it.group, it.drafter.as_ref().or(it.config.as_ref())))).len()
    }

    /// The tests that this input can pass or fail.
    fn questions(&self) -> usize {
        let of_term = |term| {
            let has_fit = self
                .effects
                .iter()
                .any(|it| it.term == term && it.estimate.is_some() && it.basis != Basis::Inferred);
            // Length is also searched for a bend and for a cliff.
            let shapes = if term == Term::PromptTokens { 2 } else { 0 };
            if has_fit { 1 + shapes + usize::from(self.own_fits(term) > 1) } else { 0 }
        };
        let others = [
            self.rankings.iter().any(|it| !it.provisional),
            self.traffic_rankings.iter().any(|it| !it.provisional),
            self.depth_advice.iter().any(|it| !it.provisional),
            self.timelines.iter().any(|it| it.against_others.is_some()),
            self.shifts.iter().any(|it| it.total.interval().is_some()),
        ];
        Term::ALL.map(of_term).iter().sum::<usize>() + others.iter().filter(|&&is_asked| is_asked).count()
    }

    fn weigh_terms(&mut self, chance: Chance, risk: f64) {
        let fits = Term::ALL.map(|term| self.own_fits(term));
        let length_risk = if self.doubts.of_length { 0.0 } else { risk };
        for effect in self.effects.iter_mut().filter(|it| matches!(it.verdict, Trend::Rises | Trend::Falls)) {
            let among = if effect.config.is_some() { fits[effect.term as usize] } else { 1 };
            let risk = if effect.term == Term::PromptTokens { length_risk } else { risk };
            effect.is_firm =
                effect.estimate.is_some_and(|it| chance.of(&it, |slope| slope) * (among as f64) < risk);
        }
        // A rise in one workload and a fall in another are two clear results, which is stricter than their share.
        for effect in self.effects.iter_mut().filter(|it| it.verdict == Trend::CannotTell) {
            let is_doubted =
                chance.suspected_sets.is_some() || effect.term == Term::PromptTokens && self.doubts.of_length;
            effect.is_firm = effect.depends_on_workload() && !is_doubted;
        }
        for step in &mut self.lengths.steps {
            step.change.is_firm = step.change.chance < length_risk;
        }
        // A crossover takes two clear leads, which is stricter than its share.
        for crossover in &mut self.lengths.crossovers {
            crossover.is_firm = !crossover.provisional && !self.doubts.of_length;
        }
        if let Some(bend) = &mut self.lengths.length_bend {
            let change = &mut bend.change;
            change.is_firm = change.chance.min(chance.of(&change.ratio, f64::ln)) < length_risk;
        }
    }

    /// The intervals of a group's candidates hold together already, but for what they assume.
    fn weigh_verdicts(&mut self, chance: Chance, risk: f64, risk_of_parts: f64) {
        let groups = BTreeSet::from_iter(self.comparisons.iter().map(|it| it.group.clone())).len();
        let metrics = Vec::from_iter(self.comparisons.iter().map(|it| it.metric));
        let is_firm = |verdict, ratio: &Estimate, among: usize, risk: f64| {
            // A lone verdict with the whole risk is firm as it stands, and so is an exact ratio.
            let is_as_it_stands = (risk / among as f64 >= 1.0 - chance.resampling.confidence
                && chance.suspected_sets.is_none())
                || ratio.interval().is_none();
            matches!(verdict, Verdict::Better | Verdict::Worse)
                && (is_as_it_stands || chance.of(ratio, f64::ln) * (among as f64) < risk)
        };
        for comparison in self.comparisons.iter_mut() {
            let peers = metrics.iter().filter(|&&metric| metric == comparison.metric).count();
            let among = if comparison.ratio.run_noise.is_some() { peers } else { groups };
            comparison.is_firm = is_firm(comparison.verdict, &comparison.ratio.ratio, among, risk);
            for part in &mut comparison.by_workload {
                part.is_firm = is_firm(part.verdict, &part.ratio.ratio, groups, risk_of_parts);
            }
        }
    }
}
