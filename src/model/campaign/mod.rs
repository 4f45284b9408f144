//! A campaign of many runs: breakdowns, and what moved between dates.

use serde::Serialize;

use super::study::Study;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Campaign {}

pub(super) fn campaign(_study: &Study) -> Campaign {
    Campaign {}
}
