//! What each config would yield on other traffic than the benchmark's, and which would be best there.

pub(crate) mod surface;

use std::collections::BTreeMap;

use rayon::prelude::*;

use self::surface::{Axes, Surface};
use crate::dataset::traffic::{Slice, Traffic};
use crate::dataset::words::folded;
use crate::model::measure::contrast::Contrast;
use crate::model::measure::estimate::Estimate;
use crate::model::measure::fitted::Fitted;
use crate::model::measure::group::Group;
use crate::model::measure::measured::Measured;
use crate::model::measure::metric::Metric;
use crate::model::measure::no_fit::LEFT_BY_WORKLOAD;
use crate::model::measure::ranking::{Place, Ranking};
use crate::model::measure::row::{Row, split_by, total};
use crate::model::measure::study::{Config, Study};
use crate::sorting::ShortList;

#[derive(Clone, Debug, Default)]
pub(crate) struct Predictions {
    pub traffic: Vec<Prediction>,
    /// On the part of the traffic that all of a group's ranked configs measured.
    pub traffic_rankings: Vec<Ranking>,
    /// The largest share of the traffic that a ranking leaves out.
    pub outside_rankings: f64,
    /// The traffic names no workloads, and in the benchmark they go with length.
    pub length_tells_workload: bool,
    pub asked: Option<Traffic>,
}

#[derive(Clone, Debug)]
pub(crate) struct Prediction {
    pub config: String,
    pub group: Option<String>,
    /// These are for the part of the traffic that was measured.
    pub tokens_per_round: Option<Estimate>,
    pub decode_tokens_per_s: Option<Estimate>,
    pub speedup: Option<Estimate>,
    /// The share of the traffic's tokens, or else of its requests, that is unlike anything measured.
    pub outside_measured: f64,
    /// What the traffic states and the config's rows do not, so that the figures cannot allow for it.
    pub not_allowed_for: Vec<&'static str>,
}

/// The surfaces of one config.
struct Surfaces {
    is_baseline: bool,
    tokens: Option<Surface>,
    speed: Option<Surface>,
}

impl Surfaces {
    fn of(study: &Study, config: &Config, result: &Measured, wanted: Axes) -> Self {
        let rounds = |row: &Row| {
            let [accepted, rounds] = if row.drafted_nothing() { [0.0; 2] } else { row.kept()? };
            Some([accepted + rounds, rounds, row.decoded_tokens().unwrap_or(0.0).max(accepted + rounds)])
        };
        let timed = |row: &Row| {
            let [tokens, seconds] = row.timed().filter(|_| row.batch.get() == result.levels.batch)?;
            Some([tokens, seconds, tokens])
        };
        let surface = |quantity| {
            Surface::of(study, config, &result.by_length, wanted, quantity)
                .filter(|it| it.axes != Axes::default())
        };
        let tokens = (!config.is_baseline).then(|| surface(&rounds)).flatten();
        // A speed that follows less of the traffic than the rounds do would contradict them.
        let speed = surface(&timed).filter(|speed| tokens.as_ref().is_none_or(|it| it.axes == speed.axes));
        Self { is_baseline: config.is_baseline, tokens, speed }
    }

    fn on(&self, metric: Metric) -> Option<&Surface> {
        if metric.is_timed() { self.speed.as_ref() } else { self.tokens.as_ref() }
    }
}

/// The traffic, with the output tokens of each slice.
struct Asked<'t> {
    study: &'t Study<'t>,
    slices: Vec<(&'t Slice, f64)>,
}

