//! The model in one piece, on data whose truth is planted.

use crate::findings::table;
use crate::support::*;

#[test]
fn the_table_holds_what_was_planted() {
    let sandbox = Sandbox::new();
    sandbox.simulate("in.csv", "--depths 3,7 --prompts 150 --spread 0.4 --decay 0 --depth-effect -0.05");
    let report = sandbox.report(&["in.csv"]);
    let model = &report.json["model"];
    let estimate = |wanted: &[(&str, &str)]| &find(&model["coefficients"], wanted)["estimate"];
    for (term, truth) in [("prompt_tokens", -0.1), ("segment", 0.5), ("depth", -0.05)] {
        assert_covers(estimate(&[("term", term)]), truth);
        assert_eq!(estimate(&[("term", term)]), &report.effect(term)["estimate"]);
    }
    for (workload, truth) in [("code", 0.3), ("math", 0.0), ("chat", -0.3)] {
        assert_covers(estimate(&[("level", workload)]), truth);
    }
    assert_near(&model["spread_between_prompts"], 0.4, 0.06);
    assert!(!report.has_finding("poor_fit"));
    assert_says(&report.markdown, "figures/observed-by-fitted.svg");
}

#[test]
fn a_cliff_is_a_poor_fit() {
    let sandbox = Sandbox::new();
    sandbox.simulate("in.csv", "--depths 4 --prompts 120 --cliff-at 3000 --cliff-drop 2 --workloads chat");
    let report = sandbox.report(&["in.csv"]);
    assert_says(report.finding("poor_fit")["message"].as_str().unwrap(), "prompt tokens");
}

#[test]
fn prompts_that_differ_for_other_reasons_are_a_poor_fit() {
    let row = |i: usize| format!("p{i},{},4,100,{}", 100 << (i / 2 % 6), [40, 330][i % 2] + i);
    let report = report_on(&table("prompt,prompt_tokens,depth,rounds,accepted", 36, row), &[]);
    assert!(report.json["model"]["explained"].as_f64() < Some(0.01));
    assert!(report.json["model"]["spread_within_prompts"].is_null());
    assert_says(report.finding("poor_fit")["message"].as_str().unwrap(), "`workload` column");
}

#[test]
fn without_a_term_there_is_no_model() {
    let report = report_on(&table("prompt,rounds,accepted", 9, |i| format!("p{i},100,{}", 150 + i)), &[]);
    assert!(report.json["model"].is_null() && !report.markdown.contains("The model"));
}
