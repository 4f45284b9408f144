//! The gate on several metrics, on failed requests and on one total an arm.

mod cases;
mod laws;

use serde_json::{Value, json};

use crate::support::*;

fn compare(base: &str, candidate: &str, flags: &[&str]) -> (i32, Report) {
    let sandbox = Sandbox::new();
    sandbox.write("main.txt", base).write("pr.txt", candidate);
    let outcome =
        sandbox.run(&[&["compare", "main.txt", "pr.txt", "-o", "out", "--gate", "2%"], flags].concat());
    assert_ne!(outcome.code, 2, "{}", outcome.stderr);
    (outcome.code, sandbox.written(&outcome.stdout))
}

/// The same counts at any speed.
fn timed(seconds: f64) -> String {
    let rows = (0..20).map(|prompt| format!("p{prompt},4,100,{},{seconds}\n", 100 + 5 * prompt));
    format!("prompt,depth,rounds,accepted,decode_s\n{}", String::from_iter(rows))
}

/// `vllm bench serve`, with 100 rounds a request at depth 4.
fn total(finished: u32, failed: u32, tokens_per_round: f64) -> String {
    let rounds = 100 * finished;
    let accepted = (f64::from(rounds) * (tokens_per_round - 1.0)).round() as u32;
    json!({"backend": "openai", "model_id": "invented", "num_prompts": finished + failed, "request_rate": "inf",
        "duration": 60.0, "completed": finished, "failed": failed, "total_input_tokens": 200 * finished,
        "total_output_tokens": rounds + accepted + finished, "request_throughput": 1.0, "output_throughput": 900.0,
        "spec_decode_num_drafts": rounds, "spec_decode_draft_tokens": 4 * rounds,
        "spec_decode_accepted_tokens": accepted})
    .to_string()
}

fn tokens(report: &Report) -> &Value {
    find(&report.json["comparisons"], &[("metric", "tokens_per_round")])
}

#[test]
fn the_worst_of_a_list_of_metrics_decides() {
    let flags = ["--metric", "tokens-per-round,speed,speed"];
    let (code, report) = compare(&timed(2.0), &timed(4.0), &flags);
    let outcomes = items(&report.json["gate_results"]).iter().map(|it| json!([it["metric"], it["outcome"]]));
    assert_eq!(
        (code, Value::from_iter(outcomes)),
        (1, json!([["tokens_per_round", "pass"], ["decode_tokens_per_s", "fail"]]))
    );
    assert_says(&report.text, "The gate at 2% fails: the loss in tokens per second is over 2%.");
    assert_says(report.json["command"].as_str().unwrap(), "--metric tokens-per-round,speed --gate");

    let (code, report) = compare(&timed(2.0), &timed(1.0), &flags);
    assert_eq!(code, 0);
    assert_says(&report.text, "in tokens per round or tokens per second is ruled out.");
}

#[test]
fn a_clear_loss_in_another_metric_is_in_the_gates_sentence() {
    assert_eq!(compare(&timed(2.0), &timed(4.0), &[]).0, 3);
    let (code, report) = compare(&timed(2.0), &timed(4.0), &["--metric", "tokens-per-round"]);
    assert_eq!(code, 0);
    assert_says(
        &report.text,
        "The gate at 2% passes, but `pr` yields 50.0% fewer tokens per second than the base",
    );
}

#[test]
fn many_failed_requests_fail_the_gate() {
    let replies = |finished: u32| {
        let reply = |index| match index < finished {
            true => {
                json!({"id": index, "choices": [], "timings": {"predicted_n": 200, "predicted_ms": 900 + index,
                "draft_n": 300, "draft_n_accepted": 100 + index}})
            }
            false => json!({"id": index, "error": {"message": "timed out"}}),
        };
        String::from_iter((0..80).map(|index| format!("{}\n", reply(index))))
    };
    for (base, candidate) in [(total(80, 0, 3.0), total(10, 70, 3.1)), (replies(80), replies(10))] {
        let (code, report) = compare(&base, &candidate, &["--on-inconclusive", "pass"]);
        assert_eq!(code, 1, "{}", report.text);
        assert_says(&report.text, "The gate at 2% fails: `pr` failed 70 of 80 requests.");
    }
}

#[test]
fn failures_that_are_few_or_that_the_base_shares_are_only_a_warning() {
    for (base, failed) in [(total(800, 0, 3.0), 8), (total(600, 200, 3.0), 200)] {
        let (code, report) = compare(&base, &total(800 - failed, failed, 3.6), &[]);
        assert_eq!(code, 0, "{}", report.text);
        assert_says(&report.text, &format!("`pr` failed {failed} of 800 requests"));
    }
}

#[test]
fn two_totals_are_judged_by_an_assumed_spread_and_say_so() {
    let (code, report) = compare(&total(250, 0, 3.0), &total(250, 0, 2.4), &[]);
    let (ratio, reach) = (&tokens(&report)["ratio"], 1.96 * 0.6 * (2.0_f64 / 250.0).sqrt());
    assert_eq!((code, &ratio["over"], &ratio["units"]), (1, &json!("assumed_spread"), &json!(250)));
    assert_near(&ratio["low"], 0.8 / reach.exp(), 1e-4);
    assert_near(&ratio["high"], 0.8 * reach.exp(), 1e-4);
    assert_says(&report.text, "by an assumed spread, 250 requests an arm");
    assert_says(&report.text, "That rests on an assumed spread");
    assert_says(&report.markdown, "Dashed whiskers are bounds from an assumed spread");

    let (code, report) = compare(&total(250, 0, 3.0), &total(250, 0, 2.9), &[]);
    assert_eq!((code, &tokens(&report)["verdict"]), (3, &json!("cannot_tell")));
}

