//! How often a prediction for other traffic holds what that traffic yields.

use std::collections::BTreeMap;

use serde_json::json;

use super::comparisons::{UNJUDGED, print_and_judge, print_lines, rates};
use super::coverage::TARGET;
use super::designs::FALSE_CLAIMS;
use super::tables::{CENTRE, SPREAD, Table, holds, true_level};
use super::{edited, run, trials};
use crate::dataset::traffic::{Slice, Traffic};
use crate::dataset::{Dataset, Segment};
use crate::model::partial::{analyse_in_part, analyse_with};
use crate::stats::{Random, Resampling};

const PROMPTS: [usize; 4] = [20, 40, 80, 200];
/// Each with its logit, and its share of the traffic's tokens. The benchmark has a third of each.
const WORKLOADS: [(&str, f64, f64); 3] = [("code", 0.3, 0.6), ("math", 0.0, 0.3), ("chat", -0.3, 0.1)];
/// The same for segments, with the range of their lengths in the benchmark.
const SEGMENTS: [(Segment, f64, f64, [f64; 2]); 2] =
    [(Segment::Reasoning, 0.0, 0.8, [200.0, 900.0]), (Segment::Answer, 0.5, 0.2, [100.0, 500.0])];
const MIDDLE: f64 = 11.5;
/// Predictions use Student's t, so the studies need not resample the figures beside them.
const QUICK: Resampling = Resampling { confidence: 0.95, resamples: 99, seed: 0, most_units: 0 };

/// Prompts of 256 to 32,768 tokens. In a lopsided one, a quarter of them are 2 logits easier.
fn benchmark(seed: u64, prompts: usize, configs: &[&str], slopes: [f64; 3], is_lopsided: bool) -> Dataset {
    let mut table = Table::new(seed);
    for prompt in 0..prompts {
        let ((workload, lift, _), length) = (WORKLOADS[prompt % 3], table.length(256.0, 32_768.0));
        let lift = lift + if is_lopsided && table.random.uniform() < 0.25 { 2.0 } else { 0.0 };
        let logit =
            table.around(CENTRE + lift + slopes[prompt % 3] * (f64::from(length).log2() - MIDDLE), SPREAD);
        for (segment, lift, _, [least, most]) in SEGMENTS {
            let tokens = table.length(least, most);
            for config in configs {
                let row = json!({"config": config, "prompt": prompt, "request": prompt, "workload": workload,
                                 "prompt_tokens": length, "segment": segment});
                let row = table.draft(logit + lift, tokens, row);
                row["decode_s"] = json!(0.02 * row["rounds"].as_f64().unwrap());
            }
        }
    }
    table.dataset()
}

fn traffic(doublings: &[f64], workloads: &[(&str, f64, f64)]) -> Traffic {
    let mut slices = Vec::new();
    for (&at, &(workload, _, share)) in
        doublings.iter().flat_map(|at| workloads.iter().map(move |it| (at, it)))
    {
        slices.extend(SEGMENTS.map(|(segment, _, own, _)| Slice {
            doublings: Some(at),
            workload: Some(workload.into()),
            segment: Some(segment),
            weight: share * own,
        }));
    }
    Traffic { slices, is_in_tokens: true, ..Traffic::default() }
}

/// Tokens per round on some slices, by arithmetic on the planted logits.
fn truth<'s>(slices: impl Iterator<Item = &'s Slice>, slopes: [f64; 3], is_lopsided: bool) -> f64 {
    let sums = slices.map(|slice| {
        let workload = WORKLOADS.iter().position(|it| slice.workload.as_deref() == Some(it.0)).unwrap();
        let logit = CENTRE
            + WORKLOADS[workload].1
            + SEGMENTS[slice.segment.unwrap() as usize].1
            + slopes[workload] * (slice.doublings.unwrap() - MIDDLE);
        let easy = if is_lopsided { 0.25 } else { 0.0 };
        let rounds = (1.0 - easy) / true_level(logit, SPREAD) + easy / true_level(logit + 2.0, SPREAD);
        (slice.weight, slice.weight * rounds)
    });
    let (tokens, rounds) = sums.fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
    tokens / rounds
}

