//! Files that list each round, as rows or in lists.

use serde_json::{Value, json};

use crate::support::*;

fn counts(config: &Value) -> Value {
    json!([config["prompts"], config["rounds"], config["drafted"], config["accepted"]])
}

fn of_table(table: &str) -> Value {
    counts(&report_on(table, &[]).json["configs"][0])
}

#[test]
fn rows_and_lists_are_summed_into_requests() {
    let case = |name| report(&[&fixture(&format!("cases/own-files/{name}"))]).json["configs"][0].clone();
    let rows = case("13-per-round-trace.jsonl");
    assert_eq!(counts(&rows), json!([6, 72, 288, 132]));
    assert_near(&rows["decode_tokens_per_s"], 204.0 / (72.0 * 0.03), 1e-9);
    let lists = case("20-per-round-arrays.jsonl");
    assert_eq!(counts(&lists), json!([5, 18, 72, 41]));
    for (position, reached) in items(&lists["positions"]).iter().zip([15.0, 12.0, 9.0, 5.0]) {
        assert_near(&position["share"], reached / 18.0, 1e-12);
    }
    assert_eq!(items(&lists["positions"]).len(), 4);
}

#[test]
fn requests_are_told_apart_by_ids_or_by_numbers_that_start_again() {
    let expected = json!([2, 4, 16, 7]);
    assert_eq!(of_table("step,drafted,accepted\n1,4,0\n2,4,4\n1,4,1\n2,4,2\n"), expected);
    assert_eq!(of_table("req_id,step,n_draft,accepted\na,0,4,0\nb,0,4,1\na,1,4,4\nb,1,4,2\n"), expected);
    assert_eq!(
        of_table("covers,prompt,depth,accept_len\nround,a,4,1\nround,a,4,5\nround,b,4,2\nround,b,4,3\n"),
        expected
    );
    let wrapped = json!({"rounds_log": [
        {"uid": 1, "step": 0, "drafted": 4, "accepted": 0}, {"uid": 1, "step": 1, "drafted": 4, "accepted": 4},
        {"uid": 2, "step": 0, "drafted": 4, "accepted": 1}, {"uid": 2, "step": 1, "drafted": 4, "accepted": 2}]});
    let report = Sandbox::new().write("t.json", wrapped.to_string()).report(&["t.json"]);
    assert_eq!(counts(&report.json["configs"][0]), expected);
}

#[test]
fn a_phase_gives_segments_and_a_step_without_a_draft_is_no_round() {
    let table =
        "prompt,round,phase,drafted,accepted\np,0,think,3,1\np,1,think,0,0\np,2,answer,3,3\np,3,answer,3,2\n";
    let export = Sandbox::new().write("t.csv", table).ok(&["export", "t.csv"]);
    assert_says(&export, "reasoning,1,3,1,1;0;0,4");
    assert_says(&export, "answer,2,6,5,2;2;1,7");
}

#[test]
fn a_table_may_stand_in_a_block_of_code() {
    let table = "```csv\nstep,drafted,accepted\n1,4,0\n2,4,4\n```\n";
    assert_eq!(counts(&report_on(table, &["--strict"]).json["configs"][0]), json!([1, 2, 8, 4]));
}

#[test]
fn a_numbered_repeat_or_training_step_is_no_round() {
    assert_eq!(
        of_table("round,depth,drafted,accepted\n1,4,400,150\n2,4,400,170\n"),
        json!([2, 200, 800, 320])
    );
    assert_near(
        &report_on("step,accept_length\n1,2.5\n2,2.7\n", &[]).json["configs"][0]["tokens_per_round"],
        2.6,
        1e-12,
    );
}

#[test]
fn rounds_that_cannot_be_summed_end_the_file() {
    let refusal = |table: &str| Sandbox::new().write("t.csv", table).refused(&["report", "t.csv"]);
    assert_says(&refusal("step,drafted,accepted\n0,4,1\n0,4,2\n1,4,3\n1,4,1\n"), "line 5 repeats a round");
    assert_says(
        &refusal("step,drafted,accepted\n0,4,1\n1,4,5\n"),
        "line 3 cannot be counted: it accepts more",
    );
}

#[test]
fn short_requests_and_steps_of_a_batch_are_no_rounds() {
    let short = "prompt,iteration,drafted,accepted,output_tokens\np,1,30,8,19\np,2,30,8,19\n";
    assert_eq!(of_table(short), json!([1, 20, 60, 16]));
    assert_eq!(of_table("iteration,depth,drafted,accepted\n1,3,12,5\n2,3,12,6\n"), json!([2, 8, 24, 11]));
    assert_eq!(of_table("step,batch_size,drafted,accepted\n1,4,16,8\n2,4,16,8\n"), json!([2, null, 32, 16]));
}

#[test]
fn rounds_may_come_in_any_order_after_a_prefill() {
    let table = "request,step,drafted,accepted,step_ms\na,0,0,0,500\na,10,4,3,20\na,2,4,1,20\n";
    assert_near(&report_on(table, &[]).json["configs"][0]["decode_tokens_per_s"], 6.0 / 0.04, 1e-9);
}

#[test]
fn a_count_that_is_never_zero_must_be_explained() {
    let table = format!(
        "step,drafted,accepted\n{}",
        String::from_iter((0..120).map(|it| format!("{it},4,{}\n", 1 + it % 3)))
    );
    let refusal = Sandbox::new().write("t.csv", &table).refused(&["report", "t.csv"]);
    assert_says(&refusal, "`--column tokens_per_round=accepted`");
    for (ours, level) in [("tokens_per_round", 2.0), ("accepted", 3.0)] {
        let report = report_on(&table, &["--column", &format!("{ours}=accepted")]);
        assert_near(&report.json["configs"][0]["tokens_per_round"], level, 1e-12);
    }
}

#[test]
fn lists_and_nested_steps_count_as_rows_do() {
    let read = |value: Value| {
        counts(&Sandbox::new().write("t.json", value.to_string()).report(&["t.json"]).json["configs"][0])
    };
    assert_eq!(read(json!([{"accepted": [2, 0, 0, 3], "drafted": [3, 0, 0, 3]}])), json!([1, 2, 6, 5]));
    let steps = |kept: [u32; 2]| json!({"steps": kept.map(|it| json!({"drafted": 3, "accepted": it}))});
    assert_eq!(
        read(json!({"requests": [steps([0, 2]), steps([0, 2]), steps([3, 1])]})),
        json!([3, 6, 18, 8])
    );
    let by_position = json!([{"accepted": [91, 60, 33], "drafted": [100, 100, 100], "rounds": 100}]);
    let refusal = Sandbox::new().write("t.json", by_position.to_string()).refused(&["report", "t.json"]);
    assert_says(&refusal, "counts by position go in `per_position`");
}
