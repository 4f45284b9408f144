//! The same input gives the same bytes, and an export gives the same figures.

use crate::support::*;

#[test]
fn file_order_threads_and_folder_change_no_byte() {
    let [a, b] = ["example.csv", "formats/bench2.jsonl"].map(fixture);
    let pages = |inputs: [&str; 2], threads: &str| {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&["report", inputs[0], inputs[1], "-o", "out"]);
        assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
        ["html", "md", "json"].map(|ending| sandbox.read(&format!("out/report.{ending}")))
    };
    let first = pages([&a, &b], "1");
    assert!(first == pages([&b, &a], "3"));
    assert!(!first.concat().contains(ROOT));
}

/// A table holds no cache counters, and no remarks on the files that it was made from.
#[test]
fn an_export_reads_back_to_the_same_figures_and_labels() {
    let formats =
        ["ladder.json", "bench2.jsonl", "windows", "spec-bench", "eagle"].map(|it| format!("formats/{it}"));
    let engines = glob::glob(&format!("{}/*/*", glob::Pattern::escape(&fixture("engines")))).unwrap();
    let engines = Vec::from_iter(engines.map(|path| path.unwrap().display().to_string()));
    assert!(engines.len() >= 18);
    for input in formats.iter().map(|it| fixture(it)).chain([fixture("example.csv")]).chain(engines) {
        let sandbox = Sandbox::new();
        let direct = sandbox.report(&[&input, "--resamples", "99"]).json;
        for table in ["all.csv", "all.jsonl"] {
            sandbox.ok(&["export", &input, "-o", table]);
            let again = sandbox.report(&[table, "--resamples", "99"]).json;
            for (key, value) in direct.as_object().unwrap() {
                let is_of_files = [
                    "command",
                    "plan",
                    "sources",
                    "passed_over",
                    "grouped_by",
                    "findings",
                    "answers",
                    "cache",
                ]
                .contains(&&**key);
                assert!(is_of_files || *value == again[key], "{key} of {input} through {table}");
            }
        }
    }
}
