//! `--by`, `--group`, `--where` and `--column`.

use crate::support::*;

const TWO_MODELS: &str = "\
config,gpu,rep,prompt_idx,category,rounds,drafted,accepted
a,small,first,1,code,10,30,10
a,large,second,1,code,10,30,20
b,small,first,1,code,10,30,12
b,large,second,1,code,10,30,22
a,small,first,2,chat,10,30,2
";

fn names(report: &Report) -> Vec<String> {
    let name = |it: &serde_json::Value| {
        format!("{}:{}", it["group"].as_str().unwrap_or(""), it["name"].as_str().unwrap())
    };
    items(&report.json["configs"]).iter().map(name).collect()
}

#[test]
fn a_tag_that_varies_for_one_prompt_makes_groups() {
    let report = report_on(TWO_MODELS, &[]);
    assert_eq!(names(&report), ["large:a", "large:b", "small:a", "small:b"]);
    assert_says(&report.text, "groups by `gpu`");
}

#[test]
fn a_filter_does_not_merge_groups() {
    assert_eq!(names(&report_on(TWO_MODELS, &["--where", "config=a"])), ["large:a", "small:a"]);
}

#[test]
fn group_none_pools_and_stays_pooled_through_export() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", TWO_MODELS).ok(&["export", "t.csv", "--group", "none", "-o", "pooled.csv"]);
    assert_eq!(names(&sandbox.report(&["pooled.csv"])), [":a", ":b"]);
}

#[test]
fn by_makes_configs_and_keeps_the_old_ones_apart() {
    assert_eq!(names(&report_on(TWO_MODELS, &["--by", "gpu"])), ["a:large", "a:small", "b:large", "b:small"]);
}

#[test]
fn a_condition_takes_the_files_own_column_name() {
    let report = report_on(TWO_MODELS, &["--where", "category=chat"]);
    assert_eq!(report.config("a")["accepted"], 2);
    assert_eq!(report.finding("filtered")["count"], 4);
    assert_eq!(
        report_on(TWO_MODELS, &["--where", "accepted>=12", "--group", "none"]).config("b")["accepted"],
        34
    );
}

#[test]
fn a_mistaken_key_or_value_lists_the_real_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", TWO_MODELS);
    assert_says(&sandbox.refused(&["report", "t.csv", "--by", "gpus"]), "`gpu`");
    assert_says(&sandbox.refused(&["report", "t.csv", "--where", "workload=cod"]), "`chat` and `code`");
    assert_says(&sandbox.refused(&["report", "t.csv", "--where", "rounds>ten"]), "holds numbers");
}

#[test]
fn column_works_on_tables_and_on_json_formats_in_any_case() {
    let report =
        report_on("n_steps,kept\n10,15\n", &["--column", "rounds=n_steps", "--column", "accepted=kept"]);
    assert_near(&report.config("table")["tokens_per_round"], 2.5, 0.0);
    let by_kind = |flags: &[&str]| {
        names(&crate::support::report(&[&[&*fixture("formats/ladder.json")], flags].concat()))
    };
    assert_eq!(by_kind(&["--column", "config=KIND"]), by_kind(&["--by", "workload"]));
}

#[test]
fn a_mistyped_value_in_a_list_is_refused() {
    let message = Sandbox::new().write("t.csv", TWO_MODELS).refused(&[
        "report",
        "t.csv",
        "--where",
        "workload=code,caht",
    ]);
    assert_says(&message, "no row has `caht`");
}

const SPLIT: &str = "\
request,segment,rounds,accepted,output_tokens,decode_s
a,reasoning,300,300,601,6
a,answer,100,200,300,2
";

#[test]
fn a_condition_tests_the_whole_request_unless_it_names_the_segment() {
    assert_eq!(report_on(SPLIT, &["--where", "rounds>=200"]).config("table")["rounds"], 400);
    // The first token is the reasoning's, wherever the answer goes.
    assert_near(
        &report_on(SPLIT, &["--where", "segment=answer"]).config("table")["decode_tokens_per_s"],
        150.0,
        1e-9,
    );
    assert_near(&report_on(SPLIT, &["--by", "segment"]).config("answer")["decode_tokens_per_s"], 150.0, 1e-9);
}

#[test]
fn a_total_beside_its_requests_is_not_counted_again() {
    let report = report_on("covers,rounds,accepted\nrequest,10,10\nrequest,10,20\nrun,20,30\n", &[]);
    assert_eq!(report.config("table")["rounds"], 20);
    assert_eq!(report.finding("mixed_grain")["count"], 1);
}

#[test]
fn runs_of_different_prompts_give_no_run_to_run_interval() {
    let low = |rows| {
        report_on(&format!("run,prompt,rounds,accepted\n{rows}"), &[]).config("table")["tokens_per_round"]["low"].clone()
    };
    assert!(low("1,a,10,10\n2,b,10,20\n3,c,10,15\n").is_null());
    assert!(low("1,a,10,10\n2,a,10,20\n3,a,10,15\n").is_number());
}

#[test]
fn ids_that_start_again_in_each_workload_are_different_prompts() {
    let report =
        report_on("workload,prompt,prompt_tokens,rounds,accepted\ncode,1,50,10,10\nchat,1,900,10,20\n", &[]);
    assert_eq!(report.config("table")["prompts"], 2);
}

#[test]
fn a_depth_setting_is_read_from_counts_only_where_it_is_fixed() {
    let with = |drafted: &[u32]| {
        let rows: String = drafted.iter().map(|drafted| format!("100,{drafted},150\n")).collect();
        report_on(&format!("rounds,drafted,accepted\n{rows}"), &[])
    };
    assert_eq!(with(&[400, 401, 398]).config("table")["depth_setting"], 4.0);
    assert_eq!(with(&[1470, 1450, 1490]).config("table")["depth_setting"], 15.0);
    assert!(with(&[700, 800, 700, 800]).config("table")["depth_setting"].is_null());
    let adaptive = with(&[4913, 5240, 5577, 5831, 6122, 6395]);
    assert_eq!(adaptive.effect("depth")["verdict"], "no_data");
}

#[test]
fn a_time_of_day_is_refused_since_only_days_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t.csv",
        "timestamp,rounds,accepted\n2026-10-01T13:00:00Z,10,20\n2026-10-02T09:00:00Z,10,21\n",
    );
    let refusal = sandbox.refused(&["report", "t.csv", "--where", "timestamp>=2026-10-01T12:00"]);
    assert_says(&refusal, "only the day of a time stamp is kept");
    assert_eq!(
        sandbox.report(&["t.csv", "--where", "timestamp>=2026-10-01"]).json["configs"][0]["rounds"],
        20
    );
}

#[test]
fn too_many_configs_from_a_grouping_that_was_not_asked_for_name_it() {
    let rows = (0..2400).map(|n| format!("c{},p,model-{},10,20\n", n % 3, n / 3));
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "config,prompt,model,rounds,accepted\n".to_owned() + &String::from_iter(rows));
    assert_says(&sandbox.refused(&["report", "t.csv"]), "it is split by `--group model`, so give `--group`");
}
