use std::io::Write;

use serde_json::{Value, json};

use crate::dataset::{Covers, Dataset};
use crate::load::testing::*;

fn run(id: &str, rounds: u64) -> Value {
    let spec = json!({"rounds": rounds, "proposed_tokens": 3 * rounds, "accepted_tokens": rounds});
    json!({"type": "run", "run_id": id, "config_label": "mtp", "spec": spec})
}

fn request(id: &str, index: u32, prompt: &str) -> Value {
    json!({"type": "request", "run_id": id, "request_index": index, "prompt_sha256": prompt})
}

fn with(mut row: Value, key: &str, value: Value) -> Value {
    row[key] = value;
    row
}

fn read(rows: &[Value]) -> Dataset {
    load_files(&[("a.jsonl", lines(rows))], &[]).unwrap()
}

#[test]
fn a_run_is_one_observation_of_all_its_requests() {
    let data = load(fixture("bench2.jsonl"), &[]).unwrap();
    let [batch, lone] = &data.observations[..] else { panic!("{:?}", data.observations) };
    assert_eq!((totals([batch]), &batch.details().per_position[..]), ([100, 300, 200], &[90, 70, 40][..]));
    assert_eq!(
        [batch.config, batch.workload, batch.date].map(|it| data.text(it)),
        ["mtp-k3", "code", "2026-10-26"]
    );
    assert_eq!(["target_ctx", "cache_state"].map(|key| tag(&data, batch, key)), ["1024", "cold"]);
    assert_eq!(
        (batch.covers, batch.batch.get(), batch.run, batch.depth.get()),
        (Covers::Batch, Some(2), None, None)
    );
    assert_eq!((batch.prompt_tokens.get(), batch.details().max_tokens), (Some(1050), Some(512)));
    assert_eq!((batch.output_tokens.get(), batch.details().reasoning_tokens), (Some(302), Some(160)));
    assert_eq!(batch.decode_s.get(), Some(100.0 / 40.0 + 200.0 / 50.0));
    assert_eq!((batch.segment, batch.details().events, batch.details().round_ms), (None, None, None));

    assert_eq!((lone.covers, data.text(lone.prompt), lone.decode_s.get()), (Covers::Request, "a1", None));
    assert_eq!((lone.details().events, lone.details().round_ms), (Some(11), Some(25.0)));
    assert_eq!(
        (lone.details().per_position.as_slice(), tag(&data, lone, "finish_reason")),
        (&[8, 0, 2][..], "stop")
    );
    assert_eq!(
        data.sources[0].skipped.iter().map(|it| (&it.lines[..], it.bad)).collect::<Vec<_>>(),
        [(&[6][..], true)]
    );
    assert_eq!(data.findings, []);
}

#[test]
fn spoiled_and_incomplete_runs_are_left_out_with_their_cause() {
    let data = read(&[
        run("sound", 10),
        with(request("sound", 0, "a"), "error", json!("")),
        run("error", 10),
        request("error", 0, "a"),
        with(request("error", 1, "b"), "error", json!({"code": 500})),
        with(run("no-spec", 10), "spec", json!(null)),
        request("no-spec", 0, "a"),
        run("no-request", 10),
        request("no-run", 0, "a"),
        run("no-rounds", 0),
        request("no-rounds", 0, "a"),
        with(run("reset", 10), "spec", json!({"rounds": -5})),
        request("reset", 0, "a"),
        run("faulty", 10),
        request("faulty", 0, "a"),
        with(request("faulty", 1, "b"), "prompt_tokens", json!(-1)),
    ]);
    let causes =
        ["failed", "no `spec`", "no request row", "no run row", "no draft rounds", "restarted", "negative"];
    assert_eq!((data.observations.len(), causes.map(|words| skipped(&data, words))), (1, [1; 7]));
    assert_eq!(finding(&data, "counter_reset").unwrap().count, 1);
}

#[test]
fn copies_count_once_in_any_order_and_across_files() {
    let long = lines(&[request("r", 0, "a"), request("r", 1, "a"), request("s", 0, "b"), run("s", 7)]);
    let short = lines(&[request("r", 0, "a")]);
    let rest = lines(&[run("r", 10), run("s", 5)]);
    for names in [["a", "b", "c"], ["c", "a", "b"], ["b", "c", "a"]] {
        let files: Vec<_> = names.into_iter().zip([&long, &short, &rest].map(String::clone)).collect();
        let data = load_files(&files, &[]).unwrap();
        let mut runs: Vec<_> = data.observations.iter().map(|it| (it.rounds.get(), it.batch.get())).collect();
        runs.sort();
        assert_eq!(runs, [(Some(7), Some(1)), (Some(10), Some(2))]);
        assert_eq!(finding(&data, "duplicate").unwrap().count, 1);
        assert!(finding(&data, "copies_disagree").unwrap().message.contains("1 run disagree: `s`"));
    }
}

#[test]
fn a_damaged_copy_costs_the_sound_one_nothing() {
    let rows = (0..4000).flat_map(|id| [run(&id.to_string(), 10), request(&id.to_string(), 0, "a")]);
    let text = lines(&rows.collect::<Vec<_>>());
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    let packed = packer.finish().unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.jsonl.gz"), &packed[..packed.len() - 9]).unwrap();
    std::fs::write(folder.path().join("b.jsonl"), text).unwrap();
    let data = load(folder.path().into(), &[]).unwrap();
    assert_eq!((data.observations.len(), data.passed_over.len(), skipped(&data, "copy")), (4000, 1, 0));
}

#[test]
fn a_batch_is_known_by_its_set_of_prompts() {
    let batch =
        |id, prompts: [&str; 2]| [run(id, 10), request(id, 0, prompts[0]), request(id, 1, prompts[1])];
    let data = read(&[batch("r", ["a", "b"]), batch("s", ["b", "a"]), batch("t", ["a", "c"])].concat());
    let [r, s, t] = [0, 1, 2].map(|index| data.observations[index].prompt.unwrap());
    assert!(r == s && r != t);
}

#[test]
fn positions_are_ragged_only_when_drafts_are() {
    let ragged = |drafted: u64| {
        let spec = |drafted, positions| json!({"rounds": 10, "proposed_tokens": drafted, "accepted_tokens": 6, "accepted_per_position": positions});
        let deep = with(run("r", 10), "spec", spec(30, json!({"0": 3, "1": 2, "2": 1})));
        let other = with(run("s", 10), "spec", spec(drafted, json!({"0": 4, "1": 2})));
        finding(&read(&[deep, request("r", 0, "a"), other, request("s", 0, "a")]), "ragged_positions")
            .is_some()
    };
    assert_eq!([ragged(20), ragged(30)], [true, false]);
}

#[test]
fn columns_come_from_the_run_or_from_all_its_requests() {
    let asked =
        |index, tokens| with(request("r", index, "a"), "x", json!({"in": tokens, "out": tokens, "t": 0.6}));
    let file = [("a", lines(&[with(run("r", 10), "boot", json!(7)), asked(0, 10), asked(1, 20)]))];
    let columns = [("run", "boot"), ("prompt_tokens", "x.in"), ("output_tokens", "x.out"), ("group", "x.t")];
    let data = load_files(&file, &columns).unwrap();
    let row = &data.observations[0];
    assert_eq!((data.text(row.run), data.text(row.group)), ("7", "0.6"));
    assert_eq!((row.prompt_tokens.get(), row.output_tokens.get()), (Some(15), Some(30)));
}
