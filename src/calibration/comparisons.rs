//! How often equal configs are distinguished, and how often a real loss fails the gate.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::coverage::TARGET;
use super::tables::holds;
use super::{Rate, edited, population, print_table, run, trials};
use crate::dataset::Dataset;
use crate::load::of_named_rows;
use crate::model::partial::{analyse_in_part, gate, is_distinguished};
use crate::model::{Contrast, Gate, Metric, Question, analyse};
use crate::simulate::Truth;
use crate::stats::Random;

const BENCHMARK: &str = "--depths 7 --workloads chat --spread 0.5 --decay 0 --length-effect 0 \
                         --reasoning-tokens 0 --answer-tokens 80-1200";
const PROMPTS: [u32; 3] = [5, 10, 40];
const MIXES: [(&str, &str); 2] = [("plain", ""), ("lopsided", "--lopsided")];
pub(super) const FALSE_ALARMS: RangeInclusive<f64> = 0.0..=0.06;
pub(super) const UNJUDGED: RangeInclusive<f64> = 0.0..=1.0;

/// A line of a table: what is counted, its rate at each size, and its target.
type Line<const N: usize> = (String, [Rate; N], RangeInclusive<f64>);

pub(super) fn truth(flags: &str) -> Truth {
    Truth::from_flags(&format!("{BENCHMARK} {flags}")).unwrap()
}

/// So many configs of one truth, each sampled afresh in so many runs of the same prompts.
pub(super) fn equal_configs(truth: &Truth, seed: u64, prompts: u32, configs: u32, runs: u32) -> Dataset {
    let mut dataset = Truth { seed, prompts, repeats: configs * runs, ..truth.clone() }.simulate();
    let names = Vec::from_iter((0..configs).map(|index| dataset.label(&format!("arm{index}"))));
    for (rows, name) in dataset.observations.chunks_mut((prompts * runs) as usize).zip(names) {
        rows.iter_mut().for_each(|row| (row.config, row.drafter) = (name, name));
    }
    of_named_rows(dataset)
}

/// A pair whose candidate follows `worse` on about this share of the prompts.
pub(super) fn hurt_pair(truth: &Truth, worse: &Truth, share: f64, seed: u64, prompts: u32) -> Dataset {
    let [pair, hurt] = [truth, worse].map(|truth| equal_configs(truth, seed, prompts, 2, 1));
    let mut random = Random::new(u64::MAX - seed);
    edited(&pair, |pair| {
        for (row, hurt) in pair.observations.iter_mut().zip(&hurt.observations).skip(prompts as usize) {
            if random.uniform() < share {
                row.clone_from(hurt);
            }
        }
    })
}

fn ratio(pair: &Dataset, metric: Metric) -> Contrast {
    analyse_in_part(pair, |it| it.contrasts(metric)[0])
}

pub(super) fn rates<T, const N: usize>(trials: &[Vec<T>; N], happened: impl Fn(&T) -> bool) -> [Rate; N] {
    trials.each_ref().map(|trials| Rate::of(trials.iter().map(&happened)))
}

pub(super) fn print_and_judge<const N: usize>(title: &str, prompts: [u32; N], lines: &[Line<N>]) {
    print_lines(title, prompts.map(|count| format!("{count} prompts")), lines);
}

/// Prints the table, and fails if a rate misses its target.
pub(super) fn print_lines<const N: usize>(title: &str, sizes: [String; N], lines: &[Line<N>]) {
    let row = |(name, rates, target): &Line<N>| {
        let target = match [target.start(), target.end()].map(|end| (100.0 * end).round()) {
            [0.0, 100.0] => "–".into(),
            [0.0, most] => format!("at most {most}%"),
            [least, 100.0] => format!("at least {least}%"),
            [least, most] => format!("{least} to {most}%"),
        };
        [vec![name.clone()], rates.map(Rate::percent).to_vec(), vec![target]].concat()
    };
    let header = [&["Outcome"][..], &sizes.each_ref().map(String::as_str), &["Target"]].concat();
    print_table(title, &header, &Vec::from_iter(lines.iter().map(row)));
    for (name, rates, target) in lines {
        assert!(rates.iter().all(|rate| rate.meets(target.clone())), "{name}: {rates:?}");
    }
}

#[test]
#[ignore = "needs an optimised build"]
fn an_equal_pair_is_seldom_distinguished_or_failed() {
    let lines = MIXES.map(|(mix, flags)| {
        let truth = truth(flags);
        let ratios = PROMPTS.map(|prompts| {
            run(trials(100), |seed| {
                ratio(&equal_configs(&truth, seed, prompts, 2, 1), Metric::TokensPerRound)
            })
        });
        let gated = |margin, outcome| rates(&ratios, |ratio| gate(ratio, margin) == outcome);
        [
            (format!("{mix}: distinguished"), rates(&ratios, is_distinguished), FALSE_ALARMS),
            (format!("{mix}: fails a 0% gate"), gated(0.0, Gate::Fail), 0.0..=0.03),
            (format!("{mix}: fails a 2% gate"), gated(0.02, Gate::Fail), 0.0..=0.03),
            (format!("{mix}: passes a 2% gate"), gated(0.02, Gate::Pass), UNJUDGED),
            (format!("{mix}: passes a 5% gate"), gated(0.05, Gate::Pass), UNJUDGED),
        ]
    });
    print_and_judge("Two equal configs", PROMPTS, &lines.concat());
}

