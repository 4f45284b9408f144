//! Saved replies, request records and home-made JSON. The fixtures are invented.

use serde_json::{Value, json};

use crate::support::*;

fn export(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    sandbox.ok(&[&["export", "-o", "rows.jsonl"], arguments].concat());
    let text = sandbox.read("rows.jsonl");
    assert!(!text.contains("SECRET"), "{text}");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn rows_of(name: &str) -> Vec<Value> {
    export(&Sandbox::new(), &[&fixture(&format!("engines/{name}"))])
}

fn pick(rows: &[Value], keys: &[&str]) -> Value {
    rows.iter().map(|row| keys.iter().map(|key| row[key].clone()).collect::<Value>()).collect()
}

const COUNTS: [&str; 3] = ["rounds", "drafted", "accepted"];

fn timings(drafted: u32, accepted: u32) -> Value {
    json!({"predicted_n": 11, "predicted_ms": 80, "draft_n": drafted, "draft_n_accepted": accepted})
}

#[test]
fn each_engine_gives_its_counts() {
    let counts = |name| pick(&rows_of(name), &COUNTS);
    assert_eq!(counts("vllm/responses.jsonl"), json!([[4, 12, 6], [null, 0, 0]]));
    assert_eq!(counts("sglang/responses.json"), json!([[4, null, 6], [4, 12, 6], [4, 12, 6], [4, 12, 6]]));
    assert_eq!(counts("trtllm/requests.json"), json!([[4, null, 6], [2, null, 5]]), "prefill is no round");
    assert_eq!(counts("trtllm/stream.txt"), json!([[4, null, 6]]));
    assert_eq!(counts("llama-cpp/stream.txt"), json!([[4, 12, 6]]), "the second stream is cut short");
    assert_eq!(
        counts("aiperf/profile_export.jsonl"),
        json!([[4, 12, 6], [null, null, null]]),
        "no warm-up, and a failure"
    );
}

#[test]
fn lengths_and_times_follow_each_engines_rule() {
    assert_eq!(rows_of("llama-cpp/stream.txt")[0]["prompt_tokens"], 12 + 8);
    let requests = rows_of("trtllm/requests.json");
    assert_near(&requests[0]["decode_s"], 0.08, 1e-9);
    assert!(requests[1]["decode_s"].is_null(), "it was not streamed");
    assert_near(&rows_of("aiperf/profile_export.jsonl")[0]["decode_s"], 0.75, 1e-9);
}

/// The figures are from sglang#33518.
#[test]
fn the_bonus_token_counts_once_and_the_prefill_token_never() {
    let reply = json!({"meta_info": {"completion_tokens": 107, "spec_verify_ct": 43, "spec_accept_length": 2.488,
        "spec_num_correct_drafts": 63, "spec_num_proposed_drafts": 215,
        "spec_correct_drafts_histogram": [11, 14, 11, 4, 0, 3]}});
    let sandbox = Sandbox::new();
    let report = sandbox.write("eagle.json", reply.to_string()).report(&["eagle.json"]);
    assert_near(&report.config("eagle")["tokens_per_round"], 2.465, 0.0005);
    assert_near(&report.config("eagle")["acceptance_rate"], 63.0 / 215.0, 1e-5);
    let positions = export(&sandbox, &["eagle.json"])[0]["per_position"].to_string();
    let positions: Vec<_> =
        positions.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
    assert_eq!(positions, ["32", "18", "7", "3", "3"]);
}

#[test]
fn numbered_files_are_the_prompts_of_one_config() {
    let sandbox = Sandbox::new();
    for (name, accepted) in [("eagle-3", 1), ("mtp/001", 2), ("mtp/002", 3), ("n4_p1", 4), ("n4_p2", 5)] {
        sandbox.write(&format!("in/{name}.json"), json!({"timings": timings(12, accepted)}).to_string());
    }
    let rows = export(&sandbox, &["in"]);
    assert_eq!(pick(&rows, &["config"]), json!([["eagle-3"], ["mtp"], ["mtp"], ["n4"], ["n4"]]));
    assert_eq!(rows[1]["prompt"], rows[3]["prompt"]);
    assert_says(&sandbox.ok(&["inspect", "in"]), "it is prompt 2 of");
}

#[test]
fn a_nested_request_counts_once_under_its_enclosing_labels() {
    let request = |accepted| json!({"id": "a", "draft_n": 12, "draft_n_accepted": accepted, "timings": timings(12, accepted)});
    let file = json!({"warmup": [request(9)], "accepted_tokens": 8, "draft_tokens": 24,
        "runs": [{"method": "mtp", "records": [request(6)]}, {"method": "ngram", "records": [request(2)]}]});
    let sandbox = Sandbox::new();
    let rows = export(sandbox.write("a.json", file.to_string()), &["a.json"]);
    assert_eq!(pick(&rows, &["config", "prompt", "accepted"]), json!([["mtp", "a", 6], ["ngram", "a", 2]]));
    assert_says(&sandbox.ok(&["inspect", "a.json"]), "runs[].records[].");
}

#[test]
fn two_readings_are_asked_about_and_a_total_is_no_request() {
    let file = json!({"sweep": [{"k": 3, "rows": [{"drafted": 30.0, "accepted": 20.0, "requests": 2}]}],
        "soak": {"mtp_drafted": 50, "mtp_accepted": 10}});
    let sandbox = Sandbox::new();
    let message = sandbox.write("a.json", file.to_string()).refused(&["export", "a.json"]);
    assert_says(&message, "--column accepted=soak.mtp_accepted");
    assert_says(&message, "--column accepted=sweep.rows.accepted");
    let rows = export(&sandbox, &["a.json", "--column", "accepted=sweep.rows.accepted"]);
    assert_eq!(pick(&rows, &["covers", "rounds", "accepted"]), json!([["run", 10, 20]]));
}

#[test]
fn a_reply_without_counts_names_the_flag() {
    let reply = json!({"choices": [{}], "usage": {"completion_tokens": 9}}).to_string();
    let message = Sandbox::new().write("a.json", reply).refused(&["export", "a.json"]);
    assert_says(&message, "--per-request-spec-decode-metrics");
}

#[test]
fn a_runs_stated_rounds_correct_a_last_step_without_a_draft() {
    // Steps are 11 − 1 − 4 = 6 in each request, but the second drafted only 5 tokens.
    let request = |id, drafted| json!({"prompt_id": id, "timings": {"predicted_n": 11, "draft_n": drafted, "draft_n_accepted": 4}});
    let rounds_given = |stated: u32| {
        let total = json!({"num_drafts": stated, "draft_tokens": 11, "accepted_tokens": 8});
        let sandbox = Sandbox::new();
        sandbox.write(
            "run.json",
            json!({"runs": [request(1, 6), request(2, 5)], "metrics_delta": total}).to_string(),
        );
        Vec::from_iter(export(&sandbox, &["run.json"]).iter().map(|row| row["rounds"].as_u64().unwrap()))
    };
    assert_eq!(rounds_given(11), [6, 5]);
    assert_eq!(rounds_given(9), [6, 6]);
}

#[test]
fn a_pasted_reply_is_read_and_its_models_folders_are_not() {
    let reply = json!({"model": "/home/SECRET/m.gguf", "timings": {"predicted_n": 11, "draft_n": 6, "draft_n_accepted": 4}});
    for text in
        [format!("# my run\n{reply}\n"), format!("```json\n{reply:#}\n```\n"), format!("```\n{reply}\n```")]
    {
        let sandbox = Sandbox::new();
        let rows = export(sandbox.write("reply.json", &text), &["reply.json", "--strict"]);
        assert_eq!(
            (rows.len(), &rows[0]["accepted"], &rows[0]["model"]),
            (1, &json!(4), &json!("m.gguf")),
            "{text}"
        );
    }
}

#[test]
fn an_unknown_number_does_not_hide_a_records_engine() {
    let unknowns = [
        ("trtllm/requests.json", "\"num_input_tokens\":20"),
        ("aiperf/profile_export.jsonl", "\"request_start_ns\":1000000000"),
    ];
    for (name, stated) in unknowns {
        let text = std::fs::read_to_string(fixture(&format!("engines/{name}"))).unwrap();
        let unknown = format!("{}:NaN", stated.split_once(':').unwrap().0);
        let sandbox = Sandbox::new();
        let rows =
            export(sandbox.write("run.json", text.replacen(stated, &unknown, 1)), &["run.json", "--strict"]);
        assert_eq!((&rows[0]["rounds"], &rows[0]["accepted"]), (&json!(4), &json!(6)), "{name}");
    }
}
