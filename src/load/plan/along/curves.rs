//! Says which configs form one curve: those that differ in nothing but the setting.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::axis::Axis;
use super::numbers::without_value;
use crate::dataset::groups::{self, JOINT};
use crate::dataset::words::quoted;
use crate::dataset::{CurveName, Design, OnCurve, Owner, Readings};
use crate::error::Error;
use crate::load::options::LoadOptions;
use crate::load::plan::draft::{Draft, Facts};
use crate::load::plan::filter;
use crate::load::plan::groups::value;
use crate::load::plan::run::{DEPTH, DRAFTER, GROUP, Key, Run, Text};
use crate::load::schema::labels::reads_as_label;
use crate::load::schema::words::speculation_words;

/// The place of each config, by its group and its name.
pub(in crate::load::plan) type Curves = BTreeMap<(Option<Text>, Text), OnCurve>;

/// What distinguishes the curves of one group.
#[derive(Clone, Copy)]
enum Series {
    /// One config ran in a group for each value.
    Name,
    NameWithoutNumber,
    /// For names that say nothing of the number, such as `early` and `late`.
    DrafterAndDepth,
}

impl Series {
    fn of(self, run: &Run, at: f64, key: &str) -> String {
        match self {
            Self::Name => run.arm().to_string(),
            Self::NameWithoutNumber => without_value(&run.arm(), at, key),
            Self::DrafterAndDepth => {
                let method =
                    || Some(speculation_words(&run.arm()).join(" ")).filter(|words| !words.is_empty());
                let drafter = run.get(&DRAFTER).map(|name| without_value(name, at, key)).or_else(method);
                let depth =
                    run.get(&DEPTH).filter(|_| key != DEPTH.name()).map(|depth| format!("depth {depth}"));
                Vec::from_iter(drafter.into_iter().chain(depth)).join(JOINT)
            }
        }
    }
}

/// The name of a run's group, without the setting.
fn group_without(draft: &Draft, run: &Run, key: &str) -> String {
    let Some(name) = run.get(&GROUP) else { return String::new() };
    let Some(parts) = draft.group_parts.get(&**name) else {
        // A group that a file states has only its name.
        let own = groups::Groups::default().part(key, &value(run, &Key::named(key)).unwrap_or_default());
        return Vec::from_iter(name.split(JOINT).filter(|part| !own.is_spelt(part))).join(JOINT);
    };
    groups::name(&Vec::from_iter(parts.iter().filter(|part| part.key != key).cloned()))
}

pub(in crate::load::plan) fn curves(facts: &Facts, draft: &Draft) -> Result<Curves, Error> {
    let Some(name) = &facts.options.along else { return Ok(Curves::new()) };
    along(facts, draft, name).map_err(|cause| facts.options.fault("along", name, &cause))
}

pub(super) fn along(facts: &Facts, draft: &Draft, name: &str) -> Result<Curves, String> {
    let axis = Axis::of(facts, draft, name)?;
    let key = if let Axis::Setting(key) = &axis { key.name() } else { name };
    let mut points = BTreeMap::new();
    for run in draft.runs.iter().filter(|run| !run.is_baseline() && filter::may_keep(facts.options, run)) {
        let no_number = |text: Text| {
            let shown = if reads_as_label(&text) { quoted(&text) } else { "the value".into() };
            let line = Some(run.first(facts.readings).line)
                .filter(|&line| line > 0 && matches!(axis, Axis::Setting(_)));
            let place = facts.shown(run.file) + &line.map_or(String::new(), |line| format!(" line {line}"));
            format!(
                "{shown} in {place} is not a number such as 2000, 2k, 0.5 or 1e-4; rewrite it, or leave it out with `--where`"
            )
        };
        if let Some(at) = axis.place(run).map_err(no_number)? {
            points.insert((run.get(&GROUP).cloned(), run.arm()), (run, at));
        }
    }
    let named = |series: Series| {
        let place = |(config, &(run, at)): (&(Option<Text>, Text), &(&Run, f64))| {
            let names = [group_without(draft, run, key), series.of(run, at, key)];
            let [group, series] = names.map(|name| Some(name).filter(|it| !it.is_empty()));
            (config.clone(), OnCurve { at, curve: CurveName { group, series } })
        };
        let mut curves = Curves::from_iter(points.iter().map(place));
        let sound = sound_curves(curves.values());
        curves.retain(|_, point| sound.contains_key(&point.curve));
        Some(curves).filter(|curves| !curves.is_empty())
    };
    let by_name =
        [Series::NameWithoutNumber, Series::Name].into_iter().filter_map(named).max_by_key(Curves::len);
    by_name.or_else(|| named(Series::DrafterAndDepth)).ok_or_else(|| NO_CURVE.into())
}

const NO_CURVE: &str = "a curve takes two configs that draft and differ only in that setting, and there are none. \
                        `draftfit inspect` lists each config with its settings";

/// The curves that have two places or more and one config at each, with their number.
pub(super) fn sound_curves<'p>(points: impl Iterator<Item = &'p OnCurve>) -> HashMap<CurveName, usize> {
    let mut places = HashMap::<CurveName, Vec<u64>>::default();
    points.for_each(|point| places.entry(point.curve.clone()).or_default().push(point.at.to_bits()));
    places.retain(|_, places| places.len() > 1 && BTreeSet::from_iter(&*places).len() == places.len());
    places.into_iter().map(|(curve, places)| (curve, places.len())).collect()
}

/// The places of the configs that the filters left.
pub(in crate::load::plan) fn of_kept_configs(
    curves: Curves,
    readings: &Readings,
    design: &Design,
    options: &LoadOptions,
) -> Result<HashMap<Owner, OnCurve>, Error> {
    let owned =
        curves.into_iter().map(|((group, config), point)| (owner(readings, group.as_ref(), &config), point));
    let mut kept = HashMap::from_iter(owned.filter(|(owner, _)| design.arms.contains_key(owner)));
    let sound = sound_curves(kept.values());
    kept.retain(|_, point| sound.contains_key(&point.curve));
    match &options.along {
        Some(name) if kept.is_empty() => Err(options.fault("along", name, NO_CURVE)),
        _ => Ok(kept),
    }
}

pub(super) fn owner(readings: &Readings, group: Option<&Text>, config: &str) -> Owner {
    Owner {
        group: group.and_then(|group| readings.strings.find(group)),
        config: readings.strings.find(config),
    }
}
