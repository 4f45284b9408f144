//! Speed in one range of prompt lengths, against a baseline timed in that range.

use crate::model::measure::arm::Arm;
use crate::model::measure::contrast::Contrast;
use crate::model::measure::estimate::{Estimate, NoInterval};
use crate::model::measure::levels::{commonest_batch, speed, tokens_per_round};
use crate::model::measure::metric::Metric;
use crate::model::measure::row::{Row, Rows, by_unit};
use crate::model::measure::study::Study;
use crate::model::measure::units::Units;
use crate::stats::quotient;

#[derive(Clone, Debug)]
pub(crate) struct AgainstBaseline {
    pub baseline: String,
    pub speedup: Contrast,
    /// The tokens per round at which the config would be as fast as the baseline.
    pub break_even: Option<Estimate>,
}

/// The baseline and a config in one range, on the rows that were timed alike.
pub(super) struct Sides<'a> {
    pub arms: [Arm<'a>; 2],
    pub break_even: Option<Estimate>,
}

pub(super) fn sides<'a>(study: &Study<'a>, rows: &[Row<'a>], plain: &[Row<'a>]) -> Option<Sides<'a>> {
    let (batch, first) = (commonest_batch(study, rows), rows.first()?);
    let alike = |rows: &[Row<'a>]| -> Vec<Row<'a>> {
        let is_alike =
            |row: &&Row| row.batch.get() == batch && (row.first_tokens > 0) == (first.first_tokens > 0);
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
        [seconds * plain / plain_s - undrafted, rounds]
    };
    Some(match has_enough(0) && has_enough(4) {
        true => units.positive(break_even, &study.resampling),
        false => Estimate::bare(quotient(break_even(units.total())), units.over, fewest, NoInterval::TooFew),
    })
}

fn stated<'a>(study: &Study<'a>, rows: &[Row<'a>], plain: &[Row<'a>]) -> Option<Estimate> {
    let own = speed(study, rows)?;
    let speedup = own.value / speed(study, plain)?.value;
    Some(Estimate::bare(tokens_per_round(study, rows)?.value / speedup, own.over, 1, NoInterval::Stated))
}
