//! Engines' files that are easy to misread. Each was invented with a known answer.

use serde_json::{Value, json};

use crate::support::*;

fn case(name: &str) -> Report {
    report(&[&fixture(&format!("cases/{name}"))])
}

#[track_caller]
fn assert_levels(report: &Report, expected: &[f64]) {
    let level = |config: &Value| config["tokens_per_round"]["value"].as_f64().unwrap();
    let mut levels = Vec::from_iter(items(&report.json["configs"]).iter().map(level));
    levels.sort_by(f64::total_cmp);
    let agree = levels.iter().zip(expected).all(|(ours, right)| (ours - right).abs() <= 0.005);
    assert!(agree && levels.len() == expected.len(), "{levels:?}");
}

#[test]
fn llama_cpp_logs() {
    assert_levels(&case("engines/llama-router"), &[1.60, 3.16]);
    assert_levels(&case("engines/llama-depth"), &[2.58, 3.89]);
    let faked = case("engines/llama-synthetic");
    assert!(faked.has_finding("faked_acceptance") && faked.json["simulated"] == true);
    let lengths = case("engines/llama-prompt-length");
    let points = items(&lengths.json["configs"][0]["length_fit"]["points"]);
    assert!(!points.is_empty() && points.iter().all(|point| point["prompt_tokens"] == 20.0), "{points:?}");
}

#[test]
fn llama_cpp_counters_of_six_digits() {
    let alone = case("engines/llama-metrics-6-digits/alone");
    assert!(
        !items(&alone.json["configs"][0]["positions"]).is_empty() && !alone.has_finding("rounded_counters")
    );
    let pair = case("engines/llama-metrics-6-digits/pair");
    assert_eq!(pair.json["configs"][0]["accepted"], 470);
    assert!(pair.has_finding("rounded_counters"));
    assert_says(&pair.json["sources"].to_string(), "known to within 100");
}

#[test]
fn vllm_logs() {
    assert_levels(&case("engines/drafts-past-depth/high.log"), &[5.33]);
    assert_near(&case("engines/drafts-past-depth/low.log").json["configs"][0]["depth"], 6.7, 0.05);
    assert!(!case("engines/vllm-crash-dump").json["sources"].to_string().contains("server starts"));
}

#[test]
fn sglang_files() {
    for name in ["dp8", "dp16"] {
        assert_levels(&case(&format!("engines/sglang-bench-dp/{name}.jsonl.gz")), &[2.6]);
    }
    for name in ["pp1", "pp4"] {
        assert_eq!(case(&format!("engines/sglang-pp/{name}.log")).json["configs"][0]["rounds"], 1920);
    }
    let fleet = case("engines/sglang-fleet").markdown;
    assert!(fleet.contains("40.0%") && fleet.contains("60.0%"), "{fleet}");
    assert_near(
        &case("engines/sgl-generate.jsonl").json["segment_mixes"][0]["reasoning_share"],
        12.0 / 31.0,
        1e-12,
    );
    assert_levels(&case("own-files/23-sglang-block-trimmed.txt"), &[2.21]);
}

#[test]
fn tensorrt_llm_counters_on_two_clocks() {
    let report = case("engines/trtllm-two-clocks");
    assert_levels(&report, &[2.40]);
    assert_eq!(report.json["configs"][0]["depth"], json!(3.0));
}

#[test]
fn harnesses_of_peoples_own() {
    assert_levels(&case("own-files/02-method-column-pooled.jsonl"), &[2.607, 4.207]);
    assert_levels(&case("own-files/03-pre-post-snapshots.json"), &[1.6]);
    assert_says(
        &case("own-files/04-v0-counters-in-own-json.json").text,
        "more tokens accepted than generated",
    );
    let blocks = case("own-files/05-labelled-blocks-pooled.md");
    assert_levels(&blocks, &[1.75, 2.333, 2.5]);
    assert_eq!(blocks.config("chat set, old kernel")["rounds"], 4000);
    let counts = |name: &str| {
        let config = &case(&format!("own-files/{name}")).json["configs"][0];
        json!([config["rounds"], config["drafted"], config["accepted"], config["depth"]])
    };
    assert_eq!(counts("06-draft-rounds-ignored.jsonl"), json!([9, 45, 36, 5.0]));
    assert_eq!(counts("10-counts-under-other-names.jsonl"), json!([285, 570, 210, 2.0]));
    assert_eq!(counts("15-llama-speculative.txt"), json!([160, 640, 240, 4.0]));
    assert_near(
        &case("own-files/15-llama-speculative.txt").json["configs"][0]["decode_tokens_per_s"],
        40.0,
        1e-9,
    );
}

