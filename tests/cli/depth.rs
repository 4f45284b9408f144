//! Other depths, and which to run.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::*;

const V100: &str = "llama-cpp/v100-depth-sweep/all_records.csv";

fn point(config: &Value, depth: u64) -> &Value {
    items(&config["depth_curve"]).iter().find(|point| point["depth"] == depth).unwrap()
}

#[track_caller]
fn assert_within(projected: &Value, truth: f64, share: f64) {
    assert_near(&projected["tokens_per_round"], truth, share * truth);
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn depths_2_and_6_predict_the_real_sweep_within_3_percent() {
    let (all, two) = (report(&[&corpus(V100)]), report(&[&corpus(V100), "--where", "depth=2,6"]));
    for model in ["dense", "moe"] {
        let group = format!("{model} / main_sweep_nonthinking_greedy");
        let config = |report: &Report, depth| {
            find(&report.json["configs"], &[("group", &group), ("name", &format!("n{depth}"))]).clone()
        };
        for depth in [1, 3, 4, 8] {
            let projected = point(&config(&two, 6), depth).clone();
            assert_eq!(projected["measured"], false);
            assert_within(
                &projected,
                config(&all, depth)["tokens_per_round"]["value"].as_f64().unwrap(),
                0.03,
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_real_sweep_advises_4_for_dense_2_for_moe_and_off_for_the_control() {
    let report = report(&[&corpus(V100)]);
    let groups = [
        "dense / main_sweep_nonthinking_greedy",
        "moe / main_sweep_nonthinking_greedy",
        "fd / fast_dense_control_nonthinking_greedy_singleGPU",
    ];
    for (group, best) in groups.into_iter().zip([4, 2, 0]) {
        assert_eq!(find(&report.json["depth_advice"], &[("group", group)])["best_depth"], best, "{group}");
    }
}

/// Rounds, accepted tokens and counts by position, by replaying where the drafter agreed with the target.
fn replay(matches: &[u64], depth: usize) -> (u64, u64, Vec<u64>) {
    let (mut at, mut rounds, mut positions) = (1, 0, vec![0; depth]);
    while at < matches.len() {
        let kept = matches[at..].iter().take(depth).take_while(|&&it| it == 1).count();
        positions[..kept].iter_mut().for_each(|count| *count += 1);
        (at, rounds) = (at + kept + 1, rounds + 1);
    }
    (rounds, positions.iter().sum(), positions)
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn one_depth_predicts_real_agreement_within_2_percent() {
    let lines = std::fs::read_to_string(corpus("agreement/smollm2.jsonl")).unwrap();
    let matches = |line| {
        serde_json::from_value::<Vec<u64>>(serde_json::from_str::<Value>(line).unwrap()["match"].take())
            .unwrap()
    };
    let prompts: Vec<_> = lines.lines().map(matches).collect();
    let truth = |depth| {
        let (rounds, accepted) =
            prompts.iter().map(|it| replay(it, depth)).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        1.0 + accepted as f64 / rounds as f64
    };
    for depth in [1, 2, 3, 4, 5, 6, 8] {
        let row = |(id, matches): (usize, &Vec<u64>)| {
            let (rounds, accepted, positions) = replay(matches, depth);
            format!(
                "{}\n",
                json!({"prompt": id, "depth": depth, "rounds": rounds, "accepted": accepted, "per_position": positions})
            )
        };
        let report = report_on(&prompts.iter().enumerate().map(row).collect::<String>(), &[]);
        (1..=2 * depth)
            .for_each(|other| assert_within(point(report.config("table"), other as u64), truth(other), 0.02));
    }
}

#[test]
fn a_planted_decay_is_found_from_depths_and_from_positions() {
    for (depths, from) in [("2,6", "depths"), ("6", "positions")] {
        let report = Sandbox::new()
            .simulate(
                "sim.csv",
                &format!("--depths {depths} --decay 0.3 --reasoning-tokens 0 --answer-tokens 2000"),
            )
            .report(&["sim.csv"]);
        let decay = &report.config("sim-k6")["decay"];
        assert_eq!(decay["source"], from);
        assert_near(&decay["per_position"], 0.3, 0.02);
    }
}

#[test]
fn totals_at_one_depth_give_limits_and_no_advice() {
    let report = report_on("rounds,drafted,accepted\n1000,2000,1440\n", &[]);
    let config = report.config("table");
    // 1.44 = 0.8 + 0.8².
    assert_within(point(config, 4), (1.0 - 0.8f64.powi(5)) / 0.2, 0.001);
    assert_eq!([&point(config, 1)["bound"], &point(config, 4)["bound"]], ["at_least", "at_most"]);
    assert_eq!(report.json["depth_advice"], json!([]));
    assert_says(&report.text, "Cannot tell whether another depth would be faster");
}

#[test]
fn a_costly_drafter_is_switched_off() {
    let report = Sandbox::new().simulate("sim.csv", "--alpha 0.4 --draft-cost 0.9").report(&["sim.csv"]);
    let advice = &report.json["depth_advice"][0];
    assert_eq!(advice["best_depth"], 0);
    assert_near(&advice["depths"][1]["break_even"], 1.0 + 2.0 * 0.9, 0.03);
    assert_says(&report.answers(), "Switch `sim` off");
}

#[test]
fn a_faster_looking_depth_between_two_measured_is_named() {
    let report = Sandbox::new().simulate("sim.csv", "--depths 0,1,8").report(&["sim.csv"]);
    assert!((3..=5).contains(&report.json["depth_advice"][0]["next_depth"].as_u64().unwrap()));
}

/// llama.cpp#22673: the rate favours depth 1, tokens per round 4, and speed 2.
#[test]
fn situation_8_advises_by_speed_and_lists_near_ties() {
    let table = "depth,acceptance_rate,decode_tokens_per_s\n0,,22.92\n1,88.4%,27.58\n2,81.5%,29.39\n3,71.3%,27.78\n4,64.2%,26.09\n";
    let report = report_on(table, &[]);
    let advice = &report.json["depth_advice"][0];
    assert_eq!(
        [&advice["best_depth"], &advice["tied_depths"], &advice["provisional"]],
        [&json!(2), &json!([1, 3]), &json!(true)]
    );
    assert_says(&report.answers(), "Draft 2 tokens (provisional): that gives 1.28×");
    assert_says(&report.markdown, "this hardware and load");
}

/// vllm#20780: tokens per round 20 to 30% higher, and only 5% faster.
#[test]
fn situation_9_compares_each_drafter_at_its_best_depth() {
    let mut table = String::from("config,depth,tokens_per_round,tpot_ms\nplain,0,,7.07\n");
    let drafters = [
        ("eagle1", [2.10, 2.29, 2.39, 2.43, 2.45, 2.47], [4.37, 4.29, 4.48, 4.71, 4.94, 5.20]),
        ("eagle3", [2.36, 2.79, 3.08, 3.32, 3.46, 3.54], [4.32, 4.09, 4.05, 4.13, 4.20, 4.29]),
    ];
    for (name, tokens, tpots) in drafters {
        (2..).zip(tokens).zip(tpots).for_each(|((depth, tokens), tpot)| {
            writeln!(table, "{name}-k{depth},{depth},{tokens},{tpot}").unwrap()
        });
    }
    let report = report_on(&table, &[]);
    let best = |drafter| find(&report.json["depth_advice"], &[("drafter", drafter)])["best_depth"].clone();
    assert_eq!([best("eagle1-k*"), best("eagle3-k*")], [3, 4]);
    assert_near(&report.config("eagle1-k3")["round_ms"], 9.8, 0.05);
    assert_near(&report.config("eagle3-k3")["round_ms"], 11.4, 0.05);
    assert_says(&report.markdown, "only if both came from the same run");
}

/// vllm#48892: one deep run, against 1.83 measured at depth 1.
#[test]
fn situation_10_labels_projections_and_prefers_a_measured_depth() {
    let deep = "config,depth,rounds,accepted,per_position\nk8,8,11043,38611,8411;6800;5660;4686;4020;3417;3006;2611\n";
    let report = report_on(deep, &[]);
    let config = report.config("k8");
    assert_eq!(point(config, 1)["measured"], false);
    assert_near(&config["positions"][0]["conditional"], 0.76, 0.005);
    assert_near(&config["positions"][7]["conditional"], 0.87, 0.005);
    ["projected from 8", "from 76% to 87%", "only an approximation"]
        .into_iter()
        .for_each(|words| assert_says(&report.markdown, words));

    let both = report_on(&format!("{deep}k1,1,26407,22021,22021\n"), &[]);
    assert_eq!(point(both.config("k8"), 1)["measured"], true);
    assert_within(point(both.config("k8"), 1), 1.8339, 1e-4);
}

/// In this campaign the easy prompts ran more often, so pooled and paired figures differ by 7%.
#[test]
fn projections_lie_on_the_measured_curve_and_levels_in_their_range() {
    let report = report(&[&fixture("campaign")]);
    let advice = find(&report.json["depth_advice"], &[("group", "batch 1"), ("drafter", "mtp-k*")]);
    let speedup = |depth: usize| advice["depths"][depth - 1]["speedup"]["value"].as_f64().unwrap();
    assert!(speedup(2) < speedup(3) && speedup(3) < speedup(4) && speedup(5) < speedup(4), "{advice:#}");
    for later in items(&report.json["later_tokens"]) {
        let depth: f64 = later["config"].as_str().unwrap().rsplit('k').next().unwrap().parse().unwrap();
        assert!(
            later["earlier"]["low"].as_f64() >= Some(1.0)
                && later["earlier"]["high"].as_f64() <= Some(depth + 1.0)
        );
    }
}
