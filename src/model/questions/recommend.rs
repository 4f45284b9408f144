//! What to ship under each condition: one drafter, and its depth for each range of load.

use std::collections::BTreeMap;

use crate::model::measure::axis::split;
use crate::model::measure::loads::{AtLoad, Line, Load, LoadAxis};
use crate::model::measure::measured::{Measured, are_rivals};
use crate::model::measure::settings::GroupSetting;
use crate::model::measure::study::ConfigName;
use crate::stats;

/// A schedule may give up this share of its drafter's best at a load, to have fewer steps.
const SLACK: f64 = 0.03;
/// Depths whose losses are this close are ties, and the shallower is taken.
const TIE: f64 = 0.005;

#[derive(Clone, Debug)]
pub(crate) struct Recommendation {
    pub condition: Vec<GroupSetting>,
    pub axis: Option<LoadAxis>,
    /// `None` where not drafting is best at every load.
    pub drafter: Option<String>,
    /// By rising load.
    pub steps: Vec<Step>,
    /// The most that it gives up at any load, against the best config measured there.
    pub worst_loss: f64,
}

/// A range of loads that one setting serves.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// 0 is no speculation, and `None` a drafter without a depth setting.
    pub depth: Option<usize>,
    pub picks: Vec<Pick>,
    /// What starts its server, where `tune` ran it.
    pub command: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pick {
    pub load: Option<Load>,
    /// What runs there, or for no speculation the drafting config that came closest.
    pub drafting: ConfigName,
}

/// One way to set a drafter, with its config at each load where it was measured.
struct Choice<'m> {
    depth: Option<usize>,
    configs: Vec<Option<&'m Measured>>,
}

fn gain(config: &Measured) -> f64 {
    config.pace.gain().map_or(0.0, |gain| gain.ratio.value)
}

fn best<'m>(configs: impl IntoIterator<Item = &'m Measured>) -> Option<&'m Measured> {
    configs
        .into_iter()
        .filter(|it| it.pace.gain().is_some())
        .reduce(|best, it| if gain(it) > gain(best) { it } else { best })
}

impl Choice<'_> {
    fn gain(&self, load: usize) -> f64 {
        if self.depth == Some(0) { 1.0 } else { self.configs[load].map_or(0.0, gain) }
    }
}

/// Not drafting comes first, and then the drafter's depths, rising. A config without a depth is a choice of its own.
fn choices<'m>(drafter: &str, groups: &[AtLoad<'m>]) -> Vec<Choice<'m>> {
    let mut all = BTreeMap::from([((Some(0), ""), vec![None; groups.len()])]);
    for (load, group) in groups.iter().enumerate() {
        for config in group.configs.iter().filter(|it| it.drafter == drafter && it.pace.gain().is_some()) {
            let depth = config.whole_depth();
            let key = (depth, if depth.is_some() { "" } else { &config.levels.name });
            let known = &mut all.entry(key).or_insert_with(|| vec![None; groups.len()])[load];
            *known = best(known.iter().copied().chain([config]));
        }
    }
    let (with_depth, others): (Vec<_>, Vec<_>) = all
        .into_iter()
        .map(|((depth, _), configs)| Choice { depth, configs })
        .partition(|it| it.depth.is_some());
    with_depth.into_iter().chain(others).collect()
}

/// The gain of the best choice at each load.
fn ceiling(choices: &[Choice], loads: usize) -> Vec<f64> {
    (0..loads).map(|load| choices.iter().map(|it| it.gain(load)).fold(1.0, f64::max)).collect()
}

