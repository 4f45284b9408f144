//! Gives runs the settings that only their file's path states: `key=value`, and marks such as `k3` and `c32`.

use std::collections::BTreeSet;

use super::depth;
use super::draft::{Decision, Draft, Facts, FileRuns};
use super::given::spelt;
use super::run::{CONFIG, DEPTH, Key, REPEAT, Run};
use crate::dataset::plan::Rule;
use crate::dataset::settings::{Role, role};
use crate::dataset::{Drafts, HOMEMADE};
use crate::load::schema::level;
use crate::load::schema::words::{self, Word, loose_words, pairs};

/// A greater number after `c` is more likely a context's length.
const MOST_USERS: f64 = 1024.0;

/// A mark counts only where it varies between files.
pub(super) fn in_paths(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let files = Vec::from_iter(draft.by_file().filter(|runs| !draft.complete.contains(&runs.file)));
    let words_of = |runs: &FileRuns| {
        Vec::from_iter(facts.files[runs.file].own.iter().flat_map(|name| loose_words(name)))
    };
    let all = Vec::from_iter(files.iter().map(words_of));
    let varies = |known: &[&str]| {
        let marks =
            all.iter().flatten().filter_map(Word::mark).filter(|(letters, _)| known.contains(letters));
        BTreeSet::from_iter(marks.map(|(_, number)| number.to_bits())).len() > 1
    };
    let [has_depths, has_users, has_rates] =
        [&words::DEPTH[..], &words::CONCURRENCY, &words::RATE].map(varies);
    let has_users = has_users && !are_ids(&files, &all);
    let of_drafters = depth_letters_of_drafters(&files, &all);
    let mut decisions = Vec::new();
    for (&runs, own) in files.iter().zip(&all) {
        let marks = |known: &'static [&str]| {
            own.iter()
                .rev()
                .filter_map(Word::mark)
                .filter(move |(letters, _)| known.contains(letters))
                .map(|(_, number)| number)
        };
        let users =
            marks(&words::CONCURRENCY).find(|&users| has_users && (1.0..=MOST_USERS).contains(&users));
        let rate = marks(&words::RATE).next().filter(|_| has_rates);
        let marked = [("batch", users), ("request_rate", rate)]
            .map(|(name, number)| Some((name, number?.to_string())));
        let written = facts.files[runs.file].own.iter().rev().flat_map(|name| pairs(name));
        let (depths, others): (Vec<_>, Vec<_>) = written.partition(|(name, _)| Key::named(name) == DEPTH);
        for (name, text) in
            others.into_iter().chain(marked.iter().flatten().map(|(name, text)| (*name, text.as_str())))
        {
            let key = match Key::named(name) {
                // The naming of configs has dealt with these.
                CONFIG => continue,
                REPEAT if role(name) != Some(Role::Repeat) => continue,
                Key::Field(field) if !field.is_shared() => Key::tag(name),
                key => key,
            };
            // A value that does not suit its field is only a word.
            let Some(value) = spelt(&key, name, text) else { continue };
            decisions.extend(
                runs.each()
                    .map(|(place, _)| Decision::guess(place, key.clone(), value.clone(), Rule::PathMark)),
            );
        }
        let mut depths = depths
            .iter()
            .filter_map(|(_, text)| text.parse().ok())
            .chain(marks(&words::DEPTH).filter(|_| has_depths));
        let is_off = own
            .iter()
            .filter_map(Word::mark)
            .any(|(letters, number)| number == 0.0 && of_drafters.contains(letters))
            && runs.runs.iter().all(|run| run.drafts.value == Drafts::Unknown && run.get(&DEPTH).is_none());
        if let Some(depth) =
            depths.find(|&depth| depth::allows(facts.readings, runs.runs, depth)).or(is_off.then_some(0.0))
        {
            let drafting = runs.each().filter(|(_, run)| !run.is_baseline());
            decisions.extend(
                drafting.map(|(place, _)| Decision::guess(place, DEPTH, depth.to_string(), Rule::PathMark)),
            );
        }
    }
    decisions
}

/// The letters that give a drafter's depth, as `n` does in `dflash_n3`. With a 0 they name the baseline.
fn depth_letters_of_drafters<'w>(files: &[FileRuns], words: &'w [Vec<Word>]) -> BTreeSet<&'w str> {
    let drafts = |(runs, words): &(&FileRuns, &Vec<Word>)| {
        runs.runs.iter().any(|run| run.drafts.value == Drafts::Yes)
            || words.iter().any(|word| words::says_speculation(&word.text))
    };
    let marks = files.iter().zip(words).filter(drafts).flat_map(|(_, words)| words).filter_map(Word::mark);
    marks
        .filter(|(letters, number)| words::DEPTH.contains(letters) && (1.0..=level::DEEPEST).contains(number))
        .map(|(letters, _)| letters)
        .collect()
}

/// `C1` for the baseline and `C2` for the drafter number the configs: as loads, they would leave each without the other.
fn are_ids(files: &[FileRuns], words: &[Vec<Word>]) -> bool {
    let numbers = |of_baselines: bool| {
        let own = files
            .iter()
            .zip(words)
            .filter(|(runs, _)| runs.runs.iter().all(Run::is_baseline) == of_baselines);
        let marks = own.flat_map(|(_, words)| words).filter_map(Word::mark);
        BTreeSet::from_iter(marks.filter(|(letters, _)| *letters == "c").map(|(_, number)| number as u64))
    };
    let (plain, drafting) = (numbers(true), numbers(false));
    !plain.is_empty()
        && !drafting.is_empty()
        && plain.is_disjoint(&drafting)
        && (&plain | &drafting).into_iter().zip(1..).all(|(number, place)| number == place)
}

/// A row of a home-made table may give its depth only in its label, as in `MTP k=3`.
pub(super) fn in_names(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let depth = |(place, run): (usize, &Run)| {
        let is_labelled = facts.source(run.file).format == HOMEMADE && draft.complete.contains(&run.file);
        let depth = level::depth(&run.config())
            .filter(|&it| is_labelled && depth::allows(facts.readings, std::slice::from_ref(run), it))?;
        Some(Decision::guess(place, DEPTH, depth.to_string(), Rule::NameMark))
    };
    draft.runs.iter().enumerate().filter_map(depth).collect()
}
