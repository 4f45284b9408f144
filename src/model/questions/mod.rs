//! One module for each question. None uses another.

pub(crate) mod along;
pub(crate) mod breakdowns;
pub(crate) mod cache;
pub(crate) mod compare;
pub(crate) mod depth;
pub(crate) mod effects;
pub(crate) mod findings;
pub(crate) mod ladder;
pub(crate) mod length;
pub(crate) mod load;
pub(crate) mod outputs;
pub(crate) mod recommend;
pub(crate) mod segments;
pub(crate) mod slo;
pub(crate) mod traffic;
pub(crate) mod whole;
