use serde_json::{Value, json};

use crate::dataset::{Covers, Dataset};
use crate::load::testing::*;

const WINDOW: &str = "depth-20261026T140500Z";

fn repetition(accepted: u64) -> Value {
    json!({"spec": {"rounds": 10, "proposed_tokens": 30, "accepted_tokens": accepted}, "streams": [{"prompt_sha256": "a"}]})
}

fn cell(repetitions: &[Value]) -> String {
    json!({"repetitions": repetitions}).to_string()
}

fn window() -> Dataset {
    load(fixture("windows").join(WINDOW), &[]).unwrap()
}

#[test]
fn both_layouts_give_roles_runs_and_one_group() {
    let data = window();
    let labels: Vec<_> = data
        .observations
        .iter()
        .map(|it| [data.text(it.config), data.text(it.run), tag(&data, it, "cell")])
        .collect();
    assert_eq!(
        labels,
        [
            ["profiled", "depth-20261026T140500Z/profiled", "c1"],
            ["control", "depth-20261026T140500Z/control", "ctl-c1"],
            ["k3-again", "depth-20261026T140500Z/k3-again", "c2"],
            ["candidate", "depth-20261026T140500Z/k3", "c2"],
        ]
    );
    for row in &data.observations {
        assert_eq!(
            [data.text(row.group), tag(&data, row, "window"), data.text(row.date)],
            [WINDOW, WINDOW, "2026-10-26"]
        );
    }
    assert_eq!([skipped(&data, "a check"), skipped(&data, "restarted")], [1, 1]);
    assert_eq!(finding(&data, "counter_reset").unwrap().count, 1);
    assert!(data.passed_over.is_empty(), "{:?}", data.passed_over);
}

#[test]
fn a_batch_adds_up_its_streams() {
    let data = window();
    let [_, _, again, row] = &data.observations[..] else { panic!() };
    assert_eq!((totals([row]), &row.details().per_position[..]), ([100, 300, 200], &[90, 70, 40][..]));
    assert_eq!(
        (row.covers, row.batch.get(), row.prompt_tokens.get(), row.details().max_tokens),
        (Covers::Batch, Some(2), Some(1500), Some(512))
    );
    assert_eq!((row.output_tokens.get(), row.details().reasoning_tokens), (Some(101 + 201), Some(60 + 100)));
    // 300 tokens after the first of each stream, at the mean of 40 and 60 a second.
    assert_eq!((row.decode_s.get(), row.details().round_ms), (Some(6.0), Some(58.0)));
    assert_eq!(
        (again.prompt, again.details().max_tokens),
        (row.prompt, None),
        "the same prompts, with unlike budgets"
    );
    assert_eq!((again.decode_s.get(), again.details().stated_tokens_per_s), (None, Some(45.0)));
}

#[test]
fn counters_stand_in_for_a_spec_without_rounds() {
    let data = window();
    let row = data.observations.iter().find(|it| data.text(it.config) == "profiled").unwrap();
    assert_eq!((totals([row]), &row.details().per_position[..]), ([20, 45, 30], &[15, 10, 5][..]));
    assert_eq!((row.covers, data.text(row.prompt), row.details().max_tokens), (Covers::Request, "a1", None));
    assert_eq!((row.decode_s.get(), row.details().round_ms), (Some(50.0 / 100.0), Some(500.0 / 20.0)));
    // Three positions, but 45 drafted in 20 rounds.
    let message = &finding(&data, "ragged_positions").unwrap().message;
    assert!(message.contains("in `profiled`."), "{message}");
}

#[test]
fn a_cell_may_be_named_alone_and_take_columns_from_its_start() {
    let path = fixture("windows").join(WINDOW).join("k3-c2.json");
    let data = load(path, &[("depth", "settings.k"), ("workload", "task")]).unwrap();
    let row = &data.observations[0];
    assert_eq!(
        (data.text(row.config), row.depth.get(), data.text(row.workload)),
        ("candidate", Some(3.0), "code")
    );
}

#[test]
fn copies_of_a_window_count_once_but_equal_cells_of_two_windows_twice() {
    let files = [
        ("a/deep/20260101T000000Z/cells/c.json", cell(&[repetition(5)])),
        ("b/20260101T000000Z/cells/c.json", cell(&[repetition(5), repetition(6)])),
        ("c/20260101T000000Z/cells/c.json", cell(&[repetition(9)])),
        ("c/20260102T000000Z/cells/c.json", cell(&[repetition(5)])),
        ("c/no-stamp/cells/c.json", cell(&[repetition(20)])),
    ];
    let data = load_files(&files, &[]).unwrap();
    let in_windows = data.observations.iter().filter(|row| !tag(&data, row, "window").is_empty());
    assert_eq!(totals(in_windows), [30, 90, 5 + 6 + 5]);
    assert_eq!(["duplicate", "copies_disagree"].map(|code| finding(&data, code).unwrap().count), [1, 1]);
}

#[test]
fn faulty_repetitions_are_counted_with_their_cause() {
    let with = |key: &str, value: Value| {
        let mut row = repetition(5);
        row[key] = value;
        row
    };
    let mut no_before = with("spec", json!(null));
    no_before["metrics_before"] = json!({});
    no_before["metrics_after"] = json!({"vllm:spec_decode_num_drafts_total": 9000});
    let rows = [
        repetition(5),
        with("streams", json!([{"prompt_sha256": "a"}, {}])),
        with("streams", json!([{"prompt_sha256": "a", "error": "timeout"}])),
        with("streams", json!([])),
        with("spec", json!(null)),
        no_before,
    ];
    let files =
        [("20260101T000000Z/cells/c.json", cell(&rows)), ("20260101T000000Z/cells/d.json", "{\"rep".into())];
    let data = load_files(&files, &[]).unwrap();
    let causes = ["`prompt_sha256`", "a request failed", "no `streams`", "no `spec`", "to subtract"];
    assert_eq!((data.observations.len(), causes.map(|words| skipped(&data, words))), (1, [1; 5]));
    assert!(finding(&data, "unreadable").unwrap().message.contains("d.json"));
}
