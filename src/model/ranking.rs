//! Which of several arms is best, and which cannot be told from it.

use super::arm::Arm;
use super::ratio::{Ratio, bare_ratio, ratios, ratios_among};
use super::study::Study;
use crate::sorting::ShortList;

/// Up to this many arms are all paired with each other, which costs the square of their number.
const MOST_PAIRED: usize = 12;

pub(crate) struct Standing {
    /// An index into the arms.
    pub arm: usize,
    /// This arm over the best; `None` for the best itself.
    pub of_best: Option<Ratio>,
    pub is_tied: bool,
}

/// The best, those that cannot be told from it, and then the rest. The intervals hold over all pairs, since the best was chosen from the same data.
pub(crate) fn rank<'a>(study: &Study<'a>, arms: &[&Arm<'a>]) -> Vec<Standing> {
    let (best, of_best) = match arms.len() {
        0 => return vec![],
        1..=MOST_PAIRED => by_all_pairs(study, arms),
        _ => by_knockout(study, arms),
    };
    let standing = |(arm, of_best): (usize, Option<Ratio>)| {
        let is_tied = of_best.is_none_or(|it| match it.judged {
            Some((_, high)) => high >= 1.0,
            // Without an interval, speeds are near ties within the noise between runs; else nothing is settled.
            None => it.run_noise.is_none_or(|noise| it.ratio.value.ln() >= -noise),
        });
        Standing { arm, of_best, is_tied }
    };
    let mut standings: Vec<_> = of_best.into_iter().enumerate().map(standing).collect();
    standings.order_by(|a, b| {
        (b.arm == best, b.is_tied)
            .cmp(&(a.arm == best, a.is_tied))
            .then(value(b.of_best).total_cmp(&value(a.of_best)))
    });
    standings
}

fn value(ratio: Option<Ratio>) -> f64 {
    ratio.map_or(1.0, |it| it.ratio.value)
}

/// The best arm, and each arm over it.
fn by_all_pairs<'a>(study: &Study<'a>, arms: &[&Arm<'a>]) -> (usize, Vec<Option<Ratio>>) {
    let pairs = (0..arms.len()).flat_map(|later| (0..later).map(move |earlier| (arms[earlier], arms[later])));
    let ratios = ratios(study, &Vec::from_iter(pairs));
    let over = |candidate: usize, base: usize| {
        let (earlier, later) = (base.min(candidate), base.max(candidate));
        let ratio = (earlier < later).then(|| ratios[later * (later - 1) / 2 + earlier])?;
        Some(if base < candidate { ratio } else { ratio.inverted() })
    };
    // Ranked by paired ratios, not by levels, so that an arm gains nothing from running extra easy prompts.
    let worst_match = |arm: usize| (0..arms.len()).map(|other| value(over(arm, other))).fold(1.0, f64::min);
    let best = (0..arms.len()).rev().max_by(|&a, &b| worst_match(a).total_cmp(&worst_match(b))).unwrap_or(0);
    (best, (0..arms.len()).map(|arm| over(arm, best)).collect())
}

/// Each arm meets the best so far. Where all ran the same prompts, the same arm wins as over all pairs.
fn by_knockout<'a>(study: &Study<'a>, arms: &[&Arm<'a>]) -> (usize, Vec<Option<Ratio>>) {
    let count = arms.len();
    let winner = |best: usize, arm: usize| {
        if bare_ratio(study, arms[best], arms[arm]) > 1.0 + 1e-12 { arm } else { best }
    };
    let best = (1..count).fold(0, winner);
    let pairs = Vec::from_iter((0..count).filter(|&arm| arm != best).map(|arm| (arms[best], arms[arm])));
    let mut of_best =
        Vec::from_iter(ratios_among(study, &pairs, count * (count - 1) / 2).into_iter().map(Some));
    of_best.insert(best, None);
    (best, of_best)
}
