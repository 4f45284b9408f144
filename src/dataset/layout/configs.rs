//! Gives every observation a config: the user's name, the file's word, or the file's name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::file_names::{components, distinct_tails, stem_path, without_repeat};
use crate::dataset::observation::Observation;
use crate::dataset::schema::settings::Setting;
use crate::dataset::store::Dataset;
use crate::dataset::symbol::Symbol;
use crate::dataset::tags::TagSet;
use crate::dataset::words::quoted;

/// Where a source lies, and how it was named.
pub(crate) struct Located<'a> {
    pub path: &'a Path,
    /// The input that led to it.
    pub root: &'a Path,
    /// From `NAME=`.
    pub name: Option<&'a str>,
}

/// Whether files that differ in this tag are not repeats. A prompt set's token total may differ by chance.
fn parts_repeats(tag: &str) -> bool {
    Setting::find(tag).is_some_and(|Setting { name, role, .. }| role.parts_runs() && name != "prompt_set")
}

/// What a row says of its config. Depth is held as bits, which sort as the numbers do.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Stated {
    config: Option<Symbol>,
    drafter: Option<Symbol>,
    depth: Option<u32>,
}

impl Stated {
    fn of(row: &Observation) -> Self {
        Self { config: row.config, drafter: row.drafter, depth: row.depth.map(f32::to_bits) }
    }
}

/// The distinct things that one file's rows state.
#[derive(Default)]
struct Contents {
    stated: HashSet<Stated>,
    conditions: HashSet<(Option<Symbol>, Option<u32>)>,
    tags: HashSet<TagSet>,
}

impl Contents {
    fn needs_name(&self) -> bool {
        self.stated.iter().any(|stated| stated.config.is_none())
    }

    fn settings(&self, dataset: &Dataset) -> impl PartialEq + '_ {
        let pairs = self.tags.iter().flat_map(|&set| dataset.tags.pairs(set)).copied();
        let mut known = HashMap::default();
        let mut is_setting =
            |key| *known.entry(key).or_insert_with(|| parts_repeats(dataset.strings.get(key)));
        let tags: HashSet<_> = pairs.filter(|&(key, _)| is_setting(key)).collect();
        (&self.stated, &self.conditions, tags)
    }

    /// Whether rows without a config differ in drafter, and in a depth that was set rather than measured.
    fn varies(&self) -> (bool, bool) {
        let unnamed = || self.stated.iter().filter(|stated| stated.config.is_none());
        let drafters: BTreeSet<_> = unnamed().filter_map(|stated| stated.drafter).collect();
        let depths: BTreeSet<_> = unnamed().filter_map(|stated| stated.depth).collect();
        let whole = depths.iter().all(|&bits| f32::from_bits(bits).fract() == 0.0);
        (drafters.len() > 1, depths.len() > 1 && whole)
    }
}

/// `files` runs parallel to `dataset.sources`.
pub(crate) fn name_configs(dataset: &mut Dataset, files: &[Located]) {
    let contents = contents(dataset);
    let stems = stems(dataset, files, &contents);
    let mut stated_under: BTreeMap<&Path, BTreeSet<Symbol>> = BTreeMap::new();
    let mut files_under: BTreeMap<&str, usize> = BTreeMap::new();
    for (file, contents) in files.iter().zip(&contents) {
        stated_under.entry(file.root).or_default().extend(contents.stated.iter().filter_map(|it| it.config));
        if let Some(name) = file.name.filter(|_| contents.needs_name()) {
            *files_under.entry(name).or_default() += 1;
        }
    }

    let mut names: HashMap<(u32, Stated), (Symbol, Option<Symbol>)> = HashMap::default();
    let mut runs = Vec::new();
    for (index, ((file, contents), stem)) in files.iter().zip(&contents).zip(&stems).enumerate() {
        let name = file.name;
        let several = stated_under[file.root].len() > 1;
        let (by_drafter, by_depth) = contents.varies();
        let mut stated: Vec<_> = contents.stated.iter().copied().collect();
        stated.sort();
        for stated in stated {
            let said = stated.config.or(stated.drafter.filter(|_| by_drafter));
            let mut config = match (name, said.map(|it| dataset.strings.get(it))) {
                (Some(name), Some(said)) if several || stated.config.is_none() => format!("{name}/{said}"),
                (Some(name), _) => name.to_owned(),
                (None, said) => said.unwrap_or(&stem.config).to_owned(),
            };
            let mut drafter = stated.drafter;
            match stated.depth.filter(|_| by_depth && stated.config.is_none()).map(f32::from_bits) {
                Some(0.0) => config.push_str("-off"),
                Some(depth) => {
                    drafter = drafter.or_else(|| dataset.label(&config));
                    config.push_str(&format!("-k{depth}"));
                }
                None => {}
            }
            names.insert((index as u32, stated), (dataset.strings.intern(config.trim()), drafter));
        }
        for (varies, column) in [(by_drafter, "drafter"), (by_depth, "depth")] {
            if varies {
                dataset.sources[index].note(&format!("no config is stated, so each {column} is one config"));
            }
        }
        let shares_name = contents.needs_name() && name.is_some_and(|name| files_under[name] > 1);
        runs.push(if stem.repeated || shares_name { dataset.label(&stem.own) } else { None });
    }
    let is_as_stated = |(stated, named): (&(u32, Stated), &(Symbol, _))| {
        (stated.1.config, stated.1.drafter) == (Some(named.0), named.1)
    };
    if names.iter().all(is_as_stated) && runs.iter().all(Option::is_none) {
        return;
    }
    dataset.observations.par_iter_mut().for_each(|row| {
        let (config, drafter) = names[&(row.source.0, Stated::of(row))];
        (row.config, row.drafter) = (Some(config), drafter);
        row.run = row.run.or(runs[row.source.0 as usize]);
    });
}

