//! Designs that people run, with no true effect: how often the first screen claims one.

use serde_json::json;

use super::comparisons::{UNJUDGED, print_and_judge, print_lines, rates};
use super::coverage::TARGET;
use super::tables::{CENTRE, CONFIGS, SPREAD, Table, claims, has_finding, holds, true_level};
use super::{Rate, run, trials};
use crate::model::partial::analyse_in_part;
use crate::model::{Metric, Term, Trend};

pub(super) const FALSE_CLAIMS: std::ops::RangeInclusive<f64> = 0.0..=0.07;
const DOCUMENT_SPREAD: f64 = 0.3;
/// How far a document suits one config and not the other.
const LIKING: f64 = 0.15;

/// Configs that draft alike, on the same prompts. `slope` is in logits for each doubling of length.
fn grid(seed: u64, [configs, dates, groups, prompts]: [usize; 4], slope: f64) -> Table {
    let mut table = Table::new(seed);
    for prompt in 0..prompts {
        let length = table.length(256.0, 32_768.0);
        let logit = table.around(CENTRE + slope * (f64::from(length) / 2896.0).log2(), SPREAD);
        for (config, cell) in
            CONFIGS[..configs].iter().flat_map(|it| (0..dates * groups).map(move |at| (it, at)))
        {
            let (date, group) = (format!("2026-03-0{}", 1 + cell % dates), ["x", "y", "z"][cell / dates]);
            let row = json!({"config": config, "prompt": prompt, "prompt_tokens": length, "date": date, "group": group});
            table.draft(logit, 300, row);
        }
    }
    table
}

/// Two configs on 10 questions about each document. A document sets the length.
fn documents(seed: u64, documents: u32, is_named: bool) -> Table {
    let mut table = Table::new(seed);
    for document in 0..documents {
        let (length, level) = (table.length(1000.0, 32_768.0), table.around(CENTRE, DOCUMENT_SPREAD));
        let likings = [(); 2].map(|()| table.around(0.0, LIKING));
        for question in 0..10 {
            let (length, logit) = (length + table.length(10.0, 60.0), table.around(level, SPREAD));
            for (config, liking) in CONFIGS.iter().zip(likings) {
                let (prompt, document) = (format!("doc{document}-q{question}"), is_named.then_some(document));
                let row = json!({"config": config, "prompt": prompt, "prompt_tokens": length, "document": document});
                table.draft(logit + liking, 300, row);
            }
        }
    }
    table
}

/// Short chat prompts and long, easier RAG prompts, distinguished by this column.
fn two_kinds(seed: u64, column: &str) -> Table {
    let mut table = Table::new(seed);
    for prompt in 0..80 {
        let (kind, shortest, lift) = [("chat", 50.0, 0.0), ("rag", 2000.0, 0.8)][prompt % 2];
        let (length, logit) = (table.length(shortest, 8.0 * shortest), table.around(CENTRE + lift, SPREAD));
        table.draft(logit, 300, json!({"prompt": prompt, "prompt_tokens": length, column: kind}));
    }
    table
}

/// Requests fail after a time, which long prompts and poor drafts both use up.
fn timeouts(seed: u64, keeps_rows: bool) -> Table {
    let mut table = Table::new(seed);
    for prompt in 0..120 {
        let (length, logit) = (table.length(256.0, 32_768.0), table.around(CENTRE, SPREAD));
        let row = json!({"prompt": prompt, "prompt_tokens": length});
        if f64::from(length) / 16_000.0 < 0.6 + logit {
            table.draft(logit, 300, row);
        } else if keeps_rows {
            table.add(row)["error"] = json!("timed out");
        }
    }
    table
}

/// One config, whose requests reason and then answer.
fn segments(seed: u64) -> Table {
    let mut table = Table::new(seed);
    for prompt in 0..40 {
        let (length, logit) = (table.length(256.0, 32_768.0), table.around(CENTRE, SPREAD));
        for segment in ["reasoning", "answer"] {
            table.draft(logit, 300, json!({"prompt": prompt, "prompt_tokens": length, "segment": segment}));
        }
    }
    table
}

