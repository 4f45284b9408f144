//! `--along`: a numeric setting as an ordered axis.

use serde_json::{Value, json};

use crate::support::*;

const HEADER: &str = "prompt,depth,rounds,accepted,decode_s";

/// Twelve prompts that yield `level` tokens per round in all, in rounds of 25 ms. `cells` go before each row's own.
fn rows(cells: &str, level: f64) -> String {
    let row = |prompt: usize| {
        let wobble = [-1.0, 1.0][prompt % 2]
            * (10 * (prompt / 2) + (prompt / 2 * cells.len() + (level * 10.0) as usize) % 5) as f64;
        format!("{cells}p{prompt},4,200,{},5\n", (200.0 * (level - 1.0) + wobble).round())
    };
    (0..12).map(row).collect()
}

/// 50 tokens a second.
fn baseline(cells: &str) -> String {
    (0..12)
        .map(|prompt| format!("{cells}p{prompt},0,{},0,{}\n", 400 + prompt, f64::from(400 + prompt) / 50.0))
        .collect()
}

fn each(curve: &Value, key: &str) -> Value {
    items(&curve["points"]).iter().map(|point| point[key].clone()).collect()
}

fn checkpoints() -> String {
    fixture("cases/verdicts/checkpoints.csv")
}

#[test]
fn checkpoints_give_their_best_point_and_their_drop() {
    let report = report(&[&checkpoints(), "--along", "checkpoint"]);
    let [curve] = items(&report.json["along"]) else { panic!("{}", report.json["along"]) };
    assert_eq!(each(curve, "at"), Value::from_iter((1..=12).map(|step| 1000 * step)));
    let table = std::fs::read_to_string(checkpoints()).unwrap();
    for point in items(&curve["points"]) {
        let own = table.lines().filter(|line| line.starts_with(&format!("{},", point["at"])));
        let sum = |column| {
            own.clone().map(|line| line.split(',').nth(column).unwrap().parse::<f64>().unwrap()).sum::<f64>()
        };
        assert_near(&point["tokens_per_round"], 1.0 + sum(6) / sum(4), 1e-12);
    }
    assert_eq!(json!([curve["best"], curve["drops"], curve["levels_off"]]), json!([10_000, [11_000], 8000]));
    assert_covers(&curve["points"][10]["of_best"], 0.9);
    assert_says(&report.text, "* Tokens per round is highest around `checkpoint` 10,000");
    assert_says(&report.text, "8,000 and 9,000 are tied with it");
    assert_says(
        &report.text,
        "! Tokens per round drops at `checkpoint` 11,000: it goes from 3.15 at 10,000 to 2.84 at 11,000",
    );
    assert_says(&report.markdown, "figures/curve.svg");
}

#[test]
fn the_curve_survives_a_campaign_file_and_an_export() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["init", &checkpoints(), "--along", "checkpoint"]);
    sandbox.ok(&["export", "--campaign", "campaign.toml", "-o", "all.csv"]);
    let expected = report(&[&checkpoints(), "--along", "checkpoint"]).json["along"].clone();
    assert_eq!(
        sandbox.report(&["--campaign", "campaign.toml", "--resamples", "199"]).json["along"],
        expected
    );
    assert_eq!(sandbox.report(&["all.csv", "--along", "checkpoint"]).json["along"], expected);
}

#[test]
fn each_drafter_has_a_curve_over_the_one_baseline() {
    let levels = [("eagle,10,", 2.0), ("eagle,20,", 3.0), ("head,10,", 2.5), ("head,20,", 2.0)];
    let table = format!(
        "config,step,{HEADER}\n{}{}",
        baseline("off,,"),
        String::from_iter(levels.map(|it| rows(it.0, it.1)))
    );
    let report = report_on(&table, &["--along", "step"]);
    let [eagle, head] = ["eagle", "head"].map(|name| find(&report.json["along"], &[("series", name)]));
    assert_eq!(
        json!([eagle["best"], eagle["drops"], head["best"], head["drops"]]),
        json!([20, [], 10, [20]])
    );
    // 3 tokens in 25 ms, against 50 a second.
    assert_near(&eagle["points"][1]["speedup"], 2.4, 1e-9);
    assert_says(&report.text, "Tokens per round for `head` drops at `step` 20");
}

