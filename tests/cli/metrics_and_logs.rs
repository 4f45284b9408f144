//! `/metrics` snapshots, server logs and the fleet cache, on invented files with counts worked out by hand.

use serde_json::json;

use crate::support::*;

fn sample(path: &str) -> String {
    std::fs::read_to_string(fixture(&format!("engines/{path}"))).unwrap()
}

/// One column of the exported table.
fn column(sandbox: &Sandbox, input: &str, name: &str) -> Vec<String> {
    let table = sandbox.ok(&["export", input]);
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let index = reader.headers().unwrap().iter().position(|it| it == name);
    reader.records().map(|row| index.map_or(String::new(), |index| row.unwrap()[index].into())).collect()
}

/// Rounds, drafted and accepted tokens.
fn totals(sandbox: &Sandbox, input: &str) -> [u64; 3] {
    let sum = |name| column(sandbox, input, name).iter().filter_map(|it| it.parse::<u64>().ok()).sum();
    ["rounds", "drafted", "accepted"].map(sum)
}

fn totals_of(text: &str) -> [u64; 3] {
    totals(Sandbox::new().write("in.txt", text), "in.txt")
}

fn refusal_of(text: &str) -> String {
    Sandbox::new().write("in.txt", text).refused(&["report", "in.txt"])
}

/// An engine at depth 1.
fn engine(id: u32, rounds: u32, accepted: u32) -> String {
    let series = [("drafts", rounds), ("draft_tokens", rounds), ("accepted_tokens", accepted)];
    series.map(|(name, n)| format!("vllm:spec_decode_num_{name}_total{{engine=\"{id}\"}} {n}\n")).concat()
        + &format!(
            "vllm:spec_decode_num_accepted_tokens_per_pos_total{{engine=\"{id}\",position=\"0\"}} {accepted}\n"
        )
}

fn cache(queries: u32, hits: u32) -> String {
    format!("vllm:prefix_cache_queries_total {queries}\nvllm:prefix_cache_hits_total {hits}\n")
}

#[test]
fn several_engines_are_subtracted_and_then_summed() {
    let sandbox = Sandbox::new();
    sandbox.write("m/mtp-pre.prom", engine(0, 100, 50) + &engine(1, 5, 1));
    sandbox.write("m/mtp-post.prom", engine(0, 110, 58) + &engine(1, 25, 19));
    assert_eq!(totals(&sandbox, "m"), [30, 30, 26]);
    let report = sandbox.report(&["m"]);
    assert_near(&report.config("mtp")["tokens_per_round"], 1.0 + 26.0 / 30.0, 1e-9);
    assert!(report.config("mtp")["tokens_per_round"]["low"].is_null());
    assert_says(&report.text, "no interval");
    assert!(report.json["cache"].is_null() && !report.has_finding("incomplete_positions"));

    sandbox.write("m/mtp-post.prom", engine(0, 20, 9) + &engine(1, 900, 800));
    assert_says(&sandbox.refused(&["report", "m"]), "restarted");
}

#[test]
fn two_folders_sum_the_instances_that_did_not_restart() {
    let sandbox = Sandbox::new();
    let created = |time| format!("vllm:spec_decode_num_drafts_created {time}\n");
    for (name, time) in [("a", 1), ("b", 1), ("restarted", 2)] {
        sandbox.write(&format!("fleet/before/{name}.prom"), engine(0, 10, 5) + &created(1));
        sandbox.write(&format!("fleet/after/{name}.prom"), engine(0, 30, 20) + &created(time));
    }
    sandbox.write("fleet/after/new.prom", engine(0, 900, 1));
    sandbox.write("fleet/before/down.prom", "").write("fleet/after/down.prom", engine(0, 800, 1));
    assert_eq!(totals(&sandbox, "fleet"), [40, 40, 30]);
    assert_eq!(column(&sandbox, "fleet", "config"), ["fleet"]);
    let report = sandbox.report(&["fleet"]);
    assert_eq!(report.finding("counter_reset")["count"], 1);
    assert_eq!(report.finding("missing_instance")["count"], 2);
}

#[test]
fn only_whole_names_are_read_and_what_is_not_found_is_not_zero() {
    let text = sample("vllm/metrics.prom");
    assert_eq!(totals_of(&text), [100, 200, 115]);
    assert_says(&refusal_of(&text.replace("115.0", "215.0")), "more tokens accepted than drafted");
    assert_says(&refusal_of(&text.replace("115.0", "")), "line 5");
    assert_says(&refusal_of(&text.replace("115.0", "NaN")), "accepted tokens is missing");
    assert_says(&refusal_of("vllm:num_requests_running 0\n"), "no draft counters");
    assert_says(&refusal_of(&(engine(0, 5, 1) + &engine(0, 9, 2))), "comes twice");
}

