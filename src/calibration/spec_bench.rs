//! Coverage on Spec-Bench's 480 prompts, of which a few long and easy ones carry much of the total.

use std::collections::BTreeMap;

use super::comparisons::{print_and_judge, rates};
use super::tables::holds;
use super::{run, trials};
use crate::dataset::{Dataset, Observation, Readings};
use crate::load::of_named_rows;
use crate::model::Metric;
use crate::model::partial::analyse_in_part;
use crate::stats::Random;

pub(super) const FOLDER: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/corpus/spec-bench/vicuna-480");
const PROMPTS: [u32; 5] = [5, 10, 20, 40, 80];

/// Accepted tokens and rounds of each prompt, by its id.
fn answers(all: &Dataset, drafter: &str) -> BTreeMap<String, (u64, u64)> {
    let own = all.observations.iter().filter(|row| all.text(row.config).contains(drafter));
    own.filter_map(|row| Some((all.text(row.prompt).to_owned(), row.accepted_and_rounds()?))).collect()
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn coverage_on_prompts_with_a_long_tail() {
    let all = crate::load([FOLDER], &Default::default()).unwrap();
    let [small, eagle] = ["sps-68m", "eagle"].map(|drafter| answers(&all, drafter));
    let population = Vec::from_iter(small.iter().filter_map(|(id, &it)| Some([it, *eagle.get(id)?])));
    let truth = [0, 1].map(|arm| {
        let sums = population.iter().fold((0, 0), |sum, it| (sum.0 + it[arm].0, sum.1 + it[arm].1));
        1.0 + sums.0 as f64 / sums.1 as f64
    });
    let results = PROMPTS.map(|prompts| {
        run(trials(100), |seed| {
            let mut random = Random::new(u64::MAX - seed);
            let drawn = Vec::from_iter((0..prompts).map(|_| population[random.below(population.len())]));
            let sample = |arms: &[usize]| {
                let mut dataset = Readings::default();
                for (&arm, (index, counts)) in
                    arms.iter().flat_map(|arm| drawn.iter().enumerate().map(move |it| (arm, it)))
                {
                    let (config, prompt) =
                        (dataset.label(&format!("arm{arm}")), dataset.label(&format!("p{index}")));
                    let (accepted, rounds) = (Some(counts[arm].0), Some(counts[arm].1));
                    dataset.observations.push(Observation {
                        config,
                        prompt,
                        accepted: accepted.into(),
                        rounds: rounds.into(),
                        ..Observation::default()
                    });
                }
                of_named_rows(dataset)
            };
            let [small, eagle] =
                [0, 1].map(|arm| holds(&analyse_in_part(&sample(&[arm]), |it| it.level()), truth[arm]));
            let ratio = analyse_in_part(&sample(&[0, 1]), |it| it.contrasts(Metric::TokensPerRound)[0].ratio);
            [small, eagle, holds(&ratio, truth[1] / truth[0])]
        })
    });
    let names = ["68M drafter, level", "EAGLE, level", "their paired ratio"];
    // The ratio of two drafters has no floor and misses the usual target, as the docs say. So do five prompts.
    let ([five, more @ ..], [fewest, sizes @ ..]) = (results, PROMPTS);
    let lines = [(0, 0.93), (1, 0.93), (2, 0.88)]
        .map(|(at, least)| (names[at].to_owned(), rates(&more, |it| it[at]), least..=1.0));
    print_and_judge("Spec-Bench prompts", sizes, &lines);
    let five = [five];
    let lines = [0, 1, 2].map(|at| (names[at].to_owned(), rates(&five, |it| it[at]), 0.88..=1.0));
    print_and_judge("Five Spec-Bench prompts", [fewest], &lines);
}