#[test]
fn a_baseline_that_ran_at_each_value_is_the_baseline_there() {
    for key in ["temperature", "min_p"] {
        let at =
            |value: &str, level| baseline(&format!("off,{value},")) + &rows(&format!("on,{value},"), level);
        let table = format!("config,{key},{HEADER}\n{}{}{}", at("0.5", 2.5), at("0", 3.0), at("1.0", 2.0));
        let curve = &report_on(&table, &["--along", key]).json["along"][0];
        assert_eq!(
            json!([each(curve, "at"), curve["drops"], curve["group"]]),
            json!([[0, 0.5, 1], [0.5, 1], null])
        );
        items(&each(curve, "speedup"))
            .iter()
            .zip([2.4, 2.0, 1.6])
            .for_each(|(found, gain)| assert_near(found, gain, 1e-9));
    }
}

#[test]
fn the_number_may_stand_in_the_names_of_files_or_configs() {
    let sandbox = Sandbox::new();
    for (step, level) in [("500", 2.0), ("1k", 3.0), ("1500", 2.5)] {
        sandbox.write(&format!("runs/eagle3-ckpt{step}.csv"), format!("{HEADER}\n{}", rows("", level)));
    }
    assert_says(&sandbox.report(&["runs"]).text, "`--along ckpt` draws the curve");
    let curve = &sandbox.report(&["runs", "--along", "ckpt"]).json["along"][0];
    assert_eq!(
        json!([each(curve, "at"), curve["best"], curve["series"]]),
        json!([[500, 1000, 1500], 1000, "eagle3"])
    );

    let table = format!("config,epoch,{HEADER}\n{}{}", rows("late,2,", 3.0), rows("early,1,", 2.0));
    assert_eq!(
        each(&report_on(&table, &["--along", "epoch"]).json["along"][0], "config"),
        json!(["early", "late"])
    );
}

#[test]
fn small_and_large_values_are_numbers_too() {
    for values in
        [["1e-05", "0.0001", "0.001"], ["1000000000", "2000000000", "30000000000"], ["-1", "0", "1"]]
    {
        let table = format!(
            "x,{HEADER}\n{}",
            String::from_iter(
                values.iter().zip([2.0, 3.0, 2.5]).map(|(x, level)| rows(&format!("{x},"), level))
            )
        );
        let curve = &report_on(&table, &["--along", "x"]).json["along"][0];
        assert_eq!(curve["best"].as_f64(), values[1].parse().ok(), "{values:?}");
    }
}

#[test]
fn speed_decides_where_drafts_differ_in_length() {
    let sandbox = Sandbox::new();
    sandbox.simulate("depths.csv", "--depths 0,1,3,16 --draft-cost 0.2 --prompts 12");
    let curve = &sandbox.report(&["depths.csv", "--along", "depth"]).json["along"][0];
    assert_eq!(
        json!([curve["metric"], curve["best"], curve["drops"]]),
        json!(["decode_tokens_per_s", 3, [16]])
    );
}

#[test]
fn a_curve_is_suggested_only_where_one_number_varies() {
    assert_says(&report(&[&checkpoints()]).text, "`--along checkpoint` draws the curve");
    let table = |header: &str, cells: [&str; 3]| {
        format!("{header},{HEADER}\n{}", String::from_iter(cells.map(|it| rows(it, 2.0))))
    };
    let others = [
        table("step,lr", ["1,0.1,", "2,0.2,", "3,0.3,"]),
        table("seed", ["1,", "2,", "3,"]),
        table("config", ["run1,", "run2,", "run3,"]),
    ];
    for table in others {
        assert!(!report_on(&table, &[]).text.contains("--along"), "{table}");
    }
    assert!(!report(&[&fixture("example.csv")]).text.contains("--along"));
}

#[test]
fn what_gives_no_curve_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        format!("step,{HEADER}\n{}{}{}", rows("1,", 2.0), rows("2,", 2.0), rows("final,", 2.0)),
    );
    let refusal = |flags: &[&str]| sandbox.refused(&[&["report", "t.csv"], flags].concat());
    assert_says(&refusal(&["--along", "step"]), "`final` in `t.csv` line 26 is not a number");
    assert_says(&refusal(&["--along", "stp"]), "the input has no column or tag `stp`");
    assert_says(&refusal(&["--along", "step", "--where", "step=1"]), "a curve takes two configs");
    let kept = sandbox.report(&["t.csv", "--along", "step", "--where", "step!=final"]);
    assert_eq!(each(&kept.json["along"][0], "at"), json!([1, 2]));
}

fn steps(levels: &[f64]) -> String {
    let rows = levels.iter().zip(1..).map(|(&level, step)| rows(&format!("on,{step},"), level));
    format!("config,step,{HEADER}\n{}", String::from_iter(rows))
}

