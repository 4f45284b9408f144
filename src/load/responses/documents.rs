//! Splits a file into its top-level JSON values, and joins the chunks of a saved stream.

use std::io;

use serde_json::value::RawValue;

use super::reply::Reply;
use crate::load::file::InputFile;
use crate::load::record::{
    Json, Lines, NOT_JSON, Record, Skip, after_remarks, is_remark, without_non_finite, without_remarks,
};

pub(super) enum Item<'a> {
    Value(Json<'a>),
    /// The payload of a server-sent event.
    Event(&'a str),
    Damaged(Skip),
}

pub(super) fn is_event_stream(head: &str) -> bool {
    head.lines()
        .take(40)
        .any(|line| line.strip_prefix("data:").is_some_and(|it| it.trim_start().starts_with('{')))
}

fn is_json_lines(head: &str) -> bool {
    let is_object = |line: &str| line.starts_with("{\"") && line.trim_end().ends_with('}');
    head.trim_start().starts_with("{\"")
        && head.lines().filter(|it| !it.trim().is_empty()).take(2).any(is_object)
}

/// Calls `each` with a line number and each value; the items of a top-level array come one by one.
pub(super) fn for_each(file: &InputFile, mut each: impl FnMut(u32, Item)) -> Result<(), String> {
    let mut head = Vec::new();
    let start =
        file.open().and_then(|text| io::Read::read_to_end(&mut io::Read::take(text, 256 << 10), &mut head));
    start.map_err(|cause| cause.to_string())?;
    let head = String::from_utf8_lossy(&head);
    let outcome = if is_event_stream(&head) {
        // Other lines are the stream's own fields, or the headers that `curl -i` prints.
        file.for_each_line(|line, text| {
            text.strip_prefix("data:").into_iter().for_each(|data| each(line, Item::Event(data.trim())));
        })
    } else if is_json_lines(after_remarks(&head)) {
        file.for_each_line(|line, text| {
            if !is_remark(text)
                && split(text.trim_end().trim_end_matches(','), |_, value| each(line, Item::Value(value)))
                    .is_err()
            {
                each(line, Item::Damaged(NOT_JSON));
            }
        })
    } else {
        let text = file.whole().map_err(|cause| cause.to_string())?;
        return split(&without_remarks(&text), |line, value| each(line, Item::Value(value)));
    };
    outcome.map_err(|cause| cause.to_string())
}

/// `curl >> file` leaves values side by side, with no line end between them.
fn split(text: &str, mut each: impl FnMut(u32, Json)) -> Result<(), String> {
    let text = without_non_finite(text);
    let mut lines = Lines::new(&text);
    for value in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let value = value
            .map_err(|cause| format!("it is not valid JSON ({cause}); if it was cut short, copy it again"))?;
        let value = Json::document(value.get())?;
        for item in value.items().unwrap_or_else(|| vec![value]) {
            each(lines.of(item), item);
        }
    }
    Ok(())
}

/// A streamed reply that was saved without its `data:` prefixes still has running totals.
pub(super) fn is_chunk(record: &Record) -> bool {
    record.get("object").is_text("chat.completion.chunk") || record.get("stop").is_false()
}

/// The reply that is being put together from a stream's chunks.
pub(super) struct Streamed {
    pub line: u32,
    pub model: Option<String>,
    pub created: Option<f64>,
    id: Option<String>,
    reply: Result<Reply, Skip>,
    finished: bool,
    /// llama.cpp's own route has no ids, and marks the last chunk.
    stopped: bool,
}

fn id(chunk: &Record) -> Option<String> {
    chunk.get("id").or(|| chunk.get("meta_info.id")).label().map(Into::into)
}

impl Streamed {
    pub fn new(line: u32) -> Self {
        let reply = Ok(Reply::default());
        Self { line, model: None, created: None, id: None, reply, finished: false, stopped: false }
    }

    pub fn is_followed_by(&self, chunk: &Record) -> bool {
        self.stopped || self.id.as_ref().zip(id(chunk)).is_some_and(|(ours, theirs)| *ours != theirs)
    }

    pub fn add(&mut self, chunk: &Record, text: &str) {
        self.id = id(chunk).or(self.id.take());
        self.model = chunk.get("model").label().map(Into::into).or(self.model.take());
        self.created = self.created.or(chunk.get("created").number());
        self.stopped = chunk.get("stop").is_set();
        self.finished |=
            self.stopped || chunk.has("choices.0.finish_reason") || chunk.has("meta_info.finish_reason");
        if let Ok(Err(reason)) = self.reply.as_mut().map(|reply| reply.absorb(text)) {
            self.reply = Err(Skip::Bad(reason.into()));
        }
    }

    /// `done` says that the stream's end mark was seen.
    pub fn close(&mut self, done: bool) -> Result<Reply, Skip> {
        let reply = std::mem::replace(&mut self.reply, Ok(Reply::default()))?;
        // A count of rounds comes only with the last chunks, which may be all that was saved.
        let is_whole =
            done || self.finished || (reply.row.rounds.is_some() && reply.tokens_per_iteration.is_none());
        if is_whole { Ok(reply) } else { Err(Skip::bad("the stream ends before its last chunk")) }
    }
}