#[test]
fn keys_under_subsets_are_workloads() {
    let report = case("own-files/08-datasets-as-configs.json");
    assert_near(&report.config("otter-9b-head-a")["tokens_per_round"], 1.0 + 17.0 / 12.0, 1e-12);
    assert_near(&report.config("otter-9b-head-b")["tokens_per_round"], 1.0 + 14.2 / 12.0, 1e-12);
}

#[test]
fn baselines_with_only_a_time_per_token_are_kept() {
    let medians = case("own-files/12-baseline-rows-dropped.tsv");
    let heads = Vec::from_iter(items(&medians.json["configs"]).iter().filter(|it| it["name"] == "head"));
    assert_eq!(heads.len(), 2);
    // 10 ms against 12.5, and 20 against 25.
    heads.iter().for_each(|head| assert_near(&head["speedup"]["value"], 0.8, 1e-9));
    let means = case("own-files/07-run-rows-as-requests.csv");
    let speeds =
        items(&means.json["ladders"][0]["rungs"]).iter().map(|rung| &rung["decode_tokens_per_s"]["value"]);
    assert_eq!(speeds.len(), 3);
    speeds.zip([30.0, 30.4, 31.0]).for_each(|(speed, tpot_ms)| assert_near(speed, 1000.0 / tpot_ms, 1e-3));
}

#[test]
fn a_mapping_is_suggested_only_where_the_rows_bear_it_out() {
    let refusal = |table: &str| Sandbox::new().write("t.csv", table).refused(&["report", "t.csv"]);
    let unknown = "--column accepted=NAME --column rounds=NAME";
    assert_says(&refusal("name,acc_share,ms_per_step\na,0.5,30\n"), unknown);
    assert_says(&refusal("name,acc_x,steps_x\na,2.5,30\nb,2.7,31\n"), unknown);
    assert_says(
        &refusal("name,acc_x,steps_x\na,75,30\nb,80,31\n"),
        "--column accepted=acc_x --column rounds=steps_x",
    );
}

#[test]
fn a_log_gives_its_counts_to_the_results_in_it() {
    let report = case("own-files/09-sglang-log-with-bench-blocks.log");
    assert_levels(&report, &[2.20]);
    assert_near(&report.json["configs"][0]["decode_tokens_per_s"], 1000.0 / 13.15, 1e-9);
    assert!(report.json["configs"][0]["rounds"].is_u64() && !report.has_finding("missing_counts"));
}

#[test]
fn stated_ratios_are_shown_and_compared() {
    let sweep = case("own-files/11-ratio-only-sweep.csv");
    assert_near(&sweep.config("head_k4")["speedup"], (84.0 + 76.0) / 80.0, 1e-12);
    assert_says(
        &sweep.answers(),
        "`head_k4` measured fastest of 3 configs (provisional): it has 1.14× the speed of `head_k2`",
    );
    let heads = case("own-files/14-hint-maps-ratios-to-counts.json");
    // Rounds are worked out from 99 tokens, and are whole.
    assert_near(&heads.config("heads")["tokens_per_round"], 1.72, 0.015);
    assert_near(&heads.config("heads")["speedup"], 1.30, 1e-12);
    let uneven = report_on("config,workload,accept_length\na,x,2\na,y,3\nb,y,2.8\n", &[]);
    assert!(uneven.has_finding("stated_apart") && !sweep.has_finding("stated_apart"));
}

