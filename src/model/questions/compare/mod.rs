//! Candidates against a base: which is better, by how much, and what was not comparable.

pub(crate) mod caveats;
pub(crate) mod comparison;
mod coverage;
pub(crate) mod failures;
pub(crate) mod gate;
mod intervals;
mod setup;

pub(crate) use comparison::{Comparison, comparisons};
pub use gate::Gate;
pub(crate) use gate::GateResult;
