//! Coverage of a level on a real drafter's agreement with its target, token by token.

use serde::Deserialize;

use super::coverage::TARGET;
use super::{levels, print_table, run, trials};
use crate::dataset::{Observation, Readings};
use crate::load::of_named_rows;

use crate::model::partial::analyse_with;
use crate::stats::{Random, Resampling, mean};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/corpus/agreement/smollm2.jsonl");
const DEPTH: u32 = 7;

#[derive(Deserialize)]
struct Answer {
    r#match: Vec<u8>,
}

/// Accepted tokens and rounds. The first token comes from prefill.
fn replay(line: &str) -> (u64, u64) {
    let matches = serde_json::from_str::<Answer>(line).unwrap().r#match;
    let (mut at, mut accepted, mut rounds) = (1, 0, 0);
    while at < matches.len() {
        let kept = matches[at..].iter().take(DEPTH as usize).take_while(|&&it| it == 1).count();
        (at, accepted, rounds) = (at + kept + 1, accepted + kept as u64, rounds + 1);
    }
    (accepted, rounds)
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn levels_cover_on_real_prompts() {
    assert_covers("Real prompts", Resampling::default(), [5, 8, 20, 80]);
    assert_covers("Large grids, real prompts", Resampling::default().sparing(), [10, 20, 40, 80]);
}

fn assert_covers(title: &str, resampling: Resampling, sizes: [u32; 4]) {
    let population = Vec::from_iter(std::fs::read_to_string(FILE).expect(FILE).lines().map(replay));
    let truth =
        1.0 + mean(population.iter().map(|it| it.0 as f64)) / mean(population.iter().map(|it| it.1 as f64));
    let results = sizes.map(|prompts| {
        let trial = |seed: u64| {
            let (mut random, mut dataset) = (Random::new(u64::MAX - seed), Readings::default());
            for index in 0..prompts {
                let (accepted, rounds) = population[random.below(population.len())];
                let row = Observation {
                    prompt: dataset.label(&format!("p{index}")),
                    depth: Some(DEPTH as f32).into(),
                    accepted: Some(accepted).into(),
                    rounds: Some(rounds).into(),
                    ..Observation::default()
                };
                dataset.observations.push(row);
            }
            let dataset = of_named_rows(dataset);
            levels::covered(analyse_with(resampling, &dataset, |it| it.level()), &dataset, DEPTH, truth)
        };
        (prompts, levels::rates(&run(trials(200), trial)))
    });
    let rows = results
        .map(|(prompts, rates)| [vec![prompts.to_string()], rates.map(|it| it.percent()).to_vec()].concat());
    let header = [&["Prompts"][..], &levels::METHODS].concat();
    print_table(&format!("{title}: level {truth:.3}."), &header, &rows);
    assert!(results.iter().all(|(_, [ours, ..])| ours.meets(TARGET)), "{results:?}");
}
