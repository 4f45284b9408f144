//! Which of several configs is best, and which cannot be distinguished from it.

use super::arm::Arm;
use super::claim::Claim;
use super::contrast::Contrast;
use super::divide::{Family, bare_ratio, contrasts};
use super::metric::Metric;
use super::study::Study;
use crate::sorting::ShortList;

/// Up to this many arms are all paired with each other, which costs the square of their number.
const MOST_PAIRED: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Ranking {
    pub group: Option<String>,
    pub metric: Metric,
    /// The best, those that cannot be distinguished from it, and then the rest.
    pub places: Vec<Place>,
    /// Configs that could not be ranked with these.
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub config: String,
    /// Its index among the configs of its group.
    pub index: usize,
    /// `None` for the best itself.
    pub of_best: Option<Contrast>,
    /// Another depth of its own drafter, which rules it out where the best of all does not.
    pub beaten_by: Option<Beaten>,
}

#[derive(Clone, Debug)]
pub(crate) struct Beaten {
    pub config: String,
    pub claim: Claim,
}

impl Place {
    /// That it is behind.
    pub fn claim(&self) -> Claim {
        let own = self.beaten_by.as_ref().map(|beaten| beaten.claim);
        own.or(self.of_best.map(|contrast| contrast.claim)).unwrap_or(Claim::OPEN)
    }

    pub fn is_tied(&self) -> bool {
        !self.claim().is_down()
    }
}

impl Ranking {
    pub fn new(group: Option<String>, metric: Metric, mut places: Vec<Place>, left_out: Vec<String>) -> Self {
        let rank = |place: &Place| (place.of_best.is_some(), !place.is_tied());
        places.order_by(|a, b| rank(a).cmp(&rank(b)).then(value(b.of_best).total_cmp(&value(a.of_best))));
        Self { group, metric, places, left_out }
    }

    /// That the best leads all the others.
    pub fn claim(&self) -> Claim {
        match self.is_provisional() || self.places[1..].iter().any(Place::is_tied) {
            true => Claim::OPEN,
            false => Claim::all(self.places[1..].iter().map(Place::claim)),
        }
    }

    /// Whether some ratio has no interval, so that the order is all that is known.
    pub fn is_provisional(&self) -> bool {
        self.places.iter().filter_map(|place| place.of_best).any(|it| it.ratio.bounds().is_none())
    }

    pub fn place(&self, config: &str) -> Option<&Place> {
        self.places.iter().find(|place| place.config == config)
    }

    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        self.places.iter_mut().flat_map(|place| {
            let of_best = place.of_best.iter_mut().map(|contrast| &mut contrast.claim);
            of_best.chain(place.beaten_by.iter_mut().map(|beaten| &mut beaten.claim))
        })
    }
}

/// Each arm over the best, which has `None`. The intervals allow for the best being picked from the same data.
pub(crate) fn best_of<'a>(study: &Study<'a>, arms: &[&Arm<'a>]) -> Vec<Option<Contrast>> {
    let count = arms.len();
    let pairs_with_first =
        |arm: &&Arm| arms[0].cell.as_ref().zip(arm.cell.as_ref()).is_some_and(|(a, b)| a.pairs_with(b));
    match count {
        ..=1 => vec![None; count],
        _ if arms[1..].iter().all(pairs_with_first) => by_knockout(study, arms, Family::BehindLeader),
        2..=MOST_PAIRED => by_all_pairs(study, arms),
        _ => by_knockout(study, arms, Family::Of(count * (count - 1) / 2)),
    }
}

fn value(contrast: Option<Contrast>) -> f64 {
    contrast.map_or(1.0, |it| it.ratio.value)
}

fn by_all_pairs<'a>(study: &Study<'a>, arms: &[&Arm<'a>]) -> Vec<Option<Contrast>> {
    let pairs = (0..arms.len()).flat_map(|later| (0..later).map(move |earlier| [arms[earlier], arms[later]]));
    let pairs = Vec::from_iter(pairs);
    let all = contrasts(study, &pairs, Family::Of(pairs.len()));
    let over = |candidate: usize, base: usize| {
        let (earlier, later) = (base.min(candidate), base.max(candidate));
        let contrast = (earlier < later).then(|| all[later * (later - 1) / 2 + earlier])?;
        Some(if base < candidate { contrast } else { contrast.inverted() })
    };
    // Ranked by paired ratios, not by levels, so that an arm gains nothing from running extra easy prompts.
    let worst_match = |arm: usize| (0..arms.len()).map(|other| value(over(arm, other))).fold(1.0, f64::min);
    let best = (0..arms.len()).rev().max_by(|&a, &b| worst_match(a).total_cmp(&worst_match(b))).unwrap_or(0);
    (0..arms.len()).map(|arm| over(arm, best)).collect()
}

/// Each arm meets the best so far. Where all ran the same prompts, the same arm wins as over all pairs.
fn by_knockout<'a>(study: &Study<'a>, arms: &[&Arm<'a>], family: Family) -> Vec<Option<Contrast>> {
    let winner = |best: usize, arm: usize| {
        if bare_ratio(study, [arms[best], arms[arm]]) > 1.0 + 1e-12 { arm } else { best }
    };
    let best = (1..arms.len()).fold(0, winner);
    let pairs = Vec::from_iter((0..arms.len()).filter(|&arm| arm != best).map(|arm| [arms[best], arms[arm]]));
    let mut of_best = Vec::from_iter(contrasts(study, &pairs, family).into_iter().map(Some));
    of_best.insert(best, None);
    of_best
}
