//! Requests that keep nearly every draft, the mark of looping output.

use serde::Serialize;

use super::{Subject, Suspicion};
use crate::model::configs::ConfigResult;
use crate::model::estimate::{Estimate, UnitSums};
use crate::model::levels::tokens_per_round_of;
use crate::model::row::{Row, fetched};
use crate::model::study::{Config, Study};

const SATURATED_ABOVE: f64 = 0.9;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Saturation {
    pub requests: usize,
    /// Unknown when no other request is left.
    pub tokens_per_round_without: Option<Estimate>,
}

pub(super) fn is_saturated(row: &Row) -> bool {
    row.is_request()
        && row.kept_of_drafted().is_some_and(|[accepted, drafted]| accepted > SATURATED_ABOVE * drafted)
}

pub(in crate::model) fn saturation<'a>(study: &Study<'a>, config: &Config<'a>) -> Option<Saturation> {
    let (mut others, mut kept) =
        (Vec::with_capacity(config.requests.len()), UnitSums::new(study, &config.requests));
    fetched(&config.requests).flatten().filter(|row| !is_saturated(row)).for_each(|row| {
        others.push(*row);
        kept.add(row, row.kept());
    });
    let requests = config.requests.len() - others.len();
    (requests > 0)
        .then(|| Saturation { requests, tokens_per_round_without: tokens_per_round_of(study, &others, kept) })
}

impl ConfigResult {
    /// The share of tokens per round that is owed to saturated requests.
    pub fn saturated_share(&self) -> f64 {
        let Some((saturated, with)) = self.saturated.as_ref().zip(self.levels.tokens_per_round) else {
            return 0.0;
        };
        saturated.tokens_per_round_without.map_or(1.0, |without| 1.0 - without.value / with.value)
    }
}

pub(super) fn saturated(subject: &Subject) -> Option<Suspicion> {
    let count = subject.result.saturated.as_ref()?.requests;
    let message = format!(
        "{} kept over 90% of the draft tokens{}. Check those outputs for loops; easy text at a shallow depth does this too.",
        subject.some_rows(count),
        subject.with_and_without(is_saturated)
    );
    Some(Suspicion { count, weight: subject.result.saturated_share(), message })
}
