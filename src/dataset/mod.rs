//! Observations and their invariants, the plan that says how they were read, and the dataset that holds both.

mod arms;
mod compact;
mod frozen;
pub(crate) mod groups;
mod key;
mod limits;
pub(crate) mod names;
mod observation;
mod packed;
mod pairs;
pub(crate) mod plan;
pub(crate) mod prompt_sets;
mod readings;
pub(crate) mod requests;
pub(crate) mod settings;
mod source;
mod symbol;
pub(crate) mod traffic;
pub(crate) mod words;

pub(crate) use arms::{Arm, Depth, Drafts, FEWEST_UNITS, Failures, Owner, baseline_among};
pub use frozen::Dataset;
pub(crate) use frozen::{Clusters, CurveName, Design, OnCurve};
pub(crate) use key::{Key, Value};
#[cfg(test)]
pub(crate) use observation::MAX_COUNT;
pub(crate) use observation::{
    Basis, Covers, Details, MAX_DEPTH, Observation, Segment, SourceId, Speculation, TimeOfDay, flag,
    marks_unknown,
};
pub(crate) use packed::Packed;
pub(crate) use pairs::{Number, TagSet, Tags, TotalSet};
pub(crate) use readings::{BLOCK_ROWS, CacheSnapshot, Readings};
pub(crate) use source::{Finding, HOMEMADE, Kind, PassedOver, Skip, Skipped, Source, UNCLEAR_RIVALS};
pub(crate) use symbol::{Strings, Symbol, natural_order};
