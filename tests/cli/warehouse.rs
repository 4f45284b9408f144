//! Parquet, and the query that sums a log which is too large to hold.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::*;

fn parquet(name: &str) -> String {
    fixture(&format!("parquet/{name}"))
}

#[test]
fn each_writer_s_file_gives_the_rows_of_its_csv() {
    let export = |name: &str| Sandbox::new().ok(&["export", "--strict", &parquet(name)]);
    let expected = export("rows.csv");
    for name in [
        "arrow-snappy.parquet",
        "arrow-int96-gzip.parquet",
        "polars-zstd.parquet",
        "duckdb-lz4.parquet",
        "by-config",
    ] {
        assert_eq!(export(name), expected, "{name}");
    }
}

#[test]
fn parts_are_one_table_that_goes_by_its_folder() {
    let report = report(&[&parquet("eagle")]);
    assert_eq!([&report.config("eagle")["rounds"], &report.config("eagle")["accepted"]], [100, 150]);
    assert_eq!(items(&report.json["sources"]).len(), 1);
}

/// The pages of its `prompt` and `output` were overwritten, so to decode either is to fail.
#[test]
fn text_is_not_decoded_unless_it_is_asked_for() {
    let (sandbox, file) = (Sandbox::new(), parquet("unreadable-text.parquet"));
    assert_eq!(sandbox.report(&[&file]).json["configs"][0]["accepted"], 150);
    assert_says(
        &sandbox.ok(&["inspect", &file]),
        "`prompt` holds text, and is not read; `--column prompt=prompt` reads it",
    );
    assert_says(
        &sandbox.refused(&["export", &file, "--column", "prompt=prompt"]),
        "cannot be read as Parquet",
    );
}

#[test]
fn a_duration_and_a_list_with_a_hole_are_not_guessed_at() {
    let (sandbox, file) = (Sandbox::new(), parquet("duration-and-null-item.parquet"));
    assert_says(&sandbox.refused(&["export", &file]), "`decode_s` holds whole numbers");
    let outcome = sandbox.run(&["export", &file, "--column", "decode_s=decode_s"]);
    assert_says(&outcome.stderr, "1 bad row (line 2) left out: `per_position` is not a number");
}

#[test]
fn a_damaged_file_is_read_or_refused_and_never_a_crash() {
    let (sandbox, bytes) = (Sandbox::new(), fs::read(parquet("arrow-snappy.parquet")).unwrap());
    assert_says(
        &sandbox.write("cut.parquet", &bytes[..bytes.len() / 2]).refused(&["export", "cut.parquet"]),
        "copy it again",
    );
    for at in (4..bytes.len()).step_by(bytes.len() / 60) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x5f;
        let outcome = sandbox.write("a.parquet", damaged).run(&["export", "a.parquet"]);
        assert!(
            [0, 2].contains(&outcome.code) && !outcome.stderr.contains("panicked"),
            "{at}: {}",
            outcome.stderr
        );
    }
}

#[test]
#[ignore = "needs duckdb"]
fn the_documented_query_gives_the_report_of_the_raw_rows() {
    let page = fs::read_to_string(format!("{ROOT}/docs/production.md")).unwrap();
    let query = page.split_once("```sql\n").unwrap().1.split_once("```").unwrap().0;
    let sandbox = Sandbox::new();
    sandbox.simulate("raw.csv", "--prompts 30000 --depths 0,2,4");
    let script = format!("CREATE VIEW requests AS FROM 'raw.csv'; COPY ({query}) TO 'summed.parquet'");
    let done = Command::new("duckdb").args(["-c", &script]).current_dir(sandbox.path("")).output();
    let done = done.expect("this test needs duckdb on PATH");
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    let [raw, summed] = ["raw.csv", "summed.parquet"].map(|name| sandbox.report(&[name, "--strict"]));
    let number = |estimate: &Value, key: &str| estimate[key].as_f64().unwrap();
    let width = |estimate: &Value| number(estimate, "high") - number(estimate, "low");
    let drafting = Vec::from_iter(items(&raw.json["configs"]).iter().filter(|it| it["baseline"] == false));
    assert_eq!(drafting.len(), 2);
    for ours in drafting {
        let theirs = summed.config(ours["name"].as_str().unwrap());
        assert!(10 * theirs["observations"].as_u64().unwrap() < 30_000);
        for figure in ["tokens_per_round", "decode_tokens_per_s", "speedup"] {
            assert_near(&theirs[figure], number(&ours[figure], "value"), 1e-9);
            // A width from 50 clusters is itself unsure by 10%.
            assert!((0.7..1.4).contains(&(width(&theirs[figure]) / width(&ours[figure]))), "{figure}");
        }
    }
    for term in ["prompt_tokens", "segment"] {
        let [ours, theirs] = [&raw, &summed].map(|it| it.effect(term));
        assert_eq!(ours["verdict"], theirs["verdict"], "{term}");
        let slope = number(&ours["estimate"], "value");
        assert_near(&theirs["estimate"], slope, 0.15 * slope.abs());
    }
}
