//! How a config's tokens divide between reasoning and answer.

use crate::dataset::Segment;
use crate::model::measure::inferred::{self, Inferred, reasoning_of_all};
use crate::model::measure::row::{Row, by_unit, total};
use crate::model::measure::study::{Config, Study};

#[derive(Clone, Debug)]
pub(crate) struct Mix {
    pub group: Option<String>,
    pub config: String,
    /// Of the output tokens; the rest is answer.
    pub reasoning_share: f64,
    pub requests: usize,
    pub with_both: usize,
    /// Requests that are all reasoning.
    pub unanswered: usize,
    /// Those of them that filled `max_tokens`.
    pub cut_by_budget: usize,
    /// Only for a config whose counts are not split.
    pub inferred: Option<Inferred>,
}

impl Mix {
    pub(super) fn of(study: &Study, config: &Config) -> Option<Self> {
        (study.has.details || study.has.segment).then_some(())?;
        // Two rows without `output_tokens` leave their request no count of reasoning tokens.
        let knows_tokens = config.segments.iter().all(|row| row.output_tokens.is_some());
        let [reasoning, all] =
            total(if knows_tokens { &config.requests } else { &config.segments }, reasoning_of_all)?;
        let is_mixed = |row: &&Row| reasoning_of_all(row).is_some_and(|[part, all]| 0.0 < part && part < all);
        let joined = config.segments.windows(2).filter(|pair| {
            let id = |row: &Row| row.request.map(|request| (row.unit, request));
            pair[0].segment < pair[1].segment && id(&pair[0]).is_some() && id(&pair[0]) == id(&pair[1])
        });
        let unanswered: Vec<_> = by_unit(&config.requests).flat_map(unanswered).collect();
        let fit = (!config.has_both_segments()).then(|| inferred::fit(study, &[config]));
        Some(Self {
            group: config.group_name(),
            config: config.name.to_owned(),
            reasoning_share: reasoning / all,
            requests: config.requests.len(),
            with_both: config.requests.iter().filter(is_mixed).count().max(joined.count()),
            unanswered: unanswered.len(),
            cut_by_budget: unanswered.iter().filter(|row| filled_its_budget(row)).count(),
            inferred: fit.flatten().and_then(Result::ok),
        })
    }
}

fn filled_its_budget(row: &Row) -> bool {
    row.output_tokens
        .get()
        .zip(row.details().max_tokens)
        .is_some_and(|(tokens, budget)| tokens >= budget.into())
}

/// Without a `request` id, a prompt's answer row may be the other half of its reasoning row.
fn unanswered<'r, 'a>(unit: &'r [Row<'a>]) -> impl Iterator<Item = &'r Row<'a>> {
    let has_loose_answer = unit.iter().any(|row| row.segment == Some(Segment::Answer));
    unit.iter().filter(move |row| {
        let is_whole = row.segment.is_none() || row.request.is_some() || filled_its_budget(row);
        let is_whole = is_whole || row.prompt.is_some() && !has_loose_answer;
        row.is_request() && is_whole && reasoning_of_all(row).is_some_and(|[part, all]| part == all)
    })
}
