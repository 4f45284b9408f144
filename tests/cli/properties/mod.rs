//! What holds for every table. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` try more of them, and others.

mod agreement;
mod soundness;
pub mod tables;

use std::collections::BTreeMap;
use std::{fs, thread};

use draftfit::{AnalysisOptions, CompareOptions, Dataset, Metric};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use self::tables::{Dice, Row, Shape, csv, json_lines, shapes, shapes_of};
use crate::support::*;

/// Each file of a report, and the terminal's text, by name.
type Pages = BTreeMap<String, String>;

/// Leaves the table of a failing case where it can be run again.
struct Evidence<'a>(&'a [Row]);

impl Drop for Evidence<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            let test = thread::current().name().unwrap_or_default().replace(':', "-");
            let path = format!("{}/{test}.csv", env!("CARGO_TARGET_TMPDIR"));
            if fs::write(&path, csv(self.0)).is_ok() {
                eprintln!("the table is in {path}");
            }
        }
    }
}

fn for_all(cases: u32, shapes: impl Strategy<Value = Shape>, property: impl Fn(&Shape, &[Row])) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Config::default()
    };
    proptest!(config, |(shape in shapes)| {
        let rows = shape.rows();
        let _evidence = Evidence(&rows);
        property(&shape, &rows);
    });
}

/// Over 500 prompts are resampled in another way.
fn large_shapes() -> impl Strategy<Value = Shape> {
    shapes_of(Just(640)).prop_map(|mut shape| {
        shape.configs.truncate(2);
        Shape { repeats: shape.repeats.min(2), ..shape }
    })
}

fn load(files: &[(&str, String)]) -> Dataset {
    let sandbox = Sandbox::new();
    let paths = Vec::from_iter(files.iter().map(|(name, text)| sandbox.write(name, text).path(name)));
    draftfit::load(paths, &Default::default()).unwrap()
}

fn quickly(base: Option<&str>) -> AnalysisOptions {
    let mut options = AnalysisOptions::default();
    (options.resamples, options.base) = (99, base.map(String::from));
    options
}

fn pages(report: &draftfit::Report) -> Pages {
    report.files().unwrap().into_iter().chain([("terminal".into(), report.text())]).collect()
}

fn analysed(dataset: &Dataset) -> draftfit::Report {
    draftfit::analyse(dataset, &quickly(None)).unwrap()
}

fn compared(dataset: &Dataset, base: &str, metric: Metric) -> draftfit::Report {
    let mut comparing = CompareOptions::default();
    (comparing.gate, comparing.metric) = (Some(0.02), metric);
    draftfit::compare(dataset, &quickly(Some(base)), &comparing).unwrap()
}

fn json(report: &draftfit::Report) -> Value {
    serde_json::from_str(&report.json().unwrap()).unwrap()
}

/// Names the first line that differs, as a page is too long to print.
#[track_caller]
fn assert_same(what: &str, first: &str, second: &str) {
    let differing = first.lines().zip(second.lines()).enumerate().find(|(_, (a, b))| a != b);
    if let Some((index, (a, b))) = differing {
        let above = Vec::from_iter(first.lines().take(index).skip(index.saturating_sub(8))).join("\n");
        panic!("{what} differs at line {}:\n{above}\n- {a}\n+ {b}", index + 1);
    }
    assert_eq!(first.len(), second.len(), "the length of {what}");
}

#[track_caller]
fn assert_same_pages(first: &Pages, second: &Pages) {
    assert_eq!(Vec::from_iter(first.keys()), Vec::from_iter(second.keys()));
    first.iter().for_each(|(name, page)| assert_same(name, page, &second[name]));
}

/// `report.json` without what tells of the files that were read, or of places in them.
fn results(dataset: &Dataset) -> String {
    let mut report = json(&analysed(dataset));
    for key in ["command", "sources", "grouped_by", "plan"] {
        report[key].take();
    }
    for (list, key) in [("findings", "message"), ("answers", "text")] {
        let texts = report[list].as_array_mut().unwrap().iter_mut().map(|it| &mut it[key]);
        texts.filter(|text| text.as_str().unwrap().contains("` line ")).for_each(|text| *text = Value::Null);
    }
    format!("{report:#}")
}

