//! Effects planted in generated data come back, and confounded ones are refused.

use std::fmt::Write;

use crate::support::*;

#[test]
fn planted_effects_come_back_with_their_sign_and_size() {
    for (length, segment, depth, verdicts) in
        [(-0.2, 0.5, -0.05, ["falls", "rises", "falls"]), (0.15, -0.4, 0.06, ["rises", "falls", "rises"])]
    {
        let flags = format!(
            "--prompts 120 --decay 0 --length-effect {length} --segment-effect {segment} --depth-effect {depth}"
        );
        let report = Sandbox::new().simulate("sim.csv", &flags).report(&["sim.csv"]);
        let terms = [("prompt_tokens", length, 0.04), ("segment", segment, 0.04), ("depth", depth, 0.01)];
        for ((term, truth, tolerance), verdict) in terms.into_iter().zip(verdicts) {
            assert_eq!(report.effect(term)["verdict"], verdict, "{term}");
            assert_near(&report.effect(term)["estimate"], truth, tolerance);
        }
    }
}

#[test]
fn no_effect_is_flat_with_many_prompts_and_cannot_tell_with_few() {
    let verdict = |prompts: u32| {
        let flags = format!("--prompts {prompts} --depths 4 --length-effect 0");
        Sandbox::new().simulate("sim.csv", &flags).report(&["sim.csv"]).effect("prompt_tokens")["verdict"]
            .clone()
    };
    assert_eq!(verdict(1500), "flat");
    assert_eq!(verdict(14), "cannot_tell");
}

/// Counts from arithmetic, not from the simulator: 10,000 rounds at depth 2 keep α + α² each.
#[test]
fn a_slope_worked_out_by_hand_is_found() {
    let mut table = String::from("prompt,prompt_tokens,rounds,drafted,accepted\n");
    for prompt in 0..24 {
        let doublings = prompt / 2;
        let logit = 2.0 - 0.25 * f64::from(doublings) + [0.1, -0.1][prompt as usize % 2];
        let alpha = 1.0 / (1.0 + f64::exp(-logit));
        writeln!(table, "p{prompt},{},10000,20000,{:.0}", 16 << doublings, 1e4 * (alpha + alpha * alpha))
            .unwrap();
    }
    assert_near(&report_on(&table, &[]).effect("prompt_tokens")["estimate"], -0.25, 0.001);
}

#[test]
fn length_that_goes_with_the_workload_is_refused() {
    let sandbox = Sandbox::new();
    let flags = "--depths 4 --length-effect 0 --reasoning-tokens 0";
    let short = sandbox
        .simulate("a.csv", &format!("{flags} --workloads chat --alpha 0.8 --prompt-tokens 100-120"))
        .read("a.csv");
    let long = sandbox
        .simulate("b.csv", &format!("{flags} --workloads rag --alpha 0.5 --prompt-tokens 9000-11000"))
        .read("b.csv");
    let table = short + &long.split_once('\n').unwrap().1.replace(",p", ",q");
    let report = report_on(&table, &[]);
    let effect = report.effect("prompt_tokens");
    assert_eq!(effect["verdict"], "cannot_tell");
    assert!(effect["estimate"].is_null());
    assert_says(effect["reason"].as_str().unwrap(), "is correlated with the workload");
    assert_says(effect["remedy"].as_str().unwrap(), "one workload");
}

#[test]
fn a_baseline_does_not_make_acceptance_rise_with_depth() {
    let report = Sandbox::new().simulate("sim.csv", "--depths 0,4").report(&["sim.csv"]);
    assert_eq!(report.effect("depth")["verdict"], "no_data");
}

#[test]
fn saturated_requests_are_flagged_and_kept() {
    let report = report_on("prompt,rounds,drafted,accepted\na,10,40,39\nb,10,40,36\nc,20,80,25\n", &[]);
    let config = report.config("table");
    assert_eq!(report.finding("saturated")["count"], 1, "36 of 40 is not over 90%");
    assert_near(&config["tokens_per_round"], 1.0 + 100.0 / 40.0, 1e-12);
    assert_near(&config["saturated"]["tokens_per_round_without"], 1.0 + 61.0 / 30.0, 1e-12);
    assert!(config["tokens_per_round"]["low"].is_null(), "three prompts give no interval");
}

#[test]
fn repeats_of_a_prompt_do_not_narrow_the_interval() {
    let rows = "a,100,300,150\nb,100,300,200\nc,100,300,120\nd,100,300,180\ne,100,300,90\nf,100,300,160\n";
    let low = |times| {
        let report = report_on(&format!("prompt,rounds,drafted,accepted\n{}", rows.repeat(times)), &[]);
        report.config("table")["tokens_per_round"]["low"].clone()
    };
    assert_near(&low(20), low(1).as_f64().unwrap(), 0.005);
}

#[test]
fn more_reasoning_in_longer_prompts_is_no_effect_of_length() {
    let mut table = String::from("prompt,request,prompt_tokens,segment,rounds,drafted,accepted\n");
    for prompt in 0..24u32 {
        let (length, reasoning, extra) = (64 << (prompt / 3), 100 + 100 * (prompt / 3), prompt % 3);
        for (segment, rounds, accepted) in
            [("reasoning", reasoning, 100 + extra), ("answer", 900 - reasoning, 200 + extra)]
        {
            writeln!(
                table,
                "p{prompt},r{prompt},{length},{segment},{rounds},{},{}",
                3 * rounds,
                rounds * accepted / 100
            )
            .unwrap();
        }
    }
    assert_eq!(report_on(&table, &[]).effect("prompt_tokens")["verdict"], "flat");
}

#[test]
fn a_few_ids_at_a_second_length_do_not_displace_the_other_prompts() {
    let row = |prompt: u32, length: u32| {
        format!("p{prompt},{length},1000,3000,{}\n", 2400 - 100 * length.ilog2() + prompt % 7)
    };
    let rows = (0..40)
        .map(|prompt| row(prompt, 64 << (prompt % 8)))
        .chain((0..5).map(|prompt| row(prompt, 100 << prompt)));
    let report =
        report_on(&format!("prompt,prompt_tokens,rounds,drafted,accepted\n{}", String::from_iter(rows)), &[]);
    assert_eq!(report.effect("prompt_tokens")["estimate"]["units"], 40);
}

#[test]
fn simulate_takes_shares_as_percentages_too() {
    let table = |[alpha, cost, noise]: [&str; 3]| {
        Sandbox::new().ok(&[
            "simulate",
            "--prompts=5",
            "--alpha",
            alpha,
            "--draft-cost",
            cost,
            "--run-noise",
            noise,
        ])
    };
    assert_eq!(table(["70%", "20%", "3%"]), table(["0.7", "0.2", "0.03"]));
}
