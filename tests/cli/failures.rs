//! Bad input gets a message, and costs the user nothing.

use crate::support::*;

const ONE_BAD_ROW: &str = "rounds,drafted,accepted\n10,30,12\n10,30,31\n10,30,18\n";

#[test]
fn a_bad_row_is_left_out_counted_and_located() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.write("t.csv", ONE_BAD_ROW).run(&["report", "t.csv", "-o", "out"]);
    let report = sandbox.written(&outcome.stdout);
    assert_eq!(report.config("t")["accepted"], 30);
    for text in [&outcome.stderr, &report.markdown, &sandbox.ok(&["inspect", "t.csv"])] {
        ["t.csv", "line 3", "more tokens accepted than drafted"]
            .into_iter()
            .for_each(|words| assert_says(text, words));
    }
    assert_says(&sandbox.refused(&["report", "t.csv", "--strict"]), "more tokens accepted than drafted");
}

#[test]
fn no_usable_input_says_what_was_expected_and_leaves_the_last_report() {
    let sandbox = Sandbox::new();
    let before = sandbox.write("t.csv", ONE_BAD_ROW).report(&["t.csv"]).html;
    sandbox
        .write("notes/todo.txt", "buy milk\n")
        .write("empty.csv", "")
        .write("other.csv", "city,people\nOslo,700000\n");
    for (input, words) in
        [("notes", "draftfit init"), ("empty.csv", "empty"), ("other.csv", "--column"), ("gone", "gone")]
    {
        assert_says(&sandbox.refused(&["report", input, "-o", "out"]), words);
        assert_eq!(sandbox.read("out/report.html"), before);
    }
}

#[test]
fn no_command_replaces_its_input() {
    let sandbox = Sandbox::new();
    let rows = r#"[{"rounds":10,"accepted":12}]"#;
    sandbox.write("t.csv", ONE_BAD_ROW).write("out/report.json", rows);
    assert_says(&sandbox.refused(&["export", "t.csv", "-o", "./t.csv"]), "one of the inputs");
    assert_says(&sandbox.refused(&["report", "out", "-o", "out"]), "one of the inputs");
    assert_eq!((sandbox.read("t.csv"), sandbox.read("out/report.json")), (ONE_BAD_ROW.into(), rows.into()));
}

#[test]
fn a_baseline_alone_still_gets_a_report() {
    let report = Sandbox::new().simulate("sim.csv", "--depths 0").report(&["sim.csv"]);
    assert_says(&report.text, "Nothing was drafted");
    assert_near(&report.config("baseline")["decode_tokens_per_s"], 1000.0 / 20.0, 0.5);
    assert_eq!(items(&report.json["effects"]).len(), 3);
}

#[test]
fn names_stay_text_and_prompts_stay_out() {
    let table =
        "config,prompt,rounds,accepted\n<script>x</script>,\"Tell me a secret story, please.\",10,12\n";
    let report = report_on(table, &[]);
    assert!(!report.html.contains("<script>x") && report.html.contains("&lt;script&gt;"));
    assert!(![report.html, report.markdown, report.json.to_string()].concat().contains("secret"));
}

#[test]
fn a_config_named_total_is_kept_where_its_rows_name_prompts() {
    let report = report_on("config,prompt,rounds,accepted\nmean,a,10,12\nTotal,,10,12\n", &[]);
    assert_eq!(items(&report.json["configs"]).len(), 1);
    assert_eq!(report.config("mean")["rounds"], 10);
}

#[test]
fn the_remedy_asks_for_what_is_missing() {
    let report = report_on("prompt_tokens,drafted,accepted\n100,40,30\n9000,40,10\n", &[]);
    assert_says(report.effect("prompt_tokens")["remedy"].as_str().unwrap(), "`rounds` or `depth`");
}
