//! How much a set of rows accepts, and how fast it decodes.

use serde::Serialize;

use super::estimate::{Estimate, NoInterval, Over, Units};
use super::row::{Row, by_unit, split_by, total};
use super::study::{Study, shared_setting};
use super::totals::stated_speed;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Levels {
    pub name: String,
    pub observations: usize,
    /// Distinct prompts, or requests where they have no ids. Unknown for totals and logs.
    pub prompts: Option<usize>,
    pub rounds: Option<u64>,
    pub drafted: Option<u64>,
    pub accepted: Option<u64>,
    pub output_tokens: Option<u64>,
    pub depth: Option<f64>,
    /// Some count was worked out from rounded figures.
    pub estimated: bool,
    pub tokens_per_round: Option<Estimate>,
    /// The plain mean of each request's tokens per round, which many scripts print. It is no estimate here.
    pub mean_of_requests: Option<f64>,
    pub accepted_per_round: Option<Estimate>,
    pub tokens_per_step: Option<Estimate>,
    pub acceptance_rate: Option<Estimate>,
    pub decode_tokens_per_s: Option<Estimate>,
    /// The batch size that the speed is for.
    pub batch: Option<u32>,
}

impl Levels {
    pub fn of<'a>(study: &Study<'a>, name: &str, rows: &[Row<'a>]) -> Self {
        let is_baseline = rows.iter().all(|row| row.drafted_nothing());
        // The totals come from the same rows as the headline, so that a reader can check one by the others.
        let has_rounds = rows.iter().any(|row| row.kept().is_some());
        let is_counted = |row: &&Row| {
            if has_rounds { row.kept().is_some() } else { is_baseline || !row.drafted_nothing() }
        };
        let counted = || rows.iter().filter(is_counted);
        let sum = |count: fn(&Row) -> Option<u64>| counted().filter_map(count).reduce(u64::saturating_add);
        let units = by_unit(rows).count();
        let tokens_per_round = if is_baseline {
            Some(Estimate::bare(1.0, Over::of(&rows[0]), units, NoInterval::Exact))
        } else {
            tokens_per_round(study, rows)
        };
        let lengths = total(rows, |row| Some([row.draft_length()? * row.kept()?[1], row.kept()?[1]]));
        let rate = Units::of(study, rows, Row::kept_of_drafted)
            .map(|it| it.count_ratio(Some(1.0), &study.resampling));
        Self {
            name: name.to_owned(),
            observations: rows.len(),
            prompts: rows.iter().all(|row| row.is_request()).then_some(units),
            rounds: sum(|row| row.rounds),
            drafted: sum(|row| row.drafted),
            accepted: sum(|row| row.accepted),
            output_tokens: rows.iter().filter_map(|row| row.output_tokens).reduce(u64::saturating_add),
            depth: lengths
                .map(|[drafted, rounds]| drafted / rounds)
                .or(shared_setting(rows))
                .or(is_baseline.then_some(0.0)),
            estimated: rows.iter().any(|row| row.estimated),
            tokens_per_round,
            mean_of_requests: total(rows, |row| {
                row.kept().map(|[accepted, rounds]| [accepted / rounds, 1.0])
            })
            .map(|[sum, count]| 1.0 + sum / count),
            accepted_per_round: tokens_per_round.map(|estimate| estimate.map(|tokens| tokens - 1.0)),
            tokens_per_step: tokens_per_step(study, rows, tokens_per_round),
            acceptance_rate: rate.or_else(|| stated(rows, |row| row.details().stated_acceptance_rate)),
            decode_tokens_per_s: speed(study, rows),
            batch: commonest_batch(rows),
        }
    }
}

pub(crate) fn tokens_per_round<'a>(study: &Study<'a>, rows: &[Row<'a>]) -> Option<Estimate> {
    one_plus_accepted(study, rows, Row::kept).or_else(|| stated(rows, stated_tokens_per_round))
}

pub(crate) fn stated_tokens_per_round(row: &Row) -> Option<f64> {
    let details = row.details();
    details
        .stated_tokens_per_round
        .or_else(|| Some(1.0 + details.stated_acceptance_rate? * f64::from(row.setting?)))
}

fn tokens_per_step<'a>(study: &Study<'a>, rows: &[Row<'a>], per_round: Option<Estimate>) -> Option<Estimate> {
    total(rows, Row::kept_in_steps)?;
    let is_the_same = rows.iter().all(|row| row.kept() == row.kept_in_steps());
    if is_the_same || rows.iter().all(|row| row.drafted_nothing()) {
        return per_round;
    }
    one_plus_accepted(study, rows, Row::kept_in_steps)
}

fn one_plus_accepted<'a>(
    study: &Study<'a>,
    rows: &[Row<'a>],
    accepted_in: fn(&Row<'a>) -> Option<[f64; 2]>,
) -> Option<Estimate> {
    let accepted = Units::of(study, rows, accepted_in)?.count_ratio(shared_setting(rows), &study.resampling);
    Some(accepted.map(|accepted| 1.0 + accepted))
}

pub(crate) fn speed<'a>(study: &Study<'a>, rows: &[Row<'a>]) -> Option<Estimate> {
    if let Some((margin, requests)) = stated_speed(study, rows, &study.resampling) {
        return Some(Estimate::around(
            margin.centre.exp(),
            Over::StatedSpread,
            requests,
            Some(margin),
            f64::exp,
        ));
    }
    let batch = commonest_batch(rows);
    let units = Units::of(study, rows, |row| row.timed().filter(|_| row.batch == batch));
    let measured = units.map(|it| it.positive(|[tokens, seconds]| tokens / seconds, &study.resampling));
    measured.or_else(|| stated(rows, |row| row.details().stated_tokens_per_s))
}

/// Speeds at different batch sizes are never mixed: the size with the most timed rows stands for all.
pub(crate) fn commonest_batch(rows: &[Row]) -> Option<u32> {
    let first = rows.first()?.batch;
    if rows.iter().all(|row| row.batch == first) {
        return first;
    }
    let sizes = split_by(rows, |row| row.timed().map(|_| row.batch));
    sizes.iter().rev().max_by_key(|(_, rows)| rows.len())?.0
}

/// A ratio without counts is pooled with nothing, so it is a level only when it stands alone.
fn stated(rows: &[Row], ratio: impl Fn(&Row) -> Option<f64>) -> Option<Estimate> {
    let [row] = rows else { return None };
    Some(Estimate::bare(ratio(row)?, Over::of(row), 1, NoInterval::Stated))
}
