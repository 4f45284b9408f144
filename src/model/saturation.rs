//! Requests that keep nearly every draft, the mark of looping output.

use serde::Serialize;

use super::configs::ConfigResult;
use super::estimate::Estimate;
use super::levels::tokens_per_round;
use super::row::Row;
use super::study::{Config, Study};
use crate::dataset::Finding;
use crate::dataset::words::{counted, thousands};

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

pub(super) fn saturation<'a>(study: &Study<'a>, config: &Config<'a>) -> Option<Saturation> {
    let requests = config.requests.iter().filter(|row| is_saturated(row)).count();
    (requests > 0).then(|| {
        let others: Vec<Row> = config.requests.iter().filter(|row| !is_saturated(row)).copied().collect();
        Saturation { requests, tokens_per_round_without: tokens_per_round(study, &others) }
    })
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

/// One finding for all configs, with the figures of the one that it moves most.
pub(super) fn finding(configs: &[ConfigResult]) -> Option<Finding> {
    let affected = || configs.iter().filter_map(|config| Some((config, config.saturated.as_ref()?)));
    let (worst, saturated) =
        affected().max_by(|a, b| a.0.saturated_share().total_cmp(&b.0.saturated_share()))?;
    let count: usize = affected().map(|it| it.1.requests).sum();
    let all: usize = configs.iter().filter(|it| !it.baseline).map(|it| it.levels.observations).sum();
    let subject =
        if configs.len() > 1 { format!("{} gives", worst.quoted()) } else { "the result is".into() };
    let subject = if affected().count() > 1 { format!("where they matter most, {subject}") } else { subject };
    let figures = match (worst.levels.tokens_per_round, saturated.tokens_per_round_without) {
        (Some(with), Some(without)) => {
            format!(
                "; {subject} {:.2} tokens per round with them and {:.2} without",
                with.value, without.value
            )
        }
        _ => String::new(),
    };
    let message = format!(
        "{} of {} kept over 90% of the draft tokens. Looping output does that, as can easy text at a shallow depth. \
         Nothing was dropped{figures}.",
        thousands(count as u64),
        counted(all, "request"),
    );
    let finding = Finding::new("saturated", count as u64, message);
    Some(if affected().count() == 1 { worst.qualified_by(finding) } else { finding })
}
