//! Curves along a numeric setting, such as a checkpoint: the best point, where the curve levels off, and its drops.

use crate::dataset::{CurveName, Owner};
use crate::model::measure::arm::Arm;
use crate::model::measure::axis::{self, At};
use crate::model::measure::claim::Claim;
use crate::model::measure::contrast::Contrast;
use crate::model::measure::divide::{Family, bare_ratio, contrasts};
use crate::model::measure::estimate::Estimate;
use crate::model::measure::measured::Measured;
use crate::model::measure::metric::Metric;
use crate::model::measure::ranking::best_of;
use crate::model::measure::study::{Config, Study};

#[derive(Clone, Debug)]
pub(crate) struct Curve {
    pub key: String,
    pub name: CurveName,
    /// What its points are compared on.
    pub metric: Metric,
    /// They are compared on their speed-ups, since each has a baseline of its own.
    pub of_speedups: bool,
    /// They are compared on tokens per round for lack of timings, though longer drafts always give more of those.
    pub drafts_differ: bool,
    /// By rising value.
    pub points: Vec<Point>,
    /// The place of the best among them.
    pub best: usize,
    pub drops: Vec<Drop>,
}

#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub at: f64,
    pub group: Option<String>,
    pub config: String,
    pub tokens_per_round: Option<Estimate>,
    pub speedup: Option<Estimate>,
    /// The figure that it is compared on.
    pub level: Estimate,
    /// `None` for the best itself.
    pub of_best: Option<Contrast>,
}

/// A point that is clearly below the highest one since the last drop. Both are places among the points.
#[derive(Clone, Debug)]
pub(crate) struct Drop {
    pub from: usize,
    pub to: usize,
    pub contrast: Contrast,
}

impl Point {
    /// That it is behind the best.
    pub fn claim(&self) -> Claim {
        self.of_best.map_or(Claim::OPEN, |contrast| contrast.claim)
    }

    pub fn is_tied(&self) -> bool {
        !self.claim().is_down()
    }
}

impl Curve {
    /// That the setting matters: some point is behind the best.
    pub fn claim(&self) -> Claim {
        Claim::any(self.points.iter().map(Point::claim).filter(|claim| claim.is_down()))
    }

    /// Whether some point has no interval against the best, so that their order is all that is known.
    pub fn is_provisional(&self) -> bool {
        self.points.iter().filter_map(|point| point.of_best).any(|it| it.ratio.bounds().is_none())
    }

    /// After a rise, the first point from which all up to the best are tied with it. `None` where that is the best.
    pub fn levels_off(&self) -> Option<&Point> {
        let last_behind = self.points[..self.best].iter().rposition(|point| !point.is_tied())?;
        (last_behind + 1 < self.best && !self.is_provisional()).then(|| &self.points[last_behind + 1])
    }

    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        let drops = self.drops.iter_mut().map(|drop| &mut drop.contrast);
        self.points.iter_mut().flat_map(|point| &mut point.of_best).chain(drops).map(|it| &mut it.claim)
    }
}

type Member<'m, 'a> = (&'a Config<'a>, &'m Measured);

/// `measured` runs parallel to the study's configs.
pub(crate) fn curves<'a>(study: &'a Study<'a>, measured: &[&Measured]) -> Vec<Curve> {
    let Some(key) = &study.dataset.plan().along else { return Vec::new() };
    let place = |(config, _): &Member| study.dataset.design().along.get(&Owner::of(&config.requests[0]));
    let members = study.configs.iter().zip(measured.iter().copied());
    let lines = axis::curves(members, |it| place(it).map(|it| it.curve.clone()), |it| Some(place(it)?.at));
    let count = lines.len();
    lines.into_iter().filter_map(|(name, line)| curve(study, key, name?, line, count)).collect()
}

/// Tokens per round is free of the machine's noise, so it decides wherever it is a fair measure of speed. Also says
/// whether it is not.
fn metric(line: &[At<Member>]) -> (Metric, bool) {
    let (first, all) = (line[0].item.1, || line.iter().map(|it| it.item.1));
    let drafts_differ = all().any(|own| {
        let lengths = own.levels.depth.zip(first.levels.depth);
        own.differs_in_depth(first) || lengths.is_some_and(|(a, b)| (a / b).ln().abs() > 0.1)
    });
    let loads_differ = all().any(|own| own.setup.load_parts != first.setup.load_parts);
    let have = |metric| all().filter(|own| own.level(metric).is_some()).count();
    let timed = [Metric::Throughput, Metric::Speed].into_iter().find(|&metric| {
        (metric == Metric::Speed || all().any(|own| own.pace.decided_by == metric)) && have(metric) > 1
    });
    match timed {
        Some(timed) if drafts_differ || loads_differ || have(timed) > have(Metric::TokensPerRound) => {
            (timed, false)
        }
        _ => (Metric::TokensPerRound, drafts_differ),
    }
}

