//! The fuzzer's way into what `record` reads. Nothing here opens a connection.

use std::path::Path;
use std::time::{Duration, Instant};

use super::journal::Journal;
use super::prompts::Prompt;
use super::server::{Measured, Server};
use super::{Client, Failure, Requests, Settings, counts, stream};
use crate::load::ServerState;

fn settings(depth: Option<u32>) -> Settings {
    let requests = Requests { max_tokens: 64, ..Requests::default() };
    Settings { config: "a".into(), depth, requests, repeats: 1, concurrency: 1, ..Settings::default() }
}

fn measure(body: &[u8], metrics: Option<[&str; 2]>, settings: &Settings) -> Result<Measured, Failure> {
    let client = Client::new("unused.invalid", None, Duration::ZERO, None).unwrap();
    let stream = stream::read(body, Instant::now(), &client)?;
    let mut counts = counts::in_reply(&stream)?;
    if let (None, Some([Ok(before), Ok(after)])) = (&counts, metrics.map(|it| it.map(ServerState::of))) {
        counts = counts::in_metrics(&stream, &before, &after)?;
    }
    let counts = counts.map_or_else(|| counts::in_chunks(&stream, settings.depth), Ok)?;
    Server::new(&client, settings, &|| false).finish(counts, stream)
}

/// Adds a request to a recording, which must then be one that can be resumed. False if it was refused before.
fn record(path: &Path, settings: &Settings, prompts: &[Prompt], measured: &Measured) -> bool {
    let Ok(mut journal) = Journal::open(path, settings, prompts) else { return false };
    let repeat = (1..).find(|&repeat| !journal.has(&prompts[0], repeat)).unwrap();
    journal.append(&prompts[0], repeat, measured).unwrap();
    drop(journal);
    assert!(Journal::open(path, settings, prompts).unwrap().has(&prompts[0], repeat));
    true
}

const SOUND_REPLY: &[u8] = br#"data: {"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}],"timings":{"predicted_n":11,"predicted_ms":80,"draft_n":12,"draft_n_accepted":6}}
data: [DONE]
"#;

/// Records a streamed reply, with the server's `/metrics` before and after it.
pub fn reply(body: &[u8], metrics: Option<[&str; 2]>, depth: Option<u32>, recording: &Path) -> bool {
    let settings = settings(depth);
    let measured = measure(body, metrics, &settings);
    measured.is_ok_and(|measured| record(recording, &settings, &[Prompt::of_text("a")], &measured))
}

/// Takes up a recording of the one prompt `a`.
pub fn resume(recording: &Path) -> bool {
    reply(SOUND_REPLY, None, None, recording)
}

/// Reads a prompts file, and records the first of them.
pub fn prompts(path: &Path, recording: &Path) -> bool {
    let (Ok(prompts), settings) = (super::prompts::read(Some(path), 1), settings(None)) else { return false };
    prompts[0].unquoted(format!("the server refused {}", prompts[0].messages));
    record(recording, &settings, &prompts, &measure(SOUND_REPLY, None, &settings).unwrap())
}
