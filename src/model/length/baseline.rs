//! Speed in one range of prompt lengths, against a baseline timed in that range.

use std::cmp::Ordering;

use serde::Serialize;

use crate::model::arm::{Arm, Metric};
use crate::model::estimate::{Estimate, NoInterval, Units};
use crate::model::levels::{commonest_batch, speed, tokens_per_round};
use crate::model::row::{Row, Rows, by_unit};
use crate::model::study::Study;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct AgainstBaseline {
    #[serde(rename = "against")]
    pub baseline: String,
    pub speedup: Estimate,
    /// The tokens per round at which the config would be as fast as the baseline.
    pub break_even: Option<Estimate>,
    pub verdict: Pace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pace {
    Faster,
    Slower,
    CannotTell,
}

impl AgainstBaseline {
    pub(super) fn new(baseline: &str, speedup: Estimate, break_even: Option<Estimate>) -> Self {
        let verdict = match speedup.side_of_one() {
            Some(Ordering::Greater) => Pace::Faster,
            Some(_) => Pace::Slower,
            None => Pace::CannotTell,
        };
        Self { baseline: baseline.to_owned(), speedup, break_even, verdict }
    }
}

/// The baseline and a config in one range, on the rows that were timed alike.
pub(super) struct Sides<'a> {
    pub arms: [Arm<'a>; 2],
    pub break_even: Option<Estimate>,
}

pub(super) fn sides<'a>(study: &Study<'a>, rows: &[Row<'a>], plain: &[Row<'a>]) -> Option<Sides<'a>> {
    let (batch, first) = (commonest_batch(study, rows), rows.first()?);
    let alike = |rows: &[Row<'a>]| -> Vec<Row<'a>> {
        let is_alike = |row: &&Row| row.batch == batch && (row.first_tokens > 0) == (first.first_tokens > 0);
        rows.iter().filter(is_alike).copied().collect()
    };
    let (rows, plain) = (alike(rows), alike(plain));
    let break_even = timed(study, &rows, &plain).or_else(|| stated(study, &rows, &plain));
    let [plain, own] = [plain, rows].map(|rows| Arm::of(study, Rows::Some(rows), Metric::Speed));
    Some(Sides {
        arms: [plain?, own?],
        break_even: break_even.filter(|it| it.value.is_finite() && it.value > 0.0),
    })
}

/// The break-even. A prompt that both configs ran is one unit, so it is paired.
fn timed<'a>(study: &Study<'a>, rows: &[Row<'a>], plain: &[Row<'a>]) -> Option<Estimate> {
    let is_timed = |rows: &&[Row]| rows.iter().any(|row| row.timed().is_some());
    let fewest = by_unit(rows).filter(is_timed).count().min(by_unit(plain).filter(is_timed).count());
    (fewest > 0).then_some(())?;
    let mut both = [rows, plain].concat();
    both.sort_by_key(|row| row.unit);
    let units = Units::of(study, &both, |row| {
        let [tokens, seconds] = row.timed()?;
        let [accepted, rounds] = row.kept().unwrap_or_default();
        Some(if row.config == plain[0].config {
            [0.0, 0.0, 0.0, tokens, seconds]
        } else {
            [seconds, rounds, (tokens - accepted - rounds).max(0.0), 0.0, 0.0]
        })
    })?;
    let has_enough =
        |column: usize| units.sums.iter().filter(|it| it[column] > 0.0).count() >= units.over.fewest();
    // Round time over the baseline's time per token, less the tokens of steps that drafted nothing.
    let break_even = |[seconds, rounds, undrafted, plain, plain_s]: [f64; 5]| {
        (seconds * plain / plain_s - undrafted) / rounds
    };
    Some(match has_enough(0) && has_enough(4) {
        true => units.positive(break_even, &study.resampling),
        false => Estimate::bare(break_even(units.total()), units.over, fewest, NoInterval::TooFew),
    })
}

fn stated<'a>(study: &Study<'a>, rows: &[Row<'a>], plain: &[Row<'a>]) -> Option<Estimate> {
    let own = speed(study, rows)?;
    let speedup = own.value / speed(study, plain)?.value;
    Some(Estimate::bare(tokens_per_round(study, rows)?.value / speedup, own.over, 1, NoInterval::Stated))
}
