//! Keeps `reports/` current. `DRAFTFIT_UPDATE=1` rebuilds it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::support::*;

fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    files
        .map(|path| (path.strip_prefix(folder).unwrap().to_owned(), fs::read_to_string(&path).unwrap()))
        .collect()
}

/// Runs a command whose output is `reports/NAME`.
pub fn assert_current(name: &str, arguments: &[&str]) {
    let (sandbox, committed) = (Sandbox::new(), format!("{ROOT}/reports/{name}"));
    if env::var_os("DRAFTFIT_UPDATE").is_some() {
        sandbox.run(&[arguments, &["-o", &committed]].concat());
    }
    let outcome = sandbox.run(&[arguments, &["-o", "out"]].concat());
    assert_ne!(outcome.code, 2, "{}", outcome.stderr);
    let [fresh, committed] = [&sandbox.path("out"), Path::new(&committed)].map(files);
    assert!(
        fresh.keys().eq(committed.keys()),
        "reports/{name} holds other files; rerun with DRAFTFIT_UPDATE=1"
    );
    // The last digits in the JSON depend on the platform's logarithm; the pages round them away.
    for (path, content) in fresh.iter().filter(|(path, _)| !path.ends_with("report.json")) {
        assert!(
            *content == committed[path],
            "reports/{name}/{} is stale; rerun with DRAFTFIT_UPDATE=1",
            path.display()
        );
    }
    let [fresh, committed] = [fresh, committed]
        .map(|files| rounded(serde_json::from_str(&files[Path::new("report.json")]).unwrap()));
    assert!(fresh == committed, "reports/{name}/report.json is stale; rerun with DRAFTFIT_UPDATE=1");
}

fn rounded(json: serde_json::Value) -> serde_json::Value {
    use serde_json::Value::{Array, Number, Object};
    match json {
        Number(number) => format!("{:.4}", number.as_f64().unwrap() + 1.234e-7).into(),
        Array(items) => items.into_iter().map(rounded).collect(),
        Object(entries) => entries.into_iter().map(|(key, value)| (key, rounded(value))).collect(),
        other => other,
    }
}

#[test]
fn the_example_report_is_current() {
    assert_current("example", &["report", &fixture("example.csv")]);
}

#[test]
fn the_tuned_servers_report_is_current() {
    assert_current("tuned", &["report", "--campaign", &fixture("tuned/runs/campaign.toml")]);
}

#[test]
fn the_load_sweeps_report_is_current() {
    assert_current("load", &["report", &fixture("load.csv")]);
}

#[test]
fn the_readmes_command_shows_all_three_terms_as_simulated() {
    let readme = fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let command =
        readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- report fixtures/")).unwrap();
    let report = report(&[&fixture(command.split_whitespace().next().unwrap())]);
    // The defaults of `simulate`: -0.1 a doubling, +0.5 in answers, and decay along the draft.
    assert_covers(&report.effect("prompt_tokens")["estimate"], -0.1);
    assert_covers(&report.effect("segment")["estimate"], 0.5);
    assert_eq!(report.effect("depth")["verdict"], "falls");
    for page in [&report.text, &report.markdown, &report.html] {
        assert_says(page, "Simulated data");
    }
}

#[test]
fn the_example_comment_is_current_and_in_the_readme() {
    let [main, candidate] =
        ["main", "candidate"].map(|arm| format!("{arm}={}", fixture(&format!("pull-request/{arm}.csv"))));
    assert_current("pull-request", &["compare", &main, &candidate, "--gate", "2%"]);
    let [readme, comment] = ["README.md", "reports/pull-request/comment.md"]
        .map(|it| fs::read_to_string(format!("{ROOT}/{it}")).unwrap());
    for line in comment.lines().skip(1).take_while(|line| !line.starts_with('|')) {
        assert!(readme.contains(line), "the README lacks this line of the example comment: {line}");
    }
}

#[test]
fn the_first_screen_holds_six_sentences_at_most() {
    for input in ["example.csv", "load.csv", "campaign", "formats"] {
        let text = Sandbox::new().ok(&["report", &fixture(input)]);
        let answers =
            text.lines().filter(|line| line.starts_with(['*', '?', '!']) && !line.contains("Simulated"));
        assert!((1..=6).contains(&answers.count()), "{text}");
    }
}

#[test]
fn the_campaign_writeup_is_current_and_has_every_section() {
    assert_current("campaign", &["report", "--campaign", &fixture("campaign.toml")]);
    let page = fs::read_to_string(format!("{ROOT}/reports/campaign/report.md")).unwrap();
    for id in
        "configs comparison prompt-length segments depth speed over-time breakdowns fleet-cache data method"
            .split(' ')
    {
        assert_says(&page, &format!("<a id=\"{id}\">"));
    }
}

#[test]
fn the_report_on_the_real_recording_is_current() {
    assert_current("recording", &["report", "--campaign", &fixture("recording/campaign.toml")]);
}

/// Sixteen real prompts once gave a "sharp rise" of +55% whose interval ran from -12%.
#[test]
fn the_real_recording_shows_no_step_that_its_interval_denies() {
    let report = report(&[&fixture("recording/runs")]);
    let is_clear =
        |ratio: &serde_json::Value| ratio["low"].as_f64() > Some(1.0) || ratio["high"].as_f64() < Some(1.0);
    assert!(items(&report.json["steps"]).iter().all(|step| is_clear(&step["ratio"])));
    assert!(items(&report.json["cached_with_length"]).is_empty());
}

#[test]
fn the_report_on_the_thinking_model_is_current_and_has_all_three_terms() {
    assert_current("thinking", &["report", "--campaign", &fixture("thinking/campaign.toml")]);
    let report = report(&[&fixture("thinking/runs")]);
    for term in ["prompt_tokens", "segment", "depth"] {
        assert!(report.effect(term)["estimate"]["low"].is_number(), "{term}");
    }
    assert_eq!(report.json["simulated"], false);
}

/// The log states running totals as each request ends.
#[test]
fn the_thinking_models_counts_equal_its_servers_log() {
    for name in ["ngram-k2", "ngram-k4"] {
        let read = |path: String| fs::read_to_string(fixture(&format!("thinking/{path}"))).unwrap();
        let totals = |line: &str| {
            ["#gen drafts =", "#gen tokens =", "#acc tokens ="].map(|label| {
                line.split_once(label).unwrap().1.split(',').next().unwrap().trim().parse::<u64>().unwrap()
            })
        };
        let logged = Vec::from_iter(
            read(format!("logs/{name}.log")).lines().filter(|it| it.contains("#gen drafts")).map(totals),
        );
        let rows = read(format!("runs/{name}.jsonl"));
        let rows =
            Vec::from_iter(rows.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()));
        let mut sums = [0; 3];
        let recorded = rows.chunk_by(|a, b| a["request"] == b["request"]).map(|request| {
            for (sum, key) in sums.iter_mut().zip(["rounds", "drafted", "accepted"]) {
                *sum += request.iter().filter_map(|row| row[key].as_u64()).sum::<u64>();
            }
            sums
        });
        assert_eq!((Vec::from_iter(recorded), 24), (logged.clone(), logged.len()), "{name}");
    }
}
