//! Reasoning against answer, where answers are uneven, workloads disagree, or the split is only inferred.

use serde_json::json;

use super::comparisons::{UNJUDGED, print_and_judge, rates};
use super::coverage::TARGET;
use super::designs::FALSE_CLAIMS;
use super::tables::{CENTRE, SPREAD, Table, claims};
use super::{run, trials};
use crate::model::partial::analyse_in_part;
use crate::model::{Term, Trend};

/// Each prompt reasons for 600 tokens, and answers in so many, with so much more logit.
fn responses(seed: u64, prompts: u32, mut answer: impl FnMut(&mut Table, u32) -> (u32, f64)) -> Table {
    let mut table = Table::new(seed);
    for prompt in 0..prompts {
        let (logit, (tokens, lift)) = (table.around(CENTRE, SPREAD), answer(&mut table, prompt));
        for (segment, tokens, lift) in [("reasoning", 600, 0.0), ("answer", tokens, lift)] {
            let workload = ["code", "chat"][prompt as usize % 2];
            table.draft(
                logit + lift,
                tokens,
                json!({"prompt": prompt, "workload": workload, "segment": segment}),
            );
        }
    }
    table
}

#[test]
#[ignore = "needs an optimised build"]
fn answers_of_uneven_length() {
    const PROMPTS: [u32; 4] = [10, 20, 40, 80];
    let mut lines = Vec::new();
    for (effect, scatter) in [(0.0, 0.0), (0.2, 0.0), (0.2, 0.3)] {
        let results = PROMPTS.map(|prompts| {
            run(trials(30), |seed| {
                let table = responses(seed, prompts, |table, _| {
                    (table.length(2.0, 1000.0), table.around(effect, scatter))
                });
                analyse_in_part(&table.dataset(), |it| it.slope(Term::Segment))
            })
        });
        let name = |outcome: &str| format!("an effect of {effect} ± {scatter}: {outcome}");
        let covers = results.each_ref().map(|fits| super::coverage::coverage(fits, effect));
        lines.push((name("covered, where it is fitted"), covers, TARGET));
        let is_found =
            |fit: &Option<crate::stats::Margin>| fit.is_some_and(|it| it.centre.abs() > it.half_width());
        let target = if effect == 0.0 { FALSE_CLAIMS } else { UNJUDGED };
        lines.push((name("a difference is found"), rates(&results, is_found), target));
    }
    print_and_judge("Answers of 2 to 1,000 tokens", PROMPTS, &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn opposite_effects_are_not_flat() {
    const PROMPTS: [u32; 3] = [20, 60, 200];
    let few_resamples = crate::AnalysisOptions { resamples: 199, ..Default::default() };
    let mut lines = Vec::new();
    for size in [0.4, 0.2, 0.0] {
        let results = PROMPTS.map(|prompts| {
            run(trials(6), |seed| {
                let table = responses(seed, prompts, |_, prompt| (300, [size, -size][prompt as usize % 2]));
                let report = crate::analyse(&table.dataset(), &few_resamples).unwrap();
                (report.analysis.effects[1].verdict() == Trend::Flat, claims(&report))
            })
        });
        let name = |outcome: &str| format!("±{size} logit: {outcome}");
        let (flat, stated) = if size > 0.0 { (0.0..=0.05, UNJUDGED) } else { (UNJUDGED, FALSE_CLAIMS) };
        lines.push((name("called flat"), rates(&results, |it| it.0), flat));
        lines.push((name("a difference is stated"), rates(&results, |it| it.1), stated));
    }
    print_and_judge("Opposite effects in two workloads", PROMPTS, &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn the_inferred_split_states_no_effect_where_harder_prompts_reason_longer() {
    let results = [run(trials(10), |seed| {
        let mut table = Table::new(seed);
        for prompt in 0..200 {
            let ease = table.around(0.0, 1.0);
            let reasoning = (400.0 * table.around(-0.3 * ease, 0.95).exp()) as u32;
            let row =
                json!({"prompt": prompt, "reasoning_tokens": reasoning, "output_tokens": reasoning + 300});
            table.draft(CENTRE + SPREAD * ease, reasoning + 299, row);
        }
        let report = table.report();
        let effect = &report.analysis.effects[1];
        let is_shown = effect.estimate.and_then(|it| it.interval()).is_some_and(|(low, _)| low > 0.0);
        (is_shown, claims(&report) || effect.verdict() != Trend::CannotTell)
    })];
    assert!(rates(&results, |it| it.0)[0].share() > 0.3, "the trap is not set");
    let lines = [
        ("the association excludes no change".into(), rates(&results, |it| it.0), UNJUDGED),
        ("an effect is stated".into(), rates(&results, |it| it.1), 0.0..=0.0),
    ];
    print_and_judge("The inferred split", [200], &lines);
}
