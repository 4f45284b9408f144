//! Decides whether each run drafts. That is apart from its counts: a run that was only timed may well draft.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Decision, Draft, Facts};
use super::run::{CONFIG, DEPTH, DRAFTER, GROUP, Key, Run, Shows, Text};
use crate::dataset::plan::{By, Decided, Rule};
use crate::dataset::words::{counted, has_only_words, has_word, listed, quoted, word_spans};
use crate::dataset::{Drafts, Finding, Kind, Speculation};
use crate::load::schema::text::truth;
use crate::load::schema::words::{says_baseline, says_speculation, without_words, words};

pub(super) fn of_each_run(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let mut decisions = Vec::new();
    let is_on = |run: &Run| switches(run).any(|is_on| is_on);
    let has_switch = draft.runs.iter().any(is_on);
    // `base` may be a model or a branch, unless it stands where another name has a drafter.
    let configs = BTreeSet::from_iter(draft.runs.iter().map(Run::config));
    let keys = |name: &str| Vec::from_iter(words(name).into_iter().map(|word| word.key));
    let of_drafters = BTreeSet::from_iter(
        configs.iter().filter(|it| says_speculation(it)).map(|it| keys(&without_words(it, says_speculation))),
    );
    let is_base = |name: &&Text| has_word(name, "base") && !says_speculation(name);
    let has_twin = |name: &&Text| {
        of_drafters.contains(&keys(&without_words(name, |word| word.eq_ignore_ascii_case("base"))))
    };
    let bases = BTreeSet::from_iter(configs.iter().filter(is_base));

    let base_is_plain = bases.iter().any(has_twin);
    let has_named_baseline =
        base_is_plain || facts.options.base.is_some() || configs.iter().any(|name| says_baseline(name));
    for runs in draft.by_file() {
        // The name of a file that holds several configs says nothing of any one.
        let is_lone = runs.runs.iter().all(|run| run.config() == runs.runs[0].config());
        let path_says =
            is_lone && !draft.complete.contains(&runs.file) && facts.files[runs.file].is_named_as_baseline();
        let set =
            facts.options.description(&facts.files[runs.file].found).map_or(&[][..], |source| &source.set);
        let has_set_depth = set.iter().any(|(name, _)| Key::named(name) == DEPTH);
        for (place, run) in runs.each() {
            let name_says =
                |key| run.get(key).is_some_and(|name| name.rsplit('/').next().is_some_and(says_baseline));
            let is_switched_off = || has_switch && switches(run).next().is_some() && !is_on(run);
            let is_named_so = || {
                !has_set_depth
                    && (path_says
                        || name_says(&CONFIG)
                        || name_says(&DRAFTER)
                        || base_is_plain && bases.contains(&run.config())
                        || is_switched_off())
            };
            let mut drafts = of_run(run, is_named_so);
            // Beside a baseline by name, a drafter that found nothing to draft is no second baseline.
            let is_idle = drafts.value == Drafts::No
                && run.depth().is_none()
                && !is_named_so()
                && facts.options.base.as_deref() != Some(&run.config());
            if is_idle && has_named_baseline && says_speculation(&run.config()) {
                drafts = Decided::new(Drafts::Yes, By::Guessed(Rule::NameMark));
            }
            decisions.push(Decision::Drafts { run: place, drafts });
        }
    }
    decisions
}

/// Whether each setting such as `use_mtp` is on.
fn switches(run: &Run) -> impl Iterator<Item = bool> {
    let is_switch = |key: &str| {
        says_speculation(key)
            && word_spans(key).len() <= 3
            && has_only_words(
                &without_words(key, says_speculation),
                "use with enable enabled is decoding decode",
            )
    };
    run.tags().filter(move |(key, _)| is_switch(key)).filter_map(|(_, value)| truth(value))
}

fn of_run(run: &Run, is_named_as_baseline: impl Fn() -> bool) -> Decided<Drafts> {
    let depth = run.depth().zip(run.by(&DEPTH));
    let guessed = |drafts, rule| Decided::new(drafts, By::Guessed(rule));
    match (run.shows, depth) {
        (Shows::Drafts, _) => Decided::new(Drafts::Yes, By::Stated),
        (_, Some((0.0, by))) => Decided::new(Drafts::No, by),
        (Shows::NoDrafts, Some((_, By::Given))) => Decided::new(Drafts::Yes, By::Given),
        (Shows::NoDrafts, _) => Decided::new(Drafts::No, By::Stated),
        // A harness often writes its default depth into every run.
        (Shows::Silence | Shows::Nothing, _) if is_named_as_baseline() => {
            guessed(Drafts::No, Rule::BaselineName)
        }
        (_, Some((_, by))) => Decided::new(Drafts::Yes, by),
        (Shows::Silence, None) => guessed(Drafts::No, Rule::NoCounts),
        (Shows::Nothing | Shows::Doubt, None) => Decided::new(Drafts::Unknown, By::Stated),
    }
}

