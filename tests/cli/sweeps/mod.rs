//! Whole result folders: which runs are arms, loads, conditions and repeats, and whose baseline is whose.

mod folders;

use serde_json::{Value, json};

use crate::support::*;

/// Six requests at this speed. At depth 0 they draft nothing.
fn requests(depth: u32, tokens_per_s: f64) -> String {
    let row = |prompt: u32| {
        let (drafted, accepted) = (40 * depth, depth.min(1) * (30 + prompt));
        format!("p{prompt},40,{drafted},{accepted},101,{}\n", 100.0 / tokens_per_s)
    };
    format!("prompt,rounds,drafted,accepted,output_tokens,decode_s\n{}", String::from_iter((0..6).map(row)))
}

/// Files of requests under `in`, each with its depth and speed.
fn folder(files: &[(&str, u32, f64)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|&(name, depth, speed)| {
        _ = sandbox.write(&format!("in/{name}.csv"), requests(depth, speed))
    });
    sandbox
}

/// Each drafting config's speed-up, to two places, in the order of their names.
fn speedups(report: &Report) -> Vec<Option<f64>> {
    let mut configs =
        Vec::from_iter(items(&report.json["configs"]).iter().filter(|it| it["baseline"] == false));
    configs.sort_by_key(|config| config["name"].as_str());
    configs.iter().map(|it| it["speedup"]["value"].as_f64().map(|it| (it * 100.0).round() / 100.0)).collect()
}

const TWO_MODELS: [(&str, u32, f64); 6] = [
    ("dense_off", 0, 20.0),
    ("dense_k2", 2, 30.0),
    ("dense_k4", 4, 36.0),
    ("moe_off", 0, 100.0),
    ("moe_k2", 2, 120.0),
    ("moe_k4", 4, 90.0),
];

#[test]
fn each_config_meets_the_baseline_whose_words_it_has() {
    let sandbox = folder(&TWO_MODELS);
    let report = sandbox.report(&["in"]);
    assert_eq!(speedups(&report), [1.5, 1.8, 1.2, 0.9].map(Some));
    assert_eq!(
        (&report.config("moe_k4")["baseline_config"], &report.config("moe_k4")["group"]),
        (&json!("moe_off"), &json!("moe"))
    );
    assert_says(
        &sandbox.ok(&["inspect", "in"]),
        "condition condition guessed from the words of the paths dense and moe",
    );

    sandbox.ok(&["export", "in", "-o", "all.csv"]);
    assert_eq!(speedups(&sandbox.report(&["all.csv"])), speedups(&report));
    assert_eq!(speedups(&sandbox.report(&["in", "--base", "dense_off"])), [1.5, 1.8, 6.0, 4.5].map(Some));
}

#[test]
fn a_lone_drafter_leads_with_its_speed_up_or_else_with_its_level() {
    let lead = |files| folder(files).report(&["in"]).json["answers"][0]["text"].to_string();
    assert_says(&lead(&TWO_MODELS[..2]), "speed is 1.50× that without speculation");
    // 195 tokens kept in 240 rounds.
    assert_says(&lead(&TWO_MODELS[1..2]), "a round with a draft yields 1.81");
}

#[test]
fn ties_are_named_however_many_there_are() {
    let sandbox = Sandbox::new();
    for (load, depth) in [1, 8].into_iter().flat_map(|load| (0..=10).map(move |depth| (load, depth))) {
        let speed = if depth == 0 { 20.0 } else { 40.0 - 0.01 * f64::from(depth) };
        let name = if depth == 0 { "off".into() } else { format!("k{depth}") };
        sandbox.write(&format!("in/{name}_conc{load}.csv"), requests(depth, speed));
    }
    let report = sandbox.report(&["in"]);
    assert_says(&report.text, "tied with depth 2, depth 3, depth 4 and 6 more");
    assert_says(&report.markdown, "depth 2–10");
}

