//! Whether the cached share of a prompt moves with its length, so that either may be the cause.

use crate::model::measure::row::{Row, by_unit};
use crate::model::measure::study::{Config, Study};
use crate::stats;

const LEAST_CORRELATION: f64 = 0.3;
/// The least change in the cached share over the measured lengths that is worth a warning.
const LEAST_CHANGE: f64 = 0.1;

/// So few cached tokens are a chat template, whose share falls with length by arithmetic alone.
const TEMPLATE_TOKENS: u32 = 128;

#[derive(Clone, Debug)]
pub(crate) struct CacheLink {
    pub group: Option<String>,
    pub config: String,
    /// Of the cached share with log length, over requests.
    pub correlation: f64,
}

pub(super) fn link(study: &Study, config: &Config) -> Option<CacheLink> {
    study.has.details.then_some(())?;
    let pair = |row: &Row| row.cached_of_prompt().map(|[cached, all]| (all.log2(), cached / all));
    let pairs: Vec<_> = config.requests.iter().filter(|_| !config.is_baseline).filter_map(pair).collect();
    let most = config.requests.iter().filter_map(|row| row.details().cached_tokens).max();
    most.filter(|&tokens| tokens > TEMPLATE_TOKENS)?;
    let (shortest, longest) = stats::range(pairs.iter().map(|it| it.0))?;
    let means = (stats::mean(pairs.iter().map(|it| it.0)), stats::mean(pairs.iter().map(|it| it.1)));
    let moment =
        |of: fn(f64, f64) -> f64| stats::mean(pairs.iter().map(|it| of(it.0 - means.0, it.1 - means.1)));
    let (xx, xy, yy) = (moment(|x, _| x * x), moment(|x, y| x * y), moment(|_, y| y * y));
    let correlation = (xy / (xx * yy).sqrt()).clamp(-1.0, 1.0);
    let cases = by_unit(&config.requests)
        .flat_map(|rows| rows.chunk_by(|a, b| a.prompt_tokens == b.prompt_tokens))
        .filter(|rows| rows.iter().any(|row| pair(row).is_some()));
    let freedom = cases.count() as f64 - 2.0;
    let t = correlation.abs() * (freedom / (1.0 - correlation * correlation)).sqrt();
    let matters = longest > shortest && (xy / xx).abs() * (longest - shortest) >= LEAST_CHANGE;
    (matters && correlation.abs() >= LEAST_CORRELATION && t > study.resampling.student(freedom))
        .then(|| CacheLink { group: config.group_name(), config: config.name.to_owned(), correlation })
}