#[test]
#[ignore = "needs an optimised build"]
fn a_first_screen_seldom_claims_what_is_not_there() {
    let line = |name: &str, target, trial: &(dyn Fn(u64) -> crate::Report + Sync)| {
        (name.to_owned(), [Rate::of(run(trials(20), |seed| claims(&trial(seed))))], target)
    };
    let null = |name: &str, trial: &(dyn Fn(u64) -> crate::Report + Sync)| line(name, FALSE_CLAIMS, trial);
    let compared = |table: Table| table.compare(Metric::TokensPerRound);
    let lines = [
        null("1 config, 40 prompts", &|seed| grid(seed, [1, 1, 1, 40], 0.0).report()),
        null("the same, with reasoning and answers", &|seed| segments(seed).report()),
        null("2 configs, 30 prompts", &|seed| grid(seed, [2, 1, 1, 30], 0.0).report()),
        null("the same, in `compare`", &|seed| compared(grid(seed, [2, 1, 1, 30], 0.0))),
        null("3 configs, 2 dates, 3 groups, 30 prompts", &|seed| grid(seed, [3, 2, 3, 30], 0.0).report()),
        null("2 configs, 8 documents × 10 questions", &|seed| documents(seed, 8, true).report()),
        null("the same, in `compare`", &|seed| compared(documents(seed, 8, true))),
        null("the same, with only ids to show the documents", &|seed| documents(seed, 8, false).report()),
        null("that, in `compare`", &|seed| compared(documents(seed, 8, false))),
        null("short chat and long RAG, in a column `source`", &|seed| two_kinds(seed, "source").report()),
        null("the same, in a column of an unknown name", &|seed| two_kinds(seed, "origin").report()),
        null("slow requests time out", &|seed| timeouts(seed, true).report()),
        line("the same, where they leave no trace", UNJUDGED, &|seed| timeouts(seed, false).report()),
    ];
    print_lines("False claims on the first screen", ["Rate".into()], &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn levels_and_ratios_cover_over_clusters() {
    const DOCUMENTS: [u32; 4] = [5, 8, 16, 40];
    let level = true_level(CENTRE, SPREAD.hypot(DOCUMENT_SPREAD).hypot(LIKING));
    let results = DOCUMENTS.map(|count| {
        run(trials(40), |seed| {
            analyse_in_part(&documents(seed, count, true).dataset(), |it| {
                let slope = it.slope(Term::PromptTokens).map(|it| it.centre.abs() <= it.half_width());
                (holds(&it.level(), level), holds(&it.contrasts(Metric::TokensPerRound)[0].ratio, 1.0), slope)
            })
        })
    });
    let lines = [
        ("the level is covered".into(), rates(&results, |it| it.0), TARGET),
        ("the ratio is covered".into(), rates(&results, |it| it.1), TARGET),
        ("a false slope".into(), rates(&results, |it| it.2 == Some(false)), FALSE_CLAIMS),
    ];
    print_lines("Clusters", DOCUMENTS.map(|count| format!("{count} documents")), &lines);
}

#[test]
#[ignore = "needs an optimised build"]
fn what_casts_doubt_is_named() {
    let found = |table: Table, code| has_finding(&table.report().analysis, code);
    assert!(found(documents(0, 8, false), "possible_clusters"));
    assert!(found(two_kinds(0, "origin"), "confounded"));
    assert!(found(timeouts(0, true), "failed_requests"));
}

#[test]
#[ignore = "needs an optimised build"]
fn the_budget_costs_little_on_a_plain_slope() {
    let mut lines = Vec::new();
    for slope in [-0.1, -0.15] {
        let results = [20, 40, 80].map(|prompts| {
            run(trials(10), |seed| {
                let report = grid(seed, [1, 1, 1, prompts], slope).report();
                (report.analysis.effects[0].verdict() == Trend::Falls, claims(&report))
            })
        });
        let stated = rates(&results, |it| it.1);
        assert!(slope > -0.15 || stated[2].meets(0.9..=1.0), "{stated:?}");
        lines.extend([
            (
                format!("{slope} logit a doubling: its own interval shows it"),
                rates(&results, |it| it.0),
                UNJUDGED,
            ),
            (format!("{slope} logit a doubling: it is stated as a fact"), stated, UNJUDGED),
        ]);
    }
    print_and_judge("What the budget costs", [20, 40, 80], &lines);
}
