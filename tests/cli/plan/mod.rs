//! How an experiment is read, and how a user says otherwise.

mod cases;
pub mod experiments;
mod folders;
mod laws;
mod sources;
mod unaided;

use serde_json::Value;

use crate::support::*;

fn quick(sandbox: &Sandbox, arguments: &[&str]) -> Report {
    sandbox.report(&[arguments, &["--resamples", "99"]].concat())
}

fn names(report: &Report) -> Vec<&str> {
    items(&report.json["configs"]).iter().map(|config| config["name"].as_str().unwrap()).collect()
}

/// A figure of each config that has it, in the report's order.
#[track_caller]
fn assert_figures(report: &Report, key: &str, expected: &[f64]) {
    let drafting = items(&report.json["configs"]).iter().filter(|config| config["baseline"] == false);
    let found: Vec<&Value> = drafting.map(|config| &config[key]).filter(|it| !it.is_null()).collect();
    assert_eq!(found.len(), expected.len(), "{key}: {}", report.text);
    found.iter().zip(expected).for_each(|(found, &expected)| assert_near(found, expected, 0.005));
}
