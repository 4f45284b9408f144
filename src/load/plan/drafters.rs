//! Works out which configs are one drafter: by the words of their paths, or by names that differ only in depth.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::draft::{Decision, Draft, Facts};
use super::run::{DRAFTER, Run, Text};
use super::setups::{config_words, setups};
use super::{baselines, filter};
use crate::dataset::plan::Rule;
use crate::dataset::settings::{Role, role};
use crate::load::schema::words::{Word, without_words};

/// The drafter of a sweep whose paths give only depths.
const UNNAMED: &str = "speculation";

/// Across loads or conditions, a drafter is named by the words that no baseline has, or by the arms that its files state.
pub(super) fn by_words(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let setups = setups(facts, draft);
    let (plain, drafting): (Vec<_>, Vec<_>) = setups.iter().partition(|setup| setup.is_baseline);
    let is_sweep = !draft.conditions.is_empty() || setups.iter().any(|setup| setup.load != setups[0].load);
    if plain.is_empty() || !is_sweep {
        return Vec::new();
    }
    let words = config_words(facts, draft, &setups);
    let of_baselines =
        plain.iter().flat_map(|setup| &words[&setup.config]).filter(|word| !word.names_speculation());
    let of_baselines = HashSet::from_iter(of_baselines.map(|word| &word.key));
    let varies =
        |key: &Text| drafting.iter().any(|setup| setup.settings.get(key) != drafting[0].settings.get(key));
    let arms = Vec::from_iter(
        draft.tag_keys().into_iter().filter(|key| role(key) == Some(Role::Arm)).filter(varies),
    );
    let is_repeat = |word: &Word| facts.files[0].repeats.without(&word.text).is_empty();
    // A name may start with the folder that holds all the inputs, which says nothing of any one.
    let folder = &facts.files[0].stem[0];
    let is_of_folder = |word: &Word, config: &str| {
        config.starts_with(&format!("{folder}/")) && crate::load::schema::words::words(folder).contains(word)
    };
    let mut names = HashMap::default();
    for setup in &drafting {
        let stated = Vec::from_iter(arms.iter().filter_map(|key| Some(Word::new(setup.settings.get(key)?))));
        let is_own = |word: &&Word| {
            !(of_baselines.contains(&word.key)
                || is_of_folder(word, &setup.config)
                || word.is_date()
                || is_repeat(word))
        };
        let own = Vec::from_iter(words[&setup.config].iter().filter(is_own));
        let name = baselines::text(&if own.is_empty() { stated.iter().collect() } else { own });
        names.insert(setup.config.clone(), Text::from(if name.is_empty() { UNNAMED } else { &name }));
    }
    // A config that a filter leaves out must not give its name to another.
    let kept = HashSet::from_iter(
        draft.runs.iter().filter(|run| filter::may_keep(facts.options, run)).map(Run::config),
    );
    let kept = Vec::from_iter(kept.iter().filter_map(|config| names.get(config)));
    if HashSet::from_iter(&kept).len() == kept.len() {
        // No two configs share a drafter, so each may as well keep its own name.
        return Vec::new();
    }
    let name = |(place, run): (usize, &Run)| {
        Some(Decision::guess(place, DRAFTER, names.get(&run.config())?.clone(), Rule::PathWords))
    };
    draft
        .runs
        .iter()
        .enumerate()
        .filter(|(_, run)| !draft.complete.contains(&run.file))
        .filter_map(name)
        .collect()
}

/// For the configs of one group, each with its name and its depth: the pattern that it shares with others, such as
/// `mtp-k*`.
pub(super) fn by_depth(configs: &[(&str, Option<f32>)]) -> Vec<Option<String>> {
    let patterns = Vec::from_iter(
        configs.iter().map(|&(name, depth)| depth.map_or(vec![], |depth| patterns(name, depth))),
    );
    let mut uses = BTreeMap::<&String, usize>::new();
    patterns.iter().flatten().for_each(|pattern| *uses.entry(pattern).or_default() += 1);
    let shared = |own: &Vec<String>| own.iter().max_by_key(|it| uses[it]).filter(|it| uses[it] > 1).cloned();
    patterns.iter().map(shared).collect()
}

/// The name with a star for each number in it that equals the depth.
fn patterns(name: &str, depth: f32) -> Vec<String> {
    let (name, mut start) = (without_words(name, |word| Word::new(word).is_id()), 0);
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let pattern = |run: &[u8]| {
        let end = start + run.len();
        let (before, number) = (&name[..start], &name[start..end]);
        start = end;
        (number.parse() == Ok(depth)).then(|| format!("{before}*{}", &name[end..]))
    };
    runs.filter_map(pattern).collect()
}
