//! `--traffic`: what each config would yield on other requests than the benchmark's.

use serde_json::{Value, json};

use crate::findings::table;
use crate::support::*;

/// Every output has 600 tokens. On average `a` takes 150 rounds on `code` and 300 on `chat`, and `b` 200 and 200.
/// A round takes 20 ms, and a step of `off` 15 ms.
fn benchmark() -> Sandbox {
    let row = |i: usize| {
        let (config, prompt) = (i / 20, i % 20);
        let (workload, length) = (["code", "chat"][prompt % 2], 1000 << (prompt / 4));
        let start = format!("{},p{prompt},{workload},{length},601", ["a", "b", "off"][config]);
        let Some(usual) = [[150, 300], [200, 200]].get(config) else { return format!("{start},0,,0,9") };
        let rounds = usual[prompt % 2] + [0, 2 * (5 + config)][prompt / 2 % 2] - (5 + config);
        format!("{start},5,{rounds},{},{}", 600 - rounds, rounds as f64 * 0.02)
    };
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.csv",
        table("config,prompt,workload,prompt_tokens,output_tokens,depth,rounds,accepted,decode_s", 60, row),
    );
    sandbox
}

fn on(traffic: &str) -> Report {
    benchmark().write("traffic.txt", traffic).report(&["in.csv", "--traffic", "traffic.txt"])
}

fn of<'a>(report: &'a Report, config: &str) -> &'a Value {
    find(&report.json["traffic"], &[("config", config)])
}

#[test]
fn the_mix_is_weighted_by_tokens_and_can_change_the_winner() {
    let report = on("prompt_tokens,output_tokens,workload\n2000,900,code\n8000,60,chat\n4000,40,Chat\n");
    let rounds = 0.9 * 150.0 + 0.1 * 300.0;
    assert_near(&of(&report, "a")["tokens_per_round"], 600.0 / rounds, 1e-9);
    assert_near(&of(&report, "a")["decode_tokens_per_s"], 600.0 / (0.02 * rounds), 1e-6);
    assert_near(&of(&report, "a")["speedup"], 9.0 / (0.02 * rounds), 1e-6);
    assert_covers(&of(&report, "b")["tokens_per_round"], 3.0);
    assert_eq!(of(&report, "a")["outside_measured"], 0.0);
    let first = &report.json["answers"][0];
    assert_eq!((&first["question"], &first["difference"]), (&json!("traffic"), &json!(true)));
    assert_says(first["text"].as_str().unwrap(), "`a` would be the fastest");
    assert_says(
        &report.answers(),
        "`b` is the fastest of 3 configs: it yields 12% more tokens per second than `a`",
    );
    assert_says(report.json["command"].as_str().unwrap(), "--traffic traffic.txt");
}

#[test]
fn the_benchmarks_own_traffic_gives_its_own_totals() {
    let example = fixture("example.csv");
    let report = report(&[&example, "--traffic", &example]);
    for config in ["sim-k2", "sim-k6"] {
        let measured = report.config(config)["tokens_per_round"]["value"].as_f64().unwrap();
        assert_near(&of(&report, config)["tokens_per_round"], measured, 0.005);
    }
}

#[test]
fn nothing_is_predicted_outside_what_was_measured() {
    let report = on("prompt_tokens,output_tokens,workload\n2000,600,code\n100000,300,code\n2000,100,legal\n");
    assert_near(&of(&report, "a")["outside_measured"], 0.4, 1e-12);
    assert_near(&of(&report, "a")["tokens_per_round"], 4.0, 1e-9);
    assert_says(&report.text, "On the 60.0% of your traffic that was measured");
    let report = on("prompt_tokens,requests,workload\n2000,1,code\n100000,99,code\n");
    assert_near(&of(&report, "a")["outside_measured"], 0.99, 1e-12);
    assert_eq!(report.json["answers"][0]["difference"], false);
    assert_says(&on("workload,n\ncod,1\n").text, "are `cod`, and the benchmark's `chat` and `code`");

    let report = benchmark().report(&["in.csv", "--traffic", "prompt_tokens=128k"]);
    assert!(of(&report, "a")["tokens_per_round"].is_null() && of(&report, "a")["outside_measured"] == 1.0);
    assert_says(&report.text, "Nothing can be predicted");
}

#[test]
fn a_point_follows_the_planted_terms() {
    let sandbox = Sandbox::new();
    sandbox.simulate("in.csv", "--depths 4 --prompts 450 --spread 0 --decay 0");
    let point = "prompt_tokens=23.17k, reasoning_share=80%, workload=code";
    let report = sandbox.report(&["in.csv", "--traffic", point]);
    // Three doublings above the middle cost the 0.3 logits that `code` gains, and answers gain 0.5.
    let tokens = |logit: f64| (0..5).map(|at| (1.0 + (-logit).exp()).powi(-at)).sum::<f64>();
    let truth = 1.0 / (0.8 / tokens(3f64.ln()) + 0.2 / tokens(3f64.ln() + 0.5));
    assert_near(&of(&report, "sim-k4")["tokens_per_round"], truth, 0.07);
}

#[test]
fn what_the_benchmark_lacks_is_named() {
    let report = benchmark().report(&["in.csv", "--traffic", "workload=chat,reasoning_share=0.5"]);
    assert_near(&of(&report, "a")["tokens_per_round"], 2.0, 1e-9);
    assert_eq!(of(&report, "a")["not_allowed_for"], json!(["segment"]));
    assert_says(&report.text, "no usable counts by reasoning against answer");
}

