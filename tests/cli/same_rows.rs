//! The same rows mean the same, flat or wrapped in JSON, and `--column` means the same in every format.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

use crate::support::*;

/// The exported rows, or `None` if the file is refused.
fn exported(text: &str, flags: &[&str]) -> Option<Vec<Value>> {
    let sandbox = Sandbox::new();
    let outcome =
        sandbox.write("rows.json", text).run(&[&["export", "rows.json", "-o", "out.jsonl"], flags].concat());
    assert!([0, 2].contains(&outcome.code), "{}", outcome.stderr);
    (outcome.code == 0)
        .then(|| sandbox.read("out.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// The rows of a case, which must be the same flat and wrapped.
fn case(name: &str, flags: &[&str]) -> Option<Vec<Value>> {
    let read =
        |ending| std::fs::read_to_string(fixture(&format!("cases/same-rows/{name}.{ending}"))).unwrap();
    let [flat, wrapped] = ["jsonl", "json"].map(|ending| exported(&read(ending), flags));
    assert_eq!(flat, wrapped, "{name}");
    flat
}

#[test]
fn the_known_cases_come_out_right() {
    let rows = case("method", &[]).unwrap();
    assert_eq!((&rows[0]["config"], &rows[7]["config"]), (&json!("eagle"), &json!("mtp")));
    let row = &case("short-names", &[]).unwrap()[0];
    assert_eq!((&row["depth"], &row["batch"], &row["drafted"]), (&json!(4.0), &json!(8), &json!(400)));
    // printf 'Write a poem about topic a please' | sha256sum
    assert_eq!(case("prompt-text", &[]).unwrap()[0]["prompt"], "be45016c9620b15c");
    assert_eq!(case("verify-steps", &[]).unwrap()[0]["rounds"], 100);
    assert_eq!(case("impossible", &[]), None);
    assert_eq!(case("mapped-time", &["--column", "decode_ms=t"]).unwrap()[0]["decode_s"], 2.5);
}

#[test]
fn a_short_name_that_contradicts_the_counts_is_only_a_tag() {
    let row = &exported(r#"{"k":1,"rounds":10,"drafted":40,"accepted":25}"#, &[]).unwrap()[0];
    assert_eq!((&row["depth"], &row["tag:k"], &row["accepted"]), (&Value::Null, &json!("1"), &json!(25)));
}

#[test]
fn a_column_has_its_unit_in_every_format() {
    let counts = json!({"model_id": "m", "completed": 2, "output_throughput": 9, "total_output_tokens": 42,
        "spec_decode_num_drafts": 10, "spec_decode_accepted_tokens": 30, "t": 2500, "gpu": "a100"});
    let reply = json!({"timings": {"predicted_n": 41, "draft_n": 40, "draft_n_accepted": 30}, "t": 2500, "gpu": "a100"});
    let flat = json!({"rounds": 10, "accepted": 30, "t": 2500, "gpu": "a100"});
    let counters = json!({"vllm:spec_decode_num_drafts_total": 10, "vllm:spec_decode_num_accepted_tokens_total": 30,
        "t": 2500, "gpu": "a100"});
    for file in [counts, reply, flat, counters] {
        let row = &exported(&file.to_string(), &["--column", "decode_ms=t", "--column", "tag:card=gpu"])
            .unwrap()[0];
        assert_eq!((&row["decode_s"], &row["card"]), (&json!(2.5), &json!("a100")), "{file}");
    }
}

#[test]
fn a_column_that_cannot_apply_is_an_error() {
    let log = fixture("engines/vllm/server.log");
    assert_says(
        &Sandbox::new().refused(&["export", &log, "--column", "depth=k"]),
        "logs and counters have none",
    );
    let ladder = fixture("formats/ladder.json");
    assert_says(&Sandbox::new().refused(&["export", &ladder, "--column", "depth=k"]), "give its dotted path");
}

#[test]
fn secrets_and_sentences_in_a_row_are_not_kept() {
    let row = json!({"rounds": 10, "accepted": 20, "hf_token": "SECRET", "server": "http://u:SECRET@h/v1",
        "prediction": "SECRET", "note": "SECRET is ill.", "model": "/home/SECRET/m", "gpu": "NVIDIA A100 80GB"});
    for text in [row.to_string(), json!({"results": [row]}).to_string()] {
        let expected =
            json!({"config": "rows", "rounds": 10, "accepted": 20, "gpu": "NVIDIA A100 80GB", "model": "m"});
        assert_eq!(exported(&text, &[]).unwrap(), [expected]);
    }
}

#[test]
fn a_marked_tag_is_not_taken_for_a_field() {
    let row = &exported("config,prompt,rounds,accepted,tag:k\na,p1,10,20,50\n", &[]).unwrap()[0];
    assert_eq!((&row["depth"], &row["tag:k"]), (&Value::Null, &json!("50")));
}

type Cell = fn(u64) -> Value;

/// Each column's possible names, and its value in a row with this number.
const COLUMNS: &[(&[&str], Cell)] = &[
    (&["accepted", "draft_n_accepted", "mtp_accepted", "Accepted Tokens", "n_acc"], |n| json!(15 + n % 31)),
    (&["rounds", "verify_steps", "num_drafts", "drafts", "spec_verify_ct"], |n| json!(10 + n % 3)),
    (&["drafted", "draft_n", "proposed_tokens"], |_| json!(40)),
    (&["depth", "k", "n_max"], |n| json!([4, 4, 4, 0, 6][n as usize % 5])),
    (&["output_tokens", "completion_tokens", "predicted_n"], |n| json!(30 + n % 20)),
    (&["accept_length", "tokens_per_round"], |n| json!(1.5 + (n % 4) as f64 / 2.0)),
    (&["accept_lengths"], |n| json!([1, 2 + n % 3, 4])),
    (&["prompt_id", "id", "question_id"], |n| json!(format!("p{}", n % 4))),
    (&["prompt"], |n| json!(format!("What is {} squared?", n % 4))),
    (&["method", "mode", "config", "drafter", "label"], |n| json!(["eagle", "mtp"][n as usize % 2])),
    (&["concurrency", "batch_size"], |n| json!(1 << (n % 2))),
    (&["decode_s", "decode_ms", "tpot_ms", "predicted_per_second", "t"], |n| json!(20.5 + n as f64)),
    (&["prompt_tokens", "prompt_n", "input_len"], |n| json!(100 * (1 + n % 4))),
    (&["workload", "dataset", "task"], |n| json!(["code", "chat"][n as usize % 4 / 2])),
    (&["date", "created"], |_| json!("2026-03-04")),
    (&["rep", "run", "gpu", "model_id"], |n| json!(format!("x{}", n % 2))),
    (&["requests", "num_prompts"], |_| json!(50)),
    (&["output", "notes"], |_| {
        json!("Roses are red, and so on for a good many more words than that. ".repeat(9))
    }),
];

prop_compose! {
    fn rows()(
        names in COLUMNS.iter().enumerate().map(|(index, column)| {
            prop::option::weighted(if index < 2 { 0.8 } else { 0.35 }, prop::sample::select(column.0))
        }).collect::<Vec<_>>(),
        rows in prop::collection::vec((0..60u64, prop::collection::vec(0..16u8, COLUMNS.len())), 1..6),
    ) -> Vec<Value> {
        let row = |(number, fates): &(u64, Vec<u8>)| {
            let cells = names.iter().zip(COLUMNS).zip(fates).filter_map(|((name, column), fate)| {
                let value = match fate {
                    0 => return None,
                    1 => Value::Null,
                    _ => column.1(*number),
                };
                Some(((*name)?.to_owned(), value))
            });
            Value::Object(Map::from_iter(cells))
        };
        rows.iter().map(row).collect()
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Config::default() })]

    #[test]
    fn flat_equals_wrapped(rows in rows(), shape in 0..4usize) {
        let renames = [("n_acc", "accepted=n_acc"), ("t", "decode_ms=t")];
        let used = renames.iter().filter(|it| rows.iter().any(|row| !row[it.0].is_null()));
        let flags = Vec::from_iter(used.flat_map(|it| ["--column", it.1]));
        let flat = Vec::from_iter(rows.iter().map(Value::to_string)).join("\n");
        let wrapped = match shape {
            0 => json!({"results": rows}).to_string(),
            1 => format!("{:#}", json!({"version": 2, "data": {"records": rows}})),
            2 => format!("{:#}", json!(rows)),
            _ => format!("{{\"rows\": [\n{}\n]}}", flat.replace('\n', ",\n")),
        };
        let expected = exported(&flat, &flags);
        // Inside a document, a time with no tokens could be that of anything: a `[[source]]` says where such rows are.
        prop_assume!(!expected.iter().flatten().any(|row| row["flags"] == "may_draft"));
        prop_assert_eq!(expected, exported(&wrapped, &flags), "{}", wrapped);
    }
}
