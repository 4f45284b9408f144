//! Observations drawn, round by round, from a known truth.

mod truth;

pub(crate) use truth::Truth;

use crate::acceptance::logistic;
use crate::dataset::{Observation, Readings, Segment};
use crate::stats::Random;

const WORKLOAD_STEP: f64 = 0.3;
const EASIER: f64 = 2.0;
/// The chance after each round that a burst begins, and that one ends.
const BURST_CHANCES: (f64, f64) = (0.025, 0.1);
const REQUEST_TIME_NOISE: f64 = 0.01;

struct Prompt {
    tokens: u32,
    workload: usize,
    logit: f64,
    /// Each segment with its length.
    parts: Vec<(Option<Segment>, u64)>,
}

impl Truth {
    pub fn simulate(&self) -> Readings {
        let mut random = Random::new(self.seed);
        let prompts: Vec<_> =
            (0..self.prompts as usize).map(|index| self.prompt(index, &mut random)).collect();
        let mut readings = Readings::default();
        let loads = self.loads.iter().copied().map(Some).chain(self.loads.is_empty().then_some(None));
        for (load, &depth) in loads.flat_map(|load| self.depths.iter().map(move |depth| (load, depth))) {
            let counts = |random: &mut Random| -> Vec<_> {
                prompts.iter().map(|it| self.request(it, depth, random)).collect()
            };
            let mut requests = counts(&mut random);
            for run in 1..=self.repeats {
                if run > 1 && !self.identical_repeats {
                    requests = counts(&mut random);
                }
                let labels = self.config(depth, run, &mut readings);
                let round_s = self.round_ms(depth, load.unwrap_or(1)) / 1000.0
                    * (self.run_noise * random.normal()).exp();
                let first = readings.observations.len();
                for (index, (prompt, rows)) in prompts.iter().zip(&requests).enumerate() {
                    let round_s = round_s * (REQUEST_TIME_NOISE * random.normal()).exp();
                    let id = readings.label(&format!("p{}", index + 1));
                    let workload = readings.label(&self.workloads[prompt.workload]);
                    for counted in rows {
                        let mut row = Observation {
                            prompt: id,
                            workload,
                            prompt_tokens: Some(prompt.tokens).into(),
                            decode_s: counted
                                .rounds
                                .get()
                                .map(|rounds| (rounds as f64 * round_s * 1e6).round() / 1e6)
                                .into(),
                            config: labels.config,
                            drafter: labels.drafter,
                            run: labels.run,
                            ..counted.clone()
                        };
                        if rows.len() > 1 {
                            row.request = id;
                        }
                        readings.observations.push(row);
                    }
                }
                if let Some(load) = load {
                    put_under_load(&mut readings, first, load);
                }
            }
        }
        readings
    }

    /// A round verifies depth + 1 tokens for each user, so drafting costs more as the load rises.
    pub fn round_ms(&self, depth: u32, load: u32) -> f64 {
        let others = f64::from(load - 1) * f64::from(depth + 1);
        self.step_ms * (1.0 + self.draft_cost * f64::from(depth) + self.load_cost * others)
    }

    fn config(&self, depth: u32, run: u32, readings: &mut Readings) -> Observation {
        let name = if depth == 0 { "baseline".into() } else { format!("{}-k{depth}", self.drafter) };
        Observation {
            config: readings.label(&name),
            drafter: readings.label(&self.drafter).filter(|_| depth > 0),
            run: readings.label(&format!("r{run}")).filter(|_| self.repeats > 1),
            ..Observation::default()
        }
    }

    fn prompt(&self, index: usize, random: &mut Random) -> Prompt {
        let mut draw = |(low, high): (u32, u32)| match low {
            0 => 0,
            _ => (f64::from(low) * (f64::from(high) / f64::from(low)).powf(random.uniform())).round() as u32,
        };
        let [tokens, reasoning, answer] =
            [self.prompt_tokens, self.reasoning_tokens, self.answer_tokens].map(&mut draw);
        let middle = (f64::from(self.prompt_tokens.0) * f64::from(self.prompt_tokens.1)).sqrt();
        let doublings = (f64::from(tokens) / middle).log2();
        let workload = index % self.workloads.len();
        let is_easy = random.uniform() < 0.25 && self.lopsided;
        let logit = (self.alpha / (1.0 - self.alpha)).ln()
            + self.spread * random.normal()
            + WORKLOAD_STEP * ((self.workloads.len() - 1) as f64 / 2.0 - workload as f64)
            + doublings * (self.length_effect + self.bend * doublings)
            - self.cliff_drop * f64::from(self.cliff_at.is_some_and(|cliff| tokens >= cliff))
            + EASIER * f64::from(is_easy);
        let parts = match reasoning {
            0 => vec![(None, answer.into())],
            _ => vec![(Some(Segment::Reasoning), reasoning.into()), (Some(Segment::Answer), answer.into())],
        };
        Prompt { tokens, workload, logit, parts }
    }

    /// The counts of each segment. As in vLLM and llama.cpp, the last round counts in full by default.
    fn request(&self, prompt: &Prompt, depth: u32, random: &mut Random) -> Vec<Observation> {
        let (begins, ends) = BURST_CHANCES;
        let segment_row = |(index, &(segment, length)): (usize, &(Option<Segment>, u64))| {
            let logit = prompt.logit
                + self.segment_effect * f64::from(segment == Some(Segment::Answer))
                + self.depth_effect * (f64::from(depth) - 1.0);
            let chances = |lift: f64| {
                Vec::from_iter((0..depth).map(|at| logistic(logit + lift - self.decay * f64::from(at))))
            };
            let chances = [chances(0.0), chances(EASIER)];
            let (first_token, mut rounds, mut accepted) = (u64::from(index == 0), 0, 0);
            // Drawn afresh: a segment's last token falls in a burst more often than a round does, so
            // carrying the state over would make answers easier than the truth states.
            let mut in_burst = self.bursts && random.uniform() < begins / (begins + ends);
            let mut per_position = vec![0; depth as usize];
            while rounds == 0 || first_token + rounds + accepted < length {
                let kept = chances[usize::from(in_burst)]
                    .iter()
                    .take_while(|&&chance| random.uniform() < chance)
                    .count();
                let room = length.saturating_sub(first_token + rounds + accepted + 1);
                let kept = if self.cut_last_round { kept.min(room as usize) } else { kept };
                per_position[..kept].iter_mut().for_each(|count| *count += 1);
                (rounds, accepted) = (rounds + 1, accepted + kept as u64);
                in_burst ^= self.bursts && random.uniform() < if in_burst { ends } else { begins };
            }
            let mut row = Observation {
                segment,
                depth: Some(depth as f32).into(),
                rounds: Some(rounds).into(),
                drafted: Some(rounds * u64::from(depth)).into(),
                accepted: Some(accepted).into(),
                output_tokens: Some(first_token + rounds + accepted).into(),
                simulated: true,
                ..Observation::default()
            };
            row.details_mut().per_position = per_position;
            row
        };
        prompt.parts.iter().enumerate().map(segment_row).collect()
    }
}

/// Makes the rows from `first` on one run, in which `load` users are decoding at every moment.
fn put_under_load(readings: &mut Readings, first: usize, load: u32) {
    let busy_s: f64 = readings.observations[first..].iter().filter_map(|row| row.decode_s.get()).sum();
    let duration = (busy_s / f64::from(load) * 1e6).round() / 1e6;
    let totals = readings.with_totals(Default::default(), &[("duration_s", duration)]);
    readings.observations[first..]
        .iter_mut()
        .for_each(|row| (row.batch, row.totals) = (Some(load).into(), totals));
}
