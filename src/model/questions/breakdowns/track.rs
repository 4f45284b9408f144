//! Follows a config's name across the groups that differ only in time, batch size, cache state or budget.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::dataset::words::folded;
use crate::dataset::{Symbol, groups, settings};
use crate::model::measure::row::{Row, split_by};
use crate::model::measure::study::Study;

/// The keys, folded, that a breakdown follows a config across.
const SPANNED: [&str; 6] = ["date", "run", "batch", "maxtokens", "window", "cachestate"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    pub config: String,
    /// What is left of the group, such as the target model. `None` when nothing is.
    pub setting: Option<String>,
}

pub(super) struct Track<'s, 'a> {
    pub subject: Subject,
    /// Sorted by unit.
    pub rows: Cow<'s, [Row<'a>]>,
}

/// The tag of this folded name, if some row has it.
pub(super) fn tag_key(study: &Study, name: &str) -> Option<Symbol> {
    study.dataset.tag_keys().into_iter().find(|&key| folded(study.dataset.strings.get(key)) == name)
}

pub(super) fn tracks<'s, 'a>(study: &'s Study<'a>) -> Vec<Track<'s, 'a>> {
    let dataset = study.dataset;
    let varies = |&key: &Symbol| {
        let mut values = dataset.observations.iter().filter_map(|row| dataset.tags.value(row.tags, key));
        values.next().is_some_and(|first| values.any(|value| value != first))
    };
    let is_spanned =
        |key: &str| SPANNED.contains(&&*folded(key)) || (study.has.batch && settings::is(key, "batch"));
    // The values of these are never pooled, even in one group. A prompt set's token total may differ by chance.
    let is_setting =
        |key: &str| settings::makes_groups(key) && !is_spanned(key) && !settings::is(key, "prompt_set");
    let tags = dataset.tag_keys().into_iter();
    let apart = Vec::from_iter(tags.filter(|&key| is_setting(dataset.strings.get(key))).filter(varies));

    let mut tracks: Vec<Track> = Vec::new();
    let mut places: HashMap<Subject, usize> = HashMap::default();
    for config in &study.configs {
        let group = config.requests[0].group.map(|group| dataset.group_parts(group)).unwrap_or_default();
        for rows in split_on_tags(study, &config.requests, &apart) {
            let mut parts = Vec::from_iter(group.iter().filter(|part| !is_spanned(&part.key)).cloned());
            for &key in &apart {
                let value = dataset.tags.value(rows[0].tags, key);
                let part = value.map(|value| {
                    dataset.design().groups.part(dataset.strings.get(key), dataset.strings.get(value))
                });
                parts.extend(part.filter(|part| parts.iter().all(|known| known.shown != part.shown)));
            }
            let setting = (!parts.is_empty()).then(|| groups::name(&parts));
            let subject = Subject { config: config.name.to_owned(), setting };
            match places.get(&subject) {
                Some(&place) => tracks[place].rows.to_mut().extend_from_slice(&rows),
                None => {
                    places.insert(subject.clone(), tracks.len());
                    tracks.push(Track { subject, rows });
                }
            }
        }
    }
    for track in &mut tracks {
        if let Cow::Owned(rows) = &mut track.rows {
            rows.sort_by_key(|row| row.unit);
        }
    }
    tracks
}

fn split_on_tags<'s, 'a>(study: &Study, rows: &'s [Row<'a>], keys: &[Symbol]) -> Vec<Cow<'s, [Row<'a>]>> {
    let mut parts = vec![Cow::Borrowed(rows)];
    for &key in keys {
        let value = |row: &Row| Some(study.rank(study.dataset.tags.value(row.tags, key)));
        parts =
            parts.iter().flat_map(|rows| split_by(rows.iter(), value)).map(|it| Cow::Owned(it.1)).collect();
    }
    parts
}