fn order_changes_nothing(shape: &Shape, rows: &[Row]) {
    let halves = |rows: &[Row]| {
        let (first, second) = rows.split_at(rows.len() / 2);
        let files = [("a.csv", first), ("b.csv", second)].into_iter().filter(|it| !it.1.is_empty());
        Vec::from_iter(files.map(|(name, rows)| (name, csv(rows))))
    };
    let mut files = halves(rows);
    let dataset = load(&files);
    files.reverse();
    assert_same_pages(&pages(&analysed(&dataset)), &pages(&analysed(&load(&files))));

    let mut shuffled = rows.to_vec();
    Dice::new(shape.seed).shuffle(&mut shuffled);
    assert_same("report.json", &results(&dataset), &results(&load(&halves(&shuffled))));
}

#[test]
fn the_order_of_rows_and_files_changes_nothing() {
    for_all(32, shapes(), order_changes_nothing);
}

#[test]
fn an_export_and_either_layout_give_the_same_results() {
    for_all(24, shapes(), |_, rows| {
        let sandbox = Sandbox::new();
        sandbox.write("table.csv", csv(rows)).write("table.jsonl", json_lines(rows));
        sandbox.ok(&["export", "table.csv", "-o", "export.csv"]);
        sandbox.ok(&["export", "table.csv", "-o", "export.jsonl"]);
        let of = |name| results(&load(&[(name, sandbox.read(name))]));
        let direct = of("table.csv");
        for name in ["table.jsonl", "export.csv", "export.jsonl"] {
            assert_same(name, &direct, &of(name));
        }
    });
}

fn is_sound(shape: &Shape, rows: &[Row]) {
    let dataset = load(&[("table.csv", csv(rows))]);
    let metric = [Metric::TokensPerRound, Metric::Speed][shape.seed as usize % 2];
    let comparison = (shape.configs.len() > 1).then(|| compared(&dataset, "c0", metric));
    for report in [analysed(&dataset)].into_iter().chain(comparison) {
        let json = json(&report);
        assert_eq!(json["sources"][0]["observations"], rows.len(), "{}", json["sources"]);
        assert_eq!(soundness::unsound_estimates(&json), [""; 0]);
        for (name, page) in pages(&report) {
            assert_eq!(soundness::not_a_number(&page), None, "in {name}");
        }
    }
}

#[test]
fn bounds_are_ordered_and_possible_and_every_figure_is_a_number() {
    for_all(64, shapes(), is_sound);
}

fn swapping_inverts(shape: &Shape, rows: &[Row]) {
    let other = if shape.configs.len() > 1 { "c1" } else { "off" };
    let mut rows = rows.to_vec();
    // Intervals hold for all candidates together, so a third config would widen the two sides unequally.
    rows.retain(|row| ["c0", other].contains(&row["config"].as_str()));
    let dataset = load(&[("table.csv", csv(&rows))]);
    let [there, back] = ["c0", other].map(|base| json(&compared(&dataset, base, Metric::TokensPerRound)));
    let [there, back] = [&there, &back].map(|report| items(&report["comparisons"]));
    assert!(!there.is_empty() && there.len() == back.len(), "{} and {}", there.len(), back.len());
    for (there, back) in there.iter().zip(back) {
        assert_eq!((&there["base"], &there["metric"]), (&back["candidate"], &back["metric"]));
        assert_inverse(there, back);
        for parts in ["by_workload", "by_length", "by_segment"] {
            let [there, back] = [there, back].map(|it| items(&it[parts]));
            assert_eq!(there.len(), back.len(), "{parts}");
            there.iter().zip(back).for_each(|(there, back)| assert_inverse(there, back));
        }
    }
}