fn contents(dataset: &Dataset) -> Vec<Contents> {
    let mut contents: Vec<_> = dataset.sources.iter().map(|_| Contents::default()).collect();
    for (source, stated, conditions, tags) in
        dataset.distinct(|row| (row.source, Stated::of(row), (row.group, row.batch), row.tags))
    {
        let file = &mut contents[source.0 as usize];
        file.stated.insert(stated);
        file.conditions.insert(conditions);
        file.tags.insert(tags);
    }
    contents
}

#[derive(Clone, Default)]
struct Stem {
    /// Tells the file from every other.
    own: String,
    /// The same for the repeats of one config.
    config: String,
    repeated: bool,
}

fn stems(dataset: &mut Dataset, files: &[Located], contents: &[Contents]) -> Vec<Stem> {
    let own: Vec<_> = files.iter().map(|file| (stem_path(file.path), 1)).collect();
    let mut stems: Vec<_> =
        distinct_tails(&own).into_iter().map(|own| Stem { own, ..Stem::default() }).collect();
    let mut alike: BTreeMap<Vec<String>, Vec<usize>> = BTreeMap::new();
    for index in (0..files.len()).filter(|&index| !contents[index].stated.is_empty()) {
        alike.entry(own[index].0.iter().map(|part| without_repeat(part)).collect()).or_default().push(index);
    }
    let mut shared = own.clone();
    for (unmarked, set) in alike {
        let first = &own[set[0]].0;
        let differs = |part: usize| set.iter().any(|&index| own[index].0[part] != first[part]);
        if !(0..first.len()).any(differs) {
            // `a.csv` beside `a.jsonl`: only the extension tells them apart.
            for &index in
                set.iter().filter(|&&index| set.iter().any(|&it| files[it].path != files[index].path))
            {
                shared[index].0 = components(files[index].path);
            }
            continue;
        }
        let settings = contents[set[0]].settings(dataset);
        let agree = set.iter().all(|&index| contents[index].settings(dataset) == settings);
        let parts = (0..first.len()).map(|part| if differs(part) { &unmarked[part] } else { &first[part] });
        let parts: Vec<String> = parts.filter(|part| !part.is_empty()).cloned().collect();
        for &index in &set {
            if agree && !parts.is_empty() {
                (shared[index].0, stems[index].repeated) = (parts.clone(), true);
                dataset.sources[index].note(&format!("read as run {} of several", quoted(&stems[index].own)));
            } else {
                dataset.sources[index].note("named like a repeat of another file, but their settings differ");
            }
        }
    }
    let unnamed: Vec<usize> = (0..files.len())
        .filter(|&index| files[index].name.is_none() && contents[index].needs_name())
        .collect();
    let paths: Vec<_> = unnamed.iter().map(|&index| shared[index].clone()).collect();
    for (&index, config) in unnamed.iter().zip(distinct_tails(&paths)) {
        stems[index].config = config;
    }
    stems
}