#[test]
fn a_config_whose_baseline_is_missing_gets_no_other() {
    let files = Vec::from_iter(TWO_MODELS.into_iter().filter(|file| file.0 != "moe_off"));
    let report = folder(&files).report(&["in"]);
    assert_eq!(speedups(&report), [Some(1.5), Some(1.8), None, None]);
    assert_says(report.finding("ambiguous_baseline")["message"].as_str().unwrap(), "`moe_k2` and `moe_k4`");
}

#[test]
fn a_missing_baseline_shows_in_the_words_of_the_others() {
    let variants = [
        ("chat_off", 0, 10.0),
        ("chat_k3", 3, 20.0),
        ("chat_fp8_k3", 3, 30.0),
        ("code_off", 0, 20.0),
        ("code_k3", 3, 30.0),
        ("code_fp8_off", 0, 40.0),
        ("code_fp8_k3", 3, 50.0),
    ];
    assert_eq!(speedups(&folder(&variants).report(&["in"])), [None, Some(2.0), Some(1.25), Some(1.5)]);
    let drafters = [("dense_off", 0, 10.0), ("dense_eagle_k3", 3, 20.0), ("moe_mtp_k3", 3, 90.0)];
    assert_eq!(speedups(&folder(&drafters).report(&["in"])), [Some(2.0), None]);
}

#[test]
fn a_warm_up_is_left_out_and_a_run_that_speaks_of_one_is_not() {
    let files = [("off", 0, 10.0), ("a_no_warmup", 2, 20.0), ("b_warmup10", 2, 15.0), ("warmup", 2, 5.0)];
    assert_eq!(speedups(&folder(&files).report(&["in"])), [2.0, 1.5].map(Some));
    assert_eq!(
        speedups(&folder(&[("off_warmup", 0, 10.0), ("c_warmup", 2, 5.0)]).report(&["in"])),
        [Some(0.5)]
    );
}

#[test]
fn nested_settings_of_one_name_are_two_settings() {
    let sandbox = Sandbox::new();
    let runs = [("bf16", 1.0, 10.0), ("bf16", 2.5, 20.0), ("int8", 1.0, 50.0), ("int8", 2.5, 60.0)];
    for (name, (cache, length, speed)) in ["n", "e", "s", "w"].into_iter().zip(runs) {
        let file = json!({"weights": {"format": "bf16"}, "cache": {"format": cache},
            "outcome": {"num_requests": 9, "mean_accept_len": length, "decode_tok_s": speed}});
        sandbox.write(&format!("in/{name}.json"), file.to_string());
    }
    assert_eq!(speedups(&sandbox.report(&["in"])), [2.0, 1.2].map(Some));
}

#[test]
fn a_table_of_throughputs_is_a_table_of_runs() {
    let mut table = String::from("hardware,drafter,k,concurrency,output_throughput,acceptance_length\n");
    for (card, users, plain, drafting) in
        [("a", 8, 100, 150), ("a", 64, 400, 300), ("b", 8, 50, 125), ("b", 64, 200, 260)]
    {
        table += &format!("{card},none,0,{users},{plain},1.0\n{card},eagle,2,{users},{drafting},2.2\n");
    }
    let report = report_on(&table, &[]);
    let turns =
        items(&report.json["load_curves"]).iter().map(|it| json!([it["condition"], it["pays_up_to"]]));
    assert_eq!(Vec::from_iter(turns), [json!([{"hardware": "a"}, 8]), json!([{"hardware": "b"}, 64])]);
}

#[test]
fn numbered_files_of_throughputs_are_runs_with_their_settings() {
    let sandbox = Sandbox::new();
    let runs = [("a", 0, 100), ("a", 2, 150), ("b", 0, 50), ("b", 2, 125)];
    for (index, (card, depth, throughput)) in runs.into_iter().enumerate() {
        let file = json!({"setup": {"machine": {"card": card}, "load": {"concurrency": 8}, "depth": depth},
            "results": {"output_throughput": throughput, "output_tokens": 900, "num_drafts": 200 * depth,
                "num_draft_tokens": 400 * depth, "num_accepted_tokens": 250 * depth}});
        sandbox.write(&format!("in/run_00{index}.json"), file.to_string());
    }
    let report = sandbox.report(&["in"]);
    assert_near(&report.config("run_001")["throughput_speedup"], 1.5, 1e-9);
    assert_near(&report.config("run_003")["throughput_speedup"], 2.5, 1e-9);
}