#[test]
fn a_second_run_of_the_same_prompts_does_not_narrow_the_bound() {
    let twice = |level: f64| format!("{}\n{}\n", total(250, 0, level), total(250, 0, level + 0.01));
    assert_eq!(tokens(&compare(&twice(3.0), &twice(2.4), &[]).1)["ratio"]["units"], 250);
}

/// 80 requests under each of these labels, of which so many fail.
fn with_failures(column: &str, cells: &[(&str, u32)]) -> String {
    let row = |label: &str, failed: u32, prompt: u32| match prompt < failed {
        true => format!("{label},p{prompt},,,timed out\n"),
        false => format!("{label},p{prompt},100,{},\n", 150 + prompt),
    };
    let rows = cells.iter().flat_map(|&(label, failed)| (0..80).map(move |it| row(label, failed, it)));
    format!("{column},prompt,rounds,accepted,error\n{}", String::from_iter(rows))
}

#[test]
fn failures_count_against_the_load_at_which_they_happened() {
    let at_64 = |failed| with_failures("concurrency", &[("1", 0), ("64", failed)]);
    let gated = |base, candidate| compare(&at_64(base), &at_64(candidate), &["--on-inconclusive", "pass"]);
    let (code, report) = gated(0, 70);
    assert_eq!(code, 1);
    assert_says(&report.text, "fails: with 64 users, `pr` failed 70 of 80 requests.");
    let (code, report) = gated(0, 80);
    assert_eq!(code, 1);
    assert_says(&report.text, "`pr` failed 80 of 80 requests.");
    assert_eq!(gated(80, 80).0, 0, "the base fails there too");
}

#[test]
fn a_candidate_that_finished_nothing_does_not_vanish() {
    let sandbox = Sandbox::new();
    sandbox.write("all.csv", with_failures("config", &[("main", 0), ("good", 0), ("broken", 80)]));
    let outcome = sandbox.run(&["compare", "all.csv", "--base", "main", "--gate", "2%"]);
    assert_eq!(outcome.code, 1);
    assert_says(&outcome.stdout, "`broken` failed 80 of 80 requests.");

    sandbox
        .write("a.csv", with_failures("run", &[("1", 0)]))
        .write("b.csv", with_failures("run", &[("1", 80)]));
    assert_says(
        &sandbox.refused(&["compare", "a.csv", "b.csv"]),
        "`b` has no usable rows: 80 requests failed",
    );

    let twice = |finished| format!("{}\n{}\n", total(80, 0, 3.0), total(finished, 80 - finished, 3.01));
    let (code, report) = compare(&twice(80), &twice(0), &["--on-inconclusive", "pass"]);
    assert_eq!(code, 1);
    assert_says(&report.text, "`pr` finished no request in 1 run.");
}

#[test]
fn runs_that_fail_alike_each_count() {
    let runs = |failed: u32| {
        let rows = (0..5).map(|run| format!("r{run},run,10000,{},{},{failed}\n", 20_000 + run, 100 - failed));
        format!("run,covers,rounds,accepted,requests,failed_requests\n{}", String::from_iter(rows))
    };
    let (code, report) = compare(&runs(0), &runs(30), &[]);
    assert_eq!(code, 1);
    assert_says(&report.text, "`pr` failed 150 of 500 requests.");
}

#[test]
fn the_table_shows_the_metric_that_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("main.csv", timed(2.0)).write("pr.csv", timed(4.0));
    let command = "compare main.csv pr.csv --gate 2% --metric tokens-per-round,speed --print markdown";
    let comment = sandbox.run(&Vec::from_iter(command.split(' '))).stdout;
    let row = comment.lines().find(|line| line.starts_with("| all")).unwrap();
    assert!(row.contains("−50.0%") && row.contains("worse"), "{comment}");
}

#[test]
fn two_folders_of_a_sweep_meet_file_by_file() {
    let sandbox = Sandbox::new();
    for (arm, at_depth_4) in [("main", 3.0), ("pr", 2.4)] {
        for (depth, level) in [(2, 2.0), (3, 2.5), (4, at_depth_4)] {
            let accepted = (25_000.0 * (level - 1.0_f64)).round();
            let rows = [1, 8].map(|users| format!("run,{depth},{users},250,25000,{accepted}\n")).concat();
            let text = format!("covers,depth,batch,requests,rounds,accepted\n{rows}");
            sandbox.write(&format!("{arm}/k{depth}/bench.csv"), text);
        }
    }
    let outcome = sandbox.run(&["compare", "main", "pr", "--gate", "2%", "-o", "out"]);
    let report = sandbox.written(&outcome.stdout);
    let failed = items(&report.json["gate_results"]).iter().filter(|it| it["outcome"] == "fail");
    assert_eq!(Vec::from_iter(failed.map(|it| &it["group"])), ["k4 / batch 1", "k4 / batch 8"]);
    assert_says(
        &report.text,
        "2 are worse and 4 are the same: the worst, `pr` on `k4` with 1 user, yields 20% fewer",
    );
}
