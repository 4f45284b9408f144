//! Clusters, tags that go with length, failures, the order of runs, and series of totals.

use serde_json::{Value, json};

use crate::support::*;

fn table(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    format!("{header}\n{}", String::from_iter((0..count).map(|it| row(it) + "\n")))
}

fn facts(report: &Report) -> Vec<&Value> {
    let stated = items(&report.json["answers"]).iter().filter(|it| it["difference"] == true);
    stated.map(|it| &it["question"]).collect()
}

/// Each of 8 documents has 10 questions with equal counts.
fn documents(column: &str) -> String {
    table(&format!("prompt,{column},rounds,accepted"), 80, |it| {
        format!("doc{}-q{},d{0},100,{}", it / 10, it % 10, 150 + it / 10 * 37 % 50)
    })
}

#[test]
fn equal_questions_on_a_document_count_as_one() {
    let level =
        |table: &str, flags: &[&str]| report_on(table, flags).config("table")["tokens_per_round"].clone();
    let one_each = level(
        &table("prompt,rounds,accepted", 8, |it| format!("{it},1000,{}", 1500 + it * 37 % 50 * 10)),
        &[],
    );
    for (column, flags) in [("cluster", &[][..]), ("Doc ID", &[]), ("paper", &["--cluster", "paper"])] {
        let clustered = level(&documents(column), flags);
        assert_eq!((&clustered["over"], &clustered["units"]), (&json!("clusters"), &json!(8)), "{column}");
        assert_near(&clustered["low"], one_each["low"].as_f64().unwrap(), 1e-9);
    }
    assert_eq!(level(&documents("cluster"), &["--cluster", "none"])["units"], 80);
    let sandbox = Sandbox::new();
    assert_says(
        &sandbox.write("t.csv", documents("paper")).refused(&["report", "t.csv", "--cluster", "pper"]),
        "`paper`",
    );
}

#[test]
fn ids_that_suggest_clusters_get_a_finding_until_the_user_decides() {
    assert_eq!(report_on(&documents("paper"), &[]).finding("possible_clusters")["count"], 8);
    assert!(!report_on(&documents("paper"), &["--cluster", "none"]).has_finding("possible_clusters"));
    let ladder = table("prompt,prompt_tokens,rounds,accepted", 40, |it| {
        format!("p{it},{},100,{}", (1024 << (it / 8)) + it % 8, 150 + it * 37 % 50)
    });
    assert!(!report_on(&ladder, &[]).has_finding("possible_clusters"));
}

#[test]
fn the_turns_of_an_aiperf_conversation_are_a_cluster() {
    let records = std::fs::read_to_string(fixture("engines/aiperf/profile_export.jsonl")).unwrap();
    let records = records.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut sound =
        records.filter(|it| it["metadata"]["benchmark_phase"] == "profiling" && it["error"].is_null());
    let mut record = sound.next().unwrap();
    let lines = (0..18).map(|it| {
        let metadata = &mut record["metadata"];
        (metadata["conversation_id"], metadata["turn_index"]) =
            (json!(format!("c{}", it / 3)), json!(it % 3));
        metadata["x_request_id"] = json!(format!("r{it}"));
        format!("{record}\n")
    });
    let sandbox = Sandbox::new();
    let report =
        sandbox.write("profile_export.jsonl", String::from_iter(lines)).report(&["profile_export.jsonl"]);
    assert_eq!(report.finding("clusters")["count"], 6);
}

/// Long prompts of one kind draft better than short ones of another. Length itself does nothing.
fn two_kinds(column: &str, values: [&str; 2]) -> Report {
    let row = |it: usize| {
        let length = [100, 5000][it % 2] * (1 + it % 7);
        format!("p{it},{},{length},4,100,{}", values[it % 2], 150 + 100 * (it % 2) + it * 37 % 23)
    };
    report_on(&table(&format!("prompt,{column},prompt_tokens,depth,rounds,accepted"), 60, row), &[])
}

#[test]
fn a_kind_of_prompt_is_not_taken_for_length_under_any_name() {
    for column in ["dataset", "source", "subset", "domain", "origin"] {
        let report = two_kinds(column, ["chat", "rag"]);
        assert_eq!(facts(&report), [""; 0], "{column}");
        assert_eq!(report.has_finding("confounded"), column == "origin");
    }
    assert_eq!(facts(&two_kinds("origin", ["short", "long"])), ["prompt_length"], "these name the length");
}

