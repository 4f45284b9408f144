//! Curves along a setting: how often a flat one is said to drop, and how often a real drop is found.

use serde_json::json;

use super::comparisons::{FALSE_ALARMS, print_and_judge, rates};
use super::tables::{CENTRE, SPREAD, Table};
use super::{run, trials};
use crate::model::along::Curve;
use crate::{Input, LoadOptions};

const POINTS: usize = 12;
const PROMPTS: [u32; 3] = [10, 40, 120];
/// In logits. At depth 4 it costs about a tenth of the tokens per round.
const DROP: f64 = 0.27;
/// The place of the first point after it.
const DROPS_AT: usize = 10;
/// How far a prompt's logit moves from one point to the next, apart from the planted change.
const WOBBLE: f64 = 0.1;

fn curve(seed: u64, prompts: u32, is_paired: bool, drop: f64) -> Curve {
    let mut table = Table::new(seed);
    let own = Vec::from_iter((0..prompts).map(|_| table.around(CENTRE, SPREAD)));
    for (point, prompt) in (0..POINTS).flat_map(|point| (0..own.len()).map(move |prompt| (point, prompt))) {
        let logit = if is_paired { table.around(own[prompt], WOBBLE) } else { table.around(CENTRE, SPREAD) };
        let row = json!({"checkpoint": point, "prompt": is_paired.then_some(prompt)});
        table.draft(logit - if point >= DROPS_AT { drop } else { 0.0 }, 300, row);
    }
    let options = LoadOptions { along: Some("checkpoint".into()), ..Default::default() };
    let dataset = crate::load([Input::from_rows("table", table.rows()).unwrap()], &options).unwrap();
    crate::analyse(&dataset, &Default::default()).unwrap().analysis.along.remove(0)
}

#[test]
#[ignore = "needs an optimised build"]
fn a_flat_curve_is_seldom_said_to_drop() {
    let curves =
        |is_paired, drop| PROMPTS.map(|prompts| run(trials(8), |seed| curve(seed, prompts, is_paired, drop)));
    let (flat, unpaired, dropping) = (curves(true, 0.0), curves(false, 0.0), curves(true, DROP));
    let is_placed = |curve: &Curve| curve.drops.iter().any(|drop| drop.to == DROPS_AT);
    let lines = [
        ("flat: a drop is claimed".into(), rates(&flat, |it| !it.drops.is_empty()), FALSE_ALARMS),
        (
            "flat: some point is said to be behind".into(),
            rates(&flat, |it| it.claim().is_fact()),
            FALSE_ALARMS,
        ),
        (
            "flat, unpaired: a drop is claimed".into(),
            rates(&unpaired, |it| !it.drops.is_empty()),
            FALSE_ALARMS,
        ),
        ("a drop of 10% is found at its point".into(), rates(&dropping, is_placed), 0.0..=1.0),
    ];
    print_and_judge("Twelve checkpoints", PROMPTS, &lines);
    assert!(dropping[2].iter().filter(|curve| is_placed(curve)).count() * 2 > dropping[2].len());
}
