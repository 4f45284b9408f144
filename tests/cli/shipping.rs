//! What to ship, and the most that is served within limits.

use serde_json::{Value, json};

use crate::support::*;

/// Two drafters over three loads. The figures of each run are its throughput, p99 time per token and memory.
pub fn sweep() -> String {
    let runs = [
        ("off", 0, [(50, 20), (300, 28), (800, 45)], 30),
        ("a", 2, [(90, 11), (480, 18), (720, 50)], 40),
        ("a", 4, [(100, 10), (420, 21), (600, 60)], 42),
        ("b", 2, [(104, 10), (330, 26), (500, 70)], 60),
    ];
    let rows = runs.iter().flat_map(|(drafter, depth, loads, memory)| {
        loads.iter().zip([1, 8, 32]).map(move |((throughput, tpot), users)| {
            let (speed, drafter) = (throughput / users, if *depth == 0 { "" } else { drafter });
            format!("{drafter}-{depth},{drafter},{depth},{users},2000,{speed},{throughput},{tpot},{memory}\n")
        })
    });
    "config,drafter,depth,batch,requests,decode_tokens_per_s,output_throughput,p99_tpot_ms,memory_gb\n"
        .to_owned()
        + &String::from_iter(rows)
}

fn steps(recommendation: &Value) -> Value {
    items(&recommendation["steps"]).iter().map(|it| json!([it["up_to_load"], it["depth"]])).collect()
}

#[test]
fn the_drafter_with_the_least_worst_loss_is_shipped_with_a_depth_for_each_load() {
    let report = report_on(&sweep(), &[]);
    let recommendation = &report.json["recommendations"][0];
    assert_eq!(recommendation["drafter"], "a");
    assert_eq!(steps(recommendation), json!([[1, 4], [8, 2], [32, 0]]));
    assert_near(&recommendation["worst_loss"], 1.0 - 100.0 / 104.0, 1e-9);
    assert_says(&report.text, "Switch speculation off with 32 users");
    assert_says(&report.markdown, "[[1, 1, 4], [2, 8, 2], [9, 32, 0]]");
}

#[test]
fn limits_give_the_most_that_is_served_and_what_binds() {
    let within = |limits| {
        let report = report_on(&sweep(), &["--slo", limits]);
        let best = &report.json["recommendations"][0]["within_slo"];
        (json!([best["config"], best["load"], best["throughput"], best["baseline_throughput"]]), report.text)
    };
    let (best, text) = within("p99_tpot_ms<=25");
    assert_eq!(best, json!(["a-2", 8, 480.0, 50.0]));
    assert_says(&text, "p99_tpot_ms is 50.0 with 32 users");
    assert_eq!(within("p99_tpot_ms<=15").0, json!(["b-2", 1, 104.0, null]));
    assert_eq!(within("P99_TPOT_MS <= 15, memory_gb<41").0, json!(["a-2", 1, 90.0, null]));
    assert_eq!(within("p99_tpot_ms<=50").0, json!(["-0", 32, 800.0, 800.0]));
    assert_says(&within("p99_tpot_ms<=5").1, "No config is shown to meet your limits");
}

#[test]
fn a_limit_on_a_figure_that_the_files_lack_lists_those_they_have() {
    let sandbox = Sandbox::new();
    let refusal = sandbox.write("t.csv", sweep()).refused(&["report", "t.csv", "--slo", "p99_ttft_ms<=500"]);
    ["no `p99_ttft_ms`", "`p99_tpot_ms`", "`memory_gb`"]
        .iter()
        .for_each(|words| assert_says(&refusal, words));
    assert_says(
        &sandbox.refused(&["report", "t.csv", "--slo", "p99_tpot_ms=30"]),
        "`p99_tpot_ms=30` is not one",
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_real_load_sweep_gives_its_published_answers() {
    let report = report(&[&corpus("../sweeps/load"), "--slo", "p99_tpot_ms<=30,p99_ttft_ms<=500"]);
    let expected = [
        ("chat", "small", json!([[64, 5], [80, 2]]), 0.046, 80),
        ("edits", "head", json!([[32, 3], [128, 2], [256, 0]]), 0.022, 32),
    ];
    assert_eq!(items(&report.json["recommendations"]).len(), 2);
    for (own, (condition, drafter, schedule, loss, users)) in
        items(&report.json["recommendations"]).iter().zip(expected)
    {
        assert_eq!(
            [&own["condition"]["condition"], &own["drafter"], &steps(own)],
            [&json!(condition), &json!(drafter), &schedule]
        );
        assert_near(&own["worst_loss"], loss, 0.001);
        assert_eq!(
            [&own["within_slo"]["load"], &own["within_slo"]["baseline_throughput"]],
            [&json!(users), &Value::Null]
        );
    }
}

/// The fastest config loses 6 of its 20 requests.
pub fn failing() -> String {
    let row = |(config, accepted, seconds): (&str, u32, f64), prompt: u32| match (config, prompt) {
        ("fast", 14..) => format!("{config},p{prompt},,,,,,timeout\n"),
        _ => format!("{config},p{prompt},{},{accepted},101,{seconds},0.2,ok\n", 100 - accepted),
    };
    let rows = [("off", 0, 2.0), ("slow", 40, 1.5), ("fast", 60, 1.0)]
        .into_iter()
        .flat_map(|it| (0..20).map(move |prompt| row(it, prompt)));
    "config,prompt,rounds,accepted,output_tokens,decode_s,ttft_s,status\n".to_owned()
        + &String::from_iter(rows)
}

#[test]
fn the_fastest_config_that_finishes_its_requests_is_chosen() {
    let report = report_on(&failing(), &["--slo", "p99_ttft_ms<=250"]);
    assert_eq!(report.json["recommendations"][0]["within_slo"]["config"], "slow");
    assert_says(&report.markdown, "% of requests fail");
}

#[test]
fn a_limit_may_be_on_any_column_of_a_home_made_table_and_takes_the_worst_run() {
    let table = "config,concurrency,output_throughput,memory_gb,accuracy\noff,1,50,40,0.8\noff,8,350,42,0.8\n\
                 eagle,1,100,46,0.8\neagle,8,600,49,0.8\neagle,32,1400,58,0.8\neagle,32,1410,61,0.8\nlossy,8,800,47,\noff,32,900,70,0.8\n";
    let report = report_on(table, &["--slo", "memory_gb<=60,accuracy>=0.78"]);
    let best = &report.json["recommendations"][0]["within_slo"];
    assert_eq!(json!([best["config"], best["load"], best["throughput"]]), json!(["eagle", 8, 600.0]));
    assert_says(&report.text, "The files lack a figure to judge 1 config by");
}
