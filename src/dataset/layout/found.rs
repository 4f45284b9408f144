//! The values that a file states beside its results, under names that we do not know. Any may be a setting.

use foldhash::{HashMap, HashSet};

use crate::dataset::schema::settings::FOUND;
use crate::dataset::store::Dataset;
use crate::dataset::symbol::Symbol;

/// Makes tags of those that vary, and returns their keys.
pub(super) fn add_as_tags(dataset: &mut Dataset) -> HashSet<Symbol> {
    let Some(found) = dataset.strings.find(FOUND) else { return HashSet::default() };
    let lists =
        HashMap::from_iter(dataset.sources.iter_mut().flat_map(|source| std::mem::take(&mut source.found)));
    let mut values: HashMap<&str, HashSet<&str>> = HashMap::default();
    lists.values().flatten().for_each(|(key, value)| _ = values.entry(key).or_default().insert(value));
    let stated = HashSet::from_iter(dataset.tag_keys());
    let mut added = HashSet::default();
    dataset.change_tags(|pairs, strings| {
        let Some(place) = pairs.iter().position(|pair| pair.0 == found) else { return };
        let ids = strings.get(pairs.remove(place).1).to_owned();
        for (key, value) in
            ids.split(' ').filter_map(|id| lists.get(id)).flatten().filter(|it| values[&*it.0].len() > 1)
        {
            let key = strings.intern(key);
            if pairs.iter().all(|pair| pair.0 != key) {
                pairs.push((key, strings.intern(value)));
                added.extend((!stated.contains(&key)).then_some(key));
            }
        }
    });
    added
}
