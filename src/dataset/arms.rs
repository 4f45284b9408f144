//! What the plan settled about each config of each group.

use serde::Serialize;

use super::observation::Observation;
use super::symbol::Symbol;

/// Fewer units than this give no interval and no verdict.
pub(crate) const FEWEST_UNITS: usize = 5;

/// Whether a run speculates. One that does may have no counts, or requests that drafted nothing.
///
/// Of the runs of one config, the greatest holds for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Drafts {
    No,
    #[default]
    Unknown,
    Yes,
}

/// A config in one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Owner {
    pub group: Option<Symbol>,
    pub config: Option<Symbol>,
}

impl Owner {
    pub fn of(row: &Observation) -> Self {
        Self { group: row.group, config: row.config }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Arm {
    pub drafts: Drafts,
    pub drafter: String,
    /// The drafter is a pattern of its configs' names, such as `mtp-k*`.
    pub is_drafter_assumed: bool,
    pub depth: Depth,
    /// The depth of all its rows that drafted, where they have one.
    pub setting: Option<f32>,
    pub failures: Failures,
}

/// The depth setting of the rows that state none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Depth {
    /// The drafter picks its own length, or nothing shows one.
    #[default]
    Unset,
    Fixed(f32),
    /// The requests ran at several settings, each the length of its own drafts.
    OfEachRequest,
}

impl Depth {
    pub fn of(self, row: &Observation) -> Option<f32> {
        let measured = || Some(row.drafted.get()? as f64 / row.accepted_and_rounds()?.1 as f64);
        match (row.depth.get(), self) {
            (Some(depth), _) => Some(depth).filter(|&depth| depth > 0.0),
            (None, Self::Unset) => None,
            (None, Self::Fixed(depth)) => measured().map(|_| depth),
            (None, Self::OfEachRequest) => measured().map(|length| length.round() as f32),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Failures {
    pub failed: u64,
    pub finished: u64,
    /// Runs that finished nothing. Their requests are not among `failed`.
    pub lost_runs: u64,
}

impl Failures {
    pub fn sent(self) -> u64 {
        self.failed.saturating_add(self.finished)
    }

    pub fn share(self) -> f64 {
        self.failed as f64 / self.sent().max(1) as f64
    }
}

/// Of a group's baselines, each with its name, the one that every speed-up divides by: the base, else the only one.
pub(crate) fn baseline_among<'n, T>(
    baselines: impl Iterator<Item = (T, &'n str)>,
    base: Option<&str>,
) -> Option<T> {
    let mut baselines = Vec::from_iter(baselines);
    let named = baselines.iter().position(|(_, name)| Some(*name) == base);
    named.or((baselines.len() == 1).then_some(0)).map(|place| baselines.swap_remove(place).0)
}
