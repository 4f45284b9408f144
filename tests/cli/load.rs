//! Load as an axis, throughput, and the baseline behind each speed-up.

use serde_json::{Value, json};

use crate::support::*;

const RUNS: &str = "covers,config,drafter,depth,batch,request_rate,rounds,accepted,output_tokens,decode_s,\
                    requests,request_throughput,output_throughput,mean_ttft_ms\n";

/// One run's total: 10,000 requests that decode 100 tokens each. `load` is the concurrency and the request rate.
fn run(depth: u32, load: &str, speed: f64, throughput: f64) -> String {
    let (name, counts) = match depth {
        0 => ("plain,".into(), "0,0"),
        _ => (format!("k{depth},head"), "600000,400000"),
    };
    let (seconds, served, wait) = (1e6 / speed, throughput / 100.0, 500 * (1 + depth));
    format!("run,{name},{depth},{load},{counts},1010000,{seconds},10000,{served},{throughput},{wait}\n")
}

/// Depth 4 is best alone, depth 2 with 8 users, and at 64 both decode faster but deliver less.
fn sweep() -> String {
    let runs = [
        (1, [(50.0, 50.0), (80.0, 78.0), (100.0, 96.0)]),
        (8, [(40.0, 320.0), (60.0, 480.0), (50.0, 400.0)]),
        (32, [(30.0, 900.0), (31.0, 918.0), (30.0, 900.0)]),
        (64, [(20.0, 1000.0), (25.0, 800.0), (32.0, 600.0)]),
    ];
    let rows = runs.iter().flat_map(|(users, arms)| {
        arms.iter().zip([0, 2, 4]).map(move |(arm, depth)| run(depth, &format!("{users},"), arm.0, arm.1))
    });
    RUNS.to_owned() + &String::from_iter(rows)
}

fn column(list: &Value, key: &str) -> Value {
    items(list).iter().map(|item| item[key].clone()).collect()
}

#[test]
fn a_curve_has_the_best_depth_at_each_load_and_where_it_turns() {
    let report = report_on(&sweep(), &[]);
    let [curve] = items(&report.json["load_curves"]) else { panic!("not one curve") };
    assert_eq!([&curve["drafter"], &curve["axis"]], ["head", "concurrency"]);
    // At 32 users 918 / 900 is inside the 6% allowed for noise, so it neither pays nor loses.
    assert_eq!([&curve["pays_up_to"], &curve["loses_from"]], [8, 64]);
    let points = &curve["points"];
    assert_eq!(column(points, "load"), json!([1, 8, 32, 64]));
    assert_eq!(column(points, "metric"), json!(["speed", "throughput", "throughput", "throughput"]));
    assert_eq!(column(points, "best_depth"), json!([4, 2, 2, 2]));
    assert_eq!(column(points, "tied_depths"), json!([[], [], [4], []]));
    for (point, speedup) in items(points).iter().zip([100.0 / 50.0, 480.0 / 320.0, 1.02, 0.8]) {
        assert_near(&point["speedup"], speedup, 1e-9);
    }
    assert_says(&report.answers(), "Speculation pays up to 8 users, and costs throughput at 64 users");
    assert_says(&report.answers(), "Draft less deep as load rises: the best depth falls from 4");
}

#[test]
fn throughput_advises_where_speed_would_mislead() {
    let report = report_on(&sweep(), &["--where", "batch=64"]);
    let config = report.config("k4");
    assert_near(&config["speedup"], 32.0 / 20.0, 1e-9);
    assert_near(&config["throughput"], 600.0, 1e-9);
    assert_near(&config["throughput_speedup"], 0.6, 1e-9);
    assert_eq!([&config["label"], &config["baseline_config"]], ["head, depth 4", "plain"]);
    assert_eq!(config["settings"], json!({"batch": "64", "depth": "4", "drafter": "head"}));
    assert_eq!(report.json["depth_advice"][0]["best_depth"], 0);
    assert_says(&report.answers(), "Switch `head` off");
    let finding = report.finding("queueing");
    assert_eq!(finding["count"], 2);
    assert_says(finding["message"].as_str().unwrap(), "after 2.5 s against 500 ms");
}