pub(crate) fn predictions(study: &Study, groups: &[Group]) -> Predictions {
    let Some(traffic) = &study.dataset.traffic else { return Predictions::default() };
    let mut all = Predictions { asked: Some(traffic.clone()), ..Predictions::default() };
    let wanted = Axes::of(traffic);
    for Group { configs: group, measured: results, rankings, .. } in groups {
        let asked = Asked::new(study, traffic, group);
        let surfaces: Vec<_> =
            group.par_iter().zip(results).map(|it| Surfaces::of(study, it.0, it.1, wanted)).collect();
        let named = |name: &str| Some(&surfaces[group.iter().position(|config| config.name == name)?]);
        let predict = |(result, own): (&Measured, &Surfaces)| {
            let leading = own.tokens.as_ref().or(own.speed.as_ref());
            let axes = leading.map(|it| it.axes).unwrap_or_default();
            let outside =
                traffic.weight(|slice| leading.is_none_or(|it| !it.holds(slice))) / traffic.weight(|_| true);
            let lacking = [
                (wanted.length && !axes.length, "prompt_tokens"),
                (wanted.segment && !axes.segment, "segment"),
                (wanted.workload && !axes.workload, "workload"),
            ];
            let most = result.depth_setting.map_or(f64::INFINITY, |depth| depth + 1.0);
            let plain = result.pace.against().and_then(|name| named(name)).and_then(|it| it.speed.as_ref());
            Prediction {
                config: result.levels.name.clone(),
                group: result.group.clone(),
                tokens_per_round: own
                    .tokens
                    .as_ref()
                    .and_then(|it| asked.level(it))
                    .map(|it| it.map(|it| it.clamp(1.0, most))),
                decode_tokens_per_s: own.speed.as_ref().and_then(|it| asked.level(it)),
                speedup: plain.zip(own.speed.as_ref()).and_then(|pair| asked.speedup(pair.into())),
                outside_measured: outside,
                not_allowed_for: lacking.into_iter().filter(|it| it.0).map(|it| it.1).collect(),
            }
        };
        // A baseline has nothing to predict but its speed.
        let shown =
            results.par_iter().zip(&surfaces).filter(|(result, own)| !result.baseline || own.speed.is_some());
        all.traffic.par_extend(shown.map(predict));
        // Configs are ranked here only where they could be on the benchmark, and by speed if that is known.
        let measured = |metric| rankings.iter().find(|it| it.metric == metric);
        let mut metrics = [Metric::Speed, Metric::TokensPerRound].into_iter();
        if let Some((ranking, surfaces)) = metrics.find_map(|metric| asked.rank(measured(metric)?, named)) {
            let outside = traffic.weight(|slice| surfaces.iter().any(|it| !it.holds(slice)));
            all.outside_rankings = all.outside_rankings.max(outside / traffic.weight(|_| true));
            all.traffic_rankings.push(ranking);
        }
        all.length_tells_workload |=
            wanted.length && !wanted.workload && group.iter().any(length_tells_workload);
    }
    all
}

fn length_tells_workload(config: &Config) -> bool {
    let squares = |rows: &[Row]| {
        let lengths = rows.iter().filter_map(|row| Some(f64::from(row.prompt_tokens.get()?.max(1)).log2()));
        crate::stats::squares(&Vec::from_iter(lengths))
    };
    let parts = split_by(&config.requests, |row| Some(row.workload));
    parts.iter().map(|it| squares(&it.1)).sum::<f64>() < LEFT_BY_WORKLOAD * squares(&config.requests)
}

#[cfg(test)]
pub(crate) fn measured_slices(study: &Study, first: &Measured) -> Vec<Slice> {
    let traffic = study.dataset.traffic.as_ref().unwrap();
    let surface = Surfaces::of(study, &study.configs[0], first, Axes::of(traffic)).tokens.unwrap();
    traffic.slices.iter().filter(|slice| surface.holds(slice)).cloned().collect()
}

