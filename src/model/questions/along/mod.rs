//! Curves along a numeric setting, such as a checkpoint: the best point, where the curve levels off, and its drops.

mod steps;

pub(crate) use self::steps::Drop;
use self::steps::Levels;
use crate::dataset::{CurveName, Owner};
use crate::model::measure::arm::Arm;
use crate::model::measure::axis::{self, At};
use crate::model::measure::claim::Claim;
use crate::model::measure::contrast::Contrast;
use crate::model::measure::estimate::Estimate;
use crate::model::measure::measured::Measured;
use crate::model::measure::metric::Metric;
use crate::model::measure::study::{Config, Study};

#[derive(Clone, Debug)]
pub(crate) struct Curve {
    pub key: String,
    pub name: CurveName,
    /// What its points are compared on.
    pub metric: Metric,
    /// They are compared on their speed-ups, since each has a baseline of its own.
    pub of_speedups: bool,
    /// Longer drafts always give more tokens per round, so that is then no measure of speed.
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
    pub prompts: Option<usize>,
    pub tokens_per_round: Option<Estimate>,
    pub speedup: Option<Estimate>,
    /// The figure that it is compared on.
    pub level: Estimate,
    /// It has too little data for an interval, where others have enough. It is then compared with none.
    pub is_thin: bool,
    /// `None` for the best itself, and for a thin one.
    pub of_best: Option<Contrast>,
}

impl Point {
    /// That it is behind the best.
    pub fn claim(&self) -> Claim {
        self.of_best.map_or(Claim::OPEN, |contrast| contrast.claim)
    }

    /// Whether it is the best, or has an interval that does not show it to be behind.
    pub fn is_tied(&self) -> bool {
        !self.is_thin && self.of_best.is_none_or(|it| it.ratio.bounds().is_some() && !it.claim.is_down())
    }
}

impl Curve {
    /// That the setting matters: some point is behind the best.
    pub fn claim(&self) -> Claim {
        Claim::any(self.points.iter().map(Point::claim).filter(|claim| claim.is_down()))
    }

    /// Whether no point has an interval against the best, so that their order is all that is known.
    pub fn is_provisional(&self) -> bool {
        self.points.iter().filter_map(|point| point.of_best).all(|it| it.ratio.bounds().is_none())
    }

    /// Whether every point was paired with the best on all the prompts of both.
    pub fn has_same_prompts(&self) -> bool {
        let is_whole = |point: &Point, shared| {
            [point, &self.points[self.best]].iter().all(|it| it.prompts == Some(shared))
        };
        self.points.iter().all(|point| point.of_best.is_none_or(|it| is_whole(point, it.paired_prompts())))
    }

    /// After a rise, the first point from which none up to the best is behind it. `None` where that is the best.
    pub fn levels_off(&self) -> Option<&Point> {
        let last_behind = self.points[..self.best].iter().rposition(|point| point.claim().is_down())?;
        self.points[last_behind..self.best].iter().find(|point| point.is_tied())
    }

    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        let drops = self.drops.iter_mut().map(|drop| &mut drop.contrast);
        self.points.iter_mut().flat_map(|point| &mut point.of_best).chain(drops).map(|it| &mut it.claim)
    }
}

type Member<'m, 'a> = (&'a Config<'a>, &'m Measured);

/// The configs of one curve.
struct Line<'m, 'a> {
    study: &'a Study<'a>,
    key: &'a str,
    name: CurveName,
    members: Vec<At<Member<'m, 'a>>>,
    /// The curves that share the risk of a false claim.
    curves: usize,
}

/// `measured` runs parallel to the study's configs.
pub(crate) fn curves<'a>(study: &'a Study<'a>, measured: &[&Measured]) -> Vec<Curve> {
    let Some(key) = &study.dataset.plan().along else { return Vec::new() };
    let place = |(config, _): &Member| study.dataset.design().along.get(&Owner::of(&config.requests[0]));
    let members = study.configs.iter().zip(measured.iter().copied());
    let lines = axis::curves(members, |it| place(it).map(|it| it.curve.clone()), |it| Some(place(it)?.at));
    let curves = lines.len();
    lines
        .into_iter()
        .filter_map(|(name, members)| Line { study, key, name: name?, members, curves }.curve())
        .collect()
}

impl Line<'_, '_> {
    fn measured(&self) -> impl Iterator<Item = &Measured> {
        self.members.iter().map(|member| member.item.1)
    }

