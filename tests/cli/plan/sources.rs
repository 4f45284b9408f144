//! `init`, and the `[[source]]` blocks of a campaign file.

use serde_json::json;

use super::{assert_figures, names, quick};
use crate::support::*;

fn with_campaign(campaign: &str) -> Sandbox {
    let trials = |rates: [u32; 5]| {
        json!({"users": 4, "trials": [{"rate": {"values": rates}, "tokens": 101}]}).to_string()
    };
    let sandbox = Sandbox::new();
    sandbox
        .write("raw/off.json", trials([19, 20, 20, 20, 21]))
        .write("raw/on.json", trials([38, 40, 40, 40, 42]))
        .write(
            "notes.md",
            "| a | b |\n|---|---|\n| x | y |\n\n| config | off | on |\n|---|---|---|\n| tok/s | 20 | 50 |\n",
        )
        .write("campaign.toml", campaign);
    sandbox
}

fn read(campaign: &str) -> Report {
    quick(&with_campaign(campaign), &["--campaign", "campaign.toml"])
}

const BLOCK: &str = r#"base = "off"

[[source]]
files = "raw/{config}.json"
rows = "trials[]"
columns = { batch = "users", output_tokens = "tokens", decode_tokens_per_s = "rate.values[]" }
"#;

#[test]
fn a_block_says_where_the_rows_are_and_the_plan_says_who_decided() {
    let report = read(BLOCK);
    assert_figures(&report, "speedup", &[2.0]);
    assert_eq!((&report.config("on")["batch"], &report.config("on")["observations"]), (&json!(4), &json!(5)));
    let runs = items(&report.json["plan"]["runs"]);
    assert_eq!(runs[0]["drafts"], json!({"value": "no", "by": "given"}));
    assert_eq!((&runs[1]["drafts"]["value"], &runs[1]["baseline"]), (&json!("unknown"), &json!("off")));
    assert_says(&report.text, "Read with configs from the names that you gave; `off` as the baseline.");
}

#[test]
fn a_table_of_a_document_can_be_picked_and_turned() {
    let block = "[[source]]\nfiles = \"notes.md\"\ntable = 2\ntranspose = true\ncolumns = { decode_tokens_per_s = \"tok/s\" }";
    let report = read(&format!("base = \"off\"\n{block}"));
    assert_eq!(names(&report), ["off", "on"]);
    assert_figures(&report, "speedup", &[50.0 / 20.0]);
}

#[test]
fn a_mistake_in_a_plan_is_an_error_with_its_line() {
    let mistakes = [
        ("raw/{config}", "gone/{config}", "line 4", "gone"),
        ("trials[]", "tries[]", "line ", "tries"),
        ("\"users\"", "\"people\"", "line ", "people"),
        ("output_tokens =", "ouptut_tokens =", "line 6", "did you mean `output_tokens`"),
        ("rows =", "row =", "line 5", "row"),
        ("rows =", "format = \"vlm\"\nrows =", "line ", "vlm"),
        ("rows =", "set = { depth = \"deep\" }\nrows =", "line 3", "`depth` is not a number"),
        ("rows =", "where = [\"colour=red\"]\nrows =", "line ", "colour"),
        ("base = \"off\"", "base = \"of\"", "line 1", "`of`"),
        ("base = \"off\"", "group = [\"gpu\"]", "line 1", "gpu"),
    ];
    for (right, wrong, line, cause) in mistakes {
        let error =
            with_campaign(&BLOCK.replace(right, wrong)).refused(&["report", "--campaign", "campaign.toml"]);
        assert!(
            error.contains(&format!("campaign.toml {line}")) && error.contains(cause),
            "{wrong}: {error}"
        );
    }
}

#[test]
fn init_drafts_a_block_for_what_it_cannot_read_and_replaces_nothing() {
    let sandbox = with_campaign(BLOCK);
    assert_says(&sandbox.refused(&["report", "raw"]), "draftfit init");
    assert_says(&sandbox.refused(&["init", "raw"]), "never replaced");
    assert_eq!(sandbox.read("campaign.toml"), BLOCK);
    sandbox.ok(&["init", "raw", "-o", "plans/draft.toml"]);
    for words in ["files = \"../raw/*.json\"", "rows = \"trials[]\"", "rate.values[]"] {
        assert_says(&sandbox.read("plans/draft.toml"), words);
    }
}