/// A run whose path gave it a depth drafts, unless that is 0.
pub(super) fn by_depth(_: &Facts, draft: &Draft) -> Vec<Decision> {
    let unknown = draft.runs.iter().enumerate().filter(|(_, run)| run.drafts.value == Drafts::Unknown);
    let drafts = |(place, run): (usize, &Run)| {
        let drafts = if run.depth() == Some(0.0) { Drafts::No } else { Drafts::Yes };
        Some(Decision::Drafts { run: place, drafts: Decided::new(drafts, run.by(&DEPTH)?) })
    };
    unknown.filter_map(drafts).collect()
}

/// A config drafts in a group if any of its runs does, so a request or a run that drafted nothing stays in its arm.
/// A base that is not known to draft is the baseline, unless its group has one.
pub(super) fn of_each_arm(facts: &Facts, draft: &Draft) -> Vec<Decision> {
    let mut arms: BTreeMap<_, Vec<(usize, &Run)>> = BTreeMap::new();
    for (place, run) in draft.runs.iter().enumerate() {
        arms.entry((run.arm(), run.get(&GROUP))).or_default().push((place, run));
    }
    let (mut decisions, mut gaps, mut assumed) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    let plain = arms.iter().filter(|(_, runs)| runs.iter().all(|(_, run)| run.is_baseline()));
    let with_baseline = BTreeSet::from_iter(plain.map(|((_, group), _)| *group));
    let has_silent_rows = LazyCell::new(|| facts.readings.any(|row| row.speculation == Speculation::Silent));
    for ((name, group), runs) in arms {
        let mut drafts = runs.iter().map(|(_, run)| run.drafts.clone()).max().unwrap_or_default();
        let is_open = (drafts.value == Drafts::Unknown && !with_baseline.contains(&group))
            || (drafts.value == Drafts::No && drafts.by.rule().is_some());
        if is_open && facts.options.base.as_deref() == Some(&name) {
            drafts = Decided::new(Drafts::No, By::Given);
        }
        let has_counts = runs.iter().any(|(_, run)| run.shows == Shows::Drafts);
        for (place, run) in runs {
            if drafts.value != run.drafts.value || drafts.by == By::Given {
                decisions.push(Decision::Drafts { run: place, drafts: drafts.clone() });
            }
            if has_counts
                && *has_silent_rows
                && let count @ 1.. = rows_without_counts(facts, run)
            {
                *gaps.entry(quoted(&name)).or_insert(0) += count;
            }
            let is_reply = facts.source(run.file).kind == Kind::Replies
                && facts.source(run.file).format != "nested-json";
            if is_reply && drafts.value == Drafts::No && run.shows == Shows::Silence {
                assumed.insert(run.file);
            }
        }
    }
    if let count @ 1.. = gaps.values().sum() {
        let message = format!(
            "In {}, {} with a time and no draft counts count towards speed alone.",
            listed(gaps.into_keys(), 3),
            counted(count, "row")
        );
        decisions.push(Decision::Finding(
            Finding::new("missing_counts", count, message)
                .remedied_by("If they are another config, name the column that says so with `--by`."),
        ));
    }
    if let count @ 1.. = assumed.len() as u64 {
        let message = format!(
            "Requests with times and no draft counts are taken for a baseline in {}. If the server did draft, turn on \
             its per-request counts and measure again.",
            listed(assumed.into_iter().map(|file| facts.shown(file)), 3)
        );
        decisions.push(Decision::Finding(Finding::new("assumed_baseline", count, message)));
    }
    decisions
}

fn rows_without_counts(facts: &Facts, run: &Run) -> u64 {
    let silent = run
        .observations(facts.readings)
        .filter(|row| row.speculation == Speculation::Silent && run.logged.is_none());
    silent.filter(|row| !row.shows_acceptance()).count() as u64
}
