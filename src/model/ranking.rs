//! Which of several arms is best, and which cannot be told from it.

use super::ratio::{Arm, Ratio, ratios};
use super::study::Study;

pub(crate) struct Standing {
    /// An index into the arms.
    pub arm: usize,
    /// This arm over the best; `None` for the best itself.
    pub of_best: Option<Ratio>,
    pub is_tied: bool,
}

/// Best first. The intervals hold over all pairs, since the best was picked by looking.
pub(crate) fn rank<'a>(study: &Study<'a>, arms: &[&Arm<'a>]) -> Vec<Standing> {
    let pairs: Vec<_> =
        (0..arms.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later))).collect();
    let ratios =
        ratios(study, &Vec::from_iter(pairs.iter().map(|&(base, candidate)| (arms[base], arms[candidate]))));
    let over = |candidate: usize, base: usize| {
        let (earlier, later) = (base.min(candidate), base.max(candidate));
        let ratio = (earlier < later).then(|| ratios[later * (later - 1) / 2 + earlier])?;
        Some(if base < candidate { ratio } else { ratio.inverted() })
    };
    let value = |ratio: Option<Ratio>| ratio.map_or(1.0, |it| it.ratio.value);
    // By paired ratios and not by levels, so that extra easy prompts lift no arm.
    let worst_match = |arm: usize| (0..arms.len()).map(|other| value(over(arm, other))).fold(1.0, f64::min);
    let Some(best) = (0..arms.len()).rev().max_by(|&a, &b| worst_match(a).total_cmp(&worst_match(b))) else {
        return vec![];
    };
    let standing = |arm| {
        let of_best = over(arm, best);
        let is_tied = of_best.is_none_or(|it| match it.judged {
            Some((_, high)) => high >= 1.0,
            // Without an interval, speeds are near ties within the noise between runs; else nothing is settled.
            None => it.run_noise.is_none_or(|noise| it.ratio.value.ln() >= -noise),
        });
        Standing { arm, of_best, is_tied }
    };
    let mut standings: Vec<_> = (0..arms.len()).map(standing).collect();
    standings.sort_by(|a, b| {
        (b.arm == best).cmp(&(a.arm == best)).then(value(b.of_best).total_cmp(&value(a.of_best)))
    });
    standings
}