fn assert_inverse(there: &Value, back: &Value) {
    let ends =
        [("/ratio/value", "/ratio/value"), ("/ratio/low", "/ratio/high"), ("/judged/low", "/judged/high")];
    for (a, b) in ends.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
        let holds = match (there.pointer(a).and_then(Value::as_f64), back.pointer(b).and_then(Value::as_f64))
        {
            (Some(a), Some(b)) => (a * b - 1.0).abs() < 1e-6,
            (a, b) => a == b,
        };
        assert!(
            holds,
            "{a} of {} {}\n{b} of {} {}",
            there["ratio"], there["judged"], back["ratio"], back["judged"]
        );
    }
    assert_eq!(there["paired_prompts"], back["paired_prompts"]);
    let is_opposed = matches!(
        (there["verdict"].as_str(), back["verdict"].as_str()),
        (Some("better"), Some("better")) | (Some("worse"), Some("worse"))
    );
    assert!(!is_opposed, "each is {} than the other", there["verdict"]);
}

fn with_two_configs(shapes: impl Strategy<Value = Shape>) -> impl Strategy<Value = Shape> {
    shapes.prop_map(|shape| Shape { has_baseline: true, ..shape })
}

#[test]
fn swapping_base_and_candidate_inverts_the_ratio() {
    for_all(48, with_two_configs(shapes()), swapping_inverts);
}

#[test]
#[ignore = "needs an optimised build"]
fn the_same_holds_for_over_500_prompts() {
    for_all(2, with_two_configs(large_shapes()), |shape, rows| {
        order_changes_nothing(shape, rows);
        is_sound(shape, rows);
        swapping_inverts(shape, rows);
    });
}

/// Everything that a command prints and writes.
fn written_on(threads: &str, sandbox: &Sandbox, arguments: &[&str]) -> Pages {
    let output = sandbox.command(arguments).env("RAYON_NUM_THREADS", threads).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{stderr}");
    let mut pages = Pages::from([("stdout".into(), stdout), ("stderr".into(), stderr)]);
    for file in
        walkdir::WalkDir::new(sandbox.path("out")).into_iter().flatten().filter(|it| it.path().is_file())
    {
        pages.insert(file.path().display().to_string(), fs::read_to_string(file.path()).unwrap());
        fs::remove_file(file.path()).unwrap();
    }
    pages
}

fn threads_change_no_byte(sandbox: &Sandbox, arguments: &[&str]) {
    let first = written_on("1", sandbox, arguments);
    for threads in ["2", "7"] {
        assert_same_pages(&first, &written_on(threads, sandbox, arguments));
    }
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    for_all(8, shapes(), |_, rows| {
        let sandbox = Sandbox::new();
        sandbox.write("table.csv", csv(rows));
        threads_change_no_byte(&sandbox, &["report", "table.csv", "--resamples", "99", "-o", "out"]);
    });
}

#[test]
fn the_number_of_threads_changes_no_byte_from_a_table_of_megabytes() {
    let shape = Shape {
        configs: vec![tables::Counts::Usual; 2],
        has_baseline: true,
        is_sweep: true,
        prompts: 1500,
        repeats: 1,
        varied: vec![],
        lacks: vec![],
        is_ragged: true,
        segments: tables::Segments::None,
        covers: "request",
        seed: 1,
    };
    let mut rows = shape.rows();
    Dice::new(1).shuffle(&mut rows);
    // Text that looks like more rows, wherever the file may be cut for its threads.
    rows.iter_mut().for_each(|row| drop(row.insert("output", "1,\"2\",3\n{\"a\":4}\n".repeat(50))));
    // Bad rows far apart, whose lines are reported in order.
    rows.iter_mut().step_by(900).for_each(|row| drop(row.insert("accepted", "99999".into())));
    let sandbox = Sandbox::new();
    for (name, table) in [("table.csv", csv(&rows)), ("table.jsonl", json_lines(&rows))] {
        assert!(table.len() > 3_000_000, "{}", table.len());
        sandbox.write(name, table);
        threads_change_no_byte(&sandbox, &["export", name]);
    }
    threads_change_no_byte(&sandbox, &["report", "table.csv", "--resamples", "99", "-o", "out"]);
}
