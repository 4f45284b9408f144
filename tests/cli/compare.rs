//! `compare` and its gate.

use serde_json::{Value, json};

use crate::support::*;

/// A request of a table: prompt, rounds, accepted.
type Request = (u32, u32, u32);

/// Prompts from 1.5 to about 3.5 tokens per round, at depth 4.
fn prompts(count: u32) -> Vec<Request> {
    (0..count).map(|prompt| (prompt, 100 + prompt % 7, 50 + prompt * 37 % 200)).collect()
}

/// Each round takes `round_ms`, give or take 1%.
fn table(requests: &[Request], depth: u32, round_ms: f64) -> String {
    let row = |&(prompt, rounds, accepted): &Request| {
        let seconds =
            f64::from(rounds) * round_ms / 1000.0 * (1.0 + 0.01 * f64::from(prompt * depth + accepted).sin());
        format!("p{prompt},{},{depth},{rounds},{accepted},{seconds}\n", ["code", "chat"][prompt as usize % 2])
    };
    format!("prompt,workload,depth,rounds,accepted,decode_s\n{}", String::from_iter(requests.iter().map(row)))
}

/// Tokens per round times `factor`, with a little noise.
fn scaled(requests: &[Request], factor: f64) -> Vec<Request> {
    let scale = |&(prompt, rounds, accepted): &Request| {
        (prompt, rounds, (f64::from(rounds + accepted) * factor).round() as u32 - rounds + prompt % 3 - 1)
    };
    requests.iter().map(scale).collect()
}

fn compare(base: &str, candidate: &str, flags: &[&str]) -> (i32, Report) {
    let sandbox = Sandbox::new();
    sandbox.write("main.csv", base).write("pr.csv", candidate);
    let outcome = sandbox.run(&[&["compare", "main.csv", "pr.csv", "-o", "out"], flags].concat());
    assert_ne!(outcome.code, 2, "{}", outcome.stderr);
    (outcome.code, sandbox.written(&outcome.stdout))
}

fn gate(candidate: &[Request]) -> (i32, Report) {
    compare(&table(&prompts(40), 4, 20.0), &table(candidate, 4, 20.0), &["--gate", "2%"])
}

fn by<'a>(report: &'a Report, metric: &str) -> &'a Value {
    find(&report.json["comparisons"], &[("metric", metric)])
}

#[test]
fn identical_greedy_runs_pass_however_few_and_without_ids() {
    let without_ids = "rounds,accepted\n10,12\n11,30\n9,4\n12,20\n10,25\n14,9\n".to_owned();
    for both in [table(&prompts(40), 4, 20.0), table(&prompts(2), 4, 20.0), without_ids] {
        let (code, report) = compare(&both, &both, &["--gate", "2%"]);
        assert_eq!((code, &report.json["gate"]), (0, &json!("pass")));
        assert_eq!(
            [&by(&report, "tokens_per_round")["verdict"], &by(&report, "tokens_per_round")["ratio"]["value"]],
            [&json!("same"), &json!(1.0)]
        );
    }
}

#[test]
fn runs_where_a_few_prompts_differ_by_a_round_pass() {
    for differing in 1..=3 {
        let mut requests = prompts(40);
        requests[..differing].iter_mut().for_each(|it| *it = (it.0, it.1 + 1, it.2 - 1));
        assert_eq!(gate(&requests).0, 0, "{differing}");
    }
}

#[test]
fn a_loss_of_a_tenth_fails_with_its_size() {
    let (code, report) = gate(&scaled(&prompts(40), 0.9));
    assert_eq!(code, 1);
    assert_near(&by(&report, "tokens_per_round")["ratio"], 0.9, 0.002);
    assert_says(&report.text, "fewer tokens per round than `main`");
    assert_says(&report.text, "would reliably fail is 2.");
}

