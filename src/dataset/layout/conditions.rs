//! Finds the stated settings that are conditions: those that a baseline must share with the runs that it serves.

use foldhash::{HashMap, HashSet};

use super::runs::Run;
use crate::dataset::schema::settings::{may_be_condition, role, tells_condition};
use crate::dataset::store::{Dataset, Origin};
use crate::dataset::symbol::Symbol;
use crate::sorting::ShortList;

/// The keys that we know to be conditions and that vary, and then those that the baselines show to be.
pub(super) fn stated(dataset: &Dataset, runs: &[Run]) -> (Vec<Symbol>, Vec<Symbol>) {
    let name = |key: Symbol| dataset.strings.get(key);
    let values = |key, baselines_only: bool| {
        let runs = runs.iter().filter(|run| run.is_baseline || !baselines_only);
        HashSet::from_iter(runs.filter_map(|run| run.settings.get(&key).copied()))
    };
    let is_named = |key| dataset.origins.get(name(key)) == Some(&Origin::Flag);
    let varying = Vec::from_iter(
        dataset.tag_keys().into_iter().filter(|&key| is_named(key) || values(key, false).len() > 1),
    );
    let is_known = |key| tells_condition(name(key));
    let known = Vec::from_iter(varying.iter().copied().filter(|&key| is_known(key)));

    let is_word =
        |value: &Symbol| !matches!(name(*value), "true" | "false") && name(*value).parse::<f64>().is_err();
    let are_words = |key| values(key, false).iter().any(is_word);
    let mut candidates = Vec::from_iter(varying.iter().copied().filter(|&key| !is_known(key)));
    candidates.order_by_key(|&key| !are_words(key));
    let mut found = Vec::new();
    for key in candidates {
        let of_baselines = values(key, true);
        let drafting = Vec::from_iter(
            runs.iter().filter(|run| !run.is_baseline).filter_map(|run| run.settings.get(&key)),
        );
        let served = drafting.iter().filter(|value| of_baselines.contains(**value)).count();
        let earlier = [&known[..], &found].concat();
        let parts_baselines = parts(runs.iter().filter(|run| run.is_baseline), &earlier, key);
        // With one value among the baselines, a number may be a default that only a drafter uses, and an id only an id.
        let is_plain = |value: &Symbol| {
            !name(*value).contains(' ') && name(*value).bytes().filter(u8::is_ascii_digit).count() < 6
        };
        let parts_drafters = || values(key, false).iter().all(is_plain) && parts(runs.iter(), &earlier, key);
        let is_shown = match are_words(key) {
            true => 3 * served >= drafting.len() && (parts_baselines || parts_drafters()),
            false => 3 * served >= 2 * drafting.len() && parts_baselines,
        };
        let is_outright =
            is_named(key) && role(name(key)).is_none() && (served > 0 || of_baselines.is_empty());
        if is_outright || (served > 0 && is_shown && may_be_condition(name(key), are_words(key))) {
            found.push(key);
        }
    }
    (known, found)
}

/// Whether a key tells apart runs that agree in their load, their lengths and the earlier keys.
fn parts<'r>(runs: impl Iterator<Item = &'r Run>, earlier: &[Symbol], key: Symbol) -> bool {
    let mut first = HashMap::default();
    runs.filter_map(|run| Some((run, run.settings.get(&key)?))).any(|(run, value)| {
        *first
            .entry((run.load, run.lengths, Vec::from_iter(earlier.iter().map(|key| run.settings.get(key)))))
            .or_insert(value)
            != value
    })
}
