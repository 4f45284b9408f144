//! Benchmarks that report a total for each run. The fixtures are invented, and worked out by hand.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::support::*;

type Row = BTreeMap<String, String>;

fn text(name: &str) -> String {
    fs::read_to_string(fixture(&format!("engines/{name}"))).unwrap()
}

/// A JSON fixture on one line, with some keys replaced. Null removes a key.
fn edited(name: &str, changes: Value) -> String {
    let mut run: Value = serde_json::from_str(&text(name).replace("Infinity", "null")).unwrap();
    run.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    run.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    format!("{run}\n")
}

fn bench(changes: Value) -> String {
    edited("vllm/bench-serve.json", changes)
}

fn without_drafts(changes: Value) -> String {
    bench(changes).replace("spec_decode_", "other_")
}

fn read(files: &[(&str, &str)]) -> (Vec<Row>, Report) {
    let sandbox = Sandbox::new();
    for (name, content) in files {
        sandbox.write(&format!("in/{name}"), content);
    }
    let table = sandbox.ok(&["export", "in"]);
    let rows = csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect();
    (rows, sandbox.report(&["in"]))
}

fn read_one(content: &str) -> (Vec<Row>, Report) {
    read(&[("run.txt", content)])
}

fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row.get(name).map_or("", String::as_str)).collect()
}

fn counts(report: &Report) -> [u64; 3] {
    let sum = |key| items(&report.json["configs"]).iter().filter_map(|it| it[key].as_u64()).sum();
    ["rounds", "drafted", "accepted"].map(sum)
}

#[test]
fn vllms_three_outputs_give_the_same_counts() {
    let coloured = text("vllm/bench-serve.log").replace('\n', "\u{1b}[0m\n10:00:01 \u{1b}[32m");
    let fenced = format!("```json\n{}```\n", text("vllm/bench-serve.json"));
    for content in [text("vllm/bench-serve.json"), fenced, coloured, text("vllm/offline.txt")] {
        let (rows, report) = read_one(&content);
        assert_eq!(counts(&report), [100, 300, 140]);
        assert_eq!(column(&rows, "depth"), ["3"]);
        assert!(rows[0].values().any(|cell| cell.split([';', ' ']).eq(["70", "45", "25"])), "{rows:?}");
    }
}

#[test]
fn serving_figures_are_kept_and_speed_is_one_over_tpot() {
    for name in ["vllm/bench-serve.json", "vllm/bench-serve.log"] {
        let (rows, report) = read_one(&text(name));
        let figures = ["p50_ttft_ms", "mean_itl_ms", "requests", "batch", "model"].map(|it| &rows[0][it]);
        assert_eq!(figures, ["110", "24", "5", "1", "invented/model"]);
        assert_near(&report.config("run")["decode_tokens_per_s"], 100.0, 1e-6);
    }
}

#[test]
fn a_run_saved_twice_counts_once() {
    let (rows, report) =
        read(&[("a.log", &text("vllm/bench-serve.log")), ("b.json", &text("vllm/bench-serve.json"))]);
    assert_eq!(column(&rows, "config"), ["b"]);
    assert_eq!(report.finding("duplicate")["count"], 1);
}

#[test]
fn appended_runs_are_repeats_only_under_one_load() {
    let runs = |key: &str, values: [Value; 3]| {
        let run = |(index, value)| bench(json!({"duration": 3 + index, key: value}));
        read_one(&values.into_iter().enumerate().map(run).collect::<String>()).1
    };
    let repeats = runs("request_rate", [json!(1), json!(1), json!(1)]);
    assert_eq!((items(&repeats.json["configs"]).len(), counts(&repeats)), (1, [300, 900, 420]));
    for key in ["request_rate", "max_concurrency", "total_input_tokens", "burstiness"] {
        let sweep = runs(key, [Value::Null, json!(2), json!(4)]);
        assert_eq!(items(&sweep.json["configs"]).len(), 3, "{key}");
        assert!(items(&sweep.json["configs"]).iter().all(|it| it["tokens_per_round"]["low"].is_null()));
    }
}

