//! How a prompt's later tokens fare: its run at a longer budget, less its run at a shorter one.

use std::collections::BTreeMap;

use crate::model::measure::estimate::{Estimate, Over};
use crate::model::measure::row::{Row, add, by_unit};
use crate::model::measure::study::{Config, Study};
use crate::model::measure::units::Units;
use crate::stats::Fraction;

/// A run that stopped before this share of its budget ended by itself, and has no later tokens.
const FILLED: f64 = 0.9;

#[derive(Clone, Debug)]
pub(crate) struct LaterTokens {
    pub group: Option<String>,
    pub config: String,
    /// The two values of `max_tokens`.
    pub shorter: u32,
    pub longer: u32,
    /// Tokens per round within the shorter budget.
    pub earlier: Estimate,
    /// Tokens per round beyond it.
    pub later: Estimate,
    pub ratio: Estimate,
}

pub(super) fn later_tokens(study: &Study, config: &Config) -> Vec<LaterTokens> {
    let mut pairs: BTreeMap<[u32; 2], BTreeMap<u32, [f64; 4]>> = BTreeMap::new();
    let has_two =
        |unit: &&[Row]| unit.iter().any(|row| row.details().max_tokens != unit[0].details().max_tokens);
    for unit in by_unit(&config.requests).take_while(|_| study.has.max_tokens).filter(has_two) {
        for (budgets, counts) in differences(unit) {
            let sums = pairs.entry(budgets).or_default().entry(unit[0].unit).or_insert([0.0; 4]);
            *sums = add(*sums, counts);
        }
    }
    let result = |([shorter, longer], sums): ([u32; 2], BTreeMap<u32, [f64; 4]>)| {
        let units = Units::clustered(
            study,
            Over::Prompts,
            &Vec::from_iter(sums.keys().copied()),
            sums.values().copied().collect(),
        );
        let [_, _, accepted, rounds] = units.total();
        let level = |first: usize| {
            let sums = units.sums.iter().map(|sums| [sums[first], sums[first + 1]]).collect();
            Units { over: units.over, sums, strata: units.strata.clone() }
                .count_ratio(config.setting, Some(1.0), &study.resampling)
                .map(|accepted| 1.0 + accepted)
        };
        (accepted >= 0.0 && rounds > 0.0).then(|| LaterTokens {
            group: config.group_name(),
            config: config.name.into(),
            shorter,
            longer,
            earlier: level(0),
            later: level(2),
            ratio: units.positive(second_over_first, &study.resampling),
        })
    };
    pairs.into_iter().filter_map(result).collect()
}

/// For each pair of neighbouring budgets: accepted tokens and rounds at the shorter, then what the longer adds.
fn differences(unit: &[Row]) -> Vec<([u32; 2], [f64; 4])> {
    let alike = |row: &Row| (row.prompt_tokens.get(), row.setting.map(f32::to_bits), row.batch.get());
    let key = |row: &&Row| (alike(row), row.details().max_tokens);
    let mut rows: Vec<&Row> =
        unit.iter().filter(|row| row.covers == crate::dataset::Covers::Request).collect();
    rows.sort_by_key(key);
    let budgets: Vec<_> = rows.chunk_by(|a, b| key(a) == key(b)).collect();
    let difference = |pair: &[&[&Row]]| {
        let (short, long) = (pair[0], pair[1]);
        let budgets = [short[0].details().max_tokens?, long[0].details().max_tokens?];
        let (before, after) = (mean_kept(short.iter().copied())?, mean_kept(long.iter().copied())?);
        let output = short[0].output_tokens.get().map_or(1.0 + before[0] + before[1], |tokens| tokens as f64);
        let goes_on = output >= FILLED * f64::from(budgets[0]) && after[0] + after[1] > before[0] + before[1];
        (goes_on && alike(short[0]) == alike(long[0]))
            .then_some((budgets, [before[0], before[1], after[0] - before[0], after[1] - before[1]]))
    };
    budgets.windows(2).filter_map(difference).collect()
}

/// Accepted tokens and rounds of an average repeat, so that both sides of a pair weigh the same.
fn mean_kept<'r, 'a: 'r>(rows: impl IntoIterator<Item = &'r Row<'a>>) -> Option<[f64; 2]> {
    let counted =
        rows.into_iter().filter_map(|row| row.kept()).map(|[accepted, rounds]| [accepted, rounds, 1.0]);
    counted.reduce(add).map(|[accepted, rounds, repeats]| [accepted / repeats, rounds / repeats])
}

/// Tokens per round of the second pair of accepted tokens and rounds, over that of the first.
fn second_over_first([accepted, rounds, later_accepted, later_rounds]: [f64; 4]) -> Fraction {
    [1.0 + later_accepted / later_rounds, 1.0 + accepted / rounds]
}
