//! Tables, campaign files and reports of each release open whole. Recordings are in `record/frozen.rs`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::validator::kind;
use super::{RELEASES, frozen, json, second, text, third};
use crate::support::*;

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn exported(name: &str) -> Vec<Value> {
    let sandbox = Sandbox::new();
    sandbox.ok(&["export", "--strict", &frozen(name), "-o", "read.jsonl"]);
    lines(&sandbox.read("read.jsonl"))
}

/// A value as a cell of a CSV file.
fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(counts) => Vec::from_iter(counts.iter().map(cell)).join(";"),
        other => other.to_string(),
    }
}

#[test]
fn every_cell_of_a_table_survives() {
    let (table, read) = (text(&frozen("table.csv")), exported("table.csv"));
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!((read.len(), rows.len()), (30, 31));
    let mut filled = BTreeSet::new();
    for (row, read) in rows[1..].iter().zip(&read) {
        for (&column, &stored) in rows[0].iter().zip(row).filter(|it| !it.1.is_empty()) {
            filled.insert(column);
            match (column, read[column].as_f64()) {
                // 20 ms for each of the 100 tokens after the first.
                ("tpot_ms", _) => assert_near(&read["decode_s"], 2.0, 1e-12),
                (_, Some(number)) => assert_eq!(stored.parse(), Ok(number), "{column} of {read}"),
                _ => assert_eq!(cell(&read[column]), stored, "{column} of {read}"),
            }
        }
    }
    assert_eq!(filled.len(), rows[0].len());
}

#[test]
fn every_value_of_an_export_survives() {
    let (stored, read) = (lines(&text(&frozen("table.jsonl"))), exported("table.jsonl"));
    assert_eq!((stored.len(), read.len()), (30, 30));
    for (stored, read) in stored.iter().zip(&read) {
        stored.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&read[key], value, "{key}"));
    }
}

#[test]
fn a_campaign_file_with_every_key_is_obeyed() {
    let Report { json, markdown, .. } = report(&["--campaign", &frozen("campaign.toml")]);
    let totals = |it: &Value| json!([it["name"], it["rounds"], it["accepted"]]);
    // The sums of the two tables' cells.
    assert_eq!(
        Value::from_iter(items(&json["configs"]).iter().map(totals)),
        json!([["Newer", 960, 1109], ["old", 960, 953], ["foreign", 160, 134]])
    );
    assert_eq!(json["comparisons"][0]["base"], "old");
    let settings =
        ["confidence", "resamples", "seed", "run_noise", "grouped_by"].map(|key| json[key].clone());
    assert_eq!(json!(settings), json!([0.9, 199, 7, 0.03, ["group"]]));
    for words in ["title: Every key", "A **frozen** campaign.", "Only depth 2 was run."] {
        assert_says(&markdown, words);
    }
    assert_eq!(
        markdown.lines().find(|line| line.starts_with("section: ")),
        Some("section: comparison Comparison")
    );
}

fn typed_paths(value: &Value, path: &str, paths: &mut BTreeSet<String>) {
    paths.insert(path.to_owned());
    if !value.is_null() {
        paths.insert(format!("{path}: {}", kind(value)));
    }
    for item in value.as_array().into_iter().flatten() {
        typed_paths(item, &format!("{path}[]"), paths);
    }
    for (key, held) in value.as_object().into_iter().flatten() {
        typed_paths(held, &format!("{path}.{key}"), paths);
    }
}

#[test]
fn every_key_of_a_report_is_still_written_with_its_type() {
    RELEASES.into_iter().for_each(keeps_its_keys);
}

fn keeps_its_keys(release: fn(&str) -> String) {
    let fresh = report(&["--campaign", &release("campaign.toml")]).json;
    let [stored, fresh] = [json(&release("report.json")), fresh].map(|report| {
        let mut paths = BTreeSet::new();
        typed_paths(&report, "", &mut paths);
        paths
    });
    assert!(stored.contains(".configs[].tokens_per_round.low: number"));
    assert_eq!(Vec::from_iter(stored.difference(&fresh)), [""; 0]);
}

/// The places under `stored` whose number is not that of `fresh`. Bounds rest on random draws, and are left out.
fn changed_numbers(stored: &Value, fresh: &Value, path: &str) -> Vec<String> {
    match stored {
        Value::Array(list) => (0..list.len())
            .flat_map(|at| changed_numbers(&list[at], &fresh[at], &format!("{path}[{at}]")))
            .collect(),
        Value::Object(entries) => entries
            .iter()
            .filter(|(key, _)| !["low", "high", "units_needed"].contains(&key.as_str()))
            .flat_map(|(key, held)| changed_numbers(held, &fresh[key], &format!("{path}.{key}")))
            .collect(),
        _ => {
            let is_near = |then: f64, now: f64| (now - then).abs() <= 1e-6 * then.abs().max(1.0);
            let is_kept =
                stored.as_f64().is_none_or(|then| fresh.as_f64().is_some_and(|now| is_near(then, now)));
            Vec::from_iter((!is_kept).then(|| format!("{path} was {stored} and is {fresh}")))
        }
    }
}

