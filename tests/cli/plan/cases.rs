//! Inputs in which it is easy to mistake what a run is.

use std::fs;

use serde_json::json;

use super::{assert_figures, names, quick};
use crate::support::*;

fn path(name: &str) -> String {
    fixture(&format!("cases/plan/{name}"))
}

fn case(name: &str) -> Report {
    quick(&Sandbox::new(), &[&path(name)])
}

fn speed(report: &Report, config: &str) -> f64 {
    report.config(config)["decode_tokens_per_s"]["value"].as_f64().unwrap()
}

#[test]
fn the_order_of_columns_does_not_make_a_table_an_export() {
    let [first, second] = ["first", "second"].map(|name| case(&format!("column-order/{name}.csv")));
    assert_eq!(items(&first.config("a")["by_workload"]).len(), 2);
    assert_eq!(first.json["configs"], second.json["configs"]);
}

#[test]
fn the_folders_above_an_input_name_nothing() {
    for folder in ["study", "eagle-vs-ngram"] {
        assert_eq!(names(&case(&format!("location/{folder}/runs"))), ["eagle/bench", "ngram/bench"]);
    }
}

#[test]
fn running_totals_are_not_taken_for_runs() {
    assert_says(&Sandbox::new().refused(&["report", &path("running-totals/polled.csv")]), "running totals");
}

#[test]
fn a_name_that_looks_like_a_repeat_or_a_warm_up_may_be_a_config() {
    let ranks = case("name-hides-config/ranks");
    assert_eq!(names(&ranks), ["lora_r8", "lora_r16", "lora_r64"]);
    assert_near(&json!(speed(&ranks, "lora_r64") / speed(&ranks, "lora_r8")), 1.25, 0.005);
    assert_says(
        &case("name-hides-config/schedules").text,
        "`eagle_warmup` is the fastest of 3 configs: it yields 18%",
    );
}

#[test]
fn an_export_or_a_summary_beside_the_runs_counts_once() {
    let sandbox = Sandbox::new();
    for name in ["runs/a.csv", "runs/b.csv"] {
        sandbox.write(name, fs::read(path(&format!("counted-twice/{name}"))).unwrap());
    }
    let before = quick(&sandbox, &["runs"]);
    sandbox.ok(&["export", "runs", "-o", "runs/all.csv"]);
    assert_eq!(quick(&sandbox, &["runs"]).json["configs"], before.json["configs"]);

    let [alone, beside] = ["counted-twice/with-summary/k3.csv", "counted-twice/with-summary"].map(case);
    assert_near(&beside.config("k3")["tokens_per_round"], 2.51, 0.005);
    assert_eq!(beside.json["configs"], alone.json["configs"]);
}

#[test]
fn a_run_is_not_divided_by_the_baseline_of_another_precision() {
    let report = case("missing-baseline/runs");
    assert_eq!(report.config("k3")["baseline_config"], "off");
    assert!(report.config("k3_fp8")["speedup"].is_null());
    let told = quick(&Sandbox::new(), &[&path("missing-baseline/runs"), "--group", "none"]);
    assert_near(&told.config("k3_fp8")["speedup"], 3.49, 0.005);
}

#[test]
fn seeds_time_stamps_and_job_numbers_are_no_settings() {
    for folder in ["seeds", "stamps"] {
        let report = case(&format!("marks-in-names/{folder}"));
        assert_eq!(names(&report), ["off", "eagle"]);
        assert_eq!(report.config("eagle")["observations"], 3 * 8);
    }
    let jobs = case("marks-in-names/jobs");
    assert_eq!(items(&jobs.json["depth_advice"]).len(), 1);
    assert_figures(&jobs, "depth_setting", &[2.0, 4.0]);
}

#[test]
fn a_total_with_null_counts_may_be_the_baseline() {
    assert_figures(&case("null-counts"), "throughput_speedup", &[2.0]);
}

#[test]
fn thousands_of_baseline_rows_may_come_first() {
    let row = |index: u32| {
        let (prompt, delay) = (index % 8000, f64::from(index % 8000 % 7) / 10.0);
        match index < 8000 {
            true => json!({"config": "off", "prompt": prompt, "output_tokens": 251, "decode_s": 5.0 + delay}),
            false => json!({"config": "k3", "prompt": prompt, "output_tokens": 251, "decode_s": 2.0 + delay,
                "rounds": 100, "drafted": 300, "accepted": 150}),
        }
    };
    let sandbox = Sandbox::new();
    sandbox.write("requests.jsonl", String::from_iter((0..16_000).map(|index| format!("{}\n", row(index)))));
    assert_figures(&quick(&sandbox, &["requests.jsonl"]), "speedup", &[5.3 / 2.3]);
}

#[test]
fn a_latency_and_a_first_token_time_give_a_speed() {
    assert_figures(&case("times-not-read/requests.csv"), "speedup", &[1.96]);
}

#[test]
fn an_answer_alone_holds_its_first_token() {
    for name in ["answer", "plain"] {
        assert_figures(&case(&format!("answer-rows/{name}.csv")), "decode_tokens_per_s", &[1000.0 / 10.0]);
    }
}