#[test]
fn a_baseline_meets_only_a_run_of_its_own_prompts() {
    let off = |tokens| without_drafts(json!({"mean_tpot_ms": 24, "total_input_tokens": tokens}));
    let speeds_up = |content: String| read_one(&content).1.text.contains("2.40×");
    assert!(speeds_up(off(500) + &bench(json!({}))));
    assert!(!speeds_up(off(900) + &bench(json!({}))));
    let labelled = without_drafts(json!({"label": "a", "mean_tpot_ms": 24})) + &bench(json!({"label": "a"}));
    assert_eq!(column(&read_one(&labelled).0, "config"), ["a-off", "a-k3"]);
}

#[test]
fn missing_counts_are_not_always_a_baseline() {
    let (rows, report) = read_one(&without_drafts(json!({})));
    assert_eq!(column(&rows, "drafted"), [""], "a chunk takes 2.4 times as long as a token");
    assert!(report.has_finding("uncounted_speculation"));

    let log = text("vllm/bench-serve.log");
    let refusal = |end| Sandbox::new().write("a.log", &log[..end]).refused(&["report", "a.log"]);
    assert_says(&refusal(log.find("Acceptance rate").unwrap()), "cut short");
    assert_says(&refusal(log.find("140").unwrap() + 2), "disagrees with the counts");
}

#[test]
fn a_torn_line_leaves_the_other_runs() {
    let torn = format!("{}{}\n{}", bench(json!({})), &bench(json!({}))[..90], bench(json!({"duration": 4})));
    assert_eq!(counts(&read_one(&torn).1), [200, 600, 280]);
}

fn detailed(chunks: [usize; 5]) -> String {
    let mut itls = chunks.map(|count| vec![0.024; count]).to_vec();
    itls.push(vec![]);
    bench(json!({
        "failed": 1, "input_lens": [100, 100, 100, 100, 100, 7], "output_lens": [49, 49, 49, 49, 47, 0],
        "ttfts": [0.1, 0.1, 0.1, 0.1, 0.2, 0], "itls": itls, "errors": ["", "", "", "", "", "timeout"],
        "generated_texts": ["secret", "", "", "", "", ""],
    }))
}

#[test]
fn chunks_give_requests_only_when_they_match_the_counters() {
    // The second run has the chat route's opening chunk. A stop token cut 2 of the 140 accepted tokens.
    for chunks in [[16, 18, 20, 22, 24], [17, 19, 21, 23, 25]] {
        let (rows, report) = read_one(&detailed(chunks));
        assert_eq!(column(&rows, "rounds"), ["16", "18", "20", "22", "24", ""], "the last one failed");
        assert_eq!(column(&rows, "accepted"), ["33", "31", "28", "26", "22", ""]);
        assert_eq!(counts(&report), [100, 300, 140]);
        assert!(report.has_finding("from_chunks") && report.has_finding("failed_requests"));
        assert!(!report.html.contains("secret"));
    }
    let (rows, report) = read_one(&detailed([16, 18, 20, 22, 14]));
    assert_eq!((column(&rows, "rounds"), counts(&report)), (vec!["100", ""], [100, 300, 140]));
    assert!(report.has_finding("chunks_disagree"));
}

#[test]
fn an_old_offline_example_gives_a_stated_length() {
    for length in ["2.40", "1.40"] {
        let old = format!(
            "mean acceptance length: {length}\nacceptance at token 0:0.90\nacceptance at token 1:0.50\n"
        );
        assert_near(&read_one(&old).1.config("run")["tokens_per_round"], 2.4, 1e-9);
    }
}

