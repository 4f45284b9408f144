//! Benchmarks of several workloads: a mix that was fixed by design, and unpaired arms whose mixes differ.

use serde_json::json;

use super::comparisons::{FALSE_ALARMS, print_and_judge, rates};
use super::coverage::TARGET;
use super::tables::{CENTRE, CONFIGS, SPREAD, Table, holds, true_level};
use super::{run, trials};
use crate::model::Metric;
use crate::model::partial::{analyse_in_part, is_distinguished};

/// Each with how much easier it is, in logits.
const WORKLOADS: [(&str, f64); 3] = [("code", 1.0), ("math", 0.0), ("chat", -0.8)];
/// What the second config loses on the first workload, in logits.
const LOSS: f64 = 0.5;

#[test]
#[ignore = "needs an optimised build"]
fn intervals_within_workloads_cover_their_mix() {
    const PROMPTS: [u32; 4] = [9, 21, 42, 90];
    let level = |loss: f64| {
        let rounds = |(index, (_, lift))| {
            true_level(CENTRE + lift - if index == 0 { loss } else { 0.0 }, SPREAD).recip()
        };
        3.0 / WORKLOADS.into_iter().enumerate().map(rounds).sum::<f64>()
    };
    let (base, candidate) = (level(0.0), level(LOSS));
    let results = PROMPTS.map(|prompts| {
        run(trials(60), |seed| {
            let mut table = Table::new(seed);
            for prompt in 0..prompts as usize {
                let (workload, lift) = WORKLOADS[prompt % 3];
                let logit = table.around(CENTRE + lift, SPREAD);
                for (config, loss) in CONFIGS.iter().zip([0.0, if prompt % 3 == 0 { LOSS } else { 0.0 }]) {
                    table.draft(
                        logit - loss,
                        300,
                        json!({"config": config, "prompt": prompt, "workload": workload}),
                    );
                }
            }
            analyse_in_part(&table.dataset(), |it| {
                let (level, ratio) = (it.level(), it.contrasts(Metric::TokensPerRound)[0].ratio);
                assert!(level.is_for_one_mix() && ratio.is_for_one_mix());
                [holds(&level, candidate), holds(&ratio, candidate / base)]
            })
        })
    });
    let lines = [
        ("the level is covered".into(), rates(&results, |it| it[0]), TARGET),
        ("the ratio is covered".into(), rates(&results, |it| it[1]), TARGET),
    ];
    print_and_judge("A fixed mix", PROMPTS, &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn equal_configs_with_other_mixes_are_seldom_distinguished() {
    const REQUESTS: [u32; 3] = [20, 60, 200];
    let results = REQUESTS.map(|requests| {
        run(trials(60), |seed| {
            let mut table = Table::new(seed);
            for (config, easy) in CONFIGS.iter().zip([0.25, 0.75]) {
                for _ in 0..requests {
                    let (workload, lift) = WORKLOADS[if table.random.uniform() < easy { 0 } else { 2 }];
                    let logit = table.around(CENTRE + lift, SPREAD);
                    table.draft(logit, 300, json!({"config": config, "workload": workload}));
                }
            }
            analyse_in_part(&table.dataset(), |it| is_distinguished(&it.contrasts(Metric::TokensPerRound)[0]))
        })
    });
    print_and_judge(
        "Unpaired, with other mixes",
        REQUESTS,
        &[("distinguished".into(), rates(&results, |&it| it), FALSE_ALARMS)],
    );
}
