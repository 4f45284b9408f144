//! Tables as people bring them, made without `simulate`, and read and analysed as a user's are.

use serde_json::{Value, json};

use crate::model::{Analysis, Estimate};
use crate::stats::Random;
use crate::{AnalysisOptions, CompareOptions, Input, Metric, Report};

pub(super) const CONFIGS: [&str; 3] = ["a", "b", "c"];
/// The logit of a typical prompt's chance that a draft token is kept, and its deviation between prompts.
pub(super) const CENTRE: f64 = 0.8;
pub(super) const SPREAD: f64 = 0.5;
const DEPTH: u32 = 4;

pub(super) struct Table {
    pub random: Random,
    rows: Vec<Value>,
}

impl Table {
    pub fn new(seed: u64) -> Self {
        Self { random: Random::new(u64::MAX / 2 + seed), rows: Vec::new() }
    }

    pub fn around(&mut self, centre: f64, deviation: f64) -> f64 {
        centre + deviation * self.random.normal()
    }

    /// A prompt length, evenly spread on the log scale.
    pub fn length(&mut self, shortest: f64, longest: f64) -> u32 {
        (shortest * (longest / shortest).powf(self.random.uniform())) as u32
    }

    /// Adds a row that drafts at depth 4 until it has so many tokens, and returns it.
    pub fn draft(&mut self, logit: f64, tokens: u32, mut row: Value) -> &mut Value {
        let (rounds, accepted) = self.counts(logit, tokens, DEPTH);
        (row["depth"], row["rounds"], row["accepted"]) = (json!(DEPTH), json!(rounds), json!(accepted));
        self.add(row)
    }

    /// The rounds and accepted tokens of a request that drafts until it has so many tokens.
    pub fn counts(&mut self, logit: f64, tokens: u32, depth: u32) -> (u32, u32) {
        let (chance, mut rounds, mut accepted) = (1.0 / (1.0 + (-logit).exp()), 0, 0);
        while rounds + accepted < tokens {
            accepted += (0..depth).take_while(|_| self.random.uniform() < chance).count() as u32;
            rounds += 1;
        }
        (rounds, accepted)
    }

    pub fn add(&mut self, row: Value) -> &mut Value {
        self.rows.push(row);
        self.rows.last_mut().unwrap()
    }

    pub fn rows(&self) -> &[Value] {
        &self.rows
    }

    pub fn dataset(&self) -> crate::Dataset {
        crate::load([Input::from_rows("table", &self.rows).unwrap()], &Default::default()).unwrap()
    }

    pub fn report(&self) -> Report {
        crate::analyse(&self.dataset(), &Default::default()).unwrap()
    }

    /// Against `a`, with a gate at 2%.
    pub fn compare(&self, metric: Metric) -> Report {
        let options = AnalysisOptions { base: Some("a".into()), ..Default::default() };
        let comparing = CompareOptions { gate: Some(0.02), metric, ..Default::default() };
        crate::compare(&self.dataset(), &options, &comparing).unwrap()
    }
}

/// Whether the first screen states as a fact that something differs.
pub(super) fn claims(report: &Report) -> bool {
    report.document.answers.iter().any(|it| it.published().difference)
}

pub(super) fn has_finding(analysis: &Analysis, code: &str) -> bool {
    crate::report::findings(analysis).iter().any(|it| it.code == code)
}

/// No interval is a miss.
pub(super) fn holds(estimate: &Estimate, truth: f64) -> bool {
    estimate.interval().is_some_and(|(low, high)| (low..=high).contains(&truth))
}

/// Tokens per round over endless prompts of equal outputs, whose logits are normal around a centre. A request
/// stops at the first round that reaches its 300 tokens, which moves this by under 0.1%.
pub(super) fn true_level(centre: f64, deviation: f64) -> f64 {
    true_level_at(centre, deviation, DEPTH)
}

pub(super) fn true_level_at(centre: f64, deviation: f64, depth: u32) -> f64 {
    let (mut weights, mut rounds) = (0.0, 0.0);
    for z in (-400..=400).map(|step| f64::from(step) / 80.0) {
        let chance = 1.0 / (1.0 + (-centre - deviation * z).exp());
        let weight = (-z * z / 2.0).exp();
        weights += weight;
        rounds += weight / (0..=depth as i32).map(|at| chance.powi(at)).sum::<f64>();
    }
    weights / rounds
}
