//! Observations and their invariants, what the names in an input mean, and how rows form configs and groups.

mod absorb;
mod failures;
mod filter;
mod key;
pub(crate) mod layout;
mod limits;
mod observation;
pub(crate) mod requests;
mod run_tags;
pub(crate) mod schema;
mod selection;
mod source;
mod store;
mod symbol;
mod tags;
mod tidy;
pub(crate) mod traffic;
pub(crate) mod words;

pub(crate) use failures::{FailedSetup, Failure};
pub(crate) use key::{Key, Value};
#[cfg(test)]
pub(crate) use observation::MAX_COUNT;
pub(crate) use observation::{Basis, Covers, Details, MAX_DEPTH, Observation, Segment, TimeOfDay, flag};
pub(crate) use run_tags::RUN_TAGS;
pub(crate) use selection::Selection;
pub(crate) use source::{Finding, PassedOver, Skip, Skipped, Source, SourceId};
pub use store::Dataset;
pub(crate) use store::{CacheSnapshot, Origin};
pub(crate) use symbol::{Strings, Symbol, natural_order};
pub(crate) use tags::TagSet;
