//! Measurements that follow each other: runs, log lines and series of totals.

use serde_json::json;

use super::comparisons::{UNJUDGED, print_lines, rates};
use super::designs::FALSE_CLAIMS;
use super::tables::{CENTRE, CONFIGS, SPREAD, Table, claims, holds, true_level};
use super::{Rate, run, trials};
use crate::model::partial::{analyse_in_part, is_distinguished};
use crate::model::{Contrast, Metric, Verdict};

/// Runs of 20 prompts in this order. `starts` says which start of the server each had; a start's speed is off by
/// 2%. The speed of `b` is `ratio` times that of `a`.
fn runs(seed: u64, order: &str, starts: &[usize], ratio: f64) -> Table {
    let mut table = Table::new(seed);
    let logits = [(); 20].map(|()| table.around(CENTRE, SPREAD));
    let noise = [(); 6].map(|()| table.around(0.0, 0.02));
    for (run, (config, &start)) in order.chars().zip(starts).enumerate() {
        let pace = table.around(noise[start], 0.003).exp() * if config == 'b' { ratio } else { 1.0 };
        for (prompt, logit) in logits.into_iter().enumerate() {
            let date = format!("2026-03-01 1{run}:{prompt:02}:00");
            let seconds = (-0.3 * logit + table.around(0.0, 0.01)).exp() * 4.0 / pace;
            table.add(json!({"config": config, "prompt": prompt, "run": run, "date": date, "depth": 4,
                "rounds": 100, "accepted": 200 + prompt, "decode_s": seconds}));
        }
    }
    table
}

#[test]
#[ignore = "needs an optimised build"]
fn runs_are_judged_by_their_order() {
    let designs: [(_, &[_]); 3] =
        [("ab", &[0, 1]), ("aaabbb", &[0, 0, 0, 1, 1, 1]), ("ababab", &[0, 0, 1, 1, 2, 2])];
    let speeds = |ratio| {
        designs.map(|(order, starts)| {
            run(trials(40), |seed| {
                analyse_in_part(&runs(seed, order, starts, ratio).dataset(), |it| {
                    it.contrasts(Metric::Speed)[0]
                })
            })
        })
    };
    let pages = designs.map(|(order, starts)| {
        run(trials(20), |seed| claims(&runs(seed, order, starts, 1.0).compare(Metric::Speed)))
    });
    let (equal, slower) = (speeds(1.0), speeds(0.97));
    let found = rates(&slower, |it: &Contrast| it.claim.verdict() == Verdict::Worse);
    assert!(found[2].meets(0.8..=1.0), "{found:?}");
    let lines = [
        (
            "the printed interval holds the ratio".into(),
            rates(&equal, |it| holds(&it.ratio, 1.0)),
            0.93..=1.0,
        ),
        ("a false claim".into(), rates(&pages, |&it| it), FALSE_CLAIMS),
        ("a loss of 3% is found".into(), found, UNJUDGED),
    ];
    print_lines("Runs", ["1 run an arm", "3 in blocks", "3 in turns"].map(String::from), &lines);
}

const DRIFT: f64 = 0.25;

/// Two logs of the same kind of traffic, whose logit drifts with this correlation from line to line.
fn logs(seed: u64, lines: u32, correlation: f64) -> Table {
    let mut table = Table::new(seed);
    for config in &CONFIGS[..2] {
        let mut drift = table.around(0.0, DRIFT);
        for _ in 0..lines {
            drift = table.around(correlation * drift, DRIFT * (1.0 - correlation * correlation).sqrt());
            table.draft(CENTRE + drift, 3000, json!({"config": config, "covers": "interval"}));
        }
    }
    table
}

#[test]
#[ignore = "needs an optimised build"]
fn correlated_log_lines_name_few_false_winners() {
    const LINES: [u32; 3] = [90, 360, 1440];
    let mut lines = Vec::new();
    for correlation in [0.5, 0.95] {
        let results = LINES.map(|count| {
            run(trials(15), |seed| {
                let table = logs(seed, count, correlation);
                let (level, ratio) = analyse_in_part(&table.dataset(), |it| {
                    (it.level(), it.contrasts(Metric::TokensPerRound)[0])
                });
                (holds(&level, true_level(CENTRE, DRIFT)), is_distinguished(&ratio), claims(&table.report()))
            })
        });
        lines.extend([
            (
                format!("correlation {correlation}: the level is covered"),
                rates(&results, |it| it.0),
                UNJUDGED,
            ),
            (
                format!("correlation {correlation}: equals are distinguished"),
                rates(&results, |it| it.1),
                FALSE_CLAIMS,
            ),
            (format!("correlation {correlation}: a false claim"), rates(&results, |it| it.2), FALSE_CLAIMS),
        ]);
    }
    print_lines("Logs", LINES.map(|count| format!("{count} lines")), &lines);
}

/// Adds a total whose tokens per round is off by 2.5%, as that of 80 usual requests is.
fn total(table: &mut Table, level: f64, key: &str, value: String) {
    let accepted = 8000.0 * (level * table.around(0.0, 0.025).exp() - 1.0);
    table.add(json!({"config": "a", "covers": "run", "depth": 4, "rounds": 8000, "accepted": accepted as u64, key: value}));
}

fn by_length(seed: u64, ratio: f64) -> Table {
    let mut table = Table::new(seed);
    for step in 0..7 {
        total(
            &mut table,
            3.0 * ratio.powf(f64::from(step) / 6.0),
            "prompt_tokens",
            (512 << step).to_string(),
        );
    }
    table
}

fn nightly(seed: u64, ratio: f64) -> Table {
    let mut table = Table::new(seed);
    let first_after = 4 + table.random.below(14);
    for day in 1..=20 {
        total(
            &mut table,
            if day < first_after { 3.0 } else { 3.0 * ratio },
            "date",
            format!("2026-03-{day:02}"),
        );
    }
    table
}

#[test]
#[ignore = "needs an optimised build"]
fn totals_in_a_series_show_a_change_and_seldom_invent_one() {
    let claimed = |series: fn(u64, f64) -> Table, ratio| {
        [Rate::of(run(trials(40), |seed| claims(&series(seed, ratio).report())))]
    };
    let lines = [
        ("7 totals by length: a false claim".into(), claimed(by_length, 1.0), FALSE_CLAIMS),
        ("7 totals by length: a fall of 21% is stated".into(), claimed(by_length, 0.79), 0.9..=1.0),
        ("20 nightly totals: a false claim".into(), claimed(nightly, 1.0), FALSE_CLAIMS),
        ("20 nightly totals: a step of −15% is stated".into(), claimed(nightly, 0.85), 0.9..=1.0),
    ];
    print_lines("Series of totals", ["Rate".into()], &lines);
}