#[test]
fn a_run_with_a_failed_request_keeps_its_baseline() {
    let sandbox = Sandbox::new();
    let text = std::fs::read_to_string(fixture("engines/vllm/bench-serve.json")).unwrap();
    let mut drafting: Value = serde_json::from_str(&text).unwrap();
    let mut plain = drafting.clone();
    plain.as_object_mut().unwrap().retain(|key, _| !key.starts_with("spec_decode") && !key.contains("itl"));
    plain["output_throughput"] = json!(drafting["output_throughput"].as_f64().unwrap() / 2.0);
    plain["duration"] = json!(drafting["duration"].as_f64().unwrap() * 2.0);
    drafting["completed"] = json!(plain["completed"].as_u64().unwrap() - 1);
    (drafting["failed"], drafting["total_input_tokens"]) = (json!(1), json!(410));
    plain["failed"] = json!(0);
    sandbox.write("in/off.json", plain.to_string()).write("in/eagle.json", drafting.to_string());
    let report = sandbox.report(&["in"]);
    let drafting = items(&report.json["configs"]).iter().find(|it| it["baseline"] == false).unwrap();
    assert_near(&drafting["throughput_speedup"], 2.0, 1e-9);
}

#[test]
fn a_date_names_no_drafter() {
    let files = [
        ("2026-03-10_off_c1", 0, 10.0),
        ("2026-03-10_off_c8", 0, 8.0),
        ("2026-03-12_eagle_k2_c1", 2, 20.0),
        ("2026-03-12_eagle_k2_c8", 2, 12.0),
        ("2026-03-14_eagle_k4_c1", 4, 25.0),
        ("2026-03-14_eagle_k4_c8", 4, 9.0),
    ];
    let report = folder(&files).report(&["in"]);
    let [curve] = items(&report.json["load_curves"]) else { panic!("not one curve") };
    assert_eq!(Vec::from_iter(items(&curve["points"]).iter().map(|it| &it["best_depth"])), [4, 2]);
}

#[test]
fn the_order_of_words_tells_baselines_apart() {
    let files = [("a-b-off", 0, 10.0), ("a-b-on", 2, 20.0), ("b-a-off", 0, 50.0), ("b-a-on", 2, 60.0)];
    assert_eq!(speedups(&folder(&files).report(&["in"])), [Some(2.0), Some(1.2)]);
    assert_eq!(speedups(&folder(&[files[0], files[1], files[3]]).report(&["in"])), [Some(2.0), None]);
}

#[test]
fn a_lone_baseline_serves_drafters_whatever_they_are_called() {
    let files = [("no-mtp-t0", 0, 10.0), ("eagle-t0", 2, 20.0), ("mtp-t0", 2, 15.0), ("pld", 2, 11.0)];
    assert_eq!(speedups(&folder(&files).report(&["in"])), [2.0, 1.5, 1.1].map(Some));
    let files = [("off-temp-0", 0, 10.0), ("eagle-temperature-0", 2, 20.0), ("sps-temp-0", 2, 15.0)];
    assert_eq!(speedups(&folder(&files).report(&["in"])), [2.0, 1.5].map(Some));
}

