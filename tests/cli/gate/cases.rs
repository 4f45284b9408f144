//! The inputs in `fixtures/cases/gate`, on each of which a gate once gave a wrong outcome.

use serde_json::Value;

use crate::support::*;

/// Runs `compare --gate 2%` in a case's folder.
fn gate(case: &str, arguments: &str) -> (i32, Report) {
    let sandbox = Sandbox::new();
    let out = sandbox.path("out").display().to_string();
    let words =
        ["compare", "--gate=2%", "--resamples=199", "-o", &out].into_iter().chain(arguments.split(' '));
    let output = sandbox
        .command(&Vec::from_iter(words))
        .current_dir(fixture(&format!("cases/gate/{case}")))
        .output()
        .unwrap();
    assert_ne!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
    (output.status.code().unwrap(), sandbox.written(&String::from_utf8_lossy(&output.stdout)))
}

fn comparison<'r>(report: &'r Report, wanted: &[(&str, &str)]) -> &'r Value {
    find(&report.json["comparisons"], wanted)
}

#[test]
fn a_config_meets_its_own_and_not_the_pool() {
    let (code, report) = gate("base-pooled", "main.csv pr.csv");
    let eagle = comparison(&report, &[("group", "eagle"), ("metric", "tokens_per_round")]);
    assert_eq!(code, 1);
    assert_near(&eagle["candidate_value"], 2.46, 0.005);
    assert_near(&eagle["base_value"], 2.66, 0.005);

    let (code, report) = gate("base-pooled", "main-with-off.csv pr-slower.csv --metric speed");
    assert_eq!(code, 1);
    assert_near(&comparison(&report, &[("metric", "decode_tokens_per_s")])["ratio"], 0.8, 0.001);

    for flags in ["", " --group none"] {
        let (code, report) = gate("folders-pooled", &format!("main pr{flags}"));
        assert_eq!(code, 1);
        assert_near(&comparison(&report, &[("metric", "tokens_per_round")])["ratio"], 1.0 - 0.133, 0.001);
    }
}

#[test]
fn a_config_that_may_be_either_of_two_is_refused() {
    let [base, candidate] =
        ["main", "pr/eagle.csv"].map(|path| fixture(&format!("cases/gate/folders-pooled/{path}")));
    let sandbox = Sandbox::new();
    sandbox.write("new.csv", std::fs::read(candidate).unwrap());
    assert_says(
        &sandbox.refused(&["compare", &base, "new.csv"]),
        "`main` holds the configs `eagle` and `mtp`",
    );
    sandbox.ok(&["compare", &base, "new.csv", "--path", "{run}.*", "--resamples=99"]);
}

#[test]
fn baselines_measure_the_machine_and_are_not_judged() {
    assert_eq!(gate("baseline-judged", "main.csv same.csv").0, 0);
    let (code, report) = gate("baseline-judged", "main.csv slower-runner.csv");
    let speed = comparison(&report, &[("group", "eagle"), ("metric", "decode_tokens_per_s")]);
    assert_eq!(code, 0);
    assert_near(&speed["ratio"], 1.0 / 1.15, 0.001);
    assert_near(&speed["of_speedups"]["ratio"], 1.0, 0.001);
}

#[test]
fn a_slowdown_leads_the_comment_and_does_not_pass() {
    // The files' tokens over their seconds have a ratio of 0.798.
    let (code, report) = gate("slower", "main.csv pr.csv");
    assert_eq!(code, 3);
    assert!(
        report.json["answers"][0]["text"]
            .as_str()
            .unwrap()
            .starts_with("`pr` yields 20.2% fewer tokens per second")
    );
    assert_says(&report.text, "Tokens per round Per-user speed Throughput");
    assert_eq!(gate("slower", "main.csv pr.csv --metric speed").0, 1);
    assert_eq!(gate("slower", "main.csv pr.csv --metric tokens-per-round").0, 0);
}

