//! Finds the tag that tells a file's arms apart, where its rows name no config.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::file_names::has_word;
use crate::dataset::observation::Observation;
use crate::dataset::schema::settings::{Role, Setting};
use crate::dataset::store::Dataset;
use crate::dataset::symbol::Symbol;
use crate::sorting::ShortList;

/// A label with more values than this names requests.
const MOST_LABELS: usize = 50;

/// Gives the rows the value of the first arm or label that varies as their drafter, and returns its name.
pub(crate) fn name_drafters(dataset: &mut Dataset, rows: Range<usize>) -> Option<String> {
    let Dataset { observations, tags, strings, .. } = dataset;
    let rows = &mut observations[rows];
    let unnamed = || rows.iter().filter(|row| row.config.is_none());
    unnamed().next()?;
    let sets = HashSet::from_iter(unnamed().map(|row| row.tags));
    let keys = HashSet::from_iter(sets.iter().flat_map(|&set| tags.pairs(set)).map(|pair| pair.0));
    let mut keys =
        Vec::from_iter(keys.into_iter().filter_map(|key| Some((Setting::find(strings.get(key))?, key))));
    keys.order_by_key(|&(setting, key)| (setting.rank, strings.get(key)));
    let names_arm =
        |value| has_word(strings.get(value), &["eagle", "ngram", "mtp", "draft", "spec", "baseline", "off"]);
    let names_arms = |(setting, key): &(Setting, Symbol)| {
        let values = || HashSet::from_iter(sets.iter().map(|&set| tags.value(set, *key))).len();
        match setting.role {
            Role::Arm => values() > 1,
            Role::Label => {
                (2..=MOST_LABELS).contains(&values())
                    && (sets.iter().filter_map(|&set| tags.value(set, *key)).any(names_arm)
                        || !goes_with_prompt(unnamed(), |row| tags.value(row.tags, *key)))
            }
            _ => false,
        }
    };
    let (_, key) = keys.into_iter().find(names_arms)?;
    for row in rows.iter_mut().filter(|row| row.config.is_none()) {
        row.drafter = row.drafter.or(tags.value(row.tags, key));
    }
    Some(strings.get(key).to_owned())
}

/// Whether every row has a prompt id, and no prompt has two values.
fn goes_with_prompt<'a>(
    mut rows: impl Iterator<Item = &'a Observation>,
    value: impl Fn(&Observation) -> Option<Symbol>,
) -> bool {
    let mut first = HashMap::default();
    rows.all(|row| row.prompt.is_some_and(|prompt| *first.entry(prompt).or_insert(value(row)) == value(row)))
}
