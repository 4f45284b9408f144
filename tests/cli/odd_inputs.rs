//! Inputs that the property tests or the fuzzer once found a fault with.

use serde_json::json;

use crate::support::*;

#[test]
fn a_repeat_without_its_length_counts_whichever_arm_is_the_base() {
    let table = "config,prompt,prompt_tokens,rounds,accepted\na,p,100,10,10\na,p,,10,30\nb,p,100,10,20\n";
    // `a` makes 2 and 4 tokens a round, and `b` makes 3.
    for base in ["a", "b"] {
        assert_near(&report_on(table, &["--base", base]).json["comparisons"][0]["ratio"], 1.0, 1e-12);
    }
}

#[test]
fn json_in_a_quoted_cell_leaves_a_csv_a_csv() {
    let table = "config,rounds,accepted,output\na,10,15,\"Here it is:\n{\"\"b\"\": 1}\n\"\n";
    assert_near(&report_on(table, &[]).config("a")["tokens_per_round"], 2.5, 1e-12);
}

#[test]
fn a_figure_too_large_for_its_digits_is_written_with_an_exponent() {
    let report = report_on("config,covers,rounds,accepted,power_w\na,run,10,15,1e38\n", &[]);
    assert_says(&report.markdown, "| 1.00e38 |");
}

#[test]
fn a_time_or_speed_that_would_overflow_makes_a_bad_row() {
    for (column, value, reason) in [
        ("decode_s", "5e-324", "a time is impossibly short"),
        ("e2e_s", "1e-300", "a time is impossibly short"),
        ("decode_tokens_per_s", "1e308", "a speed is impossibly low or high"),
    ] {
        let table = format!("config,rounds,accepted,{column}\na,10,15,2\na,10,15,{value}\n");
        let skipped = &report_on(&table, &[]).json["sources"][0]["skipped"][0];
        assert_eq!((&skipped["reason"], &skipped["lines"]), (&reason.into(), &json!([3])), "{column}");
    }
}

#[test]
fn two_damaged_results_in_a_row_cost_two_lines() {
    let run = |seconds| {
        format!(
            r#"{{"backend":"sglang","duration":{seconds},"completed":2,"total_output_tokens":12,"total_output_tokens_retokenized":12,"accept_length":2.5}}"#
        )
    };
    let results = [run("1"), run("?"), run("?"), run("2")].join("\n");
    let report = Sandbox::new().write("runs.jsonl", results).report(&["runs.jsonl"]);
    let source = &report.json["sources"][0];
    assert_eq!((&source["observations"], &source["skipped"][0]["lines"]), (&json!(2), &json!([2, 3])));
}

#[test]
fn an_export_is_a_table_though_its_tags_are_another_formats_keys() {
    let sandbox = Sandbox::new();
    let header =
        "config,rounds,accepted,backend,completed,total_output_tokens,total_output_tokens_retokenized";
    sandbox.write("table.csv", format!("{header}\na,10,15,sglang,2,27,27\n"));
    sandbox.ok(&["export", "table.csv", "-o", "export.jsonl"]);
    assert_near(&sandbox.report(&["export.jsonl"]).config("a")["tokens_per_round"], 2.5, 1e-12);
}

#[test]
fn so_is_one_whose_first_row_is_verbatim_and_has_no_figure() {
    let sandbox = Sandbox::new();
    let table = "config;rounds;accepted;flags;Acceptance_Length_Histogram\na;10;;verbatim;x\nb;10;15;;x\n";
    sandbox.write("table.csv", table).ok(&["export", "table.csv", "-o", "export.jsonl"]);
    assert_eq!(sandbox.ok(&["export", "export.jsonl"]), sandbox.ok(&["export", "table.csv"]));
}

#[test]
fn only_a_real_day_is_a_date() {
    for (created, is_date) in
        [("\"2024-02-29\"", true), ("\"2023-02-29\"", false), ("\"2043-60-02\"", false), ("9e10", false)]
    {
        let timings = r#""timings":{"predicted_n":11,"draft_n":12,"draft_n_accepted":6}"#;
        let sandbox = Sandbox::new();
        sandbox.write("reply.jsonl", format!("{{\"created\":{created},{timings}}}\n"));
        assert_eq!(sandbox.ok(&["export", "reply.jsonl"]).contains(",date,"), is_date, "{created}");
    }
}

#[test]
fn no_depth_is_inferred_below_what_was_accepted() {
    let depth = |accepted: u32| {
        let table = format!("config,rounds,drafted,accepted\na,100,1024,{accepted}\n");
        report_on(&table, &[]).config("a")["depth_setting"].as_f64()
    };
    assert_eq!([1000, 1001].map(depth), [Some(10.0), None]);
}

#[test]
fn a_stated_length_beyond_the_depth_makes_a_bad_row() {
    let source = &report_on("config,depth,tokens_per_round\na,3,4\nb,3,4.1\n", &[]).json["sources"][0];
    assert_eq!((&source["observations"], &source["skipped"][0]["lines"]), (&json!(1), &json!([3])));
}

#[test]
fn an_export_with_an_escape_in_a_header_reads_back_the_same() {
    let sandbox = Sandbox::new();
    let first = sandbox.write("t.csv", "rounds,accepted,r\u{1b}ate,rate\n4,6,1,2\n").ok(&["export", "t.csv"]);
    assert_eq!(sandbox.write("again.csv", &first).ok(&["export", "again.csv"]), first);
}

#[test]
fn export_warns_of_a_date_that_it_cannot_keep() {
    let table = "rounds,accepted,date\n10,15,03/01/2026\n";
    assert_says(&Sandbox::new().write("t.csv", table).run(&["export", "t.csv"]).stderr, "the date on line 2");
}
