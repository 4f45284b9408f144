//! Finds the conditions: the settings that a baseline must share with the runs that it serves.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::baselines::match_baselines;
use super::draft::{Decision, Draft, Facts, FileRuns};
use super::grouping::varies;
use crate::dataset::HOMEMADE;

use super::run::{Key, Run, Text};
use super::setups::{Setup, config_words, setups};
use crate::dataset::plan::{By, Rule};
use crate::dataset::settings::{
    self, CONDITION, Role, makes_groups, may_be_condition, role, tells_condition,
};
use crate::dataset::words::folded;
use crate::load::schema::words::{says_baseline, says_speculation, without_words};
use crate::load::source::paths::distinct_tails;
use crate::sorting::ShortList;

/// A word with so many digits is an id or a date.
const ID_DIGITS: usize = 6;
/// The tag for the file that a table came from.
const FILE: &str = "file";

/// A setting of `1` in one file and `1.0` in another has one value.
pub(super) fn spell_numbers_alike(_: &Facts, draft: &Draft) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for tag in draft.tag_keys().into_iter().filter(|tag| makes_groups(tag)) {
        let (key, mut first) = (Key::Tag(tag), HashMap::default());
        for (place, run) in draft.runs.iter().enumerate() {
            let Some(own) = run.settings.get(&key) else { continue };
            let Ok(number) = own.value.parse::<f64>() else { continue };
            let spelling = *first.entry(number.to_bits()).or_insert(&own.value);
            decisions.extend(
                (*spelling != own.value)
                    .then(|| Decision::replace(place, key.clone(), spelling.clone(), own.by)),
            );
        }
    }
    decisions
}

/// A server may go by a name for its arm, as in `heron-baseline` and `heron-mtp`. That is one model, and no condition.
pub(super) fn served_names(_: &Facts, draft: &Draft) -> Vec<Decision> {
    let keys = draft.tag_keys().into_iter().filter(|tag| settings::is(tag, "model") && !is_given(draft, tag));
    let names_arms = |tag: &Text| {
        let names = |of_baselines| {
            BTreeSet::from_iter(
                draft
                    .runs
                    .iter()
                    .filter(|run| run.is_baseline() == of_baselines)
                    .filter_map(|run| run.tag(tag)),
            )
        };
        let (plain, drafting) = (Vec::from_iter(names(true)), names(false));
        let bare =
            |name: &str| folded(&without_words(name, |word| says_speculation(word) || says_baseline(word)));
        matches!(plain[..], [only] if !drafting.contains(only) && (says_baseline(only) || drafting.iter().all(|name| bare(name) == bare(only))))
    };
    let dropped = |tag: Text| {
        (0..draft.runs.len()).map(move |run| Decision::Replace {
            run,
            key: Key::Tag(tag.clone()),
            value: None,
        })
    };
    keys.filter(names_arms)
        .filter(|_| draft.runs.iter().any(|run| !run.is_baseline()))
        .flat_map(dropped)
        .collect()
}

fn is_given(draft: &Draft, tag: &Text) -> bool {
    let key = Key::Tag(tag.clone());
    draft.runs.iter().any(|run| run.by(&key) == Some(By::Given))
}

/// The tags that the user made conditions, and those that the baselines show to be.
pub(super) fn stated(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let setups = setups(facts, draft);
    let values = |key: &Text, baselines_only: bool| {
        let setups = setups.iter().filter(|setup| setup.is_baseline || !baselines_only);
        HashSet::from_iter(setups.filter_map(|setup| setup.settings.get(key)))
    };
    let varying =
        draft.tag_keys().into_iter().filter(|key| is_given(draft, key) || values(key, false).len() > 1);
    let (mut earlier, mut candidates): (Vec<_>, Vec<_>) = varying.partition(|key| tells_condition(key));
    let is_word = |value: &&Text| !matches!(&***value, "true" | "false") && value.parse::<f64>().is_err();
    let are_words = |key: &Text| values(key, false).iter().any(is_word);
    candidates.order_by_key(|key| !are_words(key));
    let mut decisions = Vec::new();
    for key in candidates {
        let of_baselines = values(&key, true);
        let drafting =
            Vec::from_iter(setups.iter().filter(|it| !it.is_baseline).filter_map(|it| it.settings.get(&key)));
        let served = drafting.iter().filter(|value| of_baselines.contains(**value)).count();
        let splits_baselines = splits(setups.iter().filter(|it| it.is_baseline), &earlier, &key);
        // With one value among the baselines, a number may be a default that only a drafter uses, and an id only an id.
        let is_plain = |value: &&Text| {
            !value.contains(' ') && value.bytes().filter(u8::is_ascii_digit).count() < ID_DIGITS
        };
        let splits_drafters =
            || values(&key, false).iter().all(is_plain) && splits(setups.iter(), &earlier, &key);
        // Numbers agree by chance more often than words do, so more of the drafting runs must have a baseline's.
        let is_shown = match are_words(&key) {
            true => 3 * served >= drafting.len() && (splits_baselines || splits_drafters()),
            false => 3 * served >= 2 * drafting.len() && splits_baselines,
        };
        let are_ids = values(&key, false).iter().all(|value| facts.privacy.is_id(&key, value));
        let is_laid_out = draft.by_file().any(|runs| facts.source(runs.file).conditions.contains(&*key));
        let is_outright =
            is_given(draft, &key) && (role(&key).is_none()) && (served > 0 || of_baselines.is_empty());
        if is_outright
            || is_laid_out
            || (served > 0 && is_shown && !are_ids && may_be_condition(&key, are_words(&key)))
        {
            earlier.push(key.clone());
            decisions.push(Decision::IsCondition { tag: key });
        }
    }
    decisions
}