#[test]
fn drafting_may_be_added() {
    let (code, report) = gate("adds-drafting", "main.jsonl pr.jsonl --metric speed");
    assert_eq!(code, 0, "{}", report.text);
    assert_near(&comparison(&report, &[("metric", "decode_tokens_per_s")])["ratio"], 2.01, 0.005);
}

#[test]
fn requests_that_died_fail_the_gate_also_in_an_export() {
    let pairs = [
        ("failures/main", "failures/died-mid-stream"),
        ("failures/main-3-repeats", "failures/two-thirds-empty"),
        ("exported/main", "exported/pr"),
    ];
    for (base, candidate) in pairs {
        assert_eq!(gate("", &format!("{base}.csv {candidate}.csv")).0, 1, "{candidate}");
        let sandbox = Sandbox::new();
        for (input, output) in [(base, "a.csv"), (candidate, "b.csv")] {
            sandbox.ok(&["export", &fixture(&format!("cases/gate/{input}.csv")), "-o", output]);
        }
        assert_eq!(
            sandbox.run(&["compare", "a.csv", "b.csv", "--gate=2%", "--resamples=99"]).code,
            1,
            "{candidate}"
        );
    }
}

#[test]
fn a_wrong_answer_is_no_failed_request() {
    let rows = (0..9).map(|it| format!("p{it},100,{},{},0.{it}1\n", 150 + it, it % 2 == 0));
    let report =
        report_on(&format!("prompt,rounds,accepted,success,error\n{}", String::from_iter(rows)), &[]);
    assert_eq!(report.json["configs"][0]["observations"], 9);
}

#[test]
fn a_filter_leaves_a_loss_of_throughput_a_loss() {
    for arguments in ["two.csv --base off", "three.csv --base off --where config!=junk"] {
        let (code, report) = gate("filtered", arguments);
        assert_eq!(code, 1);
        assert!(!report.text.contains("better"), "{}", report.text);
    }
}

#[test]
fn a_canary_with_a_gap_does_not_pass() {
    assert_eq!(gate("canary-gap", "canary.csv --base stable").0, 3);
}

#[test]
fn a_workload_that_lost_is_named_among_many() {
    let report = gate("many-workloads", "main.csv pr.csv").1;
    assert_near(&find(&report.json["comparisons"][0]["by_workload"], &[("name", "sah")])["ratio"], 0.7, 0.01);
    assert_says(report.json["answers"][0]["text"].as_str().unwrap(), "on `sah` alone");
}

#[test]
fn an_easier_mix_hides_no_loss() {
    let (code, report) = gate("", "mix.csv --base a");
    assert_ne!(code, 0);
    assert_near(&report.json["comparisons"][0]["ratio"], 0.95, 0.005);
}

#[test]
fn what_holds_the_gate_up_opens_the_comment() {
    let table = |gain: u32, loss: u32, failures: u32| {
        let rows = |prompt: u32| {
            let status = if prompt < failures { "error" } else { "ok" };
            let [a, b] = [150 + prompt + gain, 150 + prompt - loss];
            format!("a,p{prompt},3,100,{a},ok\nb,p{prompt},3,100,{b},{status}\n")
        };
        format!("config,prompt,depth,rounds,accepted,status\n{}", String::from_iter((0..20).map(rows)))
    };
    let opening = |candidate: String| {
        let sandbox = Sandbox::new();
        sandbox.write("main.csv", table(0, 0, 0)).write("pr.csv", candidate);
        let outcome = sandbox.run(&["compare", "main.csv", "pr.csv", "--gate=2%", "--print=markdown"]);
        outcome.stdout.lines().nth(2).unwrap().to_owned()
    };
    assert_says(&opening(table(50, 40, 0)), "fewer tokens per round than `main` in `b`");
    assert_says(&opening(table(50, 0, 8)), "failed 8 of 20 requests");
}
