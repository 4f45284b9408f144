//! Curves along a setting: how often a flat one is said to drop, and how often a real drop is found.

use std::ops::RangeInclusive;

use serde_json::json;

use super::comparisons::{print_and_judge, rates};
use super::tables::{CENTRE, SPREAD, Table};
use super::{run, trials};
use crate::model::along::Curve;
use crate::{Input, LoadOptions};

const FALSE_ALARMS: RangeInclusive<f64> = 0.0..=0.05;
const POINTS: usize = 12;
const PROMPTS: [u32; 3] = [10, 40, 120];
/// In logits. At depth 4 it costs about a tenth of the tokens per round.
const DROP: f64 = 0.27;
/// The place of the first point after it.
const DROPS_AT: usize = 10;
/// How far a prompt's logit moves from one point to the next, apart from the planted change.
const WOBBLE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
enum Design {
    Paired,
    Unpaired,
    /// Four curves of three points.
    Several,
    /// Only speeds, with a baseline at each point, and 2% of noise between runs.
    Timed,
}

fn curves(seed: u64, prompts: u32, design: Design, drop: f64) -> Vec<Curve> {
    let mut table = Table::new(seed);
    let own = Vec::from_iter((0..prompts).map(|_| table.around(CENTRE, SPREAD)));
    for point in 0..POINTS {
        let machines = [(); 2].map(|()| table.around(1.0, 0.02));
        for (prompt, &usual) in own.iter().enumerate() {
            let logit = if design == Design::Unpaired {
                table.around(CENTRE, SPREAD)
            } else {
                table.around(usual, WOBBLE)
            };
            let config = if design == Design::Several { ["a", "b", "c", "d"][point % 4] } else { "a" };
            let row = json!({"config": config, "checkpoint": point, "prompt": (design != Design::Unpaired).then_some(prompt)});
            if design != Design::Timed {
                table.draft(logit - if point >= DROPS_AT { drop } else { 0.0 }, 300, row);
                continue;
            }
            let rounds = f64::from(table.counts(logit, 300, 4).0);
            for (config, depth, seconds) in
                [("a", 4, 0.025 * rounds * machines[0]), ("off", 0, 6.0 * machines[1])]
            {
                let seconds = seconds * table.around(1.0, 0.01);
                table.add(json!({"config": config, "checkpoint": point, "prompt": prompt, "depth": depth, "output_tokens": 301, "decode_s": seconds}));
            }
        }
    }
    let options = LoadOptions { along: Some("checkpoint".into()), ..Default::default() };
    let dataset = crate::load([Input::from_rows("table", table.rows()).unwrap()], &options).unwrap();
    let curves = crate::analyse(&dataset, &Default::default()).unwrap().analysis.along;
    assert!(!curves.is_empty() && curves[0].of_speedups == (design == Design::Timed));
    curves
}

#[test]
#[ignore = "needs an optimised build"]
fn a_flat_curve_is_seldom_said_to_drop() {
    let studied =
        |design, drop| PROMPTS.map(|prompts| run(trials(6), |seed| curves(seed, prompts, design, drop)));
    let any_drop = |curves: &Vec<Curve>| curves.iter().any(|curve| !curve.drops.is_empty());
    let is_placed = |curves: &Vec<Curve>| curves[0].drops.iter().any(|drop| drop.to == DROPS_AT);
    let (flat, dropping) = (studied(Design::Paired, 0.0), studied(Design::Paired, DROP));
    let false_drops = |name: &str, design| {
        (format!("flat, {name}: a drop is claimed"), rates(&studied(design, 0.0), any_drop), FALSE_ALARMS)
    };
    let lines = [
        ("flat: a drop is claimed".into(), rates(&flat, any_drop), FALSE_ALARMS),
        (
            "flat: some point is behind, as a fact".into(),
            rates(&flat, |it| it[0].claim().is_fact()),
            FALSE_ALARMS,
        ),
        false_drops("unpaired", Design::Unpaired),
        false_drops("four curves", Design::Several),
        false_drops("speed-ups", Design::Timed),
        ("a drop of 10% is found at its point".into(), rates(&dropping, is_placed), 0.0..=1.0),
    ];
    print_and_judge("Twelve checkpoints", PROMPTS, &lines);
    assert!(dropping[2].iter().filter(|curves| is_placed(curves)).count() * 2 > dropping[2].len());
}