#[test]
fn each_engines_counters_are_read() {
    assert_eq!(totals_of(&engine(0, 10, 8).replace("vllm:", "llamacpp:")), [10, 10, 8]);
    let trtllm = [("drafted", 0, 10), ("drafted", 1, 9), ("accepted", 0, 7), ("accepted", 1, 4)].map(
        |(name, at, n)| format!("trtllm_spec_decode_{name}_tokens_total{{token_position=\"{at}\"}} {n}\n"),
    );
    assert_eq!(totals_of(&trtllm.concat()), [10, 19, 11]);
    let sglang = "sglang:spec_verify_calls_total 40\nsglang:generation_tokens_total 105\nsglang:num_requests_total 5\n";
    assert_eq!(totals_of(sglang), [40, 0, 60]);
    let set = |n: u32| json!({"vllm:spec_decode_num_drafts_total": n, "vllm:spec_decode_num_accepted_tokens_total": 2 * n});
    assert_eq!(totals_of(&json!({"before": set(3), "after": set(10)}).to_string()), [7, 0, 14]);
}

#[test]
fn gauges_are_neither_subtracted_nor_summed() {
    let gauge = |length: f64| {
        [0, 1].map(|rank| format!("sglang:spec_accept_length{{tp_rank=\"{rank}\"}} {length}\n")).concat()
    };
    let sandbox = Sandbox::new();
    let report = sandbox.write("g/before.prom", gauge(2.0)).write("g/after.prom", gauge(2.5)).report(&["g"]);
    assert_near(&report.config("g")["tokens_per_round"], 2.5, 0.0);
    assert!(report.has_finding("gauge"));
}

#[test]
fn the_retired_engine_is_refused() {
    assert_says(&refusal_of("vllm:spec_decode_num_emitted_tokens_total 240\n"), "retired V0");
    assert_says(
        &refusal_of("Speculative metrics: Draft acceptance rate: 0.650, System efficiency: 0.600\n"),
        "retired V0",
    );
}

#[test]
fn vllm_rounds_are_recovered_in_every_wording() {
    // The second line has 7 rounds, not 12 / 3: its rates are 5/7, 2/7 and 1/7.
    let log = sample("vllm/server.log");
    assert_eq!(totals_of(&log), [107, 312, 148]);
    assert_eq!(totals_of(&log.replace("2.40", "1.40").replace("2.14", "1.14")), [107, 312, 148]);
    assert_eq!(
        totals_of(&log.replace("Drafted:", "\u{1b}[1;32mDrafted:\u{1b}[0m").repeat(2)),
        [107, 312, 148]
    );
    assert_eq!(totals_of(&("loading weights\n".repeat(20_000) + &log)), [107, 312, 148]);
    assert_eq!(totals_of(log.split("0.286").next().unwrap()), [100, 300, 140]);
}

#[test]
fn a_restart_is_a_run_and_another_model_is_a_config() {
    let log = sample("vllm/server.log");
    let later = log.replace("03-04", "03-05");
    let sandbox = Sandbox::new();
    sandbox.write("a.log", format!("{log}{later}")).write("b.log", log + &later.replace("'m'", "'n'"));
    assert_eq!(column(&sandbox, "a.log", "run")[1..3], ["a.log, start 1", "a.log, start 2"]);
    assert_eq!(column(&sandbox, "a.log", "depth"), ["3"; 4]);
    assert_eq!(column(&sandbox, "b.log", "config")[1..3], ["ngram on m", "ngram on n"]);
}

#[test]
fn sglang_lines_are_weighted_and_llama_cpp_statistics_are_subtracted() {
    assert_eq!(totals_of(&sample("sglang/server.log")), [10 + 40, 0, 20 + 40]);
    assert_eq!(totals_of(&sample("sglang/server.log").replace(' ', "\u{a0}")), [50, 0, 60]);
    let log = sample("llama-cpp/server.log");
    assert_eq!(totals_of(&log), [9, 27, 15]);
    assert_eq!(totals_of(&log.repeat(2)), [9, 27, 15]);
    assert_eq!(column(Sandbox::new().write("a.log", log), "a.log", "prompt_tokens"), ["20", ""]);
}

