//! From a dataset to results. They are plain data: nothing here does I/O, or writes a sentence.

mod analysis;
pub(crate) mod configs;
pub(crate) mod measure;
#[cfg(test)]
pub(crate) mod partial;
pub(crate) mod questions;

pub(crate) use analysis::{Analysis, Question, analyse};
pub(crate) use configs::ConfigResult;
pub(crate) use measure::cases::FEWEST_TOKENS;
pub use measure::claim::Verdict;
pub(crate) use measure::claim::{Claim, Standing};
pub(crate) use measure::contrast::{Contrast, Need, Pairing};
pub(crate) use measure::curve::{Bend, ByLength, Shape};
pub(crate) use measure::estimate::{Estimate, FEWEST_RUNS, NoInterval, Over};
pub use measure::fit::Term;
pub(crate) use measure::levels::Levels;
pub(crate) use measure::measured::{Measured, are_rivals};
pub use measure::metric::Metric;
pub(crate) use measure::no_fit::{NARROW_LENGTHS, NoFit};
pub(crate) use measure::parts::{Mover, Part};
pub(crate) use measure::peak::Peak;
pub(crate) use measure::points::LengthPoint;
pub(crate) use measure::positions::Position;
pub(crate) use measure::ranking::{Place, Ranking};
pub(crate) use measure::runs::RunOrder;
pub(crate) use measure::settings::{GroupSetting, Setup};
pub(crate) use measure::study::{ConfigName, RUN_NOISE};
pub(crate) use measure::totals::ASSUMED_SPREAD;
pub(crate) use measure::{moments, serving};
pub use questions::compare::Gate;
pub use questions::effects::Trend;
pub(crate) use questions::effects::{Effect, Reason};
pub(crate) use questions::{
    along, breakdowns, cache, compare, depth, findings, ladder, length, load, outputs, recommend, segments,
    slo, traffic, whole,
};

pub(crate) use crate::stats::range;
