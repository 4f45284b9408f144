//! The fit against statsmodels, and `simulate` against what it promises.

use std::fs;

use serde_json::Value;

use crate::support::*;

#[test]
fn coefficients_match_statsmodels() {
    let theirs = fs::read_to_string(fixture("reference/statsmodels.json")).unwrap();
    let theirs: Value = serde_json::from_str(&theirs).unwrap();
    let report = report(&[&fixture("reference/requests.csv")]);
    for term in ["prompt_tokens", "segment", "depth"] {
        assert_near(&report.effect(term)["estimate"], theirs[term]["coefficient"].as_f64().unwrap(), 1e-8);
    }
    let model = &report.json["model"];
    assert_eq!(items(&model["coefficients"]).len(), theirs.as_object().unwrap().len() - 1);
    for row in items(&model["coefficients"]) {
        let name = if row["term"] == "workload" { &row["level"] } else { &row["term"] };
        let (ours, theirs) = (&row["estimate"], &theirs[name.as_str().unwrap()]);
        assert_near(ours, theirs["coefficient"].as_f64().unwrap(), 1e-8);
        // The bootstrap's quantile is at least Student's, which is over 1.96, and here stays under 3.
        let half_width = ours["high"].as_f64().unwrap() - ours["value"].as_f64().unwrap();
        assert!((1.96..3.0).contains(&(half_width / theirs["standard_error"].as_f64().unwrap())), "{row}");
    }
    for (key, value) in theirs["summary"].as_object().unwrap() {
        assert_near(&model[key], value.as_f64().unwrap(), 1e-8);
    }
}

#[test]
fn simulate_without_flags_writes_the_example() {
    assert!(Sandbox::new().ok(&["simulate"]) == fs::read_to_string(fixture("example.csv")).unwrap());
}

#[test]
fn a_cut_last_round_ends_at_the_stated_length() {
    let sandbox = Sandbox::new();
    sandbox.simulate("cut.csv", "--depths 7 --reasoning-tokens 0 --answer-tokens 40 --cut-last-round");
    assert_eq!(sandbox.report(&["cut.csv"]).config("sim-k7")["output_tokens"], 40 * 40);
}

#[test]
fn simulate_refuses_flags_whose_truth_the_table_could_not_show() {
    let sandbox = Sandbox::new();
    assert_says(&sandbox.refused(&["simulate", "--identical-repeats"]), "needs --repeats");
    assert_says(&sandbox.refused(&["simulate", "--cliff-at", "100000"]), "inside the range");
    assert_says(&sandbox.refused(&["simulate", "--workloads", "a,a"]), "all differ");
}
