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
    assert_says(&report.text, "--group gpu");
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