#[test]
fn a_prefill_instance_dilutes_a_small_fleet_and_a_silent_one_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.write("f/a.prom", cache(1000, 400)).write("f/b.prom", cache(1000, 500));
    sandbox.write("f/prefill.prom", cache(198_000, 100));
    sandbox.write("f/x.prom", "").write("f/y.prom", "# draftfit scrape: no answer: timed out\n");
    let report = sandbox.report(&["f"]);
    let fleet = &report.json["cache"];
    assert_near(&fleet["pooled_hit_rate"], 0.005, 1e-12);
    assert_near(&fleet["undiluted_hit_rate"], 0.45, 1e-12);
    assert_eq!(
        fleet["instances"][2],
        json!({"name": "prefill", "queries": 198_000, "hits": 100, "dilutes": true, "missing": null})
    );
    assert!(fleet["instances"][3]["queries"].is_null() && fleet["instances"][4]["hits"].is_null());
    assert_says(&report.text, "from 45.0% to 0.5%");
    assert_says(&report.markdown, "timed out");
    assert!(!report.text.contains("drafted") && !report.text.contains("Not answered"));

    let busy = sandbox.write("f/prefill.prom", cache(198_000, 100_000)).report(&["f"]);
    assert_eq!(busy.json["cache"]["instances"][2]["dilutes"], false);
}

#[test]
#[ignore = "needs the corpus"]
fn real_logs_are_pooled_by_their_counts() {
    let report = report(&[&corpus("vllm/server-log-int4-vs-nvfp4")]);
    assert_near(&report.config("qwen38-int4")["tokens_per_round"], 1.0 + 8272.0 / 5412.0, 1e-9);
    assert_near(&report.config("qwen38-nvfp4")["tokens_per_round"], 1.0 + 8104.0 / 5463.0, 1e-9);
}

#[test]
fn a_licence_is_no_failed_table() {
    let sandbox = Sandbox::new();
    sandbox.write("run/LICENSE", "AS IS, WITHOUT WARRANTY, EXPRESS OR\nIMPLIED, INCLUDING, BUT\n");
    let message = sandbox.write("run/idle.prom", engine(0, 0, 0)).refused(&["report", "run"]);
    assert!(message.contains("idle.prom") && !message.contains("LICENSE"), "{message}");
}

#[test]
fn logs_that_overlap_count_once_in_a_config_and_are_reported_across_configs() {
    for engine in ["vllm", "sglang", "llama-cpp"] {
        let log = sample(&format!("{engine}/server.log"));
        let sandbox = Sandbox::new();
        sandbox.write("in/whole.log", &log).write("in/part.log", log.split_once('\n').unwrap().1);
        assert_eq!(totals(&sandbox, "x=in"), totals_of(&log), "{engine}");
        assert_says(&sandbox.report(&["x=in"]).finding("duplicate")["message"].to_string(), "in/part.log");
        assert_eq!(sandbox.report(&["in"]).finding("same_run")["serious"], true, "{engine}");
    }
}

#[test]
fn logs_of_two_days_are_both_counted() {
    let log = sample("vllm/server.log");
    let sandbox = Sandbox::new();
    sandbox.write("in/a.log", &log).write("in/b.log", log.replace("03-04", "03-05"));
    assert_eq!(totals(&sandbox, "x=in"), [214, 624, 296]);
}

#[test]
fn a_run_in_two_formats_counts_once_in_a_config_and_is_reported_across_configs() {
    let sandbox = Sandbox::new();
    sandbox.write("in/requests.csv", "rounds,drafted,accepted\n100,100,70\n200,200,130\n");
    sandbox.write("in/server.prom", engine(0, 300, 200));
    assert_eq!(totals(&sandbox, "x=in"), [300, 300, 200]);
    for input in ["x=in", "in"] {
        assert_says(&sandbox.report(&[input]).text, "`in/requests.csv` with `in/server.prom`");
    }
    sandbox.write("in/requests.csv", "covers,rounds,drafted,accepted\nrun,300,300,200\n");
    assert_eq!(totals(&sandbox, "x=in"), [300, 300, 200]);

    sandbox.write("in/server.prom", engine(0, 300, 201));
    assert_eq!(totals(&sandbox, "x=in"), [600, 600, 401]);
    sandbox
        .write("in/requests.csv", "covers,rounds,drafted,accepted\nrun,3,3,2\n")
        .write("in/server.prom", engine(0, 3, 2));
    assert_eq!(totals(&sandbox, "x=in"), [6, 6, 4], "tiny totals agree by chance");
}