#[test]
fn an_arm_that_was_only_timed_is_gated_and_exported() {
    let table = |seconds: f64| {
        let row = |prompt| format!("p{prompt},201,{}\n", seconds * (1.0 + f64::from(prompt) / 10.0));
        format!("prompt,output_tokens,decode_s\n{}", String::from_iter((0..8).map(row)))
    };
    let sandbox = Sandbox::new();
    sandbox.write("main.csv", table(4.0)).write("slow.csv", table(5.0)).write("fast.csv", table(3.0));
    let gate = |candidate| {
        sandbox.run(&["compare", "main.csv", candidate, "--metric", "speed", "--gate", "2%"]).code
    };
    assert_eq!(["slow.csv", "fast.csv"].map(gate), [1, 0]);
    sandbox.ok(&["export", "main.csv", "fast.csv", "-o", "all.csv"]);
    assert_figures(&quick(&sandbox, &["all.csv", "--base", "main"]), "speedup", &[4.0 / 3.0]);
}

#[test]
fn failures_and_totals_survive_an_export() {
    let table = |failed| {
        let row =
            |n| if n < failed { format!("p{n},,,timeout\n") } else { format!("p{n},100,{},\n", 150 + n) };
        format!("prompt,rounds,accepted,error\n{}", String::from_iter((0..20).map(row)))
    };
    let sandbox = Sandbox::new();
    sandbox.write("main.csv", table(0)).write("pr.csv", table(8));
    sandbox.ok(&["export", "main.csv", "pr.csv", "-o", "both.csv"]);
    let outcome = sandbox.run(&["compare", "both.csv", "--base", "main", "--gate", "2%"]);
    assert_eq!(outcome.code, 1);
    assert_says(&outcome.stdout, "`pr` failed 8 of 20 requests");

    sandbox.write(
        "total.csv",
        "config,covers,rounds,accepted,requests,output_throughput\na,run,100,150,8,1234.5\n",
    );
    sandbox.ok(&["export", "total.csv", "-o", "total.jsonl"]);
    assert_figures(&quick(&sandbox, &["total.jsonl"]), "throughput", &[1234.5]);
}

fn read_one(name: &str, text: &str, keys: &str) -> Report {
    let sandbox = Sandbox::new();
    sandbox.write(name, text).write("c.toml", format!("[[source]]\nfiles = \"{name}\"\n{keys}"));
    quick(&sandbox, &["--campaign", "c.toml"])
}

#[test]
fn a_failed_request_counts_though_it_holds_no_rows() {
    let shapes = [
        (
            json!({"streams": [{"rate": 50}]}),
            json!({"error": "timeout", "streams": []}),
            "trials[].streams[]",
            "rate",
        ),
        (json!({"reply": {"rate": 50}}), json!({"err": "timeout"}), "trials[].reply", "rate"),
        (json!({"rates": [50], "err": null}), json!({"err": "timeout", "rates": []}), "trials[]", "rates[]"),
    ];
    for (good, bad, rows, speed) in shapes {
        let error = if bad["err"].is_null() { "" } else { ", error = \"err\"" };
        let keys = format!("rows = \"{rows}\"\ncolumns = {{ decode_tokens_per_s = \"{speed}\"{error} }}");
        let report = read_one("a.json", &json!({"trials": [good, bad, good, bad]}).to_string(), &keys);
        assert_eq!(report.finding("failed_requests")["count"], 2, "{rows}");
    }
}

#[test]
fn a_row_does_not_take_a_measurement_from_around_it_that_others_have() {
    let text = json!({"rate": 7, "trials": [{"rate": 100}, {"speed": 100}]}).to_string();
    let report =
        read_one("a.json", &text, "rows = \"trials[]\"\ncolumns = { decode_tokens_per_s = \"rate\" }");
    assert_figures(&report, "decode_tokens_per_s", &[100.0]);
    assert_says(&report.text, "it lacks `rate`");
}

#[test]
fn the_numbers_in_a_cell_are_neither_joined_nor_cut() {
    let text = "| config | speed |\n|---|---|\n| a | 5<br>1 |\n| b | 1,234.5 |\n";
    let report = read_one("a.md", text, "columns = { decode_tokens_per_s = \"speed[]\" }");
    assert_figures(&report, "decode_tokens_per_s", &[(5.0 + 1.0) / 2.0, 1234.5]);
}

#[test]
fn a_table_on_its_side_starts_at_its_first_line() {
    let text = "config,off,k2,k4\ndepth,0,2,4\ntok/s,20,30,36\nacceptance rate,,0.7,0.55\n";
    let report = read_one("a.csv", text, "transpose = true\ncolumns = { decode_tokens_per_s = \"tok/s\" }");
    assert_figures(&report, "speedup", &[1.5, 1.8]);
}

#[test]
fn no_file_counts_twice_and_no_name_overrules_a_depth() {
    let again = BLOCK[BLOCK.find("[[").unwrap()..].replace("{config}", "on");
    let error = with_campaign(&format!("{BLOCK}{again}")).refused(&["report", "--campaign", "campaign.toml"]);
    assert_says(&error, "would count twice");
    assert_figures(&read(&format!("{BLOCK}set = {{ depth = 3 }}")), "depth_setting", &[3.0, 3.0]);
}
