//! A config's level at each date, window, run, batch size, cache state and budget.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;

use super::change::Changes;
use super::track::{Subject, Track, tag_key};
use crate::dataset::names::CACHED_SHARES;
use crate::dataset::{Covers, Symbol};
use crate::model::measure::claim::Claim;
use crate::model::measure::contrast::Contrast;
use crate::model::measure::estimate::Estimate;
use crate::model::measure::levels::{commonest_batch, speed, tokens_per_round};
use crate::model::measure::row::{Row, by_unit, split_by, total};
use crate::model::measure::study::Study;
use crate::sorting::ShortList;

const MOST_SLICES: usize = 30;
/// Far more dates are kept, so that a fault that lasted only a few days is still found.
const MOST_DATES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum By {
    Date,
    Window,
    Run,
    Batch,
    CacheState,
    Budget,
    /// Intervals of known time, which have shifts and no slices.
    Time,
}

/// Sorts slices: by date and time stamp where they are periods, then by their own value.
pub(crate) type Order = (u32, String, u32);

pub(super) struct Part<'a> {
    pub name: String,
    order: Order,
    pub rows: Vec<Row<'a>>,
}

/// A track's rows under each of two or more values of a key.
pub(super) struct Split<'a> {
    pub by: By,
    pub parts: Vec<Part<'a>>,
    pub omitted: usize,
    unlabelled: usize,
}

impl By {
    /// Shifts are taken along the first of these that varies.
    pub const ALL: [Self; 6] =
        [Self::Date, Self::Window, Self::Run, Self::Batch, Self::CacheState, Self::Budget];

    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Window | Self::Run)
    }

    /// `None` unless the key varies.
    pub(super) fn split<'a>(self, study: &Study<'a>, track: &Track<'_, 'a>) -> Option<Split<'a>> {
        let rows = &track.rows[..];
        let tag = |name| {
            let key = tag_key(study, name);
            move |row: &Row| study.dataset.tags.value(row.tags, key?)
        };
        let labelled = |label: &dyn Fn(&Row) -> Option<Symbol>| {
            let rank = |row: &Row| label(row).map(|it| study.rank(Some(it)));
            parts(rows, rank, |row, _| study.dataset.text(label(row)).to_owned())
        };
        let mut parts = match self {
            Self::Time => None,
            Self::Window if tag_key(study, "window").is_none() => None,
            Self::Date if !study.has.date => None,
            Self::Run if !study.has.run => None,
            Self::Batch if !study.has.batch => None,
            Self::Budget if !study.has.max_tokens => None,
            Self::CacheState if !study.has.details && tag_key(study, "cachestate").is_none() => None,
            Self::Date => labelled(&|row| row.date),
            Self::Window => labelled(&tag("window")),
            Self::Run => labelled(&|row| row.run),
            Self::Batch => parts(rows, |row| row.batch.get(), |_, size| size.to_string()),
            Self::Budget => parts(rows, |row| row.details().max_tokens, |_, tokens| tokens.to_string()),
            Self::CacheState => match tag("cachestate") {
                state if rows.iter().any(|row| state(row).is_some()) => labelled(&state),
                _ => parts(rows, cached_share, |_, share| CACHED_SHARES[share as usize].to_owned()),
            },
        }?;
        let unlabelled = rows.len() - parts.iter().map(|part| part.rows.len()).sum::<usize>();
        let omitted = parts.len().saturating_sub(if self == Self::Date { MOST_DATES } else { MOST_SLICES });
        if self.is_time() {
            for part in &mut parts {
                part.order.0 = part.rows.iter().map(|row| study.rank(row.date)).min().unwrap_or(0);
                part.order.1 = stamp(&part.name).to_owned();
            }
            parts.order_by(|a, b| a.order.cmp(&b.order));
            // The first period is always kept, since the last is compared with it.
            parts.drain(1..1 + omitted);
        } else {
            parts.order_by_key(|part| Reverse(part.rows.len()));
            parts.truncate(MOST_SLICES);
            parts.order_by_key(|part| part.order.2);
        }
        Some(Split { by: self, parts, omitted, unlabelled })
    }
}