#[test]
fn a_rate_that_the_server_keeps_up_with_is_judged_by_speed() {
    // A request is 100 tokens, so the baseline serves 100%, 85% and 75% of the first three rates.
    let rates = [("2", 200.0, 200.0), ("4", 340.0, 400.0), ("8", 600.0, 800.0), ("inf", 1000.0, 800.0)];
    let rows = rates.map(|(rate, plain, drafting)| {
        run(0, &format!(",{rate}"), 40.0, plain) + &run(2, &format!(",{rate}"), 60.0, drafting)
    });
    let report = report_on(&(RUNS.to_owned() + &rows.concat()), &[]);
    let curve = &report.json["load_curves"][0];
    assert_eq!(column(&curve["points"], "metric"), json!(["speed", "speed", "throughput", "throughput"]));
    assert_eq!([&curve["axis"], &curve["loses_from"]], ["request_rate", "inf"]);
    assert_eq!(curve["pays_up_to"], 8);
}

#[test]
fn throughput_gates_with_an_allowance_for_one_run_and_an_interval_for_three() {
    let gate = |base: &[f64], candidate: &[f64]| {
        let sandbox = Sandbox::new();
        for (name, runs) in [("a", base), ("b", candidate)] {
            let rows = String::from_iter(runs.iter().map(|&it| run(2, "8,", 50.0, it)));
            sandbox.write(&format!("{name}.csv"), RUNS.to_owned() + &rows.replace("k2", name));
        }
        let flags = ["--metric", "throughput", "--gate", "2%", "--print", "json"];
        let outcome = sandbox.run(&[&["compare", "a.csv", "b.csv"], &flags[..]].concat());
        let json: Value = serde_json::from_str(&outcome.stdout).unwrap();
        assert_says(json["command"].as_str().unwrap(), "--metric throughput");
        (outcome.code, find(&json["comparisons"], &[("metric", "throughput")]).clone())
    };
    let (code, lone) = gate(&[1000.0], &[950.0]);
    assert_eq!(code, 3);
    let assumed = 1.96 * 0.6 * f64::sqrt(2.0 / 10_000.0);
    assert_near(&lone["judged"]["high"], 0.95 * assumed.hypot(0.06).exp(), 1e-5);
    assert_eq!(gate(&[1000.0], &[900.0]).0, 1);
    // Each arm varies by 0.1%, and Student's t with 4 degrees of freedom is 2.776.
    let (code, repeated) = gate(&[999.0, 1000.0, 1001.0], &[949.05, 950.0, 950.95]);
    assert_eq!((code, &repeated["run_noise"]), (1, &Value::Null));
    assert_near(&repeated["ratio"]["high"], 0.95 * f64::exp(2.776 * 0.001 * f64::sqrt(2.0 / 3.0)), 1e-5);
}

#[test]
fn a_gate_against_a_baseline_under_load_goes_by_throughput() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", RUNS.to_owned() + &run(0, "64,", 20.0, 1000.0) + &run(4, "64,", 32.0, 600.0));
    let outcome = sandbox.run(&["compare", "t.csv", "--base", "plain", "--gate", "2%"]);
    assert_eq!(outcome.code, 1);
    assert_says(&outcome.stdout, "40.0% fewer server tokens per second");
}

#[test]
fn of_several_baselines_only_the_named_one_divides() {
    let arms = [("slow", "0,0,0", 10.0), ("quick", "0,0,0", 4.0), ("k2", "2,50,50", 2.0)];
    let rows = arms.iter().flat_map(|(name, counts, seconds)| {
        (0..12).map(move |it| format!("{name},p{it},{},{counts},101,{seconds}\n", 100 << (it / 6)))
    });
    let header = "config,prompt,prompt_tokens,depth,rounds,accepted,output_tokens,decode_s\n";
    let table = header.to_owned() + &String::from_iter(rows);
    let open = report_on(&table, &[]);
    assert!(open.config("k2")["speedup"].is_null() && open.config("k2")["baseline_config"].is_null());
    assert!(items(&open.json["comparisons"]).is_empty() && open.json["length_ranges"][0]["speed"].is_null());
    assert_says(open.finding("ambiguous_baseline")["message"].as_str().unwrap(), "`--base ");
    for (base, speedup) in [("slow", 10.0 / 2.0), ("quick", 4.0 / 2.0)] {
        let named = report_on(&table, &["--base", base]);
        assert!(!named.has_finding("ambiguous_baseline"));
        assert_near(&named.config("k2")["speedup"], speedup, 1e-9);
        assert_near(&named.json["length_ranges"][0]["speed"]["speedup"], speedup, 1e-9);
        assert_eq!(named.json["depth_advice"][0]["depths"][0]["config"], base);
        assert_says(&named.text, &format!("Speed-ups are over `{base}`"));
    }
}

