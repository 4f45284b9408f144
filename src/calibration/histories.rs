//! Production's counters: weeks with a daily cycle, a canary, and a fleet of pods.

use std::f64::consts::TAU;

use serde_json::json;

use super::comparisons::{UNJUDGED, print_lines, rates};
use super::designs::FALSE_CLAIMS;
use super::tables::{CONFIGS, Table, claims, holds};
use super::{run, trials};
use crate::model::{Gate, Metric};

const STEPS_A_DAY: usize = 144;
const START: usize = 1_772_409_600;

/// How traffic moves the log of tokens per round, beside a cycle of 5% each way.
#[derive(Clone, Copy)]
struct Traffic {
    /// Of each interval with the next, in a drift of 2%.
    correlation: f64,
    /// The deviation of a level that each day has for itself.
    by_day: f64,
    /// The cycle is office hours, and no wave.
    is_square: bool,
}

const KINDS: [(&str, Traffic); 5] = [
    ("no drift", Traffic { correlation: 0.0, by_day: 0.0, is_square: false }),
    ("correlation 0.9", Traffic { correlation: 0.9, by_day: 0.0, is_square: false }),
    ("correlation 0.99", Traffic { correlation: 0.99, by_day: 0.0, is_square: false }),
    ("office hours, 0.9", Traffic { correlation: 0.9, by_day: 0.0, is_square: true }),
    ("days differ by 2%, 0.9", Traffic { correlation: 0.9, by_day: 0.02, is_square: false }),
];

/// `configs` gives each one's factor on tokens per round, and its share of the traffic, at a step. Nights have a
/// tenth of the day's traffic, and so are noisier.
fn history(seed: u64, steps: usize, traffic: Traffic, configs: impl Fn(usize) -> Vec<(f64, f64)>) -> Table {
    let mut table = Table::new(seed);
    let (mut drift, mut of_day, phase) = (table.around(0.0, 0.02), 0.0, TAU * table.random.uniform());
    for step in 0..steps {
        let wave = (phase + TAU * step as f64 / STEPS_A_DAY as f64).sin();
        let cycle = 0.05 * if traffic.is_square { (wave - 0.4).signum() } else { wave };
        drift = table.around(traffic.correlation * drift, 0.02 * (1.0 - traffic.correlation.powi(2)).sqrt());
        if step % STEPS_A_DAY == 0 {
            of_day = table.around(0.0, traffic.by_day);
        }
        for (config, (factor, share)) in configs(step).into_iter().enumerate() {
            let requests = share * 2000.0 * (0.55 + 0.45 * wave);
            let level = 2.8 * factor * table.around(cycle + drift + of_day, 0.3 / requests.sqrt()).exp();
            let (name, rounds) = (
                CONFIGS.get(config).map_or(format!("p{config}"), |&it| it.into()),
                (100.0 * requests).round(),
            );
            table.add(json!({"config": name, "covers": "interval", "date": START + 600 * step, "depth": 6,
                "rounds": rounds, "accepted": (rounds * (level - 1.0)).round()}));
        }
    }
    table
}

#[test]
#[ignore = "needs an optimised build"]
fn a_week_shows_a_step_and_seldom_invents_one() {
    let steady = |steps| {
        KINDS.map(|(_, traffic)| {
            run(trials(10), |seed| claims(&history(seed, steps, traffic, |_| vec![(1.0, 1.0)]).report()))
        })
    };
    let stepped = |length: usize| {
        KINDS.map(|(_, traffic)| {
            run(trials(10), |seed| {
                let at = 200 + (seed as usize * 37) % 600;
                let factor = |step| {
                    if (at..at + length).contains(&step) { if length < 100 { 0.8 } else { 0.9 } } else { 1.0 }
                };
                let report =
                    history(seed, 7 * STEPS_A_DAY, traffic, |step| vec![(factor(step), 1.0)]).report();
                let is_placed = |time: i64| (time as usize).abs_diff(START + 600 * at) <= 1200;
                let found =
                    report.analysis.breakdowns.shifts.iter().find(|it| it.time.is_some_and(is_placed));
                (claims(&report), found.is_some(), found.is_some_and(|it| holds(&it.total, factor(at))))
            })
        })
    };
    let (lasting, brief) = (stepped(1000), stepped(36));
    assert!(rates(&lasting, |it| it.0 && it.1)[0].meets(0.95..=1.0));
    let lines = [
        ("a week: a false claim".into(), rates(&steady(7 * STEPS_A_DAY), |&it| it), FALSE_CLAIMS),
        ("a day: a false claim".into(), rates(&steady(STEPS_A_DAY), |&it| it), FALSE_CLAIMS),
        ("a week: a fall of 10% is stated".into(), rates(&lasting, |it| it.0), UNJUDGED),
        ("it is placed within two steps".into(), rates(&lasting, |it| it.1), UNJUDGED),
        ("and its interval holds it".into(), rates(&lasting, |it| it.2), UNJUDGED),
        ("a dip of 20% for 6 hours is stated".into(), rates(&brief, |it| it.0), UNJUDGED),
    ];
    print_lines("Histories", KINDS.map(|kind| kind.0.into()), &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn a_canary_and_a_pod_are_judged_within_their_intervals() {
    let traffic = KINDS[2].1;
    let canary = |factor: f64| {
        // Its share grows, so pooled figures would set one hour against another.
        let shares = |step| vec![(1.0, 0.9), (factor, 0.02 + step as f64 / 150.0)];
        [run(trials(20), |seed| {
            let analysis = history(seed, 72, traffic, shares).compare(Metric::TokensPerRound).analysis;
            (holds(&analysis.comparisons[0].contrast.ratio, factor), analysis.gate == Some(Gate::Fail))
        })]
    };
    let pods = |factor: f64| {
        let shares = |_| Vec::from_iter((0..6).map(|pod| (if pod == 4 { factor } else { 1.0 }, 1.0 / 6.0)));
        [run(trials(10), |seed| {
            let report = history(seed, STEPS_A_DAY, traffic, shares).report();
            (
                claims(&report),
                report.document.answers.iter().any(|it| it.claim.starts_with("`p4` yields less")),
            )
        })]
    };
    let breaking = [run(trials(20), |seed| {
        let at = 20 + seed as usize % 35;
        let shares = |step| vec![(1.0, 0.9), (if step < at { 1.0 } else { 0.85 }, 0.1)];
        let analysis = history(seed, 72, traffic, shares).compare(Metric::TokensPerRound).analysis;
        (holds(&analysis.comparisons[0].contrast.ratio, 0.85), analysis.gate == Some(Gate::Fail))
    })];
    let (equal, worse) = (canary(1.0), canary(0.92));
    let lines = [
        ("an equal canary: the interval holds 1".into(), rates(&equal, |it| it.0), 0.93..=1.0),
        ("a canary that is 8% worse fails a 2% gate".into(), rates(&worse, |it| it.1), 0.9..=1.0),
        ("one that loses 15% midway fails it".into(), rates(&breaking, |it| it.1), UNJUDGED),
        ("and the interval holds that loss".into(), rates(&breaking, |it| it.0), UNJUDGED),
        ("6 equal pods: a false claim".into(), rates(&pods(1.0), |it| it.0), FALSE_CLAIMS),
        ("one that is 5% worse is named".into(), rates(&pods(0.95), |it| it.1), 0.9..=1.0),
    ];
    print_lines("Side by side", ["Rate".into()], &lines);
}
