//! One file for each section of the report.

pub(super) mod breakdowns;
pub(super) mod cache;
pub(super) mod comparison;
pub(super) mod configs;
pub(super) mod data;
pub(super) mod depth;
pub(super) mod length;
pub(super) mod method;
pub(super) mod over_time;
pub(super) mod segments;
pub(super) mod serving;
mod shared;
mod slices;
pub(super) mod speed;