/// The index of the choice at each load: in the fewest steps that stay within [`SLACK`], and then with the least loss.
fn schedule(choices: &[Choice], ceiling: &[f64]) -> Vec<usize> {
    #[derive(Clone, Default)]
    struct Partial {
        steps: usize,
        loss: f64,
        chosen: Vec<usize>,
    }
    let loss = |choice: usize, load: usize| 1.0 - choices[choice].gain(load) / ceiling[load];
    // The best schedule for the first so many loads.
    let mut up_to = vec![Partial::default()];
    for end in 1..=ceiling.len() {
        let last_step = |start: usize| {
            let fitting = (0..choices.len()).filter(|&choice| {
                (start..end).all(|load| loss(choice, load) <= SLACK && choices[choice].gain(load) >= 1.0)
            });
            let losses = Vec::from_iter(
                fitting.map(|choice| (choice, (start..end).map(|load| loss(choice, load)).sum::<f64>())),
            );
            let least = losses.iter().map(|&(_, loss)| loss).reduce(f64::min)?;
            let (choice, own) =
                losses.into_iter().find(|&(_, loss)| loss <= least + TIE * (end - start) as f64)?;
            let before = &up_to[start];
            let chosen = [before.chosen.clone(), vec![choice; end - start]].concat();
            Some(Partial { steps: before.steps + 1, loss: before.loss + own, chosen })
        };
        let shortest = (0..end)
            .filter_map(last_step)
            .min_by(|a, b| a.steps.cmp(&b.steps).then(a.loss.total_cmp(&b.loss)));
        up_to.push(shortest.unwrap_or_default());
    }
    up_to.pop().unwrap_or_default().chosen
}

/// What a drafter gives up against the best config, over the loads.
#[derive(Clone, Copy)]
pub(crate) struct Loss {
    pub worst: f64,
    pub mean: f64,
}

impl Loss {
    pub fn of(each: impl Iterator<Item = f64> + Clone) -> Self {
        Self { worst: each.clone().fold(0.0, f64::max), mean: stats::mean(each) }
    }

    /// The place of the least worst loss. That rests on one measurement, so those within [`SLACK`] of it go by their mean.
    pub fn least(all: &[Self]) -> Option<usize> {
        let least = all.iter().map(|it| it.worst).reduce(f64::min)?;
        (0..all.len())
            .filter(|&at| all[at].worst <= least + SLACK)
            .min_by(|&a, &b| all[a].mean.total_cmp(&all[b].mean))
    }
}

/// `commands` are by config.
fn recommend(line: &Line, commands: &BTreeMap<String, String>) -> Option<Recommendation> {
    let has_contest =
        |group: &&AtLoad| best(group.configs).is_some() && are_rivals(&Vec::from_iter(group.configs));
    let groups = Vec::from_iter(line.groups.iter().filter(has_contest).copied());
    let closest = Vec::from_iter(groups.iter().filter_map(|group| best(group.configs)));
    let loss = |gains: Vec<f64>| {
        Loss::of(gains.into_iter().zip(&closest).map(|(own, best)| 1.0 - own / gain(best).max(1.0)))
    };
    let drafting = groups.iter().flat_map(|group| group.configs).filter(|it| it.pace.gain().is_some());
    let drafters =
        Vec::from_iter(split(drafting, |config| config.drafter.as_str()).into_iter().map(|(name, _)| name));
    let losses = Vec::from_iter(
        drafters.iter().map(|drafter| loss(ceiling(&choices(drafter, &groups), groups.len()))),
    );
    let drafter = drafters[Loss::least(&losses)?];
    let choices = choices(drafter, &groups);
    let chosen = schedule(&choices, &ceiling(&choices, groups.len()));
    let step = |loads: &[usize]| {
        let choice = &choices[chosen[loads[0]]];
        let config = |load: usize| choice.configs[load].unwrap_or(closest[load]);
        let first = config(loads[0]);
        let name = if choice.depth == Some(0) {
            first.pace.baseline_config.as_ref()
        } else {
            Some(&first.levels.name)
        };
        Step {
            depth: choice.depth,
            picks: loads
                .iter()
                .map(|&load| Pick { load: groups[load].load, drafting: config(load).full_name() })
                .collect(),
            command: name.and_then(|name| commands.get(name)).cloned(),
        }
    };
    let steps =
        Vec::from_iter(Vec::from_iter(0..groups.len()).chunk_by(|&a, &b| chosen[a] == chosen[b]).map(step));
    Some(Recommendation {
        condition: line.condition.clone(),
        axis: line.axis,
        drafter: steps.iter().any(|step| step.depth != Some(0)).then(|| drafter.to_owned()),
        worst_loss: loss(
            chosen.iter().enumerate().map(|(load, &choice)| choices[choice].gain(load)).collect(),
        )
        .worst,
        steps,
    })
}

/// One for each condition in which some drafter was timed against a baseline.
pub(crate) fn recommendations(lines: &[Line], commands: &BTreeMap<String, String>) -> Vec<Recommendation> {
    lines.iter().filter_map(|line| recommend(line, commands)).collect()
}