#[test]
#[ignore = "needs an optimised build"]
fn predictions_cover_a_shifted_mix() {
    let (mix, point) =
        (traffic(&[11.5, 12.0, 12.5, 13.0, 13.5, 14.0], &WORKLOADS), traffic(&[13.0], &WORKLOADS[..1]));
    let studies = [
        ("a shifted mix", &mix, [-0.1; 3], false),
        ("the same, lopsided", &mix, [-0.1; 3], true),
        ("the same, on a steep slope", &mix, [-0.3; 3], false),
        ("one workload at 8k", &point, [-0.1; 3], false),
        ("the same, where it alone falls", &point, [-0.3, 0.0, 0.0], false),
    ];
    let mut lines = Vec::new();
    for (name, asked, slope, is_lopsided) in studies {
        let results = PROMPTS.map(|prompts| {
            run(trials(25), |seed| {
                let mut dataset = benchmark(seed, prompts, &["a"], slope, is_lopsided);
                dataset.traffic = Some(asked.clone());
                let (all, measured) =
                    analyse_with(QUICK, &dataset, |it| (it.predictions(), it.measured_slices()));
                let level = truth(measured.iter(), slope, is_lopsided);
                let own = &all.traffic[0];
                own.tokens_per_round
                    .zip(own.decode_tokens_per_s)
                    .map(|it| [holds(&it.0, level), holds(&it.1, level / 0.02)])
            })
        });
        let made = results.map(|trials| Vec::from_iter(trials.into_iter().flatten()));
        lines.push((format!("{name}: tokens per round"), rates(&made, |it| it[0]), TARGET));
        lines
            .extend((lines.len() == 1).then(|| (format!("{name}: speed"), rates(&made, |it| it[1]), TARGET)));
    }
    print_and_judge("Predictions for other traffic", PROMPTS.map(|it| it as u32), &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn equal_configs_have_no_winner_on_other_traffic() {
    let asked = traffic(&[11.5, 12.5, 13.5], &WORKLOADS);
    let results = [20, 80].map(|prompts| {
        run(trials(10), |seed| {
            // Without times they are ranked by tokens per round, with no allowance for noise between runs.
            let mut dataset = edited(&benchmark(seed, prompts, &["a", "b", "c"], [-0.1; 3], false), |it| {
                it.observations.iter_mut().for_each(|row| row.decode_s = None.into())
            });
            dataset.traffic = Some(asked.clone());
            let options = crate::AnalysisOptions { resamples: 99, ..Default::default() };
            let report = crate::analyse(&dataset, &options).unwrap();
            report.analysis.predictions.traffic_rankings[0].places.iter().any(|it| !it.is_tied())
        })
    });
    print_and_judge(
        "Three equal configs",
        [20, 80],
        &[("one is put behind".into(), rates(&results, |&it| it), FALSE_CLAIMS)],
    );
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn a_thinned_benchmark_predicts_the_whole_of_spec_bench() {
    let all = crate::load([super::spec_bench::FOLDER], &Default::default()).unwrap();
    let results = ["sps-68m", "eagle"].map(|drafter| {
        let whole = edited(&all, |it| it.observations.retain(|row| all.text(row.config).contains(drafter)));
        let level = analyse_in_part(&whole, |it| it.level()).value;
        let asked = crate::load::traffic::of_requests(&whole, String::new()).unwrap();
        run(trials(100), |seed| {
            let (mut random, mut workloads) = (Random::new(seed), BTreeMap::<_, Vec<_>>::new());
            whole
                .observations
                .iter()
                .for_each(|row| workloads.entry(whole.text(row.workload)).or_default().push(row.clone()));
            for rows in workloads.values_mut() {
                if random.below(2) == 0 {
                    rows.sort_by_cached_key(|_| random.below(1 << 30));
                    rows.truncate(rows.len().div_ceil(4));
                }
            }
            let observations = workloads.into_values().flatten().collect();
            let mut thinned = edited(&whole, |it| it.observations = observations);
            thinned.traffic = Some(asked.clone());
            analyse_with(QUICK, &thinned, |it| {
                [
                    holds(&it.predictions().traffic[0].tokens_per_round.unwrap(), level),
                    holds(&it.level(), level),
                ]
            })
        })
    });
    let lines = [
        ("the prediction holds the whole set's level".into(), rates(&results, |it| it[0]), 0.9..=1.0),
        ("the thinned set's own interval holds it".into(), rates(&results, |it| it[1]), UNJUDGED),
    ];
    print_lines("Spec-Bench, thinned", ["68M drafter".into(), "EAGLE".into()], &lines);
}