impl<'t> Asked<'t> {
    /// Requests without a stated output are taken to write as much as the benchmark's did in their workload.
    fn new(study: &'t Study<'t>, traffic: &'t Traffic, group: &[Config]) -> Self {
        let rows = group.iter().flat_map(|config| &config.requests).take_while(|_| !traffic.is_in_tokens);
        let output = |row: &Row| {
            let tokens = row.decoded_tokens().or(row.kept().map(|[accepted, rounds]| accepted + rounds))?;
            row.is_request().then_some([tokens, 1.0])
        };
        let parts = split_by(rows, |row| Some(folded(study.dataset.strings.get(row.workload?))));
        let means = BTreeMap::from_iter(parts.into_iter().filter_map(|(name, rows)| {
            total(&rows, output).map(|[tokens, requests]| (name, tokens / requests))
        }));
        let usual = if means.is_empty() { 1.0 } else { crate::stats::mean(means.values().copied()) };
        let tokens = |slice: &Slice| {
            slice.workload.as_ref().and_then(|it| means.get(&folded(it))).map_or(usual, |it| *it)
        };
        Self {
            study,
            slices: traffic.slices.iter().map(|slice| (slice, slice.weight * tokens(slice))).collect(),
        }
    }

    /// Each surface's figure, on the part of the traffic that all hold.
    fn predict(&self, surfaces: &[&Surface]) -> Option<Vec<Fitted>> {
        let shared = Vec::from_iter(
            self.slices.iter().filter(|it| surfaces.iter().all(|surface| surface.holds(it.0))),
        );
        surfaces.iter().map(|surface| surface.predict(shared.iter().map(|&&it| it))).collect()
    }

    fn level(&self, surface: &Surface) -> Option<Estimate> {
        let own = self.predict(&[surface])?.pop()?;
        Some(own.estimate(&self.study.resampling, 0.0))
    }

    fn speedup(&self, pair: [&Surface; 2]) -> Option<Estimate> {
        let (both, level) = (self.predict(&pair)?, &self.study.resampling);
        Some(
            Contrast::of_fits(&self.study.budget, [&both[0], &both[1]], level, self.study.noise_at(level))
                .ratio,
        )
    }

    /// The ranking, and the surfaces that it is of.
    fn rank<'s>(
        &self,
        measured: &Ranking,
        named: impl Fn(&str) -> Option<&'s Surfaces>,
    ) -> Option<(Ranking, Vec<&'s Surface>)> {
        let metric = measured.metric;
        // A config that allows for less of the traffic than another would be judged on other traffic.
        let axes =
            measured.places.iter().filter_map(|place| Some(named(&place.config)?.tokens.as_ref()?.axes));
        let fullest =
            axes.max_by_key(|it| u8::from(it.length) + u8::from(it.workload) + u8::from(it.segment));
        let surface = |place: &Place| {
            let own = named(&place.config)
                .filter(|it| it.is_baseline || it.tokens.as_ref().map(|it| it.axes) == fullest)?;
            own.on(metric).filter(|it| self.slices.iter().any(|slice| it.holds(slice.0)))
        };
        let (ranked, unknown): (Vec<_>, Vec<_>) =
            measured.places.iter().partition(|place| surface(place).is_some());
        let surfaces = Vec::from_iter(ranked.iter().filter_map(|place| surface(place)));
        let mut figures = Vec::from_iter(ranked.into_iter().zip(self.predict(&surfaces)?));
        (figures.len() > 1).then_some(())?;
        figures.order_by(|a, b| b.1.value.total_cmp(&a.1.value));
        // The best is picked from the same data, so the intervals hold over all pairs.
        let level = self.study.resampling.shared_by(figures.len() * (figures.len() - 1) / 2);
        let noise = if metric.is_timed() { self.study.noise_at(&level) } else { 0.0 };
        let place = |(rank, (place, own)): (usize, &(&Place, Fitted))| {
            let contrast = || Contrast::of_fits(&self.study.budget, [&figures[0].1, own], &level, noise);
            let of_best = (rank > 0).then(|| contrast().among(self.study.group_count));
            Place { config: place.config.clone(), index: place.index, of_best, beaten_by: None }
        };
        let left_out =
            unknown.into_iter().map(|it| it.config.clone()).chain(measured.left_out.clone()).collect();
        let places = figures.iter().enumerate().map(place).collect();
        Some((Ranking::new(measured.group.clone(), metric, places, left_out), surfaces))
    }
}
