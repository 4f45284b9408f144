//! `--print csv`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::promises::reports::each_command;
use crate::support::*;

fn rows(csv: &str) -> Vec<Vec<String>> {
    let mut table = csv::Reader::from_reader(csv.as_bytes());
    assert_eq!(
        table.headers().unwrap().iter().collect::<Vec<_>>().join(","),
        "config,group,workload,quantity,value,low,high,units,method"
    );
    table.records().map(|row| row.unwrap().iter().map(String::from).collect()).collect()
}

fn estimates(json: &Value) -> usize {
    match json {
        Value::Object(keys) if keys.contains_key("no_interval") => 1,
        Value::Object(keys) => keys.values().map(estimates).sum(),
        Value::Array(items) => items.iter().map(estimates).sum(),
        _ => 0,
    }
}

#[test]
fn every_estimate_has_one_row_that_its_names_identify() {
    let checked = each_command(|sandbox, command| {
        let csv = sandbox.run(&[command, &["--print=csv", "-o", "out"]].concat()).stdout;
        let (rows, mut seen) = (rows(&csv), BTreeSet::new());
        assert_eq!(rows.len(), estimates(&sandbox.written("").json), "{command:?}");
        Vec::from_iter(
            rows.iter().map(|row| row[..4].join(",")).filter(|names| !seen.insert(names.clone())).take(3),
        )
    });
    assert_eq!(checked.concat(), [""; 0]);
}

#[test]
fn figures_are_unrounded_and_names_stay_text() {
    let sandbox = Sandbox::new();
    let row = |prompt: u32| {
        format!("\"=a,\"\"b\"\"\",p{prompt},{},7,{}\n", ["chat", "code"][usize::from(prompt > 2)], 5 + prompt)
    };
    sandbox.write(
        "t.csv",
        format!("config,prompt,workload,rounds,accepted\n{}", String::from_iter((0..8).map(row))),
    );
    let rows = rows(&sandbox.ok(&["report", "t.csv", "--print", "csv"]));
    let find =
        |workload: &str| rows.iter().find(|row| row[2] == workload && row[3] == "tokens_per_round").unwrap();
    let number = |cell: &String| cell.parse::<f64>().unwrap();
    let (all, chat) = (find(""), find("chat"));
    assert_eq!([&all[0], &all[7], &all[8]], ["'=a,\"b\"", "8", "bootstrap"]);
    assert!((number(&all[4]) - (1.0 + 68.0 / 56.0)).abs() < 1e-15 && number(&all[5]) < number(&all[4]));
    assert_eq!(chat[5..], ["", "", "3", "too_few"]);
}

#[test]
fn simulated_data_is_labelled_on_every_row() {
    let csv = Sandbox::new().ok(&["report", &fixture("load.csv"), "--print", "csv", "--resamples", "99"]);
    assert!(rows(&csv).iter().all(|row| row[8].ends_with(" (simulated data)")));
}

#[test]
fn a_table_saved_beside_its_inputs_is_not_read_as_one_of_them() {
    let sandbox = Sandbox::new();
    sandbox.simulate("runs/a.csv", "--prompts 8");
    let print = || sandbox.ok(&["report", "runs", "--strict", "--print=csv"]);
    let first = print();
    sandbox.write("runs/estimates.csv", &first);
    assert_eq!(print(), first);
    assert_says(&sandbox.refused(&["report", "runs/estimates.csv"]), "a report that draftfit wrote");
}
