//! Candidates against a base: which is better, by how much, and what was not comparable.

mod caveats;
mod coverage;
mod failures;
mod gate;
mod group;
mod intervals;
mod parts;
mod side;
mod verdict;

pub use gate::Gate;
pub(crate) use gate::{GateResult, gate};
pub(crate) use group::{Comparison, Place, Ranking, compare};
pub(crate) use parts::{Mover, Part};
pub use verdict::Verdict;
