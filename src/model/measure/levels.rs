//! How much a set of rows accepts, and how fast it decodes.

use foldhash::HashMap;
use rayon::prelude::*;

use super::estimate::{Estimate, NoInterval, Over};
use super::row::{Row, add, by_unit, split_and_sum, split_by};
use super::study::{Study, shared_setting};
use super::totals::stated_speed;
use super::units::{UnitSums, Units};
use crate::sorting::ShortList;
use crate::stats;

#[derive(Clone, Debug)]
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
    /// The share of steps that had a draft. Only for the segments of a drafter that skips steps.
    pub steps_drafted: Option<Estimate>,
    pub acceptance_rate: Option<Estimate>,
    pub decode_tokens_per_s: Option<Estimate>,
    /// The batch size that the speed is for.
    pub batch: Option<u32>,
}

fn add_count(sum: &mut Option<u64>, count: Option<u64>) {
    *sum = count.map(|count| sum.unwrap_or(0).saturating_add(count)).or(*sum);
}

/// What one pass over the rows gives.
#[derive(Default)]
struct Totals {
    /// These three are of the rows that have both rounds and accepted tokens.
    rounds: Option<u64>,
    drafted: Option<u64>,
    accepted: Option<u64>,
    output_tokens: Option<u64>,
    /// Draft tokens and rounds, of the rows whose draft length is known.
    lengths: [f64; 2],
    /// The sum of each request's accepted tokens a round, and the number of them.
    of_requests: [f64; 2],
    estimated: bool,
    has_totals: bool,
    has_steps: bool,
    /// Some row has other steps than its rounds.
    steps_differ: bool,
    /// Some row drafted other than its depth times its rounds.
    drafts_differ: bool,
    kept: UnitSums<2>,
    rate: UnitSums<2>,
    timed: UnitSums<2>,
}

impl Totals {
    fn add_counts(&mut self, row: &Row) {
        add_count(&mut self.rounds, row.rounds.get());
        add_count(&mut self.drafted, row.drafted.get());
        add_count(&mut self.accepted, row.accepted.get());
    }

    fn add(&mut self, row: &Row) {
        let (kept, in_steps, of_drafted) = (row.kept(), row.kept_in_steps(), row.kept_of_drafted());
        if let Some([accepted, rounds]) = kept {
            self.add_counts(row);
            self.of_requests = add(self.of_requests, [accepted / rounds, 1.0]);
            self.lengths = add(self.lengths, row.drafted_in_rounds().unwrap_or_default());
        }
        add_count(&mut self.output_tokens, row.output_tokens.get());
        self.estimated |= row.estimated;
        self.has_totals |= !row.is_request();
        self.has_steps |= in_steps.is_some();
        self.steps_differ |= kept != in_steps;
        let if_full =
            kept.map(|[accepted, rounds]| [accepted, rounds * f64::from(row.setting.unwrap_or(0.0))]);
        self.drafts_differ |= of_drafted != if_full;
        self.kept.add(row, kept);
        self.rate.add(row, of_drafted);
        self.timed.add(row, row.timed());
    }
}

impl Levels {
    /// Larger batches are always slower for each user, so speeds compare only at one batch size.
    pub fn has_same_load(&self, other: &Self) -> bool {
        self.batch.zip(other.batch).is_none_or(|(a, b)| a == b)
    }

    pub fn of<'a>(study: &Study<'a>, name: &str, rows: &[Row<'a>]) -> Self {
        let mut totals = Totals::default();
        rows.iter().for_each(|row| totals.add(row));
        Self::summed(study, name, rows, totals)
    }

    /// Rows without a workload come last as `unknown`, so that the parts add up to the whole.
    pub fn by_workload<'a>(study: &Study<'a>, rows: &[Row<'a>]) -> Vec<Self> {
        if rows.iter().all(|row| row.workload.is_none()) {
            return vec![];
        }
        let mut parts = split_and_sum(rows, |row| Some(row.workload), Totals::add);
        parts.order_by_key(|&(workload, _)| (workload.is_none(), study.rank(workload)));
        let of_part = |(workload, (rows, totals)): (Option<_>, (Vec<_>, _))| {
            Self::summed(study, workload.map_or("unknown", |it| study.dataset.strings.get(it)), &rows, totals)
        };
        parts.into_par_iter().map(of_part).collect()
    }

