//! A grid of totals: how often the truly best depth is ruled out, and how many of the others are.

use serde_json::json;

use super::comparisons::{UNJUDGED, print_and_judge, rates};
use super::tables::{SPREAD, Table, true_level_at};
use super::{Rate, run, trials};
use crate::model::{Question, analyse};

const REQUESTS: [u32; 3] = [20, 80, 250];
const DEPTHS: u32 = 6;
/// Each with its typical logit, and the cost of a draft token in rounds. The first has two depths that are nearly as good.
const DRAFTERS: [(&str, f64, f64); 3] = [("a", 0.8, 0.118), ("b", 1.2, 0.2), ("c", 0.4, 0.06)];

fn round_time(cost: f64, depth: u32) -> f64 {
    1.0 + cost * f64::from(depth)
}

/// Every run has the same prompts, samples its rounds afresh, and has a speed that is off by `noise`.
fn grid(seed: u64, requests: u32, noise: f64) -> Table {
    let mut table = Table::new(seed);
    let eases = Vec::from_iter((0..requests).map(|_| table.around(0.0, SPREAD)));
    for (drafter, logit, cost) in DRAFTERS {
        for depth in 1..=DEPTHS {
            let counts = eases.iter().map(|ease| table.counts(logit + ease, 300, depth));
            let (rounds, accepted) = counts.fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
            let seconds = f64::from(rounds) * round_time(cost, depth) * table.around(0.0, noise).exp();
            table.add(json!({"config": format!("{drafter}{depth}"), "drafter": drafter, "covers": "run", "depth": depth,
                "requests": requests, "prompt_tokens": 500, "rounds": rounds, "accepted": accepted,
                "output_tokens": rounds + accepted + requests, "decode_s": seconds / 50.0}));
        }
    }
    table
}

#[test]
#[ignore = "needs an optimised build"]
fn the_best_depth_is_seldom_ruled_out() {
    let best = DRAFTERS.map(|(_, logit, cost)| {
        let speed = |depth: &u32| true_level_at(logit, SPREAD, *depth) / round_time(cost, *depth);
        (1..=DEPTHS).max_by(|a, b| speed(a).total_cmp(&speed(b))).unwrap() as usize
    });
    let mut lines = Vec::new();
    for (name, noise) in [("1%", 0.01), ("3%", 0.03)] {
        let sweeps = REQUESTS.map(|requests| {
            let trial = |seed| {
                let advice =
                    analyse(&grid(seed, requests, noise).dataset(), Question::default()).depth_advice;
                let kept = |(it, best): (&crate::model::depth::DepthAdvice, usize)| {
                    (it.best_depth == best || it.others.tied().contains(&best), it.others.tied().len() as u64)
                };
                Vec::from_iter(advice.iter().zip(best).map(kept))
            };
            run(trials(20), trial).concat()
        });
        let ruled_out = sweeps.each_ref().map(|own| {
            let of = own.len() as u64 * u64::from(DEPTHS - 1);
            Rate { hits: of - own.iter().map(|(_, tied)| tied).sum::<u64>(), of }
        });
        assert!(ruled_out[2].share() > 0.2, "{ruled_out:?}");
        lines.push((
            format!("noise of {name}: the best is ruled out"),
            rates(&sweeps, |(is_kept, _)| !is_kept),
            0.0..=0.05,
        ));
        lines.push((format!("noise of {name}: depths ruled out"), ruled_out, UNJUDGED));
    }
    print_and_judge("A grid of totals", REQUESTS, &lines);
}