#[test]
fn a_broken_drafter_does_not_pass() {
    let nothing: Vec<_> = prompts(40).iter().map(|it| (it.0, it.1 + it.2, 0)).collect();
    let (code, report) = compare(&table(&prompts(40), 4, 20.0), &table(&nothing, 0, 1.0), &["--gate", "2%"]);
    assert_eq!(code, 1);
    assert_says(&report.text, "drafts nothing");

    let (code, report) = gate(&Vec::from_iter(prompts(40).iter().map(|it| (it.0, it.1, 4 * it.1))));
    assert_eq!(code, 3);
    assert_says(&report.text, "Check its output for loops");

    let (code, report) = gate(&Vec::from_iter(prompts(40).into_iter().filter(|it| it.2 > 70)));
    assert_eq!(code, 3, "it crashed on its hard prompts");
    assert_says(&report.text, "`pr` lacks 4 prompts");
}

#[test]
fn easy_prompts_added_to_one_arm_do_not_flatter_it() {
    let easy = (100..140).map(|prompt| (prompt, 100, 350));
    let (code, report) = gate(&[scaled(&prompts(40), 0.9), easy.collect()].concat());
    assert_eq!((code, &by(&report, "tokens_per_round")["paired_prompts"]), (1, &json!(40)));
    assert_near(&by(&report, "tokens_per_round")["ratio"], 0.9, 0.002);
    assert_eq!(report.json["rankings"][0]["places"][0]["config"], "main");
    // Nor do extra repeats of the easy ones.
    let repeats = prompts(40).into_iter().filter(|it| it.2 > 200).cycle().take(60);
    assert_near(
        &by(&gate(&[prompts(40), repeats.collect()].concat()).1, "tokens_per_round")["ratio"],
        1.0,
        1e-9,
    );
}

#[test]
fn too_few_prompts_are_inconclusive_and_the_exit_code_can_be_chosen() {
    let noisy: Vec<_> = prompts(6).iter().map(|it| (it.0, it.1, it.2 + 30 * (it.0 / 3) - 16)).collect();
    let run = |flags: &[&str]| compare(&table(&prompts(6), 4, 20.0), &table(&noisy, 4, 20.0), flags);
    assert_eq!(
        [&[][..], &["--on-inconclusive", "pass"], &["--on-inconclusive", "fail"]].map(|it| run(&[
            &["--gate", "2%"],
            it
        ]
        .concat())
        .0),
        [3, 0, 1]
    );
    let (code, report) = run(&[]);
    assert_eq!((code, &by(&report, "tokens_per_round")["verdict"]), (0, &json!("cannot_tell")));
    assert_says(&report.text, "prompts would settle it");
}

#[test]
fn across_depths_only_speed_is_judged() {
    let (code, report) = compare(
        &table(&prompts(40), 4, 20.0),
        &table(&scaled(&prompts(40), 1.2), 8, 30.0),
        &["--gate", "2%", "--metric", "tokens-per-round"],
    );
    assert_eq!(code, 1);
    assert_eq!(by(&report, "tokens_per_round")["verdict"], "cannot_tell");
    assert_near(&by(&report, "decode_tokens_per_s")["ratio"], 1.2 * 20.0 / 30.0, 0.005);
    let untimed = |depth| {
        format!(
            "prompt,depth,rounds,accepted\n{}",
            String::from_iter((0..9).map(|it| format!("{it},{depth},50,{}\n", 10 * depth + it)))
        )
    };
    assert_eq!(compare(&untimed(2), &untimed(4), &["--gate", "2%"]).0, 3);
}

#[test]
fn higher_acceptance_with_lower_speed_is_no_win() {
    let run = |flags: &[&str]| {
        compare(&table(&prompts(40), 4, 20.0), &table(&scaled(&prompts(40), 1.1), 4, 27.0), flags)
    };
    assert_says(&run(&[]).1.text, "fewer tokens per second than `main`, though it accepts more");
    assert_eq!(run(&["--gate", "2%", "--metric", "speed"]).0, 1);
}

