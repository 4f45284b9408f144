//! Shows every change in how a fixture is read: its configs' names and main figures. Other tests check that these are
//! right. `DRAFTFIT_UPDATE=1` rebuilds the list.

use std::{env, fs};

use serde_json::Value;

use crate::support::*;

const INPUTS: [&str; 13] = [
    "*.csv",
    "campaign/[bw]*",
    "cases/[eops]*/*",
    "compatibility/*/*.csv",
    "compatibility/*/r*.jsonl",
    "compatibility/*/runs",
    "engines/*/*",
    "fleet",
    "formats/*",
    "parquet/*",
    "pull-request",
    "recording/runs",
    "thinking/[lr]*s",
];
const FIGURES: [&str; 5] =
    ["depth_setting", "tokens_per_round", "decode_tokens_per_s", "throughput", "speedup"];

fn line(config: &Value) -> String {
    let figure = |key: &str| {
        let number = config[key].as_f64().or(config[key]["value"].as_f64());
        number.map_or("-".into(), |number| format!("{number:.3}"))
    };
    let drafter = if config["baseline"] == true { &Value::Null } else { &config["drafter"] };
    let (group, name, rows) = (&config["group"], &config["name"], &config["observations"]);
    format!("  {group} {name} {drafter} {rows} {}\n", FIGURES.map(figure).join(" "))
}

#[test]
fn every_fixture_keeps_its_configs_and_figures() {
    let root = fixture("");
    let mut fresh = format!("# group, config, drafter, rows, {}\n", FIGURES.join(", "));
    for pattern in INPUTS {
        for path in glob::glob(&(glob::Pattern::escape(&root) + pattern)).unwrap() {
            let path = path.unwrap().display().to_string();
            let outcome = Sandbox::new().run(&["report", &path, "--resamples", "99", "--print", "json"]);
            fresh += &format!("{}\n", &path[root.len()..].replace('\\', "/"));
            match serde_json::from_str::<Value>(&outcome.stdout) {
                Ok(report) => fresh.extend(items(&report["configs"]).iter().map(line)),
                Err(_) => fresh += &format!("  exit {}\n", outcome.code),
            }
        }
    }
    if env::var_os("DRAFTFIT_UPDATE").is_some() {
        fs::write(fixture("snapshot.txt"), &fresh).unwrap();
    }
    let stored = fs::read_to_string(fixture("snapshot.txt")).unwrap();
    let first_change = fresh.lines().zip(stored.lines()).find(|(now, then)| now != then);
    assert!(fresh == stored, "{first_change:?}; if that is meant, rerun with DRAFTFIT_UPDATE=1");
}