#[test]
fn sglangs_length_is_stated_unless_the_chunks_bear_it_out() {
    const FILE: &str = "sglang/bench-serving.jsonl";
    let (rows, report) = read_one(&text(FILE));
    assert_eq!(["drafter", "depth", "p50_e2e_ms"].map(|it| &rows[0][it]), ["eagle3", "3", "200"]);
    assert_near(&report.config("run")["tokens_per_round"], 2.5, 0.0);
    assert!(report.has_finding("running_average") && counts(&report) == [0; 3]);

    let details = |length: f64| {
        let itls = [[0.01, 0.01, 0.01, 0.02, 0.02], [0.04, 0.01, 0.01, 0.01, 0.01]];
        let lists = json!({"accept_length": length, "input_lens": [20, 20], "output_lens": [6, 6], "ttfts": [0.1, 0.1], "itls": itls});
        read_one(&edited(FILE, lists)).1
    };
    assert_eq!(counts(&details(2.5)), [4, 0, 6]);
    assert!(details(3.0).has_finding("chunks_disagree"));
    assert!(read_one(&edited(FILE, json!({"accept_length": null}))).1.has_finding("uncounted_speculation"));
}

#[test]
fn sglangs_terminal_output_is_no_vllm_baseline() {
    let block = "============ Serving Benchmark Result ============\nBackend: sglang\nSuccessful requests: 2\n\
                 Total generated tokens (retokenized): 12\nAccept length: 2.50\n====================\n";
    assert_near(&read_one(block).1.config("run")["tokens_per_round"], 2.5, 0.0);
}

#[test]
fn a_trtllm_report_keeps_its_counts_and_names_the_bias() {
    let (rows, report) = read_one(&text("trtllm/report.json"));
    assert_eq!(counts(&report), [60, 180, 50]);
    // 1 + 50/60, and 1 + (50 + 10)/(60 − 20).
    assert_says(&report.finding("trtllm_step_bias")["message"].to_string(), "from 1.833 to 2.500");
    assert_eq!(
        ["max_e2e_ms", "tokens_per_joule", "duration_s"].map(|it| &rows[0][it]),
        ["140", "0.5", "0.6"]
    );
    assert_near(&report.config("run")["decode_tokens_per_s"], 125.0, 1e-6);
}

#[test]
fn specdec_benchs_histogram_may_have_gaps() {
    let list = text("specdec-bench/acceptance_rate.json");
    let object = list.trim().trim_matches(['[', ']']);
    let (_, report) = read(&[("acceptance_rate.json", &list), ("specbench_results.json", object)]);
    assert_eq!(counts(&report), [5, 0, 7]);
    assert_says(&report.finding("first_token_as_round")["message"].to_string(), "from 2.400 to 2.750");
}

