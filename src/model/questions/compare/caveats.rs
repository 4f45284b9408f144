//! What may differ between two arms besides the drafter, and hide a broken one.

use crate::dataset::Failures;
use crate::model::measure::measured::Measured;
use crate::model::measure::study::Config;

/// A gap in prompts, or a share of them newly saturated, that may hide a broken drafter.
pub(super) const SUSPECT_SHARE: f64 = 0.05;
/// So many prompts or workloads are named.
const EXAMPLES: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Caveat {
    pub difference: Difference,
    pub count: usize,
    /// It keeps a gate from passing.
    pub blocks_gate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Whose {
    Base,
    Candidate,
}

/// Arrays hold the base's figure, and then the candidate's. Lists hold the first few of the caveat's `count`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Difference {
    FailedRequests(Whose, Failures),
    /// Rows of the candidate's files that could not be read.
    BadRows,
    Depth([f64; 2]),
    DraftLength([f64; 2]),
    MixedBatches(Whose),
    /// The share of its tokens per round that the candidate loses by steps without a draft.
    UndraftedSteps(f64),
    Setting {
        key: String,
        values: [Vec<SettingValue>; 2],
    },
    /// The requests of one wait for their turn.
    Queueing(Whose),
    /// The requests that drafted nothing in the base.
    StoppedDrafting(usize),
    /// Requests without counts, of which the base has so many.
    Uncounted(usize),
    DeadPrompts(Vec<String>),
    Saturated,
    ShortOutputs(Vec<String>),
    /// Some rows have no prompt id.
    SomeUnpaired,
    /// No row has one. With the requests of each, where the candidate has too few.
    NonePaired(Option<[usize; 2]>),
    /// The two were given one mix of workloads, without these that only the base ran.
    OtherMix {
        lacking: Vec<String>,
    },
    OnlyIn {
        side: Whose,
        prompts: Vec<String>,
        among_them: Option<Extreme>,
        is_apart: bool,
    },
    OtherLength(Vec<String>),
    OtherTimes,
    /// In Unix seconds.
    FellSilent {
        last: i64,
    },
    Stepped {
        time: i64,
        before: f64,
        after: f64,
        intervals: usize,
    },
    UnsharedIntervals {
        shared: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SettingValue {
    pub text: String,
    pub is_number: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Extreme {
    Hardest,
    Longest,
}

/// A config, as one side of a comparison.
#[derive(Clone, Copy)]
pub(super) struct Side<'r, 'a> {
    pub config: &'r Config<'a>,
    pub result: &'r Measured,
}

impl Caveat {
    pub(super) fn new(difference: Difference, count: usize, blocks_gate: bool) -> Self {
        Self { difference, count, blocks_gate }
    }
}

pub(super) fn examples<'n>(names: impl Iterator<Item = &'n str>) -> Vec<String> {
    names.take(EXAMPLES).map(String::from).collect()
}