#[test]
fn failures_that_go_with_length_make_its_effect_a_hint() {
    let with = |failed: usize| {
        let row = |it: usize| match it.checked_sub(40) {
            None => format!("p{it},{},4,100,{},", 100 * (1 + it), 150 + 2 * it + it * 37 % 23),
            Some(_) => format!("p{it},{},,,,timed out", 100 * it),
        };
        report_on(&table("prompt,prompt_tokens,depth,rounds,accepted,error", 40 + failed, row), &[])
    };
    assert_eq!(facts(&with(0)), ["prompt_length"]);
    let report = with(12);
    assert_eq!(facts(&report), [""; 0]);
    assert_eq!(report.finding("failed_requests")["count"], 12);
    assert_says(&report.text, "an effect of length may come from the failures");
}

#[test]
fn runs_in_turns_show_a_loss_that_runs_in_blocks_cannot() {
    let speed = |order: &str, has_times: bool| {
        let row = |it: usize| {
            let (run, config) = (it / 10, order.as_bytes()[it / 10] as char);
            let seconds = (2.0 + 0.1 * (it % 10) as f64)
                * (1.0 + 0.001 * run as f64)
                * if config == 'b' { 1.04 } else { 1.0 };
            let time = if has_times { format!("T1{run}:00:00Z") } else { String::new() };
            format!("{config},r{run},2026-03-01{time},p{},4,100,{},{seconds}", it % 10, 150 + it % 10)
        };
        let report =
            report_on(&table("config,run,timestamp,prompt,depth,rounds,accepted,decode_s", 60, row), &[]);
        let it = find(&report.json["comparisons"], &[("metric", "decode_tokens_per_s")]);
        json!([it["run_order"], it["run_noise"], it["verdict"]])
    };
    assert_eq!(speed("ababab", true), json!(["alternating", null, "worse"]));
    assert_eq!(speed("aaabbb", true), json!(["blocks", 0.06, "cannot_tell"]));
    assert_eq!(speed("aaabbb", false), json!(["unknown", null, "worse"]));
}

#[test]
fn nightly_totals_show_their_step() {
    let row = |it: usize| {
        format!("run,2026-03-{:02},1000,{}", it + 1, [2000, 1550][it / 12] + [10, 30][it % 2] - 20)
    };
    let report = report_on(&table("covers,date,rounds,accepted", 20, row), &[]);
    let step = items(&report.json["shifts"]).iter().find(|it| it["moved"] == true).unwrap();
    assert_eq!((&step["to"], &step["periods"]), (&json!("2026-03-13"), &json!({"before": 12, "after": 8})));
    assert_near(&step["total"], 2.55 / 3.0, 1e-4);
    assert_eq!(facts(&report), ["shift"]);
}

#[test]
fn totals_by_length_are_a_fit_and_no_repeats() {
    let row = |it: usize| format!("run,{},4,10000,{}", 512 << it, 20_000 - 1000 * it + 200 * (it % 2));
    let report = report_on(&table("covers,prompt_tokens,depth,rounds,accepted", 7, row), &[]);
    let effect = report.effect("prompt_tokens");
    assert_eq!([&effect["verdict"], &effect["estimate"]["over"]], ["falls", "totals"]);
    assert!(report.config("table")["tokens_per_round"]["low"].is_null());
}