#[test]
#[ignore = "needs an optimised build"]
fn nine_equal_configs_are_seldom_distinguished_or_split() {
    let truth = truth("");
    let outcomes = PROMPTS.map(|prompts| {
        run(trials(30), |seed| {
            analyse_in_part(&equal_configs(&truth, seed, prompts, 9, 1), |it| {
                (it.contrasts(Metric::TokensPerRound).iter().any(is_distinguished), it.tied_for_best() < 9)
            })
        })
    });
    let lines = [
        ("any of eight is distinguished from the base".into(), rates(&outcomes, |it| it.0), FALSE_ALARMS),
        ("not all nine are tied for best".into(), rates(&outcomes, |it| it.1), FALSE_ALARMS),
    ];
    print_and_judge("Nine equal configs", PROMPTS, &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn a_knockout_of_twenty_configs_keeps_equals_tied_and_finds_the_best() {
    let truth = truth("");
    let worse = population::losing(&truth, 0.2);
    let outcomes = PROMPTS.map(|prompts| {
        run(trials(15), |seed| {
            let [equal, lagging] = [&truth, &worse].map(|truth| equal_configs(truth, seed, prompts, 20, 1));
            let best = 7 * prompts as usize..8 * prompts as usize;
            let mixed = edited(&lagging, |it| {
                it.observations[best.clone()].clone_from_slice(&equal.observations[best])
            });
            (
                analyse_in_part(&equal, |it| it.tied_for_best() < 20),
                analyse_in_part(&mixed, |it| it.best() == "arm7"),
            )
        })
    });
    let lines = [
        ("all equal: not all are tied for best".into(), rates(&outcomes, |it| it.0), FALSE_ALARMS),
        ("19 lose 20%: the other is ranked first".into(), rates(&outcomes, |it| it.1), 0.9..=1.0),
    ];
    print_and_judge("Twenty configs", PROMPTS, &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn noise_between_runs_is_seldom_taken_for_speed() {
    let truth = truth("--run-noise 0.02");
    let lines = [(1, "1 run"), (3, "3 runs")].map(|(runs, name)| {
        let ratios = PROMPTS.map(|prompts| {
            run(trials(100), |seed| ratio(&equal_configs(&truth, seed, prompts, 2, runs), Metric::Speed))
        });
        (format!("distinguished, {name} an arm"), rates(&ratios, is_distinguished), FALSE_ALARMS)
    });
    print_and_judge("Equal speeds with 2% of noise between runs", PROMPTS, &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn a_loss_of_10_percent_fails_on_30_prompts() {
    let lines = MIXES.map(|(mix, flags)| {
        let truth = truth(flags);
        let worse = population::losing(&truth, 0.1);
        let trial = |seed| ratio(&hurt_pair(&truth, &worse, 1.0, seed, 30), Metric::TokensPerRound);
        let failed = rates(&[run(trials(100), trial)], |ratio| gate(ratio, 0.02) == Gate::Fail);
        (format!("{mix}: fails a 2% gate"), failed, 0.95..=1.0)
    });
    print_and_judge("A loss of 10%", [30], &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn the_interval_of_a_ratio_holds_the_loss() {
    const SIZES: [u32; 4] = [5, 8, 20, 40];
    let cases = [
        ("plain: all lose 10%", "", 0.1, 1.0, TARGET),
        ("lopsided: all lose 10%", "--lopsided", 0.1, 1.0, TARGET),
        ("one prompt in ten loses half", "", 0.5, 0.1, UNJUDGED),
    ];
    let lines = cases.map(|(name, flags, loss, share, target)| {
        let truth = truth(flags);
        let worse = population::losing(&truth, loss);
        // Outputs keep their lengths, so it is the rounds that add up.
        let expected = 1.0 / (1.0 - share + share / (1.0 - loss));
        let ratios = SIZES.map(|prompts| {
            run(trials(60), |seed| {
                ratio(&hurt_pair(&truth, &worse, share, seed, prompts), Metric::TokensPerRound)
            })
        });
        (name.to_owned(), rates(&ratios, |it| holds(&it.ratio, expected)), target)
    });
    print_and_judge("Coverage of a ratio", SIZES, &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn the_studies_count_what_compare_reports() {
    let (truth, mut outcomes) = (truth(""), BTreeSet::new());
    for (seed, loss) in (0..).zip([0.0, 0.0, 0.05, 0.05, 0.2]) {
        let pair = hurt_pair(&truth, &population::losing(&truth, loss), 1.0, seed, 40);
        for metric in [Metric::TokensPerRound, Metric::Speed] {
            let (base, margin) = (Some("arm0".into()), Some(0.05));
            let analysis =
                analyse(&pair, Question { base, metrics: vec![metric], gate: margin, ..Question::default() });
            let reported = analysis.comparisons.iter().find(|it| it.metric == metric).unwrap();
            let ranking = analysis.rankings.iter().find(|it| it.metric == Metric::TokensPerRound).unwrap();
            let ours = ratio(&pair, metric);
            assert_eq!(
                (ours.ratio.bounds(), Some(gate(&ours, 0.05))),
                (reported.contrast.ratio.bounds(), analysis.gate)
            );
            assert_eq!(is_distinguished(&ours), reported.contrast.claim.differs());
            let tied = ranking.places.iter().filter(|it| it.is_tied()).count();
            assert_eq!(analyse_in_part(&pair, |it| it.tied_for_best()), tied);
            outcomes.extend(analysis.gate);
        }
    }
    assert_eq!(Vec::from_iter(outcomes), [Gate::Pass, Gate::Inconclusive, Gate::Fail]);
}