#[test]
fn any_shape_of_file_gives_the_same_prediction() {
    let reply = |length| json!({"choices": [{"message": {"content": "PRIVATE"}}], "usage": {"prompt_tokens": length, "completion_tokens": 10}});
    let shapes = [
        "prompt_tokens\n2000\n64000\n".into(),
        "Last week\n\nInput Tokens;Completion Tokens\n2000;10\n\n64000;10\n".into(),
        "{\"input_len\": 2000}\n{\"input_len\": 64000}\n".into(),
        json!({"requests": [{"prompt_tokens": 2000}, {"prompt_tokens": 64000}]}).to_string(),
        format!("{}\n{}\n", reply(2000), reply(64000)),
    ];
    for text in shapes {
        let report = on(&text);
        assert_near(&of(&report, "a")["tokens_per_round"], 600.0 / 225.0, 1e-9);
        assert_near(&of(&report, "a")["outside_measured"], 0.5, 1e-12);
        assert!(!report.html.contains("PRIVATE"));
    }
    let renamed = ["in.csv", "--traffic", "t.csv", "--column", "prompt_tokens=isl"];
    let report = benchmark().write("t.csv", "isl,user\n2000,1\n").report(&renamed);
    assert_near(&of(&report, "b")["tokens_per_round"], 3.0, 1e-9);
}

#[test]
fn a_campaign_file_and_a_comparison_take_it_too() {
    let sandbox = benchmark();
    sandbox
        .write("deep/t.csv", "workload,n\ncode,1\n")
        .write("deep/c.toml", "paths = '../in.csv'\ntraffic = 't.csv'\n");
    assert_near(&of(&sandbox.report(&["--campaign", "deep/c.toml"]), "a")["tokens_per_round"], 4.0, 1e-9);
    let comment = sandbox.ok(&[
        "compare",
        "in.csv",
        "--base",
        "a",
        "--traffic",
        "workload=chat",
        "--print",
        "markdown",
    ]);
    assert_says(&comment, "On your traffic, `b` would be the fastest");
}

#[test]
fn bad_traffic_is_an_error_that_says_where() {
    let files = [
        ("prompt_tokens,output_tokens\n10,5\nlong,5\n", "t.csv:3: `prompt_tokens` is not a number"),
        ("prompt_tokens,output_tokens\n10,5\n,5\n", "line 3: `prompt_tokens` is missing"),
        ("prompt_tokens,output_tokens\n10,5\n20,\n", "line 3: `output_tokens` is missing"),
        ("prompt_tokens,output_tokens,reasoning_tokens\n10,5,6\n", "line 2: `reasoning_tokens` is above"),
        ("prompt_tokens,output_tokens\n10,0\n", "0 output tokens"),
        ("prompt_tokens,output_tokens\n", "no requests"),
        ("user,context_size\n1,20\n", "--column prompt_tokens=context_size"),
    ];
    let sandbox = benchmark();
    for (text, words) in files {
        assert_says(
            &sandbox.write("t.csv", text).refused(&["report", "in.csv", "--traffic", "t.csv"]),
            words,
        );
    }
    let points = [
        ("prompt_token=2k", "did you mean `prompt_tokens`"),
        ("reasoning_share=80", "a share such as 0.8 or 80%"),
        ("prompt_tokens=1k,prompt_tokens=2k", "given twice"),
        ("absent.csv", "absent.csv"),
    ];
    for (point, words) in points {
        assert_says(&sandbox.refused(&["report", "in.csv", "--traffic", point]), words);
    }
}

#[test]
fn configs_that_recorded_different_things_are_not_ranked() {
    let row = |i: usize| match (i / 3, i % 3) {
        (prompt, 2) => format!("b,p{prompt},,,{},4,200,{}", 100 << (prompt % 4), 330 + prompt),
        (prompt, at) => {
            let (segment, accepted) = [("reasoning", 50), ("answer", 250)][at];
            format!("a,p{prompt},p{prompt},{segment},{},4,100,{}", 100 << (prompt % 4), accepted + prompt)
        }
    };
    let rows = table("config,prompt,request,segment,prompt_tokens,depth,rounds,accepted", 36, row);
    let report = report_on(&rows, &["--traffic", "prompt_tokens=300,reasoning_share=5%"]);
    assert_eq!(report.json["traffic_rankings"], json!([]));
    assert_says(&report.text, "by reasoning against answer for `b`");
}

#[test]
fn workloads_that_go_with_length_are_named() {
    let row =
        |i: usize| format!("p{i},w{},{},4,100,{}", i % 2, [200, 6000][i % 2] + 20 * i, [300, 80][i % 2] + i);
    let report = report_on(
        &table("prompt,workload,prompt_tokens,depth,rounds,accepted", 20, row),
        &["--traffic", "prompt_tokens=6k"],
    );
    assert_says(&report.text, "workload is correlated with prompt length");
}

#[test]
fn tiny_answers_predict_nothing() {
    let case = fixture("cases/own-files/01-short-answer-segments.csv");
    let report = report(&[&case, "--traffic", "reasoning_share=10%"]);
    assert_near(&report.json["traffic"][0]["outside_measured"], 0.9, 1e-12);
}
