//! Percentiles, throughput, and what a lone total can say.

use crate::support::*;

#[test]
fn percentiles_follow_tensorrt_llms_rule() {
    let rows: String =
        (1..=200).rev().map(|it| format!("10,{it},{},{},2,50\n", it + 11, f64::from(it) / 1000.0)).collect();
    let report = report_on(&format!("rounds,accepted,output_tokens,ttft_s,e2e_s,duration_s\n{rows}"), &[]);
    let serving = &report.config("table")["serving"];
    for quantity in ["ttft_ms", "accepted"] {
        let spread = find(&serving["spreads"], &[("quantity", quantity)]);
        // Of 1 to 200, sorted[floor(200 q)] is 200 q + 1.
        for (key, value) in [
            ("mean", 100.5),
            ("min", 1.0),
            ("p50", 101.0),
            ("p90", 181.0),
            ("p95", 191.0),
            ("p99", 199.0),
            ("max", 200.0),
        ] {
            assert_near(&spread[key], value, 1e-9);
        }
    }
    assert_near(&serving["requests_per_s"], 200.0 / 50.0, 1e-9);
    assert_near(&serving["output_tokens_per_s"], 200.0 * 111.5 / 50.0, 1e-9);
    assert_near(&serving["mean_concurrency"], 200.0 * 2.0 / 50.0, 1e-9);
}

#[test]
fn one_total_has_a_noise_floor_and_no_interval() {
    // Half the rounds keep 0 tokens and half keep 2: a deviation of 1, over 10,000 rounds.
    let report = report_on("covers,depth,rounds,accepted,per_position\nrun,2,10000,10000,5000;5000\n", &[]);
    let config = report.config("table");
    assert!(config["tokens_per_round"]["low"].is_null());
    assert_near(&config["noise_floor"]["low"], 2.0 - 0.0196, 1e-4);
    assert_says(&report.text, "repeat the run 3 times");
    assert_says(&report.markdown, "noise floor");
}

#[test]
fn a_stated_spread_gives_speed_an_interval() {
    let table = "covers,rounds,accepted,output_tokens,decode_s,requests,mean_tpot_ms,std_tpot_ms\nrun,400,600,1010,10,10,10,1.5\n";
    let speed = report_on(table, &[]).config("table")["decode_tokens_per_s"].clone();
    assert_near(&speed, 100.0, 1e-9);
    // t(9) = 2.262, and the error of the log is 1.5 / 10 / 3.
    assert_near(&speed["high"], 100.0 * f64::exp(2.262 * 0.05), 0.01);
    assert_eq!(speed["over"], "stated_spread");
}

#[test]
fn totals_of_different_workloads_are_not_repeats() {
    let low = |rows| {
        report_on(&format!("covers,workload,rounds,accepted\n{rows}"), &[]).config("table")["tokens_per_round"]["low"].clone()
    };
    assert!(low("run,a,100,100\nrun,b,100,200\nrun,c,100,150\n").is_null());
    assert!(low("run,a,100,100\nrun,a,100,200\nrun,a,100,150\n").is_number());
}

#[test]
fn one_stalled_request_gives_no_astronomical_interval() {
    let rows: String = (0..12)
        .map(|it| format!("{it},100,150,{}\n", if it == 0 { 18.0 } else { 3.0 + f64::from(it) / 1000.0 }))
        .collect();
    let report = report_on(&format!("prompt,rounds,accepted,decode_s\n{rows}"), &[]);
    // Each request decodes 250 tokens, in 3 to 18 seconds.
    let speed = &report.config("table")["decode_tokens_per_s"];
    assert!(
        speed["low"].as_f64() > Some(250.0 / 18.0) && speed["high"].as_f64() < Some(3.0 * 250.0 / 3.0),
        "{speed}"
    );
}

#[test]
fn a_filter_does_not_halve_the_servers_rates() {
    let table = "workload,batch,rounds,accepted,output_tokens,ttft_s,duration_s\na,1,10,9,20,1,2\na,1,10,9,20,1,2\nb,8,10,9,20,5,2\n";
    assert!(
        report_on(&table.replace("b,8", "b,1"), &["--where", "workload=a"]).config("table")["serving"]["output_tokens_per_s"]
            .is_null()
    );
    assert_eq!(report_on(table, &["--group", "none"]).config("table")["serving"]["batch"], 1);
}

#[test]
fn a_length_limit_is_not_taken_for_a_stated_figure() {
    let table = "covers,rounds,accepted,max_length,mean_rate,max_tokens_per_round\nrun,400,600,2048,8,3.5\n";
    let spreads = report_on(table, &[]).config("table")["serving"]["spreads"].clone();
    assert_eq!(items(&spreads).len(), 1, "{spreads}");
    assert_near(&find(&spreads, &[("quantity", "tokens_per_round")])["max"], 3.5, 0.0);
}

#[test]
fn nor_does_a_filtered_export() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "workload,rounds,accepted,output_tokens,duration_s\na,10,9,20,2\nb,10,8,40,2\n");
    let rate = |flags: &[&str]| {
        sandbox.ok(&[&["export", "t.csv", "-o", "kept.csv"], flags].concat());
        sandbox.report(&["kept.csv"]).config("t")["serving"]["output_tokens_per_s"].as_f64()
    };
    assert_eq!(rate(&[]), Some((20.0 + 40.0) / 2.0));
    assert_eq!(rate(&["--where", "workload=a"]), None);
    assert_says(&sandbox.read("kept.csv"), "unfiltered_duration_s");
}

#[test]
fn a_time_of_minus_zero_is_the_shortest() {
    let rows = ["-0.000", "0.1", "0.2", "0.3"].map(|time| format!("10,20,{time}\n"));
    let report = report_on(&format!("rounds,accepted,ttft_s\n{}", rows.concat()), &[]);
    let spread = find(&report.json["configs"][0]["serving"]["spreads"], &[("quantity", "ttft_ms")]);
    assert_near(&spread["p50"], 200.0, 1e-9);
    assert_near(&spread["p99"], 300.0, 1e-9);
}