#[test]
fn arms_and_baselines_under_other_names() {
    let nested = case("own-files/21-nested-arms.json");
    let arm = nested.config("blockdraft");
    assert_eq!(json!([arm["prompts"], arm["rounds"], arm["accepted"]]), json!([5, 250, 600]));
    assert_near(&arm["speedup"], 1.70, 1e-9);
    let served = case("own-files/24-speculator-served-as-model");
    assert_near(&served.config("head")["speedup"], 1.25, 1e-9);
    assert!(
        served.config("head")["baseline_config"] == "plain" && served.has_finding("target_from_tokenizer")
    );
}

#[test]
fn a_tag_that_splits_the_results_gets_a_finding() {
    let table = |gain: u32| {
        let rows = (0..40)
            .map(|it| format!("{},100,{}\n", ["aa", "bb"][it % 2], 150 + it as u32 + gain * (it as u32 % 2)));
        report_on(&format!("flavour,rounds,accepted\n{}", String::from_iter(rows)), &[])
    };
    assert_says(table(100).finding("split_by_tag")["message"].as_str().unwrap(), "--by config,flavour");
    assert!(!table(0).has_finding("split_by_tag"));
}

#[test]
fn guidellm_has_a_group_for_each_load() {
    let report = case("engines/guidellm");
    let configs = items(&report.json["configs"]);
    assert_eq!(Value::from_iter(configs.iter().map(|it| it["batch"].clone())), json!([1, 32]));
    assert!(
        configs.iter().all(|it| it["decode_tokens_per_s"].is_object() && items(&it["positions"]).len() == 3)
    );
}

#[test]
fn aiperf_without_counts_and_as_a_summary() {
    let bursts = case("own-files/22-aiperf-drafting-without-counts.jsonl");
    assert_levels(&bursts, &[4.0]);
    assert_near(&bursts.json["configs"][0]["decode_tokens_per_s"], 176.0, 0.5);
    assert!(bursts.has_finding("uncounted_speculation") && bursts.json["configs"][0]["estimated"] == true);

    let figure = |unit: &str, avg: f64| json!({"unit": unit, "avg": avg});
    let summary = json!({
        "request_count": figure("requests", 20.0), "request_latency": figure("ms", 900.0),
        "inter_token_latency": figure("ms", 8.0), "total_osl": figure("tokens", 2020.0),
        "input_config": {"endpoint": {"api_key": "PRIVATE"}, "phases": [
            {"kind": "warmup", "concurrency": 1}, {"kind": "profiling", "concurrency": 8}]},
        "total_spec_decode_steps": figure("count", 800.0), "total_draft_tokens": figure("tokens", 2400.0),
        "total_accepted_draft_tokens": figure("tokens", 1200.0),
    });
    let sandbox = Sandbox::new();
    let alone = sandbox.write("run/profile_export_aiperf.json", summary.to_string()).report(&["run"]);
    assert_levels(&alone, &[2.5]);
    assert_near(&alone.json["configs"][0]["decode_tokens_per_s"], 125.0, 1e-9);
    assert!(alone.json["configs"][0]["batch"] == 8 && !sandbox.ok(&["export", "run"]).contains("PRIVATE"));
    let requests = std::fs::read(fixture("cases/own-files/22-aiperf-drafting-without-counts.jsonl")).unwrap();
    assert_levels(&sandbox.write("run/profile_export.jsonl", requests).report(&["run"]), &[4.0]);
}

#[test]
fn lines_of_pairs_are_rows_unless_they_are_running_totals() {
    let counts = |name: &str| {
        let config = &case(&format!("own-files/{name}")).json["configs"][0];
        json!([config["observations"], config["rounds"], config["drafted"], config["accepted"]])
    };
    assert_eq!(counts("16-key-value-bench-lines.txt"), json!([5, 350, 700, 445]));
    assert_eq!(counts("17-omlx-log.log"), json!([3, 450, 450, 315]));
    let totals =
        String::from_iter((1..=5).map(|i| format!("INFO drafted={} accepted={}\n", 100 * i, 60 * i)));
    assert_says(&Sandbox::new().write("a.log", totals).refused(&["report", "a.log"]), "running totals");
}