/// The points of a curve, ready to be divided by each other.
enum Levels<'a> {
    Arms(Vec<Arm<'a>>),
    Speedups(Vec<Estimate>),
}

impl<'a> Levels<'a> {
    fn is_above(&self, study: &Study<'a>, [base, candidate]: [usize; 2]) -> bool {
        match self {
            Self::Arms(arms) => bare_ratio(study, [&arms[base], &arms[candidate]]) > 1.0,
            Self::Speedups(gains) => gains[candidate].value > gains[base].value,
        }
    }

    /// The two were picked by their levels, so the interval is one of those of all pairs.
    fn contrast(&self, study: &Study<'a>, [base, candidate]: [usize; 2]) -> Contrast {
        let pairs = |count: usize| count * (count - 1) / 2;
        match self {
            Self::Arms(arms) => {
                contrasts(study, &[[&arms[base], &arms[candidate]]], Family::Of(pairs(arms.len())))[0]
            }
            Self::Speedups(gains) => {
                let contrast = Contrast::of_levels(&study.budget, &gains[base], &gains[candidate]);
                Contrast { claim: study.budget.searched(&contrast.ratio, pairs(gains.len())), ..contrast }
            }
        }
    }

    fn of_best(&self, study: &Study<'a>) -> Vec<Option<Contrast>> {
        match self {
            Self::Arms(arms) => best_of(study, &Vec::from_iter(arms)),
            Self::Speedups(gains) => {
                let best = (0..gains.len())
                    .fold(0, |best, own| if self.is_above(study, [best, own]) { own } else { best });
                (0..gains.len()).map(|own| (own != best).then(|| self.contrast(study, [best, own]))).collect()
            }
        }
    }

    fn drops(&self, study: &Study<'a>, points: usize) -> Vec<Drop> {
        let (mut drops, mut highest) = (Vec::new(), 0);
        for next in 1..points {
            if self.is_above(study, [highest, next]) {
                highest = next;
                continue;
            }
            let contrast = self.contrast(study, [highest, next]);
            if contrast.claim.differs() && contrast.claim.is_down() {
                drops.push(Drop { from: highest, to: next, contrast });
                highest = next;
            }
        }
        drops
    }
}

/// It is one of so many `curves`. `None` where under two of its configs have a figure in common.
fn curve<'a>(
    study: &Study<'a>,
    key: &str,
    name: CurveName,
    line: Vec<At<Member<'_, 'a>>>,
    curves: usize,
) -> Option<Curve> {
    let (metric, drafts_differ) = metric(&line);
    let gain = |own: &Measured| match metric {
        Metric::TokensPerRound => None,
        Metric::Speed => own.pace.speedup(),
        Metric::Throughput => own.pace.throughput_speedup(),
    };
    let of_speedups = line.iter().all(|it| gain(it.item.1).is_some())
        && line.iter().any(|it| it.item.1.group != line[0].item.1.group);
    let with_arm = |At { at, item: (config, own) }: At<Member<'_, 'a>>| {
        let point = Point {
            at,
            group: own.group.clone(),
            config: own.levels.name.clone(),
            tokens_per_round: own.levels.tokens_per_round,
            speedup: gain(own).or(own.pace.gain().map(|gain| gain.ratio)),
            level: if of_speedups { gain(own) } else { own.level(metric) }?,
            of_best: None,
        };
        Some((point, Arm::of_config(study, &config.requests, &own.serving.runs, metric)?))
    };
    let (mut points, arms): (Vec<_>, Vec<_>) = line.into_iter().filter_map(with_arm).unzip();
    points.get(1)?;
    let levels = match of_speedups {
        true => Levels::Speedups(points.iter().map(|point| point.level).collect()),
        false => Levels::Arms(arms),
    };
    let (of_best, mut drops) = (levels.of_best(study), levels.drops(study, points.len()));
    points
        .iter_mut()
        .zip(of_best)
        .for_each(|(point, contrast)| point.of_best = contrast.map(|it| it.among(curves)));
    drops.iter_mut().for_each(|drop| drop.contrast = drop.contrast.among(curves));
    let best = points.iter().position(|point| point.of_best.is_none())?;
    Some(Curve { key: key.into(), name, metric, of_speedups, drafts_differ, points, best, drops })
}