#[test]
fn the_comment_on_a_sweep_has_a_row_for_each_load_and_a_command_that_runs() {
    let sandbox = Sandbox::new();
    for (folder, lost) in [("bench/main", 0), ("bench/pr", 9000)] {
        let row = |it: usize| {
            let (users, depth) = (1 << (it / 3), 2 + it % 3);
            format!(
                "run,k{depth},{depth},{users},250,25000,{}",
                10_000 * depth - if users == 8 { lost } else { it }
            )
        };
        sandbox.write(
            &format!("{folder}/t.csv"),
            table("covers,config,depth,batch,requests,rounds,accepted", 12, row),
        );
    }
    let outcome = sandbox.run(&["compare", "bench/main", "bench/pr", "--gate", "2%", "--print", "markdown"]);
    let rows = Vec::from_iter(
        outcome.stdout.lines().filter(|line| line.starts_with("| ") && line.contains(" user")),
    );
    assert!(
        rows.len() == 4 && rows[3].contains("2 worse, 1 may be worse") && rows[3].contains("fail"),
        "{}",
        outcome.stdout
    );
    assert_says(&outcome.stdout, "its ranges are bounds from an assumed spread");
    let command = outcome.stdout.lines().find_map(|line| line.strip_prefix("draftfit ")).unwrap();
    let again = sandbox.run(&Vec::from_iter(command.split(' ').chain(["--print", "markdown"])));
    assert_eq!((again.code, again.stdout), (1, outcome.stdout));
}

#[test]
fn a_kind_of_prompt_is_told_from_a_size_by_its_whole_name() {
    let is_confounded = |names: [&str; 2]| {
        let row = |it: usize| {
            let (kind, own) = (it % 2, it * 37 % 23);
            format!("p{it},{},{},4,100,{}", names[kind], (100 + 5 * it) << (5 * kind), 150 + 60 * kind + own)
        };
        report_on(&table("prompt,origin,prompt_tokens,depth,rounds,accepted", 60, row), &[])
            .has_finding("confounded")
    };
    assert_eq!([["gsm8k", "longbench_v2"], ["small_talk", "long_doc_qa"]].map(is_confounded), [true; 2]);
    assert_eq!(
        [["ruler_1k", "ruler_8k"], ["short", "long"], ["<1k", "over 4k"]].map(is_confounded),
        [false; 3]
    );
}

#[test]
fn failures_that_totals_state_cast_doubt_on_length() {
    let facts_with = |failed: fn(usize) -> usize| {
        let row = |it: usize| {
            format!(
                "run,{},4,10000,{},{},{}",
                512 << it,
                20_000 + 1000 * it + 200 * (it % 2),
                200 - failed(it),
                failed(it)
            )
        };
        let header = "covers,prompt_tokens,depth,rounds,accepted,requests,failed_requests";
        facts(&report_on(&table(header, 7, row), &[])).len()
    };
    assert_eq!((facts_with(|_| 0), facts_with(|it| 2 << it)), (1, 0));
}

#[test]
fn suspected_clusters_stand_beside_the_gate_and_do_not_turn_it_off() {
    for (header, label) in [("prompt", "doc{set}-q{it}"), ("prompt,session", "p{it},s{set}")] {
        let arm = |level: usize| {
            let label =
                |it: usize| label.replace("{set}", &(it / 10).to_string()).replace("{it}", &it.to_string());
            let row = |it: usize| format!("{},500,100,{}", label(it), level + it * level % 23);
            table(&format!("{header},prompt_tokens,rounds,accepted"), 40, row)
        };
        let sandbox = Sandbox::new();
        sandbox.write("main.csv", arm(200)).write("pr.csv", arm(100));
        let outcome = sandbox.run(&["compare", "main.csv", "pr.csv", "--gate", "2%"]);
        assert_eq!(outcome.code, 1);
        assert_says(&outcome.stdout, "intervals are too narrow");
    }
}

#[test]
fn rows_that_are_filtered_out_do_not_make_a_kind_of_prompt_an_id() {
    let kept = |it: usize| {
        let (topic, tokens, accepted) = [("law", 300, 120), ("med", 3000, 200)][it % 2];
        format!("a,p{it},{topic},{},100,{}", tokens + it * 37 % 200, accepted + it * 7 % 11)
    };
    let other = |it: usize| format!("b,q{it},t{},500,100,120", char::from(b'a' + (it % 14) as u8));
    let header = "config,prompt,topic,prompt_tokens,rounds,accepted";
    let alone = report_on(&table(header, 60, kept), &[]);
    let filtered = report_on(
        &table(header, 120, |it| if it < 60 { kept(it) } else { other(it) }),
        &["--where", "config=a"],
    );
    assert!(alone.has_finding("confounded"));
    assert_eq!(filtered.effect("prompt_tokens"), alone.effect("prompt_tokens"));
}
