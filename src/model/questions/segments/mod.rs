//! Reasoning against answer, prompt by prompt.

pub(crate) mod budgets;
pub(crate) mod gains;
pub(crate) mod mix;
pub(crate) mod modes;

pub(crate) use budgets::LaterTokens;
pub(crate) use mix::Mix;
pub(crate) use modes::Mode;
use rayon::prelude::*;

use crate::dataset::Segment;
use crate::model::measure::group::Group;
use crate::model::measure::levels::Levels;
use crate::model::measure::row::{Row, by_unit, pooled_tokens_per_round, split_by, total};
use crate::model::measure::study::{Config, Study};
use crate::model::measure::units::Units;

/// A drafter that drafts in a smaller share of its steps is said to skip some.
const ALWAYS: f64 = 0.9;
/// More lines than this hide each other.
const MOST_PAIRS: usize = 60;

/// One prompt's tokens per round in each segment.
#[derive(Clone, Debug)]
pub(crate) struct SegmentPair {
    pub prompt: Option<String>,
    pub reasoning: f64,
    pub answer: f64,
}

pub(crate) fn by_segment<'a>(study: &Study<'a>, config: &Config<'a>) -> Vec<Levels> {
    let parts = split_by(&config.segments, |row| row.segment);
    let skips = |(_, rows): &(_, Vec<Row>)| {
        total(rows, drafted_of_steps).is_some_and(|[rounds, steps]| rounds < ALWAYS * steps)
    };
    let skips_steps = !config.is_baseline && parts.iter().any(skips);
    let levels = |(segment, rows): &(Segment, Vec<Row<'a>>)| {
        let steps = skips_steps.then(|| Units::of(study, rows, drafted_of_steps)).flatten();
        let steps_drafted = steps.map(|it| it.count_ratio(Some(1.0), None, &study.resampling));
        Levels { steps_drafted, ..Levels::of(study, segment.name(), rows) }
    };
    parts.iter().map(levels).collect()
}

fn drafted_of_steps(row: &Row) -> Option<[f64; 2]> {
    let rounds = if row.drafted_nothing() { 0.0 } else { row.kept()?[1] };
    Some([rounds, row.kept_in_steps()?[1]])
}

/// The prompts that have both segments; of many, an evenly spaced sample.
pub(crate) fn pairs(study: &Study, config: &Config) -> Vec<SegmentPair> {
    let pair = |rows: &[Row]| {
        let [reasoning, answer] = &split_by(rows, |row| row.segment)[..] else { return None };
        let [reasoning, answer] = [reasoning, answer].map(|(_, rows)| pooled_tokens_per_round(rows));
        Some(SegmentPair { prompt: study.text(rows[0].prompt), reasoning: reasoning?, answer: answer? })
    };
    let pairs: Vec<_> = by_unit(&config.segments).filter_map(pair).collect();
    pairs.iter().step_by(pairs.len().div_ceil(MOST_PAIRS).max(1)).cloned().collect()
}

/// What the input tells of segments beyond their counted levels.
#[derive(Clone, Debug)]
pub(crate) struct Segments {
    pub segment_mixes: Vec<Mix>,
    pub segment_gains: Vec<gains::Gain>,
    pub later_tokens: Vec<LaterTokens>,
    pub thinking_modes: Vec<Mode>,
}

pub(crate) fn segments(study: &Study, groups: &[Group]) -> Segments {
    let drafting = || study.configs.par_iter().filter(|config| !config.is_baseline);
    Segments {
        segment_mixes: drafting().filter_map(|config| Mix::of(study, config)).collect(),
        segment_gains: groups.iter().flat_map(gains::gains).collect(),
        later_tokens: drafting().flat_map_iter(|config| budgets::later_tokens(study, config)).collect(),
        thinking_modes: modes::modes(study),
    }
}
