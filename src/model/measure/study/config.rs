//! The rows of one config, and what they share.

use crate::dataset::{Basis, Failures};
use crate::model::measure::row::{Row, add};

pub(crate) struct Config<'a> {
    pub name: &'a str,
    /// `None` when there is only one.
    pub group: Option<&'a str>,
    pub drafter: String,
    pub is_drafter_assumed: bool,
    pub is_baseline: bool,
    /// The depth setting, when all rows share one.
    pub setting: Option<f64>,
    /// Drafts are often shorter than the setting, as with n-grams or a confidence cut-off.
    pub picks_its_length: bool,
    pub failures: Failures,
    /// Requests that drafted nothing.
    pub idle: usize,
    /// Requests that say nothing of their drafts.
    pub uncounted: usize,
    /// Whole requests (or batches, intervals, runs), sorted by unit.
    pub requests: Vec<Row<'a>>,
    /// Further requests, of which only the outputs count.
    pub outputs_only: Vec<Row<'a>>,
    /// The rows that name a segment, sorted by unit. All have one [`Basis`]: the most reliable
    /// one that has enough prompts.
    pub segments: Vec<Row<'a>>,
    /// Rows that name a segment on another basis.
    pub other_basis: usize,
    /// Empty when no request is split.
    pub(super) finest: Vec<Row<'a>>,
}

/// A config, as results refer to it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ConfigName {
    pub group: Option<String>,
    pub name: String,
}

impl<'a> Config<'a> {
    pub fn full_name(&self) -> ConfigName {
        ConfigName { group: self.group_name(), name: self.name.to_owned() }
    }

    /// Every count once: a request's segments where it has them, else the request.
    pub fn finest(&self) -> &[Row<'a>] {
        if self.finest.is_empty() { &self.requests } else { &self.finest }
    }

    /// The requests that drafted. Mostly all did, which spares a look at each.
    pub fn drafting(&self) -> impl Iterator<Item = &Row<'a>> {
        self.requests.iter().filter(|row| self.idle == 0 || !row.drafted_nothing())
    }

    pub fn group_name(&self) -> Option<String> {
        self.group.map(str::to_owned)
    }

    pub fn has_both_segments(&self) -> bool {
        self.segments.iter().any(|row| row.segment != self.segments[0].segment)
    }

    pub fn segment_basis(&self) -> Option<Basis> {
        self.segments.first().map(|row| row.basis)
    }
}

/// The setting of the rows that speculated, when they all have the same.
pub(crate) fn shared_setting(rows: &[Row]) -> Option<f64> {
    let first = rows.iter().find(|row| !row.drafted_nothing())?.setting?;
    rows.iter().all(|row| row.setting == Some(first) || row.drafted_nothing()).then_some(first.into())
}

/// Whether drafts are often shorter than the setting. They shrink a little anyway, near the token limit.
pub(super) fn picks_its_length(rows: &[Row]) -> bool {
    const FULL_DRAFTS: f64 = 0.9;
    let lengths = |row: &Row| {
        Some([row.drafted.get()? as f64, row.setting.map_or(f64::INFINITY, f64::from) * row.kept()?[1]])
    };
    rows.iter().filter_map(lengths).reduce(add).is_some_and(|[drafted, full]| drafted < FULL_DRAFTS * full)
}
