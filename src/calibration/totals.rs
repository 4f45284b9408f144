//! What two totals can tell, on requests that do not come from `simulate`.

use super::comparisons::{FALSE_ALARMS, UNJUDGED, print_lines, rates};
use super::{run, trials};
use crate::dataset::{Covers, Dataset, Observation, Readings};
use crate::load::of_named_rows;
use crate::model::partial::{analyse_in_part, gate, is_distinguished};
use crate::model::{Gate, Metric};
use crate::stats::Random;

const REQUESTS: [u32; 3] = [20, 80, 250];
const TOKENS: f64 = 300.0;

/// Two totals on different prompts. A request's rounds are log-normal with this deviation, so the candidate's tokens
/// per round is `ratio` times the base's.
fn totals(seed: u64, requests: u32, spread: f64, ratio: f64) -> Dataset {
    let (mut random, mut dataset) = (Random::new(seed), Readings::default());
    let totals = dataset.with_totals(Default::default(), &[("requests", requests.into())]);
    for (name, level) in [("base", 5.0), ("candidate", 5.0 * ratio)] {
        let rounds = (0..requests).map(|_| TOKENS / level * (spread * random.normal()).exp()).sum::<f64>();
        let row = Observation {
            config: dataset.label(name),
            covers: Covers::Run,
            totals,
            rounds: Some(rounds as u64).into(),
            accepted: Some((TOKENS * f64::from(requests) - rounds) as u64).into(),
            ..Observation::default()
        };
        dataset.observations.push(row);
    }
    of_named_rows(dataset)
}

#[test]
#[ignore = "needs an optimised build"]
fn two_totals_raise_few_alarms_and_show_a_large_loss() {
    let mut lines = Vec::new();
    for (name, spread) in [("usual", 0.23), ("wild", 0.46)] {
        let ratios = |ratio| {
            REQUESTS.map(|requests| {
                run(trials(100), |seed| {
                    let pair = totals(seed, requests, spread, ratio);
                    analyse_in_part(&pair, |it| it.contrasts(Metric::TokensPerRound)[0])
                })
            })
        };
        lines.push((
            format!("{name}: equals are distinguished"),
            rates(&ratios(1.0), is_distinguished),
            FALSE_ALARMS,
        ));
        for loss in [10, 20] {
            let failed = rates(&ratios(1.0 - f64::from(loss) / 100.0), |it| gate(it, 0.02) == Gate::Fail);
            assert!(loss < 20 || failed[2].meets(0.9..=1.0), "{name}: {failed:?}");
            lines.push((format!("{name}: a loss of {loss}% fails a gate at 2%"), failed, UNJUDGED));
        }
    }
    print_lines("One total an arm", REQUESTS.map(|count| format!("{count} requests")), &lines);
}
