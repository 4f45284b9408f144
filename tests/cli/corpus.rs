//! Real benchmark files against their independently recomputed answers.

use std::collections::BTreeSet;

use crate::support::*;

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_ladder_has_a_wide_interval_and_no_verdict_on_length() {
    let report = report(&[&corpus("ladder/context-ladder.json")]);
    let config = report.config("context-ladder");
    for (key, count) in [("observations", 10), ("rounds", 2183), ("drafted", 15281), ("accepted", 5632)] {
        assert_eq!(config[key], count, "{key}");
    }
    assert_near(&config["depth"], 7.0, 0.0);
    assert_near(&config["tokens_per_round"], 3.58, 0.005);
    // A separate jackknife within its three workloads gives −0.538 ± 2.776 × 0.569 in logits.
    assert_near(&config["tokens_per_round"]["low"], 1.752, 0.005);
    assert_near(&config["tokens_per_round"]["high"], 6.174, 0.005);
    assert_near(&config["mean_of_requests"], 5.43, 0.005);
    assert_near(&find(&config["by_workload"], &[("name", "real")])["tokens_per_round"], 3.09, 0.005);
    assert_eq!(report.finding("saturated")["count"], 5);
    assert_eq!(report.effect("prompt_tokens")["verdict"], "cannot_tell");
    assert_says(
        &report.text,
        "Cannot tell whether prompt length matters: prompt length is partly correlated with the workload",
    );
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn vicuna_480_by_drafter_and_task() {
    let report = report(&[&corpus("spec-bench/vicuna-480")]);
    let eagle = report.config("vicuna-7b-v1.3-eagle-float16-temperature-0.0");
    let small = report.config("vicuna-7b-v1.3-sps-68m-float16-temp-0.0");
    assert_near(&eagle["tokens_per_round"], 3.5785, 5e-5);
    assert_near(&eagle["tokens_per_round"]["low"], 3.49, 0.015);
    assert_near(&eagle["tokens_per_round"]["high"], 3.66, 0.015);
    assert_near(&small["tokens_per_round"], 2.5024, 5e-5);
    let tasks = [
        ("mt_bench", 3.8436, 2.6234),
        ("translation", 2.8371, 1.5060),
        ("summarization", 3.3061, 2.7335),
        ("qa", 3.1121, 2.3182),
        ("math_reasoning", 3.9178, 2.2513),
        ("rag", 3.2110, 2.7730),
    ];
    for (task, of_eagle, of_small) in tasks {
        for (config, expected) in [(eagle, of_eagle), (small, of_small)] {
            assert_near(&find(&config["by_workload"], &[("name", task)])["tokens_per_round"], expected, 5e-5);
        }
    }
    assert_eq!(report.config("vicuna-7b-v1.3-vanilla-float16-temp-0.0")["baseline"], true);
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_other_spec_bench_folders_give_their_figure_or_name_their_defect() {
    let folders = [
        ("eagle-llama2-70b", 3.6202),
        ("repeated-ids", 8.4284),
        ("scalar-fields", 8.2547),
        ("llama3-defects", 1.6423),
    ];
    for (folder, expected) in folders {
        let report = report(&[&corpus(&format!("spec-bench/{folder}"))]);
        let drafting: Vec<_> =
            items(&report.json["configs"]).iter().filter(|it| it["baseline"] == false).collect();
        assert_eq!(drafting.len(), 1, "{folder}");
        assert_near(&drafting[0]["tokens_per_round"], expected, 5e-5);
    }
    let first_pass = report(&[&corpus("spec-bench/repeated-ids"), "--where", "run=pass-1"]);
    assert_near(&first_pass.json["configs"][0]["tokens_per_round"], 2.2834, 5e-5);
    for (file, defect) in
        [("", "ERROR"), ("-baseline", "negative"), ("-j-3-1", "length"), ("-j-9-6", "add up")]
    {
        let path = corpus(&format!("spec-bench/llama3-defects/Meta-Llama-3-8B{file}.jsonl"));
        assert_says(&Sandbox::new().refused(&["report", &path]), defect);
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_v100_sweep_is_eight_groups_of_forty_prompts() {
    let report = report(&[&corpus("llama-cpp/v100-depth-sweep/all_records.csv")]);
    let configs = items(&report.json["configs"]);
    assert_eq!(configs.len(), 53);
    assert_eq!(configs.iter().map(|it| it["group"].as_str().unwrap()).collect::<BTreeSet<_>>().len(), 8);
    assert!(configs.iter().all(|config| config["prompts"] == 40));
    let dense =
        find(&report.json["configs"], &[("group", "dense / main_sweep_nonthinking_greedy"), ("name", "n4")]);
    assert_near(&dense["tokens_per_round"], 3.10, 0.005);
    assert_says(&report.text, "groups by `model` and `phase`");
}