/// Whether a key distinguishes setups that agree in their load, their lengths and the earlier keys.
fn splits<'s>(setups: impl Iterator<Item = &'s Setup>, earlier: &[Text], key: &Text) -> bool {
    let mut first = HashMap::default();
    setups.filter_map(|setup| Some((setup, setup.settings.get(key)?))).any(|(setup, value)| {
        let others = Vec::from_iter(earlier.iter().map(|key| setup.settings.get(key)));
        *first.entry((setup.load, setup.lengths, others)).or_insert(value) != value
    })
}

/// Home-made tables that hold the same arms under the same settings differ in what only their paths say.
pub(super) fn of_files(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let is_whole = |runs: &FileRuns| {
        facts.source(runs.file).format == HOMEMADE
            && draft.complete.contains(&runs.file)
            && runs.runs.iter().any(|run| run.config() != runs.runs[0].config())
    };
    let files = Vec::from_iter(draft.by_file().filter(is_whole));
    let name = |file: usize| facts.files[file].without_repeats(&facts.files[file].stem);
    let cell = |run: &Run| {
        let is_telling = |key: &Key| makes_groups(key.name()) || draft.conditions.contains(key.name());
        (
            run.config(),
            Vec::from_iter(
                run.settings.iter().filter(|(key, _)| is_telling(key)).map(|(_, it)| it.value.clone()),
            ),
        )
    };
    let runs = || files.iter().flat_map(|runs| runs.each());
    let names = Vec::from_iter(BTreeSet::from_iter(files.iter().map(|runs| name(runs.file))));
    let number = |run: &Run| names.binary_search(&name(run.file)).ok();
    if !varies(runs().map(|(_, run)| (cell(run), number(run)))) {
        return Vec::new();
    }
    let shown = distinct_tails(&Vec::from_iter(names.iter().map(|name| (name.clone(), 1))));
    let tag =
        |(place, run)| Some(Decision::guess(place, Key::tag(FILE), &*shown[number(run)?], Rule::FileName));
    runs().filter_map(tag).chain([Decision::IsCondition { tag: FILE.into() }]).collect()
}

/// Tags each run with the words that it shares with its baseline, where words are needed to distinguish baselines.
pub(super) fn in_paths(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let tags = draft.tag_keys();
    if !draft.runs.iter().any(Run::is_baseline) || tags.iter().any(|tag| &**tag == CONDITION) {
        return Vec::new();
    }
    let setups = setups(facts, draft);
    let varies =
        |key: &Text| HashSet::from_iter(setups.iter().filter_map(|it| it.settings.get(key))).len() > 1;
    let known = tags.into_iter().filter(|key| tells_condition(key) && (varies(key) || is_given(draft, key)));
    let stated = Vec::from_iter(known.chain(draft.conditions.iter().cloned()));
    let conditions = match_baselines(&setups, &stated, &config_words(facts, draft, &setups));
    let tag = |(place, run): (usize, &Run)| {
        Some(Decision::guess(place, Key::tag(CONDITION), &**conditions.get(&run.config())?, Rule::PathWords))
    };
    let mut decisions = Vec::from_iter(draft.runs.iter().enumerate().filter_map(tag));
    decisions.extend((!conditions.is_empty()).then(|| Decision::IsCondition { tag: CONDITION.into() }));
    decisions
}

/// What lay beside the results under an unknown name is kept only if it is a condition, or the user named it.
pub(super) fn drop_unused(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let is_used = |tag: &Text| {
        draft.conditions.contains(tag) || role(tag).is_some_and(Role::splits_runs) || facts.options.names(tag)
    };
    let unused = draft.tentative.iter().filter(|tag| !is_used(tag));
    unused
        .flat_map(|tag| {
            (0..draft.runs.len()).map(|run| Decision::Replace {
                run,
                key: Key::Tag(tag.clone()),
                value: None,
            })
        })
        .collect()
}
