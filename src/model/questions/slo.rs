//! The most that each config serves within the user's limits, and which limit stops it there.

use std::collections::{BTreeMap, BTreeSet};

use crate::dataset::settings::{self, Role};

use crate::dataset::{Covers, Key, Value};
use crate::model::measure::axis::split;
use crate::model::measure::group::Group;
use crate::model::measure::loads::{self, Line, Load, LoadAxis};
use crate::model::measure::measured::Measured;
use crate::model::measure::settings::GroupSetting;
use crate::model::measure::study::{Config, ConfigName, Study};
use crate::stats;

/// A 99th percentile leaves room for so many requests that never finish.
const MOST_FAILED: f64 = 0.01;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Limit {
    pub figure: String,
    /// One of [`Self::SIGNS`].
    pub sign: &'static str,
    pub bound: f64,
}

impl Limit {
    /// The longer ones come first, since they hold the shorter.
    pub const SIGNS: [&str; 4] = ["<=", ">=", "<", ">"];

    /// Of the lowest and the highest of some runs.
    fn worse(&self, (low, high): (f64, f64)) -> f64 {
        if self.sign.starts_with('<') { high } else { low }
    }

    fn allows(&self, value: f64) -> bool {
        match self.sign {
            "<=" => value <= self.bound,
            ">=" => value >= self.bound,
            "<" => value < self.bound,
            _ => value > self.bound,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Slo {
    pub limits: Vec<Limit>,
    pub conditions: Vec<WithinLimits>,
}

/// What the configs of one condition serve.
#[derive(Clone, Debug)]
pub(crate) struct WithinLimits {
    pub condition: Vec<GroupSetting>,
    pub axis: Option<LoadAxis>,
    /// The one that serves most comes first.
    pub configs: Vec<Served>,
}

/// One setting of the server, over all its loads.
#[derive(Clone, Debug)]
pub(crate) struct Served {
    pub config: ConfigName,
    pub baseline: bool,
    /// The highest load at which it meets the limits.
    pub most: Option<Point>,
    /// The next load up, or without `most` the nearest miss. `None` if no higher load was run.
    pub beyond: Option<Point>,
}

#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub load: Option<Load>,
    pub throughput: Option<f64>,
    /// Tokens per second for one user.
    pub speed: Option<f64>,
    /// One for each limit; `None` where the files do not give it.
    pub figures: Vec<Option<f64>>,
    /// The places of the limits that it breaks.
    pub broken: Vec<usize>,
    /// The share of its requests that failed, where that is too large for the figures of the rest to count.
    pub failed: Option<f64>,
    /// By what share it misses the limit that it misses most.
    miss: f64,
}

impl Point {
    pub fn is_ruled_out(&self) -> bool {
        !self.broken.is_empty() || self.failed.is_some()
    }

    fn meets_the_limits(&self) -> bool {
        !self.is_ruled_out() && !self.figures.contains(&None)
    }
}

impl WithinLimits {
    pub fn best(&self) -> Option<(&Served, &Point)> {
        self.configs.first().and_then(|best| Some((best, best.most.as_ref()?)))
    }

    pub fn baseline(&self) -> Option<&Served> {
        self.configs.iter().find(|it| it.baseline)
    }
}

/// A limit names a figure that no config has.
#[derive(Clone, Debug)]
pub(crate) struct UnknownFigure {
    pub name: String,
    pub known: BTreeSet<String>,
}

/// Every figure of a config by name, as the lowest and the highest of its runs. That of single requests is their mean.
fn figures(
    study: &Study,
    keys: &[Key],
    config: &Config,
    measured: &Measured,
) -> BTreeMap<String, (f64, f64)> {
    let dataset = study.dataset;
    let are_runs = config.requests.iter().all(|row| row.covers == Covers::Run);
    let mut all = BTreeMap::new();
    for &key in keys {
        let values =
            config.requests.iter().map(|row| dataset.value(row, key)).filter(|it| *it != Value::Unknown);
        let numbers =
            Option::<Vec<_>>::from_iter(values.map(|value| dataset.value_number(value))).unwrap_or_default();
        let mean = stats::mean(numbers.iter().copied());
        let ends = stats::range(numbers).map(|ends| if are_runs { ends } else { (mean, mean) });
        all.extend(ends.map(|ends| (dataset.key_name(key).to_owned(), ends)));
    }
    let (serving, levels) = (&measured.serving, &measured.levels);
    let value = |estimate: Option<crate::model::Estimate>| estimate.map(|it| it.value);
    let mut worked_out = Vec::from(
        [
            ("output_throughput", serving.output_tokens_per_s),
            ("request_throughput", serving.requests_per_s),
            ("decode_tokens_per_s", value(levels.decode_tokens_per_s)),
            ("tokens_per_round", value(levels.tokens_per_round)),
            ("acceptance_rate", value(levels.acceptance_rate)),
        ]
        .map(|(name, value)| (name.to_owned(), value)),
    );
    for spread in serving.spreads.iter().filter(|it| !it.stated) {
        let named = spread.statistics().map(|(name, value)| (format!("{name}_{}", spread.quantity), value));
        worked_out.extend(named);
    }
    all.extend(worked_out.into_iter().filter_map(|(name, value)| Some((name, (value?, value?)))));
    all
}

/// The name that a figure is kept under: a source's `median_ttft_ms` is our `p50_ttft_ms`.
fn is_called(name: &str, asked: &str) -> bool {
    name.eq_ignore_ascii_case(asked) || settings::is(asked, name)
}

pub(crate) fn slo(study: &Study, groups: &[Group], limits: &[Limit]) -> Result<Slo, UnknownFigure> {
    let is_figure = |name: &str| matches!(settings::role(name), None | Some(Role::Figure));
    let mut keys = study.dataset.keys(is_figure);
    keys.retain(|key| !matches!(key, Key::Column(..)));
    let (mut known, mut values) = (BTreeSet::new(), BTreeMap::new());
    for (config, measured) in groups.iter().flat_map(|group| group.configs.iter().zip(&group.measured)) {
        let all = figures(study, &keys, config, measured);
        let of_limit = |limit: &Limit| {
            all.iter().find(|(name, _)| is_called(name, &limit.figure)).map(|(_, ends)| limit.worse(*ends))
        };
        values.insert((&measured.group, &measured.levels.name), Vec::from_iter(limits.iter().map(of_limit)));
        known.extend(all.into_keys());
    }
    if let Some(limit) = limits.iter().find(|limit| !known.iter().any(|name| is_called(name, &limit.figure)))
    {
        return Err(UnknownFigure { name: limit.figure.clone(), known });
    }
    let point = |load, config: &Measured| {
        let figures = values[&(&config.group, &config.levels.name)].clone();
        let breaks = |&at: &usize| figures[at].is_some_and(|value| !limits[at].allows(value));
        let broken = Vec::from_iter((0..limits.len()).filter(breaks));
        let failed = Some(config.failures.share()).filter(|&share| share > MOST_FAILED);
        let misses = broken.iter().filter_map(|&at| Some((figures[at]? / limits[at].bound - 1.0).abs()));
        let miss = misses.chain(failed).fold(0.0, f64::max);
        Point {
            load,
            throughput: config.serving.output_tokens_per_s,
            speed: config.levels.decode_tokens_per_s.map(|it| it.value),
            figures,
            broken,
            failed,
            miss,
        }
    };
    let lines = loads::lines(groups.iter().map(|group| &group.measured[..]));
    Ok(Slo {
        limits: limits.into(),
        conditions: lines.iter().map(|line| within_limits(line, &point)).collect(),
    })
}

fn within_limits(line: &Line, point: &dyn Fn(Option<Load>, &Measured) -> Point) -> WithinLimits {
    // A config's name may hold its load, so it is followed from load to load by its drafter and depth.
    let kind = |config: &Measured| {
        (config.baseline, (!config.baseline).then(|| config.drafter.clone()), config.depth_setting)
    };
    let all = line.groups.iter().flat_map(|group| group.configs.iter().map(move |config| (group, config)));
    let settings = split(all, |(group, config)| {
        let has_twin = group.configs.iter().filter(|other| kind(other) == kind(config)).count() > 1;
        (kind(config), has_twin.then(|| config.levels.name.clone()))
    });
    let served = |runs: Vec<(&loads::AtLoad, &Measured)>| {
        let points = Vec::from_iter(runs.iter().map(|(group, config)| point(group.load, config)));
        let most = points.iter().rposition(Point::meets_the_limits);
        let nearest = || (0..points.len()).min_by(|&a, &b| points[a].miss.total_cmp(&points[b].miss));
        let (_, config) = runs[most.or_else(nearest).unwrap_or(0)];
        Served {
            config: config.full_name(),
            baseline: config.baseline,
            most: most.map(|at| points[at].clone()),
            beyond: most.map(|at| at + 1).or_else(nearest).and_then(|at| points.get(at)).cloned(),
        }
    };
    let mut configs = Vec::from_iter(settings.into_iter().map(|(_, runs)| served(runs)));
    let merit = |it: &Served| {
        (it.most.as_ref().map(|it| (it.throughput, it.load, it.speed)), it.beyond.as_ref().map(|it| -it.miss))
    };
    configs.sort_by(|a, b| merit(b).partial_cmp(&merit(a)).unwrap_or(std::cmp::Ordering::Equal));
    WithinLimits { condition: line.condition.clone(), axis: line.axis, configs }
}
