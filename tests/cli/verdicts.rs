//! The inputs in `fixtures/cases/verdicts`, and others on which a page once said more or less than the data allows.

use serde_json::json;

use crate::support::*;

fn case(path: &str, flags: &[&str]) -> Report {
    report(&[&[fixture(&format!("cases/{path}")).as_str()], flags].concat())
}

#[test]
fn each_workload_has_its_own_slope_on_traffic() {
    let report = case("verdicts/slope.csv", &["--traffic", "prompt_tokens=30k,workload=code"]);
    // Planted are 2.34 and 2.50. The six longest `code` requests of `b` happen to average 2.42.
    for (config, truth) in [("a", 2.34), ("b", 2.42)] {
        assert_near(&find(&report.json["traffic"], &[("config", config)])["tokens_per_round"], truth, 0.05);
    }
    assert_eq!(report.json["traffic_rankings"][0]["places"][0]["config"], "b");
}

#[test]
fn the_levels_beside_a_ratio_divide_to_it() {
    // On the six prompts that both ran, 1,800 tokens take 480 rounds and 500.
    assert_says(&case("verdicts/stopped.csv", &[]).text, "at 3.75 against 3.60");
}

#[test]
fn a_segment_has_one_interval_against_the_named_base() {
    let report = case("verdicts/segment-gains.csv", &["--base", "main"]);
    let [gain, comparison] =
        ["segment_gains", "comparisons"].map(|key| find(&report.json[key], &[("candidate", "pr")]));
    assert_eq!(gain["base"], "main");
    assert_eq!(gain["reasoning"], find(&comparison["by_segment"], &[("name", "reasoning")])["ratio"]);
}

#[test]
fn a_headline_states_no_more_than_its_table() {
    let report = case("verdicts/hint-as-fact.csv", &[]);
    assert_eq!(report.json["rankings"].as_array().unwrap().last().unwrap()["claim"], "hint");
    assert_says(&report.answers(), "`x` may hold up best under load");
}

#[test]
fn a_noisy_machine_is_named_with_its_remedy() {
    let report = case("verdicts/noisy-machine", &[]);
    assert!(
        report.json["answers"][0]["text"].as_str().unwrap().starts_with("Too noisy to tell"),
        "{}",
        report.text
    );
    assert_says(&report.text, "Stop other work on the machine");
    let timings = items(&report.json["comparisons"]).iter().filter(|it| it["metric"] != "tokens_per_round");
    assert!(timings.into_iter().all(|it| it["too_noisy"] == true && it["units_needed"].is_null()));
    assert_eq!(report.finding("undrafted_steps")["serious"], false);
}

#[test]
fn the_fastest_measured_is_the_fastest_measured() {
    assert_says(
        &case("folders/12-fastest-measured-is-false", &[]).text,
        "the fastest measured is depth 2 for `ash`",
    );
}

#[test]
fn speed_does_not_decide_where_requests_queue() {
    // The last request ends after about 40 s, against 21 s.
    let report = case("folders/16-queueing-hidden", &[]);
    let curve = &report.json["load_curves"][0];
    assert_eq!([&curve["pays_up_to"], &curve["loses_from"]], [1, 32]);
    assert_near(&curve["points"][1]["speedup"], 0.53, 0.03);
    assert_says(&report.markdown, "the first token comes after 17.7 s against 200 ms");
    assert!(report.has_finding("estimated_throughput"));
}

#[test]
fn a_queue_at_a_request_rate_leaves_speed_unjudged() {
    let rows = (0..10)
        .map(|it| format!("off,4,p{it},0,0,201,0.2,10.{it}\nhead,4,p{it},240,120,201,{},5.{it}\n", 3 * it));
    let header = "config,request_rate,prompt,drafted,accepted,output_tokens,ttft_s,decode_s";
    let sandbox = Sandbox::new();
    let report = sandbox.write("t.csv", format!("{header}\n{}", String::from_iter(rows))).report(&["t.csv"]);
    assert!(report.has_finding("hidden_queue"));
    assert!(items(&report.json["answers"]).iter().all(|it| it["difference"] == false), "{}", report.text);
    assert_eq!(sandbox.run(&["compare", "t.csv", "--base", "off", "--gate=2%"]).code, 3);
}

#[test]
fn a_fixed_mix_leaves_out_the_gap_between_workloads() {
    // Each workload has 290, 300 and 310 accepted tokens twice, or 200 fewer.
    let row = |it: usize| {
        format!("p{it},{},100,{}\n", ["code", "chat"][it % 2], 290 + 10 * (it % 3) - 200 * (it % 2))
    };
    let table =
        |prompts| format!("prompt,workload,rounds,accepted\n{}", String::from_iter((0..prompts).map(row)));
    let fixed = report_on(&table(12), &[]);
    let level = &fixed.json["configs"][0]["tokens_per_round"];
    assert_eq!(level["method"], "within_workloads");
    assert!(level["high"].as_f64().unwrap() < 3.1, "{level}");
    assert_says(&fixed.text, "for this mix of workloads");
    let uneven = report_on(&(table(12) + "x,code,100,300\ny,code,100,300\n"), &[]);
    assert_eq!(uneven.json["configs"][0]["tokens_per_round"]["method"], "bootstrap");
}

/// Round times on a line, so the grid's noise is its floor of 0.5%.
#[test]
fn depths_on_the_same_prompts_are_paired() {
    let levels = [1.7, 2.2, 2.5, 2.7, 2.8, 2.85];
    let row = |(depth, level): (u32, f64)| {
        let throughput = 1000.0 * level / (1.0 + 0.15 * f64::from(depth));
        format!(
            "d-k{depth},d,run,8,{depth},100,500,10000,{},{throughput}\n",
            (10_000.0 * (level - 1.0_f64)).round()
        )
    };
    let header = "config,drafter,covers,batch,depth,requests,prompt_tokens,rounds,accepted,output_throughput";
    let report = report_on(&format!("{header}\n{}", String::from_iter((1..).zip(levels).map(row))), &[]);
    let ranking = find(&report.json["rankings"], &[("metric", "throughput")]);
    let shallow = &find(&ranking["places"], &[("config", "d-k1")])["of_best"];
    // One-sided at 1%: z is 2.326, and t with 4 degrees of freedom 3.747.
    let reach = (2.326 * (0.1 + 0.5 * f64::ln(2.5 / 1.7)) / 10.0).hypot(3.747 * 0.005 * 2f64.sqrt());
    assert_near(&shallow["high"], 1.7 / 1.15 / (2.5 / 1.45) * reach.exp(), 1e-4);
    let tied =
        items(&ranking["places"]).iter().filter(|it| it["tied_for_best"] == true).map(|it| &it["config"]);
    assert_eq!(json!(Vec::from_iter(tied)), json!(["d-k3", "d-k2", "d-k4"]));
}

#[test]
#[ignore = "needs ../shared/sweeps"]
fn a_real_sweep_rules_out_a_third_of_its_depths() {
    let report = report(&[&format!("{ROOT}/../shared/sweeps/load")]);
    let points =
        Vec::from_iter(items(&report.json["load_curves"]).iter().flat_map(|curve| items(&curve["points"])));
    let tied: usize = points.iter().map(|point| items(&point["tied_depths"]).len()).sum();
    assert_eq!(5 * points.len(), 255);
    assert!(255 - tied >= 85, "{tied} are tied");
}
