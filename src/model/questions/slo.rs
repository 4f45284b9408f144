//! The most that each config serves within the user's limits, and which limit stops it there.

use std::collections::{BTreeMap, BTreeSet};

use crate::dataset::settings::{self, Role};

use crate::dataset::{Key, Value};
use crate::model::measure::group::Group;
use crate::model::measure::loads::{self, Line, Load, LoadAxis, split};
use crate::model::measure::measured::Measured;
use crate::model::measure::settings::GroupSetting;
use crate::model::measure::study::{Config, ConfigName, Study};
use crate::stats;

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
    /// Where it delivers most within the limits. `None` if it meets them at no load.
    pub most: Option<Point>,
    /// The next load up, or the lowest if it meets them at none. `None` if no higher load was run.
    pub beyond: Option<Point>,
}

#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub load: Option<Load>,
    pub throughput: Option<f64>,
    /// One for each limit; `None` where the files do not give it.
    pub figures: Vec<Option<f64>>,
    /// The places of the limits that it breaks.
    pub broken: Vec<usize>,
}

impl Point {
    pub fn lacks_a_figure(&self) -> bool {
        self.figures.contains(&None)
    }

    fn size(&self) -> (Option<f64>, Option<Load>) {
        (self.throughput, self.load)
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

/// Every figure of a config, by name. One that several runs or rows state is their mean.
fn figures(study: &Study, keys: &[Key], config: &Config, measured: &Measured) -> BTreeMap<String, f64> {
    let dataset = study.dataset;
    let mut all = BTreeMap::new();
    for &key in keys {
        let values =
            config.requests.iter().map(|row| dataset.value(row, key)).filter(|it| *it != Value::Unknown);
        let numbers = Option::<Vec<_>>::from_iter(values.map(|value| dataset.value_number(value)));
        let mean = numbers.filter(|it| !it.is_empty()).map(|it| stats::mean(it.into_iter()));
        all.extend(mean.map(|mean| (dataset.key_name(key).to_owned(), mean)));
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
    all.extend(worked_out.into_iter().filter_map(|(name, value)| Some((name, value?))));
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
            all.iter().find(|(name, _)| is_called(name, &limit.figure)).map(|(_, value)| *value)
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
        let broken = (0..limits.len()).filter(breaks).collect();
        Point { load, throughput: config.serving.output_tokens_per_s, figures, broken }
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
        let meeting =
            (0..points.len()).filter(|&at| points[at].broken.is_empty() && !points[at].lacks_a_figure());
        let most = meeting
            .clone()
            .reduce(|most, at| if points[at].size() > points[most].size() { at } else { most });
        let (_, config) = runs[most.unwrap_or(0)];
        Served {
            config: config.full_name(),
            baseline: config.baseline,
            most: most.map(|at| points[at].clone()),
            beyond: points.get(meeting.max().map_or(0, |highest| highest + 1)).cloned(),
        }
    };
    let mut configs = Vec::from_iter(settings.into_iter().map(|(_, runs)| served(runs)));
    let size = |it: &Served| it.most.as_ref().map(Point::size);
    configs.sort_by(|a, b| size(b).partial_cmp(&size(a)).unwrap_or(std::cmp::Ordering::Equal));
    WithinLimits { condition: line.condition.clone(), axis: line.axis, configs }
}
