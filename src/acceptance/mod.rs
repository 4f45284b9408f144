//! The arithmetic of alpha and depth.
//!
//! Alpha is the chance that a draft token is kept, given that those before it were. A depth of
//! `None` is unknown, and is treated as unlimited.

mod alpha;
mod projection;

pub(crate) use alpha::{alpha, logistic, logit_alpha, tokens_per_round};
pub(crate) use projection::Projection;
