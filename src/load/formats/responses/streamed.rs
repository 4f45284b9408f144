//! Joins the chunks of a saved stream.

use super::engines;
use super::stated::Reply;
use crate::dataset::Skip;
use crate::load::json::Object;
use crate::load::schema::date::day;

pub(super) fn is_event_stream(head: &str) -> bool {
    head.lines()
        .take(40)
        .filter_map(|line| line.strip_prefix("data:"))
        .any(|it| it.trim_start().starts_with('{'))
}

/// A streamed reply that was saved without its `data:` prefixes still has running totals.
pub(super) fn is_chunk(record: &Object) -> bool {
    record.get("object").is_text("chat.completion.chunk") || record.get("stop").is_false()
}

/// The reply that is being put together from a stream's chunks.
pub(super) struct Streamed {
    pub line: u32,
    pub model: Option<String>,
    pub date: Option<String>,
    id: Option<String>,
    reply: Result<Reply, Skip>,
    finished: bool,
    /// llama.cpp's own route has no ids, and marks the last chunk.
    stopped: bool,
}

fn id(chunk: &Object) -> Option<String> {
    chunk.get("id").or(|| chunk.get("meta_info.id")).label().map(Into::into)
}

impl Streamed {
    pub fn new(line: u32) -> Self {
        let reply = Ok(Reply::default());
        Self { line, model: None, date: None, id: None, reply, finished: false, stopped: false }
    }

    pub fn is_followed_by(&self, chunk: &Object) -> bool {
        self.stopped || self.id.as_ref().zip(id(chunk)).is_some_and(|(ours, theirs)| *ours != theirs)
    }

    pub fn add(&mut self, chunk: &Object) {
        self.id = id(chunk).or(self.id.take());
        self.model = chunk.get("model").label().map(Into::into).or(self.model.take());
        self.date = self.date.take().or_else(|| day(&chunk.get("created").label()?));
        self.stopped = chunk.get("stop").is_set();
        self.finished |=
            self.stopped || chunk.has("choices.0.finish_reason") || chunk.has("meta_info.finish_reason");
        if let Ok(Err(skip)) = self.reply.as_mut().map(|reply| engines::read(chunk, reply)) {
            self.reply = Err(skip);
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