fn parts<'a>(
    rows: &[Row<'a>],
    key: impl Fn(&Row) -> Option<u32>,
    name: impl Fn(&Row, u32) -> String,
) -> Option<Vec<Part<'a>>> {
    let mut keys = rows.iter().filter_map(&key);
    let first = keys.next()?;
    keys.find(|&key| key != first)?;
    let part = |(key, rows): (u32, Vec<Row<'a>>)| Part {
        name: name(&rows[0], key),
        order: (0, String::new(), key),
        rows,
    };
    Some(split_by(rows, key).into_iter().map(part).collect())
}

/// A place in `CACHED_SHARES`.
fn cached_share(row: &Row) -> Option<u32> {
    let share = row.cached_of_prompt().map(|[cached, all]| cached / all)?;
    Some(u32::from(share > 0.0) + u32::from(share >= 0.5) + u32::from(share > 0.9))
}

/// The `20261026T140500Z` in a window's name, or nothing.
fn stamp(name: &str) -> &str {
    let is_stamp = |word: &&str| word.len() == 16 && word.as_bytes()[8] == b'T' && word.ends_with('Z');
    name.split(|c: char| !c.is_ascii_alphanumeric()).find(is_stamp).unwrap_or_default()
}

#[derive(Clone, Debug)]
pub(crate) struct Breakdown {
    pub by: By,
    pub subject: Subject,
    pub slices: Vec<Slice>,
    pub omitted_slices: usize,
    /// Observations that have no value under this key.
    pub unlabelled: usize,
    /// Tokens per round in the last slice over the first, on the prompts that both have. Periods have shifts instead.
    pub paired_ratio: Option<Estimate>,
    /// That the speed in the last slice differs from that in the first.
    pub speed_moves: Claim,
}

#[derive(Clone, Debug)]
pub(crate) struct Slice {
    pub name: String,
    pub order: Order,
    pub observations: usize,
    pub prompts: Option<usize>,
    pub depth: Option<f64>,
    /// Of one request.
    pub mean_output_tokens: Option<f64>,
    pub tokens_per_round: Option<Estimate>,
    pub decode_tokens_per_s: Option<Estimate>,
    /// The one batch size that the speed is from.
    pub speed_batch: Option<u32>,
}

impl Breakdown {
    pub(super) fn of<'a>(study: &Study<'a>, track: &Track, split: &Split<'a>) -> Self {
        let paired = || {
            let changes = Changes::of(study, &split.parts.first()?.rows, &split.parts.last()?.rows)?;
            match split.by {
                By::Budget => changes.on_shared_prompts(&study.resampling),
                _ => changes.like_for_like(study),
            }
        };
        let slices: Vec<_> = split.parts.par_iter().map(|part| Slice::of(study, part)).collect();
        let speeds = || {
            slices.iter().filter_map(|slice| slice.decode_tokens_per_s).filter(|it| it.interval().is_some())
        };
        let ends = speeds().next().zip(speeds().next_back());
        Self {
            speed_moves: ends
                .map_or(Claim::OPEN, |(first, last)| Contrast::of_levels(&study.budget, &first, &last).claim),
            by: split.by,
            subject: track.subject.clone(),
            slices,
            omitted_slices: split.omitted,
            unlabelled: split.unlabelled,
            paired_ratio: (!split.by.is_time()).then(paired).flatten(),
        }
    }
}

impl Slice {
    fn of<'a>(study: &Study<'a>, part: &Part<'a>) -> Self {
        let rows = &part.rows;
        let speed = speed(study, rows);
        Self {
            name: part.name.clone(),
            order: part.order.clone(),
            observations: rows.len(),
            prompts: rows.iter().all(|row| row.is_request()).then(|| by_unit(rows).count()),
            depth: mean_depth(rows),
            mean_output_tokens: mean_output(rows),
            tokens_per_round: tokens_per_round(study, rows),
            decode_tokens_per_s: speed,
            speed_batch: speed.and(commonest_batch(study, rows)),
        }
    }
}

pub(super) fn mean_depth(rows: &[Row]) -> Option<f64> {
    total(rows, Row::drafted_in_rounds).map(|[drafted, rounds]| drafted / rounds)
}

pub(super) fn mean_output(rows: &[Row]) -> Option<f64> {
    let output = |row: &Row| {
        let requests = match row.covers {
            Covers::Request => 1,
            Covers::Batch => row.batch.get().filter(|&size| size > 0)?,
            _ => return None,
        };
        Some([row.output_tokens.get()? as f64, requests.into()])
    };
    total(rows, output).map(|[tokens, requests]| tokens / requests)
}