#[test]
fn a_small_difference_in_speed_from_single_runs_is_no_verdict() {
    let run = |flags: &[&str]| compare(&table(&prompts(40), 4, 20.0), &table(&prompts(40), 4, 20.8), flags).1;
    assert_eq!(by(&run(&[]), "decode_tokens_per_s")["verdict"], "cannot_tell");
    assert_eq!(by(&run(&["--run-noise", "0"]), "decode_tokens_per_s")["verdict"], "worse");
}

#[test]
fn the_workload_and_the_prompt_that_lost_are_named() {
    let mut requests = scaled(&prompts(40), 1.0);
    requests.iter_mut().step_by(2).for_each(|it| it.2 -= 30);
    requests[4].2 = 1;
    let report = gate(&requests).1;
    let comparison = by(&report, "tokens_per_round");
    let verdict = |name| find(&comparison["by_workload"], &[("name", name)])["verdict"].clone();
    assert_eq!(
        [verdict("code"), verdict("chat"), comparison["lost_most"][0]["prompt"].clone()],
        ["worse", "same", "p4"]
    );
}

#[test]
fn inputs_are_arms_even_with_one_name_or_another_setting() {
    let arm = |batch| {
        format!(
            "config,batch,max_tokens,prompt,rounds,accepted,decode_s\n{}",
            String::from_iter((0..9).map(|it| format!("x,{batch},{batch}00,{it},50,{},1\n", 60 + it)))
        )
    };
    let (_, report) = compare(&arm(1), &arm(8), &[]);
    assert_eq!(
        [&by(&report, "tokens_per_round")["base"], &by(&report, "decode_tokens_per_s")["verdict"]],
        ["main", "cannot_tell"]
    );
    assert_says(&report.text, "The batch size is 1 for `main` and 8 for `pr`");
    assert_says(&report.text, "The token budget is 100 for `main` and 800 for `pr`");
}

#[test]
fn two_sweeps_meet_config_by_config() {
    let sandbox = Sandbox::new();
    sandbox.simulate("old.csv", "--depths 2,4").simulate("new.csv", "--depths 2,4 --alpha 0.6");
    let outcome = sandbox.run(&["compare", "old.csv", "new.csv", "--gate", "2%", "--print", "json"]);
    let json: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(
        Vec::from_iter(items(&json["gate_results"]).iter().map(|it| &it["group"])),
        ["sim-k2", "sim-k2", "sim-k4", "sim-k4"]
    );
    assert_eq!(outcome.code, 1);
}

#[test]
fn one_input_needs_a_base_that_it_holds() {
    let (sandbox, example) = (Sandbox::new(), fixture("example.csv"));
    assert_says(&sandbox.refused(&["compare", &example]), "--base NAME; the input holds `baseline`");
    assert_says(&sandbox.refused(&["compare", &example, "--base", "k4"]), "`sim-k4`");
    assert_says(&sandbox.refused(&["compare", &example, "--base", "sim-k4", "--gate", "2"]), "as in 2%");
    sandbox.write("pr/notes.txt", "crashed\n");
    assert_says(
        &sandbox.refused(&["compare", &example, &example, "pr", "--gate", "2%"]),
        "`pr` has no usable rows",
    );
}

