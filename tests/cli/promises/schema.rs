//! `docs/report.schema.json` describes all of `report.json`, and nothing more.

use serde_json::{Value, json};

use super::reports::EVERY_KIND;
use super::validator::{Reading, Validator, properties};
use super::{RELEASES, frozen, json};
use crate::support::ROOT;

fn schema() -> Value {
    json(&format!("{ROOT}/docs/report.schema.json"))
}

fn faults<'a>(schema: &Value, reading: Reading, reports: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let mut validator = Validator::new(schema, reading);
    reports.into_iter().for_each(|report| validator.check(report));
    Vec::from_iter(validator.faults)
}

#[test]
fn every_key_is_documented_and_every_documented_key_appears() {
    let schema = schema();
    let mut validator = Validator::new(&schema, Reading::Exact);
    EVERY_KIND.iter().for_each(|report| validator.check(report));
    assert!(validator.faults.is_empty(), "docs/report.schema.json is out of date: {:#?}", validator.faults);
    assert_eq!(validator.never_shown(), [""; 0], "no report in promises/reports.rs fills these");
    for (key, property) in properties(&schema) {
        assert!(
            property["description"].as_str().is_some_and(|it| !it.is_empty()),
            "{key} has no description"
        );
    }
}

#[test]
fn a_reader_of_each_release_reads_todays_reports() {
    for release in RELEASES {
        assert_eq!(faults(&json(&release("report.schema.json")), Reading::Open, &*EVERY_KIND), [""; 0]);
    }
}

/// So a key that is added later must stay out of `required`.
#[test]
fn a_reader_of_today_reads_each_releases_report() {
    let reports = RELEASES.map(|release| json(&release("report.json")));
    assert_eq!(faults(&schema(), Reading::Open, &reports), [""; 0]);
}

#[test]
fn each_kind_of_change_is_noticed() {
    let (schema, report) = (json(&frozen("report.schema.json")), json(&frozen("report.json")));
    assert_eq!(faults(&schema, Reading::Exact, [&report]), [""; 0]);
    type Change = fn(&mut Value);
    let changes: [(Change, &str, bool); 6] = [
        (|it| it["configs"][0]["tokens_per_round"]["new"] = json!(1), "`new` is not documented", false),
        (|it| it["effects"][0]["verdict"] = json!("wobbles"), "\"wobbles\" is not documented", false),
        (|it| drop(it["configs"][0].as_object_mut().unwrap().remove("rounds")), "rounds: it is absent", true),
        (|it| it["configs"][0]["rounds"] = json!(1.5), "number in place of", true),
        (|it| it["gate"] = json!("maybe"), "\"maybe\" is not documented", true),
        (|it| it["schema"] = json!(2), "2 is not documented", true),
    ];
    for (change, fault, breaks_readers) in changes {
        let mut changed = report.clone();
        change(&mut changed);
        let found = faults(&schema, Reading::Exact, [&changed]);
        assert!(found.len() == 1 && found[0].contains(fault), "{found:?} for {fault}");
        assert_eq!(faults(&schema, Reading::Open, [&changed]).len(), usize::from(breaks_readers), "{fault}");
    }
}
