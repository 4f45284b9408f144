//! For `compare`: each config of a candidate meets the same config of the base, and no two are pooled.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::draft::{Decision, Draft, Facts};
use super::file_names::stem_path;
use super::files::File;
use super::grouping::{choose, numbered};
use super::groups::settings_within;
use super::inputs::Sides;
use super::run::{CONFIG, DRAFTER, GROUP, REPEAT, Run, Text};
use crate::dataset::Covers;
use crate::dataset::groups::JOINT;
use crate::dataset::plan::{By, Rule};
use crate::dataset::words::{listed, quoted};
use crate::error::Error;
use crate::load::source::paths::components;

/// Each run's side, and its config within that side.
pub(super) struct Namesakes {
    sides: Vec<String>,
    /// Under the base's name for it, where the base has the same config.
    configs: Vec<String>,
    /// The base holds one config that no candidate names, so all meet that.
    pub has_one_base: bool,
}

/// What shows that two configs of different names are the same.
#[derive(PartialEq)]
struct Setup<'d> {
    is_baseline: bool,
    drafter: Option<&'d Text>,
    depth: Option<f32>,
}

type Configs<'d> = BTreeMap<&'d str, Setup<'d>>;

impl Namesakes {
    /// `None` where each side holds one config.
    pub fn of(sides: &Sides, facts: &Facts, draft: &Draft) -> Result<Option<Self>, Error> {
        let side_of =
            Vec::from_iter(draft.runs.iter().map(|run| sides.name_of(run.file).map_or("", |it| &it.value)));
        let names = own_names(sides, &side_of, facts, draft);
        let mut all = BTreeMap::<&str, Configs>::new();
        for ((run, side), name) in draft.runs.iter().zip(&side_of).zip(&names) {
            let setup =
                Setup { is_baseline: true, drafter: run.get(&DRAFTER), depth: run.depth().map(f32::round) };
            all.entry(side).or_default().entry(name).or_insert(setup).is_baseline &= run.is_baseline();
        }
        let Some(base) = all.get(sides.base_name()).filter(|_| all.values().any(|own| own.len() > 1)) else {
            return Ok(None);
        };
        let met = |side: &str, name: &str| counterpart(name, &all[side], base);
        let lonely = all.iter().find(|(side, own)| own.keys().all(|name| met(side, name).is_none()));
        if let Some((side, _)) = lonely.filter(|_| base.len() > 1) {
            return Err(Error::Input(format!(
                "{} holds the configs {}, and none of {} is known to be one of them. Give its files the same names or a \
                 `config` column, or name one file of each side. If the files are repeats, add `--path '{{run}}.*'`",
                quoted(sides.base_name()),
                listed(base.keys().map(|name| quoted(name)), 4),
                quoted(side)
            )));
        }
        let has_one_base = lonely.is_some();
        let config = |(side, name): (&&str, &String)| match all[side].len() {
            1 if has_one_base => String::new(),
            _ if has_one_base => name.clone(),
            _ => met(side, name).unwrap_or(name).to_owned(),
        };
        let configs = side_of.iter().zip(&names).map(config).collect();
        Ok(Some(Self { sides: side_of.into_iter().map(String::from).collect(), configs, has_one_base }))
    }

    /// The sides become the configs, and each config within them a group at each of its loads and conditions.
    pub fn decisions(&self, facts: &Facts, draft: &Draft) -> Vec<Decision> {
        let mut decisions = Vec::new();
        let settings = settings_within(facts, draft, &self.configs);
        for (place, (run, side)) in draft.runs.iter().zip(&self.sides).enumerate() {
            let own = &self.configs[place];
            if self.has_one_base {
                let is_named = own.is_empty() || *run.config() != **side;
                decisions.extend(
                    (!is_named).then(|| Decision::replace(place, CONFIG, format!("{side}/{own}"), By::Given)),
                );
                continue;
            }
            // Giving inputs to `compare` says that they are its sides.
            decisions.push(Decision::replace(place, CONFIG, &**side, By::Given));
            decisions.extend(regrouped(
                place,
                run,
                &[run.get(&GROUP).map_or("", |group| group), own, &settings[place]],
            ));
        }
        decisions
    }

    /// `--group` replaces every group, and must not pool the configs of a side.
    pub fn within_given_groups(&self, facts: &Facts, draft: &Draft) -> Vec<Decision> {
        let runs = draft.runs.iter().enumerate().filter(|_| !facts.options.group.is_empty());
        runs.filter_map(|(place, run)| regrouped(place, run, &[&self.configs[place], run.get(&GROUP)?]))
            .collect()
    }
}

fn regrouped(place: usize, run: &Run, parts: &[&str]) -> Option<Decision> {
    let group = Vec::from_iter(parts.iter().copied().filter(|part| !part.is_empty())).join(JOINT);
    let by = run.by(&GROUP).unwrap_or(By::Guessed(Rule::FileName));
    (!group.is_empty()).then(|| Decision::replace(place, GROUP, group, by))
}