    fn any_differs(&self, differs: impl Fn(&Measured, &Measured) -> bool) -> bool {
        self.measured().any(|own| differs(own, self.members[0].item.1))
    }

    /// Tokens per round is free of the machine's noise, so it decides unless the setting changes what a round costs.
    fn curve(&self) -> Option<Curve> {
        let under_load = self.measured().any(|own| own.pace.decided_by == Metric::Throughput);
        let timed =
            under_load.then(|| self.on(Metric::Throughput)).flatten().or_else(|| self.on(Metric::Speed));
        let (tokens, timed) = match (self.on(Metric::TokensPerRound), timed) {
            (Some(tokens), Some(timed)) => (tokens, timed),
            (tokens, timed) => return tokens.or(timed),
        };
        let is_slower = |point: &Point| point.at == tokens.points[tokens.best].at && point.claim().is_down();
        let costs_differ = tokens.drafts_differ
            || self.any_differs(|a, b| a.setup.load_parts != b.setup.load_parts)
            || timed.points.iter().any(is_slower);
        Some(if costs_differ || timed.points.len() > tokens.points.len() { timed } else { tokens })
    }

    /// `None` where under two of the configs have the metric.
    fn on(&self, metric: Metric) -> Option<Curve> {
        let study = self.study;
        let gain = |own: &Measured| match metric {
            Metric::TokensPerRound => None,
            Metric::Speed => own.pace.speedup(),
            Metric::Throughput => own.pace.throughput_speedup(),
        };
        let of_speedups =
            self.measured().all(|own| gain(own).is_some()) && self.any_differs(|a, b| a.group != b.group);
        let (mut points, mut arms, mut measured) = (Vec::new(), Vec::new(), Vec::new());
        for &At { at, item: (config, own) } in &self.members {
            let level = if of_speedups { gain(own) } else { own.level(metric) };
            let Some((level, arm)) =
                level.zip(Arm::of_config(study, &config.requests, &own.serving.runs, metric))
            else {
                continue;
            };
            arms.push(arm);
            measured.push(own);
            points.push(Point {
                at,
                group: own.group.clone(),
                config: own.levels.name.clone(),
                prompts: own.levels.prompts,
                tokens_per_round: own.levels.tokens_per_round,
                speedup: gain(own).or(own.pace.gain().map(|gain| gain.ratio)),
                level,
                is_thin: level.bounds().is_none(),
                of_best: None,
            });
        }
        points.get(1)?;
        if points.iter().filter(|point| !point.is_thin).count() < 2 {
            points.iter_mut().for_each(|point| point.is_thin = false);
        }
        let judged = Vec::from_iter((0..points.len()).filter(|&place| !points[place].is_thin));
        let levels = match of_speedups {
            true => Levels::Speedups(judged.iter().map(|&place| points[place].level).collect()),
            false => Levels::Arms(
                arms.into_iter().zip(&points).filter(|it| !it.1.is_thin).map(|it| it.0).collect(),
            ),
        };
        let of_best = levels.of_best(study);
        let best = judged[of_best.iter().position(Option::is_none)?];
        let are_comparable = |a: usize, b: usize| share_a_workload(measured[a], measured[b]);
        for (&place, contrast) in judged.iter().zip(of_best) {
            let judge = |it: Contrast| {
                if are_comparable(best, place) { it.among(self.curves) } else { it.unjudged() }
            };
            points[place].of_best = contrast.map(judge);
        }
        let drops = levels.drops(study, self.curves).into_iter();
        let drops = drops.map(|drop| Drop { from: judged[drop.from], to: judged[drop.to], ..drop });
        Some(Curve {
            key: self.key.into(),
            name: self.name.clone(),
            metric,
            of_speedups,
            drafts_differ: self.any_differs(|a, b| a.differs_in_depth(b) || a.differs_in_draft_length(b)),
            drops: drops.filter(|drop| are_comparable(drop.from, drop.to)).collect(),
            points,
            best,
        })
    }
}

/// Without one, a gap between two points says nothing of the setting.
fn share_a_workload(one: &Measured, other: &Measured) -> bool {
    let is_shared = |name: &String| other.by_workload.iter().any(|it| it.name == *name);
    one.by_workload.is_empty()
        || other.by_workload.is_empty()
        || one.by_workload.iter().any(|it| is_shared(&it.name))
}
