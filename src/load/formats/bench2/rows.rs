//! The two kinds of row in a bench2 file, reduced to what is used.

use super::timing::Timing;
use crate::dataset::{Readings, Skip, Symbol, TagSet};
use crate::load::formats::common::drafts::Drafts;
use crate::load::formats::common::streams::Stream;
use crate::load::json::Object;
use crate::load::rows::picking::Picked;
use crate::load::schema::date::day;

const TAGS: [&str; 3] = ["target_ctx", "cache_state", "repetition"];

#[derive(Debug, PartialEq)]
pub(super) struct RunRow {
    pub config: Option<Symbol>,
    pub workload: Option<Symbol>,
    pub date: Option<Symbol>,
    pub tags: TagSet,
    pub drafts: Option<Drafts>,
    pub failed: bool,
    pub simulated: bool,
    pub picked: Picked,
}

impl RunRow {
    pub fn read(record: &Object, picked: Picked, readings: &mut Readings) -> Result<Self, Skip> {
        let label = |key| record.get(key).label().unwrap_or_default();
        let tags = TAGS.map(label);
        Ok(Self {
            config: readings.label(&label("config_label")),
            workload: readings.label(&label("workload")),
            date: day(&label("ts")).and_then(|date| readings.label(&date)),
            tags: readings.tag_set(&std::array::from_fn::<_, 3, _>(|index| (TAGS[index], &*tags[index]))),
            drafts: record.get("spec").object().map(|spec| Drafts::from_spec(&spec)).transpose()?,
            failed: record.get("error").is_set(),
            simulated: record.get("simulated").is_set(),
            picked,
        })
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct RequestRow {
    pub stream: Stream,
    pub timing: Timing,
    pub simulated: bool,
}

impl RequestRow {
    pub fn read(record: &Object, picked: Picked, readings: &mut Readings) -> Result<Self, Skip> {
        Ok(Self {
            stream: Stream::read(record, picked, readings)?,
            timing: Timing::read(record)?,
            simulated: record.get("simulated").is_set(),
        })
    }
}

/// Decides between copies that disagree by their content: a failure wins, then the one that got further.
pub(super) trait Row: PartialEq {
    fn precedence(&self) -> (bool, Option<u64>);
}

impl Row for RunRow {
    fn precedence(&self) -> (bool, Option<u64>) {
        (self.failed, self.drafts.as_ref().and_then(|drafts| drafts.rounds))
    }
}

impl Row for RequestRow {
    fn precedence(&self) -> (bool, Option<u64>) {
        (self.stream.failed, self.stream.output_tokens)
    }
}