/// Two models at depths 0, 2 and 4. Each has the seconds of a `code` request and of a `chat` request.
fn models() -> String {
    let arms =
        [("big", [(8.0, 8.0), (4.0, 4.0), (2.0, 5.0)]), ("small", [(2.0, 2.0), (1.6, 1.6), (2.5, 2.5)])];
    let mut table =
        "model,config,drafter,prompt,workload,depth,rounds,accepted,output_tokens,decode_s\n".to_owned();
    for (model, times) in arms {
        for (depth, (code, chat)) in [0, 2, 4].into_iter().zip(times) {
            let counts = if depth == 0 { "0,0" } else { "50,50" };
            for (prompt, (workload, seconds)) in [("code", code), ("chat", chat)].repeat(5).iter().enumerate()
            {
                table += &format!(
                    "{model},{model}{depth},head,p{prompt},{workload},{depth},{counts},101,{seconds}\n"
                );
            }
        }
    }
    table
}

#[test]
fn each_condition_is_over_its_own_baseline() {
    let report = report_on(&models(), &[]);
    let [big, small] = ["big", "small"].map(|it| find(&report.json["best_depths"], &[("group", it)]));
    assert_near(&big["speedup"], 16.0 / 7.0, 1e-9);
    assert_eq!(column(&big["by_workload"], "workload"), json!(["chat", "code"]));
    assert_eq!(column(&big["by_workload"], "best_depth"), json!([2, 4]));
    assert_near(&small["speedup"], 2.0 / 1.6, 1e-9);
    assert_eq!([&small["best_depth"], &small["loses_from_depth"]], [2, 4]);
    assert_says(&report.markdown, "The best speed-up runs from 1.25×");
}

#[test]
fn configs_of_different_conditions_have_no_winner() {
    let report = report_on(&models(), &["--group", "none", "--where", "depth=2"]);
    assert_says(&report.text, "No winner can be named: ");
    let pooled = report_on(&models(), &["--group", "none"]);
    assert!(items(&pooled.json["depth_advice"]).is_empty());
    assert_says(&pooled.text, "No winner can be named: ");
}

#[test]
fn a_simulated_sweep_gives_back_its_truth() {
    let sandbox = Sandbox::new();
    let truth = "--alpha 0.75 --spread 0 --decay 0 --length-effect 0 --workloads a --reasoning-tokens 0";
    sandbox.simulate("t.csv", &format!("{truth} --answer-tokens 1000 --depths 0,2 --loads 1,11,501"));
    let curve = &sandbox.report(&["t.csv"]).json["load_curves"][0];
    // A round yields 1 + 0.75 + 0.75² tokens. It costs 1.24 steps, and 0.02 for each token of another user.
    for (point, others) in items(&curve["points"]).iter().zip([0.0, 10.0, 500.0]) {
        let truth = 2.3125 * (1.0 + 0.02 * others) / (1.24 + 0.06 * others);
        assert_near(&point["speedup"], truth, 0.02 * truth);
    }
    assert_eq!([&curve["pays_up_to"], &curve["loses_from"]], [11, 501]);
    assert_says(&sandbox.refused(&["simulate", "--loads", "0,4"]), "--loads must rise from 1 up");
}

#[test]
fn many_loads_give_few_figures() {
    let figures = |loads: u32| {
        let rows =
            (1..=loads).flat_map(|users| [0, 2, 4].map(|it| run(it, &format!("{users},"), 50.0, 90.0)));
        let report = report_on(&(RUNS.to_owned() + &String::from_iter(rows)), &[]);
        assert_says(&report.markdown, &format!("shows 6 of {loads} groups"));
        report.markdown.matches("](figures/").count()
    };
    assert_eq!(figures(8), figures(40));
}
