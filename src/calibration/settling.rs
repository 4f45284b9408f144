//! Whether the number of prompts that "would settle it" does.

use serde_json::json;

use super::comparisons::print_lines;
use super::tables::{CENTRE, CONFIGS, SPREAD, Table};
use super::{Rate, run, trials};
use crate::model::partial::analyse_in_part;
use crate::model::{Gate, Metric, Need, Verdict};

/// A ratio right at the gate asks for millions of prompts. Running fewer than asked can only lower the rate.
const MOST_PROMPTS: usize = 3000;

/// `b` is worse by so many logits.
fn pair(seed: u64, prompts: usize, loss: f64) -> Table {
    let mut table = Table::new(seed);
    for prompt in 0..prompts {
        let logit = table.around(CENTRE, SPREAD);
        for (config, loss) in CONFIGS.iter().zip([0.0, loss]) {
            table.draft(logit - loss, 300, json!({"config": config, "prompt": prompt}));
        }
    }
    table
}

#[test]
#[ignore = "needs an optimised build"]
fn the_prompts_that_would_settle_it_do_so_four_times_in_five() {
    // A logit is worth about 35% in tokens per round.
    let settled = [0.0, 0.03, 0.08].map(|loss| {
        let trial = |seed: u64| {
            let first = pair(seed, 15, loss).compare(Metric::TokensPerRound).analysis;
            let again = |prompts: usize| {
                let table = pair(seed + 1_000_000, prompts.min(MOST_PROMPTS), loss);
                analyse_in_part(&table.dataset(), |it| it.contrasts(Metric::TokensPerRound)[0])
            };
            let verdict = first.comparisons[0]
                .need()
                .and_then(Need::units)
                .map(|it| again(it).claim.verdict() != Verdict::CannotTell);
            let gate = first.gate_results[0].need.and_then(Need::units).filter(|_| loss == 0.0);
            (verdict, gate.map(|it| crate::model::partial::gate(&again(it), 0.02) != Gate::Inconclusive))
        };
        run(trials(20), trial)
    });
    let line = |name: &str, rate| (name.to_owned(), [rate], 0.8..=1.0);
    let verdicts = settled.each_ref().map(|it| Rate::of(it.iter().filter_map(|it| it.0)));
    let lines = [
        line("the verdict on an equal pair", verdicts[0]),
        line("the verdict on a loss of 1%", verdicts[1]),
        line("the verdict on a loss of 3%", verdicts[2]),
        line("a 2% gate on an equal pair", Rate::of(settled[0].iter().filter_map(|it| it.1))),
    ];
    print_lines("Would settle it", ["Settled".into()], &lines);
}