#[test]
fn a_quoted_value_is_one_value() {
    let lines = (0..3).map(|it| {
        format!("prompt=\"PRIVATE question {it} accepted=9\" drafted=30 accepted=1{it} rounds=10\n")
    });
    let sandbox = Sandbox::new();
    let report = sandbox.write("a.log", String::from_iter(lines)).report(&["a.log"]);
    assert_eq!(json!([report.json["prompts"], report.json["configs"][0]["accepted"]]), json!([3, 33]));
    assert!(!sandbox.ok(&["export", "a.log"]).contains("PRIVATE"));
}

#[test]
fn what_only_looks_like_a_request_or_a_baseline_is_neither() {
    let sums = report_on("prompt,rounds,accepted\na,10,20\nb,10,21\nc,10,22\n,30,63\n", &[]);
    assert_eq!(sums.json["configs"][0]["accepted"], 63);
    let unknown = "config,drafted,avg_accepted,decode_tps\noff,,,40\neagle,,2.3,90\n";
    assert_says(
        &Sandbox::new().write("t.csv", unknown).refused(&["report", "t.csv"]),
        "only in `avg_accepted`",
    );
    let row = |seconds: f64| json!({"output_tokens": 101, "decode_s": seconds});
    let arms = json!({"autoregressive": [row(2.0)], "eagle": [{"output_tokens": 101, "decode_s": 1.0, "rounds": 40, "accepted": 60}]});
    assert_near(
        &Sandbox::new().write("t.json", arms.to_string()).report(&["t.json"]).config("eagle")["speedup"],
        2.0,
        1e-12,
    );
}

#[test]
fn an_adaptive_depth_keeps_its_best_requests_and_has_no_count_of_drafted_tokens() {
    for (name, tokens) in [("sglang-adaptive.jsonl", 4.03), ("sglang-adaptive.log", 3.9)] {
        let report = report(&[&fixture(&format!("cases/engines/{name}"))]);
        let config = report.config("sglang-adaptive");
        assert_near(&config["tokens_per_round"], tokens, 0.005);
        assert!(config["drafted"].is_null() && config["acceptance_rate"].is_null(), "{name}");
    }
}

#[test]
fn starts_of_llama_cpp_that_state_no_depth_are_split_by_their_drafts() {
    let report = report(&[&fixture("cases/engines/llama-default-verbosity.log")]);
    for (depth, tokens) in [(2, 2.54), (6, 3.94)] {
        assert_near(
            &report.config(&format!("llama-default-verbosity-k{depth}"))["tokens_per_round"],
            tokens,
            0.005,
        );
    }
}

#[test]
fn an_adaptive_config_leaves_the_drafted_tokens_of_a_fixed_one_beside_it() {
    let reply = |config: &str, accepted: u64| {
        let counts = json!({"completion_tokens": 61 + accepted, "spec_verify_ct": 60,
            "spec_num_correct_drafts": accepted, "spec_num_proposed_drafts": 180});
        format!("{}\n", json!({"config": config, "meta_info": counts}))
    };
    let replies = [("adaptive", 60), ("adaptive", 289), ("fixed", 60), ("fixed", 90)];
    let replies = replies.map(|(config, accepted)| reply(config, accepted)).concat();
    let report = Sandbox::new().write("replies.jsonl", replies).report(&["replies.jsonl"]);
    assert!(report.config("adaptive")["drafted"].is_null());
    assert_eq!(report.config("fixed")["drafted"], 360);
}

#[test]
fn the_times_of_a_request_may_stand_in_an_object_of_their_own() {
    let request = json!({"usage": {"output_tokens": 101}, "spec": {"rounds": 50, "drafted": 150, "accepted": 50},
        "timing": {"ttft_ms": 200, "e2e_ms": 1200}});
    let report = Sandbox::new().write("log.jsonl", format!("{request}\n").repeat(6)).report(&["log.jsonl"]);
    assert_near(&report.json["configs"][0]["decode_tokens_per_s"], 100.0, 1e-6);
}
