//! Speed in one range of prompt lengths, against a baseline timed in that range.

use serde::Serialize;

use crate::model::estimate::{Estimate, NoInterval, Units};
use crate::model::levels::{commonest_batch, speed, tokens_per_round};
use crate::model::row::{Row, by_unit};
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

pub(super) fn against<'a>(
    study: &Study<'a>,
    rows: &[Row<'a>],
    baseline: &str,
    plain: &[Row<'a>],
) -> Option<AgainstBaseline> {
    let (batch, first) = (commonest_batch(study, rows), rows.first()?);
    let alike = |rows: &[Row<'a>]| -> Vec<Row<'a>> {
        let is_alike = |row: &&Row| row.batch == batch && (row.first_tokens > 0) == (first.first_tokens > 0);
        rows.iter().filter(is_alike).copied().collect()
    };
    let (rows, plain) = (alike(rows), alike(plain));
    let (speedup, break_even) = timed(study, &rows, &plain).or_else(|| stated(study, &rows, &plain))?;
    let reach = |end: f64| (end / speedup.value).ln().hypot(study.run_noise);
    let verdict = match speedup.interval() {
        Some((low, _)) if speedup.value.ln() > reach(low) => Pace::Faster,
        Some((_, high)) if -speedup.value.ln() > reach(high) => Pace::Slower,
        _ => Pace::CannotTell,
    };
    let break_even = break_even.filter(|it| it.value.is_finite() && it.value > 0.0);
    Some(AgainstBaseline { baseline: baseline.to_owned(), speedup, break_even, verdict })
}

/// A prompt that both configs ran is one unit, so it is paired.
fn timed<'a>(study: &Study<'a>, rows: &[Row<'a>], plain: &[Row<'a>]) -> Option<(Estimate, Option<Estimate>)> {
    let is_timed = |rows: &&[Row]| rows.iter().any(|row| row.timed().is_some());
    let fewest = by_unit(rows).filter(is_timed).count().min(by_unit(plain).filter(is_timed).count());
    (fewest > 0).then_some(())?;
    let mut both = [rows, plain].concat();
    both.sort_by_key(|row| row.unit);
    let units = Units::of(study, &both, |row| {
        let [tokens, seconds] = row.timed()?;
        let [accepted, rounds] = row.kept().unwrap_or_default();
        Some(if row.config == plain[0].config {
            [0.0, 0.0, 0.0, 0.0, tokens, seconds]
        } else {
            [tokens, seconds, rounds, (tokens - accepted - rounds).max(0.0), 0.0, 0.0]
        })
    })?;
    let has_enough =
        |column: usize| units.sums.iter().filter(|it| it[column] > 0.0).count() >= units.over.fewest();
    let estimate = |function: fn([f64; 6]) -> f64| match has_enough(1) && has_enough(5) {
        true => units.positive(function, &study.resampling),
        false => Estimate::bare(function(units.total()), units.over, fewest, NoInterval::TooFew),
    };
    let speedup = estimate(|[tokens, seconds, _, _, plain, plain_s]| tokens / seconds / (plain / plain_s));
    // Round time over the baseline's time per token, less the tokens of steps that drafted nothing.
    let break_even = estimate(|[_, seconds, rounds, undrafted, plain, plain_s]| {
        (seconds * plain / plain_s - undrafted) / rounds
    });
    Some((speedup, Some(break_even)))
}

fn stated<'a>(
    study: &Study<'a>,
    rows: &[Row<'a>],
    plain: &[Row<'a>],
) -> Option<(Estimate, Option<Estimate>)> {
    let own = speed(study, rows)?;
    let speedup = Some(own.value / speed(study, plain)?.value).filter(|it| it.is_finite() && *it > 0.0)?;
    let bare = |value| Estimate::bare(value, own.over, 1, NoInterval::Stated);
    Some((bare(speedup), tokens_per_round(study, rows).map(|tokens| bare(tokens.value / speedup))))
}