/// The base's config of this name, else its only one that may be the same: one of the same drafter and depth, or the
/// only baseline or the only drafting config of both sides.
fn counterpart<'d>(name: &str, own: &Configs, base: &Configs<'d>) -> Option<&'d str> {
    if let Some((namesake, _)) = base.get_key_value(name) {
        return Some(namesake);
    }
    let setup = &own[name];
    let is_only =
        |side: &Configs| side.values().filter(|it| it.is_baseline == setup.is_baseline).count() == 1;
    let is_unique = own.values().filter(|other| *other == setup).count() == 1;
    let may_be_it = |other: &Setup| {
        let has_its_drafter = name.is_empty() || (setup.drafter.is_some() && setup.drafter == other.drafter);
        other.is_baseline == setup.is_baseline
            && (is_only(own) && is_only(base) || is_unique && has_its_drafter && setup.depth == other.depth)
    };
    let mut found = base.iter().filter(|(other, setup)| !own.contains_key(*other) && may_be_it(setup));
    found.next().filter(|_| found.next().is_none()).map(|(name, _)| *name)
}

/// What each run's config is called within its side: what its file states, with the file's path where files of one
/// stated name are different configs.
fn own_names(sides: &Sides, side_of: &[&str], facts: &Facts, draft: &Draft) -> Vec<String> {
    let paths = own_paths(facts.files);
    let within = |(run, side): (&Run, &&str)| {
        let named =
            run.config().strip_prefix(*side).unwrap_or_default().trim_start_matches(['/', '-']).to_owned();
        Some(named)
            .filter(|it| !it.is_empty())
            .or(sides.stated.get(&run.file).map(|it| it.to_string()))
            .unwrap_or_default()
    };
    let names = Vec::from_iter(draft.runs.iter().zip(side_of).map(within));
    let keys = choose(facts, draft, &[], &draft.conditions);
    let conditions = numbered(
        draft.runs.iter().map(|run| Vec::from_iter(keys.iter().chain([&GROUP]).map(|key| run.get(key)))),
    );
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (place, run) in draft.runs.iter().enumerate() {
        alike.entry((&names[place], side_of[place])).or_default().push((run, conditions[place]));
    }
    let sides_with = |path: &String| {
        let runs = draft.runs.iter().zip(side_of).filter(|(run, _)| paths[run.file] == *path);
        BTreeSet::from_iter(runs.map(|(_, side)| side)).len()
    };
    let are_configs = |runs: &Vec<(&Run, _)>| {
        let has_no_name =
            |run: &Run| !sides.stated.contains_key(&run.file) && run.by(&REPEAT) != Some(By::Given);
        let unnamed = Vec::from_iter(runs.iter().copied().filter(|(run, _)| has_no_name(run)));
        files_differ_in_depth(runs.iter().map(|(run, _)| *run))
            || files_overlap(facts, &unnamed, &paths, &sides_with)
    };
    let by_file =
        BTreeSet::from_iter(alike.iter().filter(|(_, runs)| are_configs(runs)).map(|((name, _), _)| *name));
    let name = |(run, name): (&Run, &String)| match &paths[run.file] {
        path if path.is_empty() || !by_file.contains(name) => name.clone(),
        path if name.is_empty() || sides.stated.contains_key(&run.file) => path.clone(),
        path => format!("{path}/{name}"),
    };
    draft.runs.iter().zip(&names).map(name).collect()
}

/// Whether two files, which are no repeats, measure the same thing under one condition: they share a prompt or, without
/// ids, another side has a file of the same name. Other files are parts of one run.
fn files_overlap(
    facts: &Facts,
    runs: &[(&Run, usize)],
    paths: &[String],
    sides_with: &dyn Fn(&String) -> usize,
) -> bool {
    if runs.iter().all(|(run, _)| paths[run.file] == paths[runs[0].0.file]) {
        return false;
    }
    let mut first_path = HashMap::default();
    runs.iter().any(|&(run, condition)| {
        let path = &paths[run.file];
        let is_lone_request = run.rows.len() == 1 && run.covers == Covers::Request;
        let prompts = run.observations(facts.readings).filter_map(|row| row.prompt);
        let is_whole_run = prompts.clone().next().is_none() && !is_lone_request && sides_with(path) > 1;
        let mut measured = prompts.filter(|_| !is_lone_request).map(Some).chain(is_whole_run.then_some(None));
        measured.any(|prompt| *first_path.entry((condition, prompt)).or_insert(path) != path)
    })
}

/// Such files are a sweep, and no runs of one config.
fn files_differ_in_depth<'a>(runs: impl Iterator<Item = &'a Run>) -> bool {
    let mut deepest = BTreeMap::new();
    for run in runs {
        if let Some(depth) = run.is_baseline().then_some(0.0).or(run.depth()) {
            let known = deepest.entry(run.file).or_insert(0);
            *known = (*known).max(depth.round() as u32);
        }
    }
    BTreeSet::from_iter(deepest.values()).len() > 1
}

/// Each file's path within its input, without repeat marks and without a file name that all have.
fn own_paths(files: &[File]) -> Vec<String> {
    let below_root = |file: &File| {
        let stem = stem_path(&file.found.path);
        let parts = file.without_repeats(stem.get(components(&file.found.root).len()..).unwrap_or_default());
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()))
    };
    let paths = Vec::from_iter(files.iter().map(below_root));
    let is_shared = paths.iter().all(|path| path.len() > 1 && path.last() == paths[0].last());
    Vec::from_iter(paths.iter().map(|path| path[..path.len() - usize::from(is_shared)].join("/")))
}
