//! One file for each question. Results are plain data with their caveats; nothing here does I/O.

mod analysis;
mod arm;
pub(crate) mod breakdowns;
mod budget;
pub(crate) mod cache;
mod cases;
pub(crate) mod compare;
mod configs;
mod deciding;
pub(crate) mod depth;
mod effects;
mod estimate;
pub(crate) mod failures;
mod findings;
mod fit;
mod json;
pub(crate) mod length;
mod levels;
pub(crate) mod load;
mod no_fit;
mod pairing;
#[cfg(test)]
pub(crate) mod partial;
mod positions;
mod ranking;
mod ratio;
mod row;
mod runs;
mod saturation;
pub(crate) mod segments;
pub(crate) mod serving;
mod settings;
mod speed;
mod study;
mod totals;
mod unpaired;

pub(crate) use analysis::{Analysis, Question, RUN_NOISE, analyse};
pub use arm::Metric;

pub use compare::Gate;
pub(crate) use configs::{ConfigResult, are_rivals, quoted_in};
pub(crate) use effects::Effect;
pub use effects::Trend;
pub(crate) use estimate::{Estimate, FEWEST_RUNS, NoInterval, Over};
pub use fit::Term;
pub(crate) use length::{ByLength, LengthPoint};
pub(crate) use levels::Levels;
pub(crate) use no_fit::NARROW_LENGTHS;
pub(crate) use positions::Position;
pub(crate) use ratio::Ratio;
pub(crate) use runs::RunOrder;
pub(crate) use settings::{GroupSetting, Setup};
pub(crate) use totals::ASSUMED_SPREAD;
