//! Requests that keep nearly every draft, the mark of looping output.

use super::estimate::Estimate;
use super::levels::tokens_per_round_from;
use super::row::Row;
use super::study::{Config, Study};
use super::units::UnitSums;

const SATURATED_ABOVE: f64 = 0.9;

#[derive(Clone, Debug)]
pub(crate) struct Saturation {
    pub requests: usize,
    /// Unknown when no other request is left.
    pub tokens_per_round_without: Option<Estimate>,
}

fn is_saturated(row: &Row) -> bool {
    row.is_request()
        && row.kept_of_drafted().is_some_and(|[accepted, drafted]| accepted > SATURATED_ABOVE * drafted)
}

pub(crate) fn saturation<'a>(study: &Study<'a>, config: &Config<'a>) -> Option<Saturation> {
    config.requests.iter().any(is_saturated).then_some(())?;
    let (mut others, mut kept) = (Vec::with_capacity(config.requests.len()), UnitSums::default());
    for row in config.requests.iter().filter(|row| !is_saturated(row)) {
        others.push(*row);
        kept.add(row, row.kept());
    }
    Some(Saturation {
        requests: config.requests.len() - others.len(),
        tokens_per_round_without: tokens_per_round_from(study, &others, kept),
    })
}
