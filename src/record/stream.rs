//! Reads a streamed reply into chunks. The text is held only until this returns.

use std::io::BufRead;
use std::time::Instant;

use serde_json::Value;

use super::client::{Client, Failure, error_message};
use super::lines::Lines;
use super::text;
use crate::load::Reply;

/// An event is parsed again with each of its lines, so one that is spread over many may not be long.
const MOST_SPREAD_BYTES: usize = 64 << 10;
const CUT_EVENT: &str = "the stream broke off inside an event";
const UNFINISHED: &str = "the stream ended before the reply was finished";

/// A chunk that brought tokens.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chunk {
    /// Since the request was sent.
    pub at_s: f64,
    /// Output tokens so far, where the server says.
    pub tokens: Option<u64>,
    /// llama.cpp's running totals: drafted, accepted, and decode milliseconds.
    pub trace: Option<(u64, u64, f64)>,
}

#[derive(Default)]
pub(super) struct Stream {
    pub chunks: Vec<Chunk>,
    /// How many of the chunks, from the first, are reasoning.
    pub reasoning: usize,
    pub reply: Reply,
    pub prompt_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    /// vLLM's drafted and accepted tokens in each round.
    pub per_round: Option<Vec<(u64, u64)>>,
    pub finish_reason: Option<String>,
    pub is_looping: bool,
    pub output_hash: u64,
    pub start_unix_s: f64,
    pub e2e_s: f64,
}

#[derive(Default)]
struct Reader {
    stream: Stream,
    output: text::Output,
    /// The latest running total that a chunk stated.
    tokens: u64,
}

pub(super) fn read(body: impl BufRead, sent: Instant, client: &Client) -> Result<Stream, Failure> {
    let (mut reader, mut lines, mut has_events) = (Reader::default(), Lines::new(body), false);
    // An event's data may be spread over several lines.
    let mut data = String::new();
    loop {
        let Some(line) = lines.next()? else {
            // The counts come last, so a reply that lost only its tail would pass for one without them.
            return Err(match has_events {
                true => Failure::Transport(UNFINISHED.into()),
                false => Failure::Unusable(
                    "the reply is not an event stream; the server must support `stream`".into(),
                ),
            });
        };
        if line.is_empty() && !data.is_empty() {
            return Err(Failure::Transport(CUT_EVENT.into()));
        }
        // llama.cpp has sent errors under a field of their own.
        let Some((field, part)) = line.split_once(':').filter(|it| ["data", "error"].contains(&it.0)) else {
            continue;
        };
        has_events = true;
        match part.trim() {
            "" => continue,
            "[DONE]" if data.is_empty() => break,
            part => data.push_str(part),
        }
        let event: Value = match serde_json::from_str(&data) {
            Err(cause) if cause.is_eof() && data.len() < MOST_SPREAD_BYTES => continue,
            event => event.map_err(|_| Failure::Transport(CUT_EVENT.into()))?,
        };
        if field == "error" || !event["error"].is_null() || event["object"] == "error" {
            let body = reader.output.unquoted(&client.excerpt(error_message(&event).unwrap_or("no message")));
            // SGLang refuses a prompt that is too long in this way, under HTTP 200.
            return Err(match event["error"]["code"].as_u64().or(event["code"].as_u64()) {
                Some(code @ (400 | 413 | 422)) => {
                    Failure::Status { code: code as u16, body, retry_after: None }
                }
                _ => Failure::Transport(format!("an error in mid-stream: {body}")),
            });
        }
        reader.stream.reply.absorb(&std::mem::take(&mut data)).map_err(Failure::Unusable)?;
        reader.take(&event, sent.elapsed().as_secs_f64());
    }
    let Reader { mut stream, output, .. } = reader;
    if matches!(stream.finish_reason.as_deref(), None | Some("abort" | "error")) {
        return Err(Failure::Transport(UNFINISHED.into()));
    }
    stream.e2e_s = sent.elapsed().as_secs_f64();
    stream.reasoning = output.reasoning_chunks();
    stream.is_looping = output.is_looping();
    stream.output_hash = output.hash();
    Ok(stream)
}

impl Reader {
    fn take(&mut self, event: &Value, at_s: f64) {
        let (stream, choice, usage, timings) =
            (&mut self.stream, &event["choices"][0], &event["usage"], &event["timings"]);
        let stated = [
            (&mut stream.prompt_tokens, &usage["prompt_tokens"]),
            (&mut stream.cached_tokens, &usage["prompt_tokens_details"]["cached_tokens"]),
            (&mut stream.output_tokens, &usage["completion_tokens"]),
            (
                &mut stream.reasoning_tokens,
                usage
                    .get("reasoning_tokens")
                    .unwrap_or(&usage["completion_tokens_details"]["reasoning_tokens"]),
            ),
        ];
        stated.into_iter().for_each(|(known, value)| *known = value.as_u64().or(*known));
        stream.finish_reason = choice["finish_reason"]
            .as_str()
            .map(|it| it.chars().filter(char::is_ascii_graphic).take(24).collect())
            .or(stream.finish_reason.take());
        let list = |key: &str| {
            serde_json::from_value::<Vec<u64>>(event["metrics"]["speculative_decoding"][key].clone()).ok()
        };
        if let Some((drafted, accepted)) = list("per_step_drafted").zip(list("per_step_accepted")) {
            stream.per_round = Some(drafted.into_iter().zip(accepted).collect());
        }

        let delta = &choice["delta"];
        let thought = delta["reasoning"].as_str().or(delta["reasoning_content"].as_str()).unwrap_or_default();
        let content = delta["content"].as_str().unwrap_or_default();
        let has_calls = delta["tool_calls"].as_array().is_some_and(|calls| !calls.is_empty());
        let before = self.tokens;
        let listed = choice["token_ids"].as_array().map(|ids| before.saturating_add(ids.len() as u64));
        let tokens = timings["predicted_n"].as_u64().or(usage["completion_tokens"].as_u64()).or(listed);
        let has_text = !thought.is_empty() || !content.is_empty() || has_calls;
        // A closing chunk with a total adds a step only to a stream that has counted all along.
        let is_counting = stream.chunks.last().is_none_or(|last| last.tokens.is_some());
        if has_text || is_counting && tokens > Some(before) && (choice.is_object() || timings.is_object()) {
            let count = |key: &str| timings[key].as_u64().unwrap_or(0);
            let trace =
                timings["predicted_ms"].as_f64().map(|ms| (count("draft_n"), count("draft_n_accepted"), ms));
            stream.chunks.push(Chunk { at_s, tokens, trace });
            self.tokens = tokens.unwrap_or(before);
            self.output.push(thought, content);
            self.output.push_calls(&delta["tool_calls"]);
        }
    }
}