#[test]
fn a_report_ranks_and_names_ties() {
    let sandbox = Sandbox::new();
    let with = |factor| table(&scaled(&prompts(40), factor), 4, 20.0);
    sandbox.write("a.csv", with(1.0)).write("b.csv", with(1.01)).write("c.csv", with(0.8));
    let report = sandbox.report(&["a.csv", "b.csv", "c.csv"]);
    assert_says(&report.text, "`b` and `a` are tied for fastest");
    assert!(report.markdown.contains("figures/speed-ratios.svg"));
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn real_speed_ups_match_their_recomputed_values() {
    let speed = |report: &Report, wanted: &[(&str, &str)]| {
        find(&report.json["comparisons"], &[wanted, &[("metric", "decode_tokens_per_s")]].concat())["ratio"]
            .clone()
    };
    let vicuna = report(&[&corpus("spec-bench/vicuna-480")]);
    assert_near(
        &speed(&vicuna, &[("candidate", "vicuna-7b-v1.3-eagle-float16-temperature-0.0")]),
        2.4325,
        5e-5,
    );
    assert_near(&speed(&vicuna, &[("candidate", "vicuna-7b-v1.3-sps-68m-float16-temp-0.0")]), 1.6316, 5e-5);

    let sandbox = Sandbox::new();
    let sweep = corpus("llama-cpp/v100-depth-sweep/all_records.csv");
    let only = ["model=dense", "phase=main_sweep_nonthinking_greedy", "depth=0,4"]
        .into_iter()
        .flat_map(|it| ["--where", it]);
    let text = sandbox
        .ok(&Vec::from_iter(["compare", &sweep, "--base", "baseline", "-o", "out"].into_iter().chain(only)));
    let ratio = speed(&sandbox.written(&text), &[("candidate", "n4")]);
    assert_near(&ratio, 1.43, 0.005);
    // A separate jackknife within its six workloads gives an error of 0.01394 with 20 degrees of freedom. 6% for
    // noise between runs is added in quadrature.
    let reach = f64::hypot(2.086 * 0.01394, 0.06).exp();
    assert_near(&ratio["low"], 1.4338 / reach, 0.001);
    assert_near(&ratio["high"], 1.4338 * reach, 0.001);
}

#[test]
fn a_break_on_some_prompts_does_not_hide_in_the_totals() {
    let with = |change: fn(Request) -> Request| {
        Vec::from_iter(prompts(40).into_iter().map(|it| if it.2 < 90 { change(it) } else { it }))
    };
    for (candidate, words) in [
        (with(|it| (it.0, 6, 0)), "accepts next to nothing"),
        (with(|it| (it.0, 6, 4)), "under a quarter as much"),
        (prompts(40)[1..].to_vec(), "its hardest among them"),
    ] {
        let (code, report) = gate(&candidate);
        assert_eq!(code, 3, "{words}");
        assert_says(&report.text, words);
    }
    let base = table(&prompts(40), 4, 20.0);
    let (code, report) = compare(
        &format!("config,{}", base.replace("\np", "\nx,p")),
        &format!("config,{}x,p0,code,0,150,0,1\n", base.replace("\np", "\nx,p")),
        &["--gate", "2%"],
    );
    assert_eq!(code, 3);
    assert_says(&report.text, "`pr` drafts nothing on 1 request");
    assert_eq!(
        gate(&[&prompts(40)[..3], &prompts(40)[4..]].concat()).0,
        0,
        "one ordinary prompt may be missing"
    );
}

#[test]
fn lengths_a_token_apart_are_paired() {
    let arm = |long, accepted| {
        let rows =
            (0..10).map(|it| format!("{it},100,100,{}\n{it},{long},100,{}\n", 150 + it, accepted + it));
        format!("prompt,prompt_tokens,rounds,accepted\n{}", String::from_iter(rows))
    };
    assert_eq!(compare(&arm(4000, 150), &arm(4001, 60), &["--gate", "2%"]).0, 1);
}

#[test]
fn a_candidate_absent_from_a_group_does_not_pass() {
    let rows = |group, config| {
        String::from_iter((0..8).map(|it| format!("{group},{config},{it},100,{}\n", 100 + it)))
    };
    let parts = [("a", "base"), ("a", "x"), ("a", "y"), ("b", "base"), ("b", "x")]
        .map(|(group, config)| rows(group, config));
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", format!("group,config,prompt,rounds,accepted\n{}", parts.concat()));
    assert_eq!(sandbox.run(&["compare", "t.csv", "--base", "base", "--gate", "2%"]).code, 3);
}
