//! A law: every sentence, star and table of a page agrees with the claim that `report.json` gives for it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::properties::tables::Dice;
use crate::support::*;

type TableRow = BTreeMap<String, String>;

/// Two drafters and a baseline, at one load or two. Their gap grows with the seed, from nothing to plain.
fn table(seed: u64) -> String {
    let (mut dice, gap) = (Dice::new(seed), 1.0 + 0.011 * seed as f64);
    let mut text =
        "config,drafter,batch,prompt,workload,prompt_tokens,depth,rounds,accepted,output_tokens,decode_s\n"
            .to_owned();
    for load in &[1, 8][..1 + seed as usize % 2] {
        for prompt in 0..12 {
            let (workload, length) = (["chat", "code"][prompt % 2], 200 << (prompt / 2));
            text += &format!("off,,{load},p{prompt},{workload},{length},0,,0,301,6.{prompt:02}\n");
            for (drafter, factor) in [("x", gap), ("y", 1.0)] {
                let rounds =
                    ((120.0 + seed as f64 * prompt as f64 / 5.0 + dice.below(14) as f64) / factor).round();
                let (accepted, seconds) = (300.0 - rounds, 0.03 * rounds);
                text += &format!(
                    "{drafter},{drafter},{load},p{prompt},{workload},{length},4,{rounds},{accepted},301,{seconds}\n"
                );
            }
        }
    }
    text
}

/// The rows of every table of the report.
fn rows(sandbox: &Sandbox) -> Vec<TableRow> {
    let paths = std::fs::read_dir(sandbox.path("out/tables")).unwrap().map(|entry| entry.unwrap().path());
    let rows = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let mut reader = csv::ReaderBuilder::new()
            .flexible(true)
            .from_reader(text.trim_start_matches('\u{feff}').as_bytes());
        Vec::from_iter(reader.deserialize::<TableRow>().flatten())
    };
    paths.flat_map(rows).collect()
}

fn word(contrast: &Value) -> String {
    let verdict = contrast["verdict"].as_str().unwrap().replace('_', " ");
    if contrast["claim"] == "hint" { format!("may be {verdict}") } else { verdict }
}

fn standing(ranking: &Value, place: &Value) -> &'static str {
    let claim = if place["of_best"].is_null() { &ranking["claim"] } else { &place["claim"] };
    match (place["of_best"].is_null(), claim.as_str().unwrap()) {
        (true, "fact") => "★ best",
        (true, "hint") => "★ may be best",
        (true, _) => "★ tied for best",
        (false, "fact") => "behind",
        (false, "hint") => "may be behind",
        (false, _) => "☆ tied for best",
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

fn check_tables(json: &Value, rows: &[TableRow]) {
    for (metric, column) in
        [("tokens_per_round", "Base's tokens per round"), ("decode_tokens_per_s", "Base's tokens/s per user")]
    {
        let shown = rows.iter().filter(|row| {
            row.contains_key(column) && !row.contains_key("Part") && !row.contains_key("Prompt")
        });
        let own = items(&json["comparisons"]).iter().filter(|it| it["metric"] == metric);
        let expected =
            own.map(|it| if it["comparable"] == true { word(it) } else { "not comparable".into() });
        assert_eq!(sorted(shown.map(|row| row["Verdict"].clone())), sorted(expected), "{metric}");
    }
    let timed = items(&json["rankings"]).iter().filter(|it| it["metric"] == "decode_tokens_per_s");
    let expected =
        timed.flat_map(|ranking| items(&ranking["places"]).iter().map(|place| standing(ranking, place)));
    let shown =
        rows.iter().filter(|row| row.contains_key("Against the first")).map(|row| row["Standing"].as_str());
    assert_eq!(sorted(shown), sorted(expected));
}

/// Gives the standings that the answers quoted.
fn check_answers(json: &Value) -> Vec<String> {
    let ranking = items(&json["rankings"]).iter().rfind(|it| it["metric"] == "decode_tokens_per_s").unwrap();
    let mut quoted = Vec::new();
    for answer in items(&json["answers"]) {
        let headline = answer["text"].as_str().unwrap().split(": ").next().unwrap();
        let between = |it: &&Value| {
            headline.starts_with(&format!("`{}` ", it["candidate"].as_str().unwrap()))
                && it["comparable"] == true
        };
        let claim = if ["fastest", "up best", "No winner"].iter().any(|words| headline.contains(words)) {
            &ranking["claim"]
        } else if headline.contains(" yield") && headline.contains(" than ") {
            let metric =
                if headline.contains("per round") { "tokens_per_round" } else { "decode_tokens_per_s" };
            let in_group = |it: &&Value| {
                it["group"].is_null() || headline.contains("8 users") == (it["group"] == "batch 8")
            };
            &items(&json["comparisons"])
                .iter()
                .filter(between)
                .filter(in_group)
                .find(|it| it["metric"] == metric)
                .unwrap()["claim"]
        } else if answer["question"] == "prompt_length"
            && json["length_bend"].is_null()
            && json["steps"][0].is_null()
        {
            &json["effects"][0]["claim"]
        } else {
            continue;
        };
        assert_eq!(headline.contains(" may "), claim == "hint", "{headline}: {claim}");
        assert!(claim != "fact" || answer["difference"] == true, "{headline}");
        assert!(
            claim == "fact"
                || answer["question"] == "prompt_length"
                || answer["tone"] != "result"
                || answer["difference"] == false,
            "{headline}"
        );
        quoted.push(claim.as_str().unwrap().to_owned());
    }
    quoted
}

#[test]
fn a_page_agrees_with_its_claims() {
    let mut quoted = BTreeSet::new();
    for seed in 0..16 {
        let sandbox = Sandbox::new();
        let report = sandbox.write("t.csv", table(seed)).report(&["t.csv"]);
        check_tables(&report.json, &rows(&sandbox));
        quoted.extend(check_answers(&report.json));
        let text = sandbox.ok(&[
            "compare",
            "t.csv",
            "--base=y",
            "--where=config!=off",
            "--resamples=99",
            "-o",
            "out",
        ]);
        quoted.extend(check_answers(&sandbox.written(&text).json));
    }
    assert!(["fact", "hint", "open"].iter().all(|claim| quoted.contains(*claim)), "{quoted:?}");
}