#[test]
fn numbers_in_names_are_read_whole_or_refused() {
    let report = |names: [&str; 3]| {
        let sandbox = Sandbox::new();
        for (name, level) in names.iter().zip([2.0, 3.0, 2.5]) {
            sandbox.write(&format!("runs/head_x{name}.csv"), format!("{HEADER}\n{}", rows("", level)));
        }
        sandbox.run(&["report", "runs", "--along", "x", "--print", "json", "--resamples", "99"])
    };
    let cases = [
        (["1e-5", "2.5e-4", "1e-3"], json!([1e-5, 2.5e-4, 1e-3])),
        (["0p0", "0p5", "1p0"], json!([0, 0.5, 1])),
        (["500k", "1M", "1B"], json!([500_000, 1_000_000, 1_000_000_000])),
    ];
    for (names, places) in cases {
        let json: Value = serde_json::from_str(&report(names).stdout).unwrap();
        assert_eq!(each(&json["along"][0], "at"), places);
    }
    assert_says(&report(["0_0", "0_5", "1_0"]).stderr, "is not a number such as");
}

#[test]
fn two_spellings_of_a_value_are_one_point() {
    let table = format!("x,{HEADER}\n{}{}{}", rows("0.1,", 2.0), rows("0.10,", 2.0), rows("1k,", 3.0));
    assert_eq!(
        each(&report_on(&table, &["--along", "x"]).json["along"][0], "config"),
        json!(["x 0.1", "x 1000"])
    );
}

#[test]
fn a_config_on_no_curve_is_named_on_the_first_screen() {
    let report = report_on(&(steps(&[2.0, 2.5]) + &rows("final,,", 3.5)), &["--along", "step"]);
    assert_says(&report.text, "! 1 config is on no curve: `final` (3.50 tokens per round)");
    let rates = report_on("step,acceptance_rate\n1,0.5\n2,0.6\n", &["--along", "step"]);
    assert_says(&rates.text, "A curve needs tokens per round or a speed");
}

#[test]
fn different_ways_to_draft_are_never_joined() {
    let table = format!("config,step,{HEADER}\n{}{}", rows("eagle,1,", 3.0), rows("ngram,2,", 2.0));
    assert_says(
        &Sandbox::new().write("t.csv", table).refused(&["report", "t.csv", "--along", "step"]),
        "a curve takes two configs",
    );
}

#[test]
fn speed_decides_where_the_most_tokens_per_round_are_slower() {
    let table = steps(&[2.5]) + &rows("on,2,", 3.0).replace(",5\n", ",15\n") + &baseline("off,,");
    let curve = &report_on(&table, &["--along", "step"]).json["along"][0];
    assert_eq!(json!([curve["metric"], curve["best"]]), json!(["decode_tokens_per_s", 1]));
    let all_slow = steps(&[2.0, 2.5]).replace(",5\n", ",20\n") + &baseline("off,,");
    // 2.5 tokens in 100 ms, against 50 a second.
    assert_says(
        &report_on(&all_slow, &["--along", "step"]).text,
        "speculation is slower than the baseline: its speed-up there is 0.50×",
    );
}

#[test]
fn a_point_with_too_few_prompts_hides_no_drop() {
    let few = String::from_iter(rows("on,1.5,", 4.0).split_inclusive('\n').take(2));
    let report = report_on(&(steps(&[3.0, 2.0]) + &few), &["--along", "step"]);
    let curve = &report.json["along"][0];
    assert_eq!(
        json!([curve["best"], curve["drops"], each(curve, "tied_for_best")]),
        json!([1, [2], [true, false, false]])
    );
    assert_says(&report.text, "Too few prompts ran at 1.5");
}

#[test]
fn other_workloads_are_no_drop() {
    let table = format!(
        "step,workload,{HEADER}\n{}{}",
        rows("1,code,", 3.0),
        rows("2,chat,", 2.0).replace(",p", ",q")
    );
    let report = report_on(&table, &["--along", "step"]);
    assert_eq!(report.json["along"][0]["drops"], json!([]));
    assert_says(&report.text, "The values did not all run the same prompts");
}

#[test]
fn a_steady_fall_is_given_whole_and_a_dip_with_its_recovery() {
    let text = |levels: &[f64]| report_on(&steps(levels), &["--along", "step"]).text;
    assert_says(
        &text(&[3.0, 2.7, 2.4, 2.1]),
        "falls after `step` 1: it goes from 3.00 at 1 to 2.10 at 4 (−30.0%",
    );
    let mut long = [3.0; 30];
    long[16] = 2.0;
    let dip = text(&long);
    ["17 ▼ drop", "It has recovered by 18", "of 30 points"].iter().for_each(|words| assert_says(&dip, words));
}