/// A key with its type may still change its meaning, as from a fraction to a percentage.
#[test]
fn the_figures_of_a_report_keep_their_values() {
    let (stored, fresh) =
        (json(&frozen("report.json")), report(&["--campaign", &frozen("campaign.toml")]).json);
    for key in ["configs", "effects", "comparisons", "length_ranges", "segment_mixes", "by_prompt"] {
        assert!(!items(&stored[key]).is_empty(), "{key}");
        assert_eq!(changed_numbers(&stored[key], &fresh[key], key), [""; 0]);
    }
    let changed = |fresh| changed_numbers(&json!([{"value": 0.3}]), &fresh, "").len();
    assert_eq!(changed(json!([{"value": 0.1 + 0.2, "added": 1}, 2])), 0);
    assert_eq!([json!([{"value": 30.0}]), json!([{"renamed": 0.3}]), json!([])].map(changed), [1; 3]);
}

#[test]
fn a_stored_report_is_known_as_ours() {
    let sandbox = Sandbox::new();
    sandbox.write("out/report.json", text(&frozen("report.json"))).write("t.csv", "rounds,accepted\n4,6\n");
    assert_eq!(items(&sandbox.report(&["t.csv"]).json["configs"]).len(), 1);
}

#[test]
fn what_a_later_version_adds_is_kept_or_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "config,rounds,accepted,added_later\nt,4,6,kept\n");
    assert_eq!(sandbox.ok(&["export", "t.csv"]), "config,rounds,accepted,added_later\nt,4,6,kept\n");
    for column in ["covers", "basis", "segment"] {
        sandbox.write("later.csv", format!("rounds,accepted,{column}\n4,6,\n4,7,added_later\n"));
        assert_says(&sandbox.refused(&["export", "--strict", "later.csv"]), column);
    }
    sandbox.write("campaign.toml", "paths = \"t.csv\"\nadded_later = true\n");
    assert_says(
        &sandbox.refused(&["report", "--campaign", "campaign.toml"]),
        "line 2: there is no key `added_later`",
    );
}

#[test]
fn what_the_second_release_added_still_holds() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok(&["export", "--strict", &second("history.csv")]), text(&second("history.csv")));
    let rounds = &report(&[&second("rounds.csv")]).json["configs"][0];
    assert_eq!(
        json!([rounds["rounds"], rounds["accepted"], items(&rounds["by_segment"]).len()]),
        json!([3, 4, 2])
    );
    let (stored, fresh) =
        (json(&second("report.json")), report(&["--campaign", &second("campaign.toml")]).json);
    for key in ["configs", "traffic", "comparisons"] {
        assert!(!items(&stored[key]).is_empty(), "{key}");
        assert_eq!(changed_numbers(&stored[key], &fresh[key], key), [""; 0]);
    }
    let action = text(&format!("{ROOT}/action.yml"));
    let names = text(&second("action.yml"));
    let names = names.split("runs:").next().unwrap().lines().filter(|line| line.ends_with(':'));
    names.for_each(|name| assert!(action.lines().any(|line| line == name), "{name}"));
}

#[test]
fn what_the_third_release_added_still_holds() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok(&["export", "--strict", &third("history.csv")]), text(&third("history.csv")));
    let campaign = ["--campaign", &third("campaign.toml")];
    let (stored, fresh) = (json(&third("report.json")), report(&campaign));
    for key in ["configs", "along"] {
        assert!(!items(&stored[key]).is_empty(), "{key}");
        assert_eq!(changed_numbers(&stored[key], &fresh.json[key], key), [""; 0]);
    }
    // Eight requests of 100 rounds, once the warm-up is left out.
    assert_eq!(fresh.config("eagle / step 2000")["rounds"], 800);
    for words in ["The second checkpoint is the one to keep.", "p99_ttft_ms<=500", "figures/curve.svg"] {
        assert_says(&fresh.markdown, words);
    }
}

#[test]
fn every_row_of_the_table_of_estimates_is_still_written() {
    let fresh = Sandbox::new().ok(&["report", "--campaign", &third("campaign.toml"), "--print=csv"]);
    let stored = text(&third("estimates.csv"));
    assert_eq!(fresh.lines().next(), stored.lines().next());
    let names = |table: &str| {
        BTreeSet::from_iter(table.lines().map(|row| Vec::from_iter(row.split(',').take(4)).join(",")))
    };
    assert!(names(&stored).len() > 20 && names(&stored).is_subset(&names(&fresh)));
}