#[test]
fn speculators_counts_each_subset_once() {
    let (acceptance, sweep) = (text("speculators/acceptance.csv"), text("speculators/perf_results.csv"));
    let (rows, report) = read_one(&sweep);
    assert_eq!(counts(&report), [100, 300, 140]);
    assert_eq!(column(&rows, "p50_tpot_ms"), ["10", "", "12.5"]);
    let (_, both) = read(&[("acceptance.csv", &acceptance), ("perf_results.csv", &sweep)]);
    assert_eq!(counts(&read_one(&acceptance.replace("2000.0", "\"2,000.0\"")).1), [2100, 6300, 4140]);
    assert_eq!(counts(&both), [2100, 6300, 4140]);
    assert!(items(&both.json["configs"]).iter().all(|it| it["tokens_per_round"]["low"].is_null()));
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn real_repeats_are_two_configs_and_no_winner() {
    let report = report(&[&corpus("vllm/bench-json-repeats")]);
    assert_eq!(items(&report.json["configs"]).len(), 2);
    for (name, length) in [("c1", 1.0 + 7499.0 / 4786.0), ("c32", 1.0 + 59526.0 / 38775.0)] {
        assert_eq!(report.config(name)["observations"], 3);
        assert_near(&report.config(name)["tokens_per_round"], length, 1e-4);
    }
    assert_says(&report.text, "2.57 against 2.54");
    assert_says(&report.text, "tied");
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn only_the_real_sharegpt_run_meets_its_baseline() {
    let report = report(&[&corpus("vllm/bench-json-spec-on-off")]);
    let group = &report.config("nospec-sharegpt")["group"];
    let met = items(&report.json["configs"]).iter().filter(|it| it["group"] == *group).map(|it| &it["name"]);
    assert_eq!(Vec::from_iter(met), ["nospec-sharegpt", "spec-sharegpt"]);
    assert_says(
        report.json["answers"][0]["text"].as_str().unwrap(),
        "speed is 3.27× that without speculation",
    );
}

#[test]
fn a_quoted_cell_of_speculators_may_hold_a_line_break() {
    let table = text("speculators/acceptance.csv");
    let (rows, report) = read_one(&table.replace("qa,", "\"short\nqa\","));
    assert_eq!((rows.len(), counts(&report)), (2, [2100, 6300, 4140]));
    assert!(column(&rows, "workload").iter().any(|name| name.ends_with(" A")));
    let sandbox = Sandbox::new();
    sandbox.write("open.csv", table.replace("qa,", "\n\"qa,"));
    assert_says(&sandbox.refused(&["report", "open.csv"]), "a quote on line 3 is not closed");
}

fn groups(report: &Report) -> Vec<&str> {
    let mut groups =
        Vec::from_iter(items(&report.json["configs"]).iter().filter_map(|it| it["group"].as_str()));
    groups.sort();
    groups
}

#[test]
fn trtllm_runs_on_different_dataset_files_are_not_rivals() {
    let run = |path: &str, ms: u32| {
        edited(
            "trtllm/report.json",
            json!({"dataset": {"dataset_path": path}, "performance": {"total_latency_ms": ms}}),
        )
    };
    let chat = run("/home/me/chat.jsonl", 600);
    let (_, report) = read(&[("a.json", &chat), ("b.json", &run("/home/me/code.jsonl", 700))]);
    let names = Vec::from_iter(groups(&report).into_iter().map(|it| it.split(',').next().unwrap()));
    assert_eq!(names, ["chat", "code"]);
    let (rows, _) = read(&[("a.json", &chat), ("b.json", &run("/data/chat.jsonl", 700))]);
    assert_eq!(rows[0]["prompt_set"], rows[1]["prompt_set"]);

    // The page calls each by the part of its file's name that the other lacks.
    let sandbox = Sandbox::new();
    sandbox.write("a.json", run("/data/benchmark_dataset_fp8_chat.jsonl", 600));
    sandbox.write("b.json", run("/data/benchmark_dataset_fp8_code.jsonl", 700));
    assert_says(
        &sandbox.ok(&["report", "a.json", "b.json"]),
        "1.83 for `a` in `chat` and 1.83 for `b` in `code`",
    );
}

#[test]
fn group_names_leave_out_unknown_parts_while_they_stay_distinct() {
    let names = |rows: &str| {
        let report =
            report_on(&format!("model,gpu,rounds,accepted\n{rows}"), &["--group", "model", "--group", "gpu"]);
        groups(&report).join("; ")
    };
    assert_eq!(names("m,g,10,5\nm,,10,6\n,,10,7\n"), "m; m / g; other");
    assert_eq!(names("x,,10,5\n,x,10,6\n"), "model unknown / x; x / gpu unknown");
}

#[test]
fn benchmark_output_that_is_refused_is_a_finding() {
    let run = bench(json!({}));
    let renamed = r#"[{"concurrency": 1, "metrics": {"mean_ttft_ms": 250, "mean_tpot_ms": 40}}]"#;
    let (_, report) = read(&[("run.json", &run), ("old.json", renamed)]);
    assert_says(&report.text, "`in/old.json` could not be read");
    let (_, report) = read(&[("run.json", &run), ("plot.py", "import json\nKEYS = ['ttft', 'tpot']\n")]);
    assert!(!report.has_finding("unreadable"));
}
