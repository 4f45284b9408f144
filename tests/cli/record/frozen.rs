//! Recordings of each release still resume, and those of a later one are not damaged.

use super::engine::Kind::VllmDetailed;
use super::engine::{Engine, REASONING_ROUNDS, Text};
use super::*;

/// The flags that the frozen recordings were made with, on the first three of four prompts.
const FLAGS: &str =
    r#"--drafter head --seed 7 --temperature 0.7 --max-tokens 64 --extra {"top_k":5} --warmup 0"#;

fn frozen(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("compatibility/0.1/{name}"))).unwrap()
}

fn thinking() -> Engine {
    Engine { text: Text::Tags, ..VllmDetailed.engine() }
}

#[test]
fn a_frozen_recording_resumes() {
    for file in ["recording.csv", "recording.jsonl"] {
        let (sandbox, server) = (Sandbox::new(), thinking().serve());
        sandbox.write("prompts.jsonl", frozen("prompts.jsonl")).write(file, frozen(file));
        assert_says(
            &record(&sandbox, &server.url, &format!("-o {file} {FLAGS}")),
            "Resuming: 3 of 4 requests",
        );
        assert_eq!(server.chats().len(), 1);
        assert!(sandbox.read(file).starts_with(&frozen(file)));

        sandbox.ok(&["export", "--strict", file, "-o", "read.jsonl"]);
        let rows = parsed(&sandbox.read("read.jsonl"));
        let scripts = Vec::from_iter((0..4).map(script));
        let segments = scripts.iter().flat_map(|it| [&it[..REASONING_ROUNDS], &it[REASONING_ROUNDS..]]);
        assert_eq!(Vec::from_iter(rows.iter().map(counts)), Vec::from_iter(segments.map(counts_of)));
        // The two recordings differ only in their times.
        for (stored, read) in parsed(&frozen("recording.jsonl")).iter().zip(&rows) {
            for (key, value) in stored.as_object().unwrap() {
                let is_time = key.ends_with("_s") && file.ends_with("csv");
                assert!(read[key] == *value || is_time && read[key].is_number(), "{key} of {read}");
            }
        }
    }
}

#[test]
fn a_frozen_recording_with_hashes_and_a_failed_request_resumes() {
    for file in ["recording.csv", "recording.jsonl"] {
        let (sandbox, server) = (Sandbox::new(), thinking().serve());
        let stored = std::fs::read_to_string(fixture(&format!("compatibility/0.3/{file}"))).unwrap();
        sandbox.write("prompts.jsonl", frozen("prompts.jsonl")).write(file, &stored);
        record(&sandbox, &server.url, &format!("-o {file} {FLAGS}"));
        assert_eq!(server.chats().len(), 1);
        let resumed = sandbox.read(file);
        assert!(stored.lines().filter(|row| !row.contains("failed")).all(|row| resumed.contains(row)));

        sandbox.ok(&["export", "--strict", file, "-o", OUT]);
        let rows = rows(&sandbox);
        let scripts = Vec::from_iter((0..4).map(script));
        let segments = scripts.iter().flat_map(|it| [&it[..REASONING_ROUNDS], &it[REASONING_ROUNDS..]]);
        assert_eq!(Vec::from_iter(rows.iter().map(counts)), Vec::from_iter(segments.map(counts_of)));
        for key in ["output_hash", "start_unix_s"] {
            assert!(rows.iter().filter(|row| !row[key].is_null()).count() >= 4, "{key}");
        }
    }
}

#[test]
fn a_recording_with_other_columns_is_not_added_to() {
    let (sandbox, server) = (Sandbox::new(), thinking().serve());
    let later = frozen("recording.csv").replace('\n', ",added_later\n").replacen("added_later", "column", 1);
    sandbox.write("prompts.jsonl", frozen("prompts.jsonl")).write("recording.csv", &later);
    assert_says(
        &refusal(&sandbox, &server.url, &format!("-o recording.csv {FLAGS}")),
        "its columns are not those",
    );
    assert_eq!(sandbox.read("recording.csv"), later);
}
