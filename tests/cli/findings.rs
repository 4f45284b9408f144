//! Each finding on a table made to have its fault, and none on healthy data.

use crate::support::*;

/// A header, and a row for each number below `count`.
pub fn table(header: &str, count: usize, row: impl FnMut(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..count).map(row)).collect::<Vec<_>>().join("\n") + "\n"
}

fn codes(report: &Report) -> Vec<&str> {
    items(&report.json["findings"]).iter().map(|it| it["code"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_finds(report: &Report, code: &str, words: &str) {
    assert_says(report.finding(code)["message"].as_str().unwrap(), words);
}

#[test]
fn healthy_data_has_no_finding() {
    assert_eq!(codes(&report(&[&fixture("example.csv")])), [""; 0]);
}

#[test]
fn identical_repeats_do_not_narrow_the_interval() {
    let accepted = [3704, 2432, 1702, 2735, 3233];
    let run = |repeats: usize| {
        let row = |i: usize| format!("p{},1000,{}", i % 5, accepted[i % 5]);
        report_on(&table("prompt,rounds,accepted", 5 * repeats, row), &[])
    };
    let (once, thrice) = (run(1), run(3));
    assert_eq!(codes(&once), [""; 0]);
    assert_finds(&thrice, "identical_repeats", "10 of 10 repeats");
    assert_finds(&thrice, "identical_repeats", "5 distinct prompts, from 2.70 to 4.70");
    let level = &thrice.config("table")["tokens_per_round"];
    assert_near(level, 3.7612, 1e-9);
    assert_eq!(level["units"], 5);
    // Student's interval is 3.76 ± 0.95, and ours may not be narrower.
    assert!(level["high"].as_f64().unwrap() - level["low"].as_f64().unwrap() >= 1.9, "{level}");
    assert_near(&level["low"], once.config("table")["tokens_per_round"]["low"].as_f64().unwrap(), 0.01);
}

#[test]
fn a_looping_request_is_flagged_and_the_result_given_without_it() {
    let row = |i| match i {
        0 => "p0,3,100,293,looping".to_owned(),
        _ => format!("p{i},3,100,{},", 91 + i),
    };
    let report = report_on(&table("prompt,depth,rounds,accepted,flags", 6, row), &[]);
    // 1 + (293 + 470) / 600, and 1 + 470 / 500.
    for code in ["looping", "saturated"] {
        assert_finds(&report, code, "2.27 with them and 1.94 without");
    }
    assert_finds(&report, "dominant_prompt", "prompt `p0`");
    assert_eq!(report.config("table")["observations"], 6);
}

#[test]
fn a_config_near_its_ceiling_or_floor_is_flagged() {
    let levels = [("random", 7, 625), ("nan", 3, 300), ("broken", 3, 0), ("shallow", 1, 84)];
    let row = |i: usize| {
        let (config, depth, accepted) = levels[i / 6];
        format!("{config},p{},{depth},100,{}", i % 6, accepted + if config == "nan" { 0 } else { i % 3 })
    };
    let report = report_on(&table("config,prompt,depth,rounds,accepted", 24, row), &[]);
    let message = |code, config| {
        find(&report.json["findings"], &[("code", code), ("config", config)])["message"].to_string()
    };
    assert_says(&message("at_ceiling", "random"), "7.26 tokens per round of a possible 8");
    assert_says(&message("at_floor", "broken"), "1.01 tokens per round");
    assert_says(&message("all_equal", "nan"), "exactly 4.00");
    assert!(!report.json["findings"].to_string().contains("`shallow`"));
}

#[test]
fn requests_at_the_floor_are_shown_with_and_without() {
    let row = |i| format!("p{i},3,100,{}", if i < 2 { 0 } else { 200 });
    let report = report_on(&table("prompt,depth,rounds,accepted", 10, row), &[]);
    assert_finds(&report, "at_floor", "2.60 with them and 3.00 without");
}

#[test]
fn many_configs_share_one_finding() {
    let row = |i| format!("c{},p{},100,{}", i / 5, i % 5, i % 5);
    let report = report_on(&table("config,prompt,rounds,accepted", 100, row), &[]);
    assert_eq!(codes(&report), ["at_floor"]);
    assert_finds(&report, "at_floor", "and 17 more");
}

#[test]
fn the_flag_that_hidden_variation_names_removes_it() {
    let row = |i| format!("c,p{},{},{},100,{}", i / 4, 2 + i % 2 * 2, ["0", "0.7"][i / 2 % 2], 100 + i);
    let table = table("config,prompt,depth,temperature,rounds,accepted", 24, row);
    assert_finds(&report_on(&table, &[]), "hidden_variation", "`--by config,depth --group temperature`");
    assert_eq!(codes(&report_on(&table, &["--by", "config,depth", "--group", "temperature"])), [""; 0]);
}

#[test]
fn counts_that_disagree_are_named_by_line_and_a_cut_round_is_not() {
    // 1 + 100 + 150 tokens by the server. The second request's last round was cut short.
    let seen = [(251, 101), (248, 101), (120, 101), (251, 40), (400, 101), (251, 251)];
    let row = |i: usize| format!("p{i},3,100,150,{},{}", seen[i].0, seen[i].1);
    let report = report_on(&table("prompt,depth,rounds,accepted,output_tokens,events", 6, row), &[]);
    assert_finds(
        &report,
        "counts_disagree",
        "251 tokens against 400 (`table.csv` line 4, line 5 and line 6)",
    );
    assert_eq!(report.finding("counts_disagree")["count"], 3);
}

#[test]
fn steps_without_a_draft_are_no_disagreement() {
    let row = |i| format!("p{i},20,100,{},301", 58 + i);
    let report = report_on(&table("prompt,rounds,drafted,accepted,output_tokens", 5, row), &[]);
    assert_eq!(codes(&report), ["undrafted_steps"]);
    // 1 + 60 / 20, and 300 / (300 - 60).
    assert_finds(&report, "undrafted_steps", "1.25 tokens per step, which sets its speed, and 4.00");
}

#[test]
fn missing_counts_and_unsound_positions_are_located() {
    let table =
        "prompt,rounds,accepted,prompt_tokens,per_position\na,10,9,50,6;3\nb,10,9,,6;3\nc,10,9,50,6;1\n";
    let report = report_on(table, &[]);
    assert_finds(&report, "missing_counts", "`prompt_tokens` (`table.csv` line 3)");
    assert_finds(&report, "positions_mismatch", "(`table.csv` line 4)");
}

#[test]
fn runs_on_different_prompts_do_not_disagree() {
    let run = |prompts: usize| {
        let row = |i| format!("p{},r{},100,{}", i % prompts, i / 5, 100 + i / 5 * 400 + i % 5);
        report_on(&table("prompt,run,rounds,accepted", 10, row), &[])
    };
    assert_finds(&run(5), "runs_disagree", "`r0` yields 2.02 tokens per round and `r1` 6.02");
    assert!(!run(10).has_finding("runs_disagree"));
}

#[test]
#[ignore = "needs the corpus"]
fn an_appended_run_is_found_after_export_and_not_once_filtered() {
    let (sandbox, input) = (Sandbox::new(), corpus("spec-bench/repeated-ids"));
    sandbox.ok(&["export", &input, "-o", "table.csv"]);
    for input in [input.as_str(), "table.csv"] {
        assert_finds(&sandbox.report(&[input]), "runs_disagree", "2.28 tokens per round and `pass-2` 33.03");
        assert!(!sandbox.report(&[input, "--where", "run=pass-2"]).has_finding("runs_disagree"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn one_question_carries_a_workload() {
    let report = report(&[&corpus("spec-bench/vicuna-480")]);
    assert_says(&report.json["findings"].to_string(), "`qa` (2.32 with prompt `386`, 2.14 without)");
}

#[test]
fn a_request_that_was_logged_twice_is_named() {
    let row = |n: usize| format!("r{n},{},{}", 40 + n, 60 + n * 7 % 11);
    let log = |count| table("request_id,rounds,accepted", count, |n| row(n % 20));
    assert_eq!(codes(&report_on(&log(20), &[])), [""; 0]);
    assert_finds(&report_on(&log(23), &[]), "repeated_requests", "In 3 of 23 requests");
}