    fn summed<'a>(study: &Study<'a>, name: &str, rows: &[Row<'a>], mut totals: Totals) -> Self {
        let (is_baseline, units) = (rows.iter().all(|row| row.drafted_nothing()), by_unit(rows).count());
        // The totals come from the same rows as the headline, so that a reader can check one by the others.
        if totals.of_requests[1] == 0.0 {
            rows.iter()
                .filter(|row| is_baseline || !row.drafted_nothing())
                .for_each(|row| totals.add_counts(row));
        }
        let tokens_per_round = if is_baseline {
            Some(Estimate::bare(1.0, Over::of(&rows[0]), units, NoInterval::Exact))
        } else {
            tokens_per_round_from(study, rows, totals.kept)
        };
        let tokens_per_step = match totals.steps_differ && !is_baseline {
            true => Units::of(study, rows, Row::kept_in_steps).map(|it| one_plus_accepted(study, rows, &it)),
            false => tokens_per_round.filter(|_| totals.has_steps),
        };
        let average = |[above, below]: [f64; 2]| (below > 0.0).then(|| above / below);
        let draft_length = average(totals.lengths);
        let accepted_per_round = tokens_per_round.map(|estimate| estimate.map(|tokens| tokens - 1.0));
        let are_full = draft_length.is_some() && !totals.drafts_differ;
        let rate = match are_full.then(|| shared_setting(rows)).flatten() {
            // Every draft is as long as every other, so the two figures have one interval in two units.
            Some(depth) => accepted_per_round.map(|estimate| estimate.map(|accepted| accepted / depth)),
            None => Units::summed(study, rows, Row::kept_of_drafted, totals.rate)
                .map(|it| it.count_ratio(Some(1.0), draft_length, &study.resampling)),
        };

        Self {
            name: name.to_owned(),
            observations: rows.len(),
            prompts: (!totals.has_totals).then_some(units),
            rounds: totals.rounds,
            drafted: totals.drafted,
            accepted: totals.accepted,
            output_tokens: totals.output_tokens,
            depth: draft_length.or_else(|| shared_setting(rows)).or(is_baseline.then_some(0.0)),
            estimated: totals.estimated,
            tokens_per_round,
            mean_of_requests: average(totals.of_requests).map(|accepted| 1.0 + accepted),
            accepted_per_round,
            tokens_per_step,
            steps_drafted: None,
            acceptance_rate: rate.or_else(|| stated(rows, |row| row.details().stated_acceptance_rate)),
            // Without repeats or batch sizes, every timed row counts as it stands.
            decode_tokens_per_s: speed_from(
                study,
                rows,
                Some(totals.timed).filter(|_| units == rows.len() && !study.has.batch),
            ),
            batch: commonest_batch(study, rows),
        }
    }
}

pub(crate) fn tokens_per_round<'a>(study: &Study<'a>, rows: &[Row<'a>]) -> Option<Estimate> {
    let mut kept = UnitSums::with_room(by_unit(rows).count());
    rows.iter().for_each(|row| kept.add(row, row.kept()));
    tokens_per_round_from(study, rows, kept)
}

pub(crate) fn tokens_per_round_from<'a>(
    study: &Study<'a>,
    rows: &[Row<'a>],
    kept: UnitSums<2>,
) -> Option<Estimate> {
    let counted = Units::summed(study, rows, Row::kept, kept).map(|it| one_plus_accepted(study, rows, &it));
    counted.or_else(|| stated(rows, stated_tokens_per_round))
}

pub(crate) fn stated_tokens_per_round(row: &Row) -> Option<f64> {
    let details = row.details();
    details
        .stated_tokens_per_round
        .or_else(|| Some(1.0 + details.stated_acceptance_rate? * f64::from(row.setting?)))
}

fn one_plus_accepted(study: &Study, rows: &[Row], kept: &Units<2>) -> Estimate {
    kept.count_ratio(shared_setting(rows), Some(1.0), &study.resampling).map(|accepted| 1.0 + accepted)
}

pub(crate) fn speed<'a>(study: &Study<'a>, rows: &[Row<'a>]) -> Option<Estimate> {
    speed_from(study, rows, None)
}

fn speed_from<'a>(study: &Study<'a>, rows: &[Row<'a>], sums: Option<UnitSums<2>>) -> Option<Estimate> {
    if let Some((margin, requests)) = stated_speed(study, rows, &study.resampling) {
        let speed = margin.centre.exp();
        return Some(Estimate::from_log(speed, Over::StatedSpread, requests, Some(margin)));
    }
    let batch = commonest_batch(study, rows);
    let timed = |row: &Row| row.timed().filter(|_| row.batch.get() == batch);
    // Each request counts once, as in a speed-up, so that two speeds divide to give it.
    let mut repeats = HashMap::<_, f64>::default();
    for prompt in by_unit(rows).filter(|rows| rows.len() > 1 && rows[0].prompt.is_some()) {
        for row in prompt.iter().filter(|row| timed(row).is_some()) {
            *repeats.entry((row.unit, row.variant())).or_default() += 1.0;
        }
    }
    let weighed = |row: &Row| {
        let repeats = repeats.get(&(row.unit, row.variant())).unwrap_or(&1.0);
        timed(row).map(|sums| sums.map(|sum| sum / repeats))
    };
    let units = match sums {
        Some(sums) => Units::summed(study, rows, weighed, sums),
        None => Units::of(study, rows, weighed),
    };
    let measured = units.map(|it| it.positive(|[tokens, seconds]| [tokens, seconds], &study.resampling));
    measured.or_else(|| {
        stated(rows, |row| row.details().stated_tokens_per_s.filter(|_| row.batch.get() == batch))
    })
}

/// Speeds at different batch sizes are never mixed: only the size with the most timed rows is used.
pub(crate) fn commonest_batch(study: &Study, rows: &[Row]) -> Option<u32> {
    let first = rows.first().filter(|_| study.has.batch)?.batch.get();
    if rows.iter().all(|row| row.batch.get() == first) {
        return first;
    }
    let sizes = split_by(rows, |row| {
        row.timed().map(|it| it[0]).or(row.details().stated_tokens_per_s).map(|_| row.batch.get())
    });
    sizes.iter().rev().max_by_key(|(_, rows)| rows.len())?.0
}

/// Ratios without counts have no weights, so several give their plain mean, and never an interval.
fn stated(rows: &[Row], ratio: impl Fn(&Row) -> Option<f64>) -> Option<Estimate> {
    let ratios = Vec::from_iter(rows.iter().filter_map(ratio));
    let (over, count) = (Over::of(rows.first()?), ratios.len());
    (count > 0).then(|| Estimate::bare(stats::mean(ratios), over, count, NoInterval::Stated))
}