#[test]
fn marks_give_load_and_depth_unless_the_file_contradicts_them() {
    let sandbox = folder(&[("c1_n2", 2, 50.0), ("c8_n8", 4, 40.0)]);
    sandbox.write("in/c2_n3.csv", "batch,depth,rounds,accepted\n16,5,10,20\n").ok(&[
        "export",
        "in",
        "-o",
        "rows.jsonl",
    ]);
    let rows = Vec::from_iter(
        sandbox.read("rows.jsonl").lines().map(|it| serde_json::from_str::<Value>(it).unwrap()),
    );
    let settings = |config: &str| {
        let row = rows.iter().find(|row| row["config"] == config).unwrap();
        (row["batch"].as_u64(), row["depth"].as_f64())
    };
    assert_eq!(
        ["c1_n2", "c2_n3", "c8_n8"].map(settings),
        [(Some(1), Some(2.0)), (Some(16), Some(5.0)), (Some(8), None)]
    );
}

#[test]
fn a_pattern_says_outright_what_a_path_means() {
    let sandbox =
        folder(&[("x1/aoff", 0, 10.0), ("x1/aon", 2, 20.0), ("x2/boff", 0, 50.0), ("x2/bon", 2, 60.0)]);
    let report = sandbox.report(&["in", "--path", "x{tp}/{config}.csv"]);
    assert_eq!(
        (speedups(&report), &report.config("bon")["group"]),
        (vec![Some(2.0), Some(1.2)], &json!("tp 2"))
    );
    assert_says(
        &sandbox.refused(&["report", "in", "--path", "{config}.json"]),
        "fits the end of no file's path",
    );
    sandbox.write("c.toml", "paths = 'in'\npath = 'x{tp}/{config}.csv'\n");
    assert_eq!(sandbox.report(&["--campaign", "c.toml"]).config("bon")["group"], "tp 2");
}

#[test]
fn a_setting_at_any_depth_is_a_condition_and_a_result_is_not() {
    let sandbox = Sandbox::new();
    let runs =
        [("x", Value::Null, 10.0), ("x", json!(2.5), 20.0), ("y", json!(1.0), 50.0), ("y", json!(2.5), 60.0)];
    for (index, (card, length, speed)) in runs.into_iter().enumerate() {
        let file = json!({"env": {"rig": {"card": card, "free_gb": 60 + index, "api_key": index.to_string() + "SECRET"}},
            "outcome": {"num_requests": 9, "mean_accept_len": length, "decode_tok_s": speed}});
        sandbox.write(&format!("in/{}.json", ["n", "e", "s", "w"][index]), file.to_string());
    }
    let report = sandbox.report(&["in"]);
    assert_eq!(
        (speedups(&report), &report.json["grouped_by"]),
        (vec![Some(2.0), Some(1.2)], &json!(["card"]))
    );
    assert!(!sandbox.ok(&["export", "in"]).contains("SECRET"));
}

#[test]
fn a_file_with_only_a_speed_is_a_baseline_if_its_name_says_so() {
    let sandbox = folder(&[("eagle", 2, 30.0)]);
    let speeds = json!({"rows": [{"output_tokens": 101, "decode_tok_s": 20}]}).to_string();
    assert_eq!(speedups(&sandbox.write("in/other.json", &speeds).report(&["in"])), [None]);
    assert_eq!(speedups(&sandbox.write("in/no-spec.json", &speeds).report(&["in"])), [Some(1.5), Some(1.0)]);
}

#[test]
fn a_servers_log_and_its_benchmark_are_one_run() {
    let sandbox = Sandbox::new();
    let read = |name| std::fs::read_to_string(fixture(&format!("engines/vllm/{name}"))).unwrap();
    let first_start = String::from_iter(
        read("server.log").split_inclusive('\n').filter(|it| it.contains("SpecDecoding")).take(2),
    );
    sandbox.write("in/eagle/server.log", &first_start).write("in/eagle/bench.json", read("bench-serve.json"));
    assert_eq!(items(&sandbox.report(&["in"]).json["configs"]).len(), 1);
    assert_says(&sandbox.ok(&["inspect", "in"]), "cover the same run");

    let sandbox = Sandbox::new();
    sandbox.write("in/vllm/server.log", &first_start).write("in/sglang/bench.json", read("bench-serve.json"));
    assert_eq!(items(&sandbox.report(&["in"]).json["configs"]).len(), 2);
}
