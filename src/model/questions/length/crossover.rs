//! Two configs that each win over a range of prompt lengths.

use crate::model::measure::claim::{Claim, FLAT_WITHIN, SAME_WITHIN};
use crate::model::measure::curve::CurvePoint;
use crate::model::measure::measured::Measured;
use crate::model::measure::points::MOST_RUNGS;
use crate::model::measure::study::Study;

/// Deeper drafts always give more tokens per round, so depths must agree to within this share.
const SAME_DEPTH: f64 = 0.1;
/// A crossover needs two clear leads, which is strict enough for this many pairs (four configs) unwidened.
const PAIRS_ALLOWED_FOR: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct Crossover {
    pub group: Option<String>,
    /// Read from values without intervals.
    pub provisional: bool,
    /// A depth is unknown, and was taken to equal the other.
    pub depth_assumed: bool,
    /// Two or more, by length, with winners that take turns. The curves cross in the gaps.
    pub ranges: Vec<Lead>,
    pub claim: Claim,
}

#[derive(Clone, Debug)]
pub(crate) struct Lead {
    pub winner: String,
    pub loser: String,
    pub from: u32,
    pub to: u32,
    /// The winner's tokens per round over the loser's, where that is greatest.
    pub largest_ratio: f64,
}

/// A config's curve, or its joined values with bands of no width.
struct Profile<'a> {
    config: &'a Measured,
    points: Vec<CurvePoint>,
}

impl<'a> Profile<'a> {
    fn of(config: &'a Measured) -> Option<Self> {
        let joined = config.by_length.joined.iter().map(|point| {
            let value = point.tokens_per_round;
            CurvePoint { prompt_tokens: point.prompt_tokens, value, low: value, high: value }
        });
        let mut points: Vec<_> = config.by_length.curve.iter().copied().chain(joined).collect();
        points.dedup_by_key(|point| point.prompt_tokens);
        (!points.is_empty()).then_some(Self { config, points })
    }

    /// Nothing outside the measured lengths.
    fn at(&self, prompt_tokens: f64) -> Option<CurvePoint> {
        let pair = self.points.windows(2).find(|it| prompt_tokens <= it[1].prompt_tokens)?;
        let (a, b) = (pair[0], pair[1]);
        let part = (prompt_tokens / a.prompt_tokens).ln() / (b.prompt_tokens / a.prompt_tokens).ln();
        let [value, low, high] =
            [(a.value, b.value), (a.low, b.low), (a.high, b.high)].map(|(a, b)| a + (b - a) * part);
        (part >= 0.0).then_some(CurvePoint { prompt_tokens, value, low, high })
    }

    fn depths(&self, other: &Self) -> Option<(f64, f64)> {
        self.config.levels.depth.zip(other.config.levels.depth)
    }

    fn is_comparable(&self, other: &Self) -> bool {
        self.depths(other).is_none_or(|(a, b)| (a - b).abs() <= SAME_DEPTH * a.max(b))
    }
}

/// Only configs that are best somewhere are compared: how the others swap places decides nothing.
pub(super) fn in_group(study: &Study, configs: &[Measured]) -> Vec<Crossover> {
    let resampling = &study.resampling;
    let profiles: Vec<_> = configs.iter().filter_map(Profile::of).collect();
    let leads_somewhere = |own: &&Profile| {
        let rivals = || profiles.iter().filter(|other| own.is_comparable(other));
        own.points.iter().any(|point| {
            rivals().filter_map(|it| it.at(point.prompt_tokens)).all(|it| it.value <= point.value + 1e-9)
        })
    };
    // The leaders are chosen from the data, so the bands widen with the number of pairs that could cross in any group.
    let rivals = |own: &Profile| profiles.iter().filter(|other| own.is_comparable(other)).count() - 1;
    let chances =
        (profiles.iter().map(rivals).sum::<usize>() / 2).div_ceil(PAIRS_ALLOWED_FOR) * study.group_count;
    let widening = resampling.widening(chances);
    let leaders: Vec<_> = profiles.iter().filter(leads_somewhere).collect();
    let pairs = leaders.iter().enumerate().flat_map(|(i, a)| leaders[i + 1..].iter().map(move |b| (a, b)));
    pairs.filter(|(a, b)| a.is_comparable(b)).filter_map(|(a, b)| crossover(study, a, b, widening)).collect()
}

fn crossover(study: &Study, a: &Profile, b: &Profile, widening: f64) -> Option<Crossover> {
    let provisional = [a, b].iter().any(|it| it.config.by_length.curve.is_empty());
    let least = 1.0 + if provisional { FLAT_WITHIN } else { SAME_WITHIN };
    let lead = |length: f64| {
        let (first, second) = ((a, a.at(length)?), (b, b.at(length)?));
        let ((winner, high), (loser, low)) =
            if first.1.value > second.1.value { (first, second) } else { (second, first) };
        // Taken as independent, which errs on the safe side where both ran the same prompts.
        let reach = widening * (high.value - high.low).hypot(low.high - low.value);
        (high.value - low.value > reach && high.value >= least * low.value).then(|| Lead {
            winner: winner.config.levels.name.clone(),
            loser: loser.config.levels.name.clone(),
            from: length as u32,
            to: length as u32,
            largest_ratio: high.value / low.value,
        })
    };
    let mut ranges: Vec<Lead> = lengths(a, b).into_iter().filter_map(lead).collect();
    ranges.dedup_by(|next, range| {
        if next.winner == range.winner {
            (range.to, range.largest_ratio) = (next.to, range.largest_ratio.max(next.largest_ratio));
        }
        next.winner == range.winner
    });
    // Values without intervals that swap places again and again are noise.
    (ranges.len() == 2 || ranges.len() > 2 && !provisional).then(|| Crossover {
        group: a.config.group.clone(),
        provisional,
        depth_assumed: a.depths(b).is_none(),
        ranges,
        claim: if provisional { Claim::OPEN } else { study.budget.of_length(study.budget.both_ways()) },
    })
}

/// The measured lengths where they are few, so that a range ends where something was run.
fn lengths(a: &Profile, b: &Profile) -> Vec<f64> {
    let sorted = |mut lengths: Vec<f64>| {
        lengths.sort_by(f64::total_cmp);
        lengths.dedup();
        lengths
    };
    let points = [a, b].into_iter().flat_map(|it| &it.config.by_length.points);
    match sorted(points.map(|point| point.prompt_tokens).collect()) {
        measured if measured.len() <= MOST_RUNGS => measured,
        _ => sorted(a.points.iter().chain(&b.points).map(|point| point.prompt_tokens).collect()),
    }
}
