//! Lays an experiment out: which settings are its loads and conditions, and which words name its drafters.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::baselines::{self, match_baselines};
use super::file_names::{stem_path, without_repeat};
use super::path_words::Word;
use super::runs::{Run, config_words, runs};
use super::{conditions, found, paths, prompt_sets};
use crate::dataset::observation::Covers;
use crate::dataset::schema::settings::{CONDITION, Role, makes_groups, role};
use crate::dataset::source::SourceId;
use crate::dataset::store::{Dataset, Origin};
use crate::dataset::symbol::Symbol;

/// The drafter of a sweep whose paths give only depths.
const UNNAMED: &str = "speculation";

/// What the layout needs to know of a source.
pub(crate) struct File<'a> {
    pub path: &'a Path,
    /// The user named its config.
    pub is_named: bool,
    /// It names its own configs, so its path adds nothing.
    pub is_complete: bool,
}

/// To be asked before the configs are named. A benchmark's label or a lone reply does not tell a whole layout.
pub(crate) fn sources_that_need_their_paths(dataset: &Dataset) -> HashSet<Option<SourceId>> {
    dataset.distinct(|row| {
        let source = &dataset.sources[row.source.0 as usize];
        let is_lone = row.covers == Covers::Run || source.observations == 1;
        (row.config.is_none() || (is_lone && row.group.is_none() && source.format != "table"))
            .then_some(row.source)
    })
}

/// Runs once the configs have their names. `files` runs parallel to `dataset.sources`.
pub(crate) fn lay_out(dataset: &mut Dataset, files: &[File]) {
    let own = own_parts(files);
    let only = |wanted: fn(&File) -> bool| {
        Vec::from_iter(
            files.iter().zip(&own).map(|(file, own)| if wanted(file) { own.clone() } else { Vec::new() }),
        )
    };
    paths::follow_marks(dataset, &only(|file| !file.is_complete));
    let mut unused = found::add_as_tags(dataset);
    spell_numbers_alike(dataset);
    prompt_sets::restore(dataset);
    let is_outright = dataset.origins.values().any(|&origin| origin == Origin::Flag);
    if is_outright || !unused.is_empty() || dataset.any(|row| row.drafted_nothing()) {
        let runs = runs(dataset);
        let (known, shown) = conditions::stated(dataset, &runs);
        let without_repeats = |path: Vec<String>| path.iter().map(|name| without_repeat(name)).collect();
        let words = config_words(
            dataset,
            &runs,
            &Vec::from_iter(
                only(|file| !file.is_named && !file.is_complete).into_iter().map(without_repeats),
            ),
        );
        let has_conditions = add_conditions(dataset, &runs, &[&known[..], &shown].concat(), &words);
        let has_loads = runs.iter().any(|run| run.load != runs[0].load);
        if has_conditions || has_loads || !shown.is_empty() {
            name_drafters(dataset, &runs, &words, files);
        }
        dataset.conditions.extend(shown);
    }
    unused.retain(|key| {
        !dataset.conditions.contains(key) && !role(dataset.strings.get(*key)).is_some_and(Role::parts_runs)
    });
    if !unused.is_empty() {
        dataset.change_tags(|pairs, _| pairs.retain(|pair| !unused.contains(&pair.0)));
    }
}

/// Each file's folders and stem, below the folder that holds them all.
fn own_parts(files: &[File]) -> Vec<Vec<String>> {
    let paths = Vec::from_iter(files.iter().map(|file| stem_path(file.path)));
    let shared = |path: &Vec<String>| {
        path.iter()
            .zip(&paths[0])
            .take(path.len().saturating_sub(1))
            .take_while(|(own, first)| own == first)
            .count()
    };
    let shared = paths.iter().map(shared).min().unwrap_or(0);
    paths.iter().map(|path| path[shared..].to_vec()).collect()
}

/// A setting of `1` in one file and `1.0` in another has one value.
fn spell_numbers_alike(dataset: &mut Dataset) {
    let keys = HashSet::from_iter(
        dataset.tag_keys().into_iter().filter(|&key| makes_groups(dataset.strings.get(key))),
    );
    let mut first = HashMap::default();
    if !keys.is_empty() {
        dataset.change_tags(|pairs, strings| {
            for (key, value) in pairs.iter_mut().filter(|pair| keys.contains(&pair.0)) {
                if let Ok(number) = strings.get(*value).parse::<f64>() {
                    *value = *first.entry((*key, number.to_bits())).or_insert(*value);
                }
            }
        });
    }
}

/// Tags each row with the words that it shares with its baseline, where words are needed to tell baselines apart.
fn add_conditions(
    dataset: &mut Dataset,
    runs: &[Run],
    stated: &[Symbol],
    words: &HashMap<Symbol, Vec<Word>>,
) -> bool {
    let conditions = match_baselines(runs, stated, words);
    if conditions.is_empty() || dataset.tag_keys().iter().any(|&key| dataset.strings.get(key) == CONDITION) {
        return false;
    }
    let mut tagged = HashMap::default();
    for index in 0..dataset.observations.len() {
        let (config, tags) = (dataset.observations[index].config, dataset.observations[index].tags);
        let Some(condition) = config.and_then(|config| conditions.get(&config)) else { continue };
        let tags =
            *tagged.entry((config, tags)).or_insert_with(|| dataset.with_tag(tags, CONDITION, condition));
        dataset.observations[index].tags = tags;
    }
    dataset.note_origin(CONDITION, Origin::Path);
    let key = dataset.strings.intern(CONDITION);
    dataset.conditions.push(key);
    true
}

/// A drafter is named by the words that no baseline has, and by the arms that its files state.
fn name_drafters(dataset: &mut Dataset, runs: &[Run], words: &HashMap<Symbol, Vec<Word>>, files: &[File]) {
    let (baselines, drafting): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.is_baseline);
    let of_baselines =
        baselines.iter().flat_map(|run| &words[&run.config]).filter(|word| !word.names_speculation());
    let of_baselines = HashSet::from_iter(of_baselines.map(|word| &word.key));
    let varies =
        |key: &Symbol| drafting.iter().any(|run| run.settings.get(key) != drafting[0].settings.get(key));
    let arms =
        dataset.tag_keys().into_iter().filter(|&key| role(dataset.strings.get(key)) == Some(Role::Arm));
    let arms = Vec::from_iter(arms.filter(varies));
    let mut names = HashMap::default();
    for run in drafting.iter().filter(|_| !baselines.is_empty()) {
        let stated =
            arms.iter().filter_map(|key| Some(Word::new(dataset.strings.get(*run.settings.get(key)?))));
        let stated = Vec::from_iter(stated);
        let is_own = |word: &&Word| {
            !(of_baselines.contains(&word.key) || word.is_date() || without_repeat(&word.text).is_empty())
        };
        let own = Vec::from_iter(words[&run.config].iter().filter(is_own));
        let name = baselines::text(&if own.is_empty() { stated.iter().collect() } else { own });
        names.insert(Some(run.config), dataset.label(if name.is_empty() { UNNAMED } else { &name }));
    }
    if HashSet::from_iter(names.values()).len() == names.len() {
        // No two configs share a drafter, so each may as well keep its own name.
        return;
    }
    let mut is_named = false;
    for row in dataset
        .observations
        .iter_mut()
        .filter(|row| row.drafter.is_none() && !files[row.source.0 as usize].is_complete)
    {
        row.drafter = names.get(&row.config).copied().flatten();
        is_named |= row.drafter.is_some();
    }
    if is_named {
        dataset.note_origin("drafter", Origin::Path);
    }
}
