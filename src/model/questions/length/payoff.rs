//! The prompt length from which speculation no longer pays.

use super::ranges::LengthRange;
use crate::model::measure::claim::{Claim, SAME_WITHIN};

/// A config that gains at its shortest prompts, and gains nothing from some length on.
#[derive(Clone, Debug)]
pub(crate) struct Payoff {
    pub group: Option<String>,
    pub config: String,
    /// The typical lengths of the last range that gains, and of the next.
    pub below: u32,
    pub above: u32,
    /// Where tokens per round meets break-even, interpolated between the two.
    pub meets_at: u32,
    /// That it gains at its shortest prompts, and loses at its longest.
    pub claim: Claim,
}

pub(super) fn payoffs(ranges: &[LengthRange], run_noise: f64) -> Vec<Payoff> {
    ranges
        .chunk_by(|a, b| (&a.group, &a.config) == (&b.group, &b.config))
        .filter_map(|ranges| payoff(ranges, run_noise))
        .collect()
}

fn payoff(ranges: &[LengthRange], run_noise: f64) -> Option<Payoff> {
    let timed: Vec<_> = ranges.iter().filter_map(|it| Some((it.prompt_tokens, it.speed.as_ref()?))).collect();
    let (first, last) = (timed.first()?.1, timed.last()?.1);
    let gains = match first.speedup.ratio.interval() {
        Some(_) => first.speedup.claim.is_up(),
        None => first.speedup.ratio.value > 1.0 + run_noise,
    };
    let turn = timed.iter().rposition(|it| it.1.speedup.ratio.value > 1.0 + SAME_WITHIN).filter(|_| gains)?;
    let ((below, before), &(above, after)) = (timed[turn], timed.get(turn + 1)?);
    let part = (before.speedup.ratio.value.ln()
        / (before.speedup.ratio.value / after.speedup.ratio.value).ln())
    .min(1.0);
    Some(Payoff {
        group: ranges[0].group.clone(),
        config: ranges[0].config.clone(),
        below,
        above,
        meets_at: (f64::from(below) * (f64::from(above) / f64::from(below)).powf(part)).round() as u32,
        claim: match first.speedup.claim.is_up() && last.speedup.claim.is_down() {
            true => Claim::all([first.speedup.claim, last.speedup.claim]),
            false => Claim::OPEN,
        },
    })
}
