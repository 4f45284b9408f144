//! Follows a config's name across the groups that differ only in time, batch size, cache state or budget.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::Serialize;

use crate::dataset::Symbol;
use crate::dataset::words::{folded, quoted};
use crate::model::row::{Row, split_by};
use crate::model::study::{Config, Study};

/// Tags, folded, whose values are never pooled, even in one group.
const KEPT_APART: [&str; 9] = [
    "model",
    "modelid",
    "targetmodel",
    "target",
    "concurrency",
    "maxconcurrency",
    "requestrate",
    "temperature",
    "topp",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Subject {
    pub config: String,
    /// What is left of the group, such as the target model. `None` when nothing is.
    pub setting: Option<String>,
}

impl Subject {
    pub fn quoted(&self) -> String {
        let setting = self.setting.as_ref().map(|setting| format!(" in {}", quoted(setting)));
        quoted(&self.config) + &setting.unwrap_or_default()
    }

    pub fn plain(&self) -> String {
        self.setting.as_ref().map_or(self.config.clone(), |setting| format!("{} ({setting})", self.config))
    }
}

pub(super) struct Track<'s, 'a> {
    pub subject: Subject,
    /// Sorted by unit.
    pub rows: Cow<'s, [Row<'a>]>,
}

/// The tag of this folded name, if some row has it.
pub(super) fn tag_key(study: &Study, name: &str) -> Option<Symbol> {
    let keys = study.dataset.tag_keys().into_iter();
    keys.filter(|&key| folded(study.dataset.strings.get(key)) == name)
        .min_by_key(|&key| study.rank(Some(key)))
}

pub(super) fn tracks<'s, 'a>(study: &'s Study<'a>) -> Vec<Track<'s, 'a>> {
    let dataset = study.dataset;
    let varies = |&key: &Symbol| {
        let mut values = dataset.observations.iter().filter_map(|row| dataset.tags.value(row.tags, key));
        values.next().is_some_and(|first| values.any(|value| value != first))
    };
    let apart: Vec<_> = KEPT_APART.iter().filter_map(|name| tag_key(study, name)).filter(varies).collect();
    let spanned: Vec<_> = ["window", "cachestate"].iter().filter_map(|name| tag_key(study, name)).collect();

    let mut tracks: Vec<Track> = Vec::new();
    let mut places: HashMap<Subject, usize> = HashMap::default();
    for config in &study.configs {
        let of_group = lasting_parts(study, config, &spanned);
        for rows in split_on_tags(study, &config.requests, &apart) {
            let mut parts = of_group.clone();
            for &key in &apart {
                let Some(value) = dataset.tags.value(rows[0].tags, key) else { continue };
                let [key, value] = [key, value].map(|it| dataset.strings.get(it));
                let named = format!("{key} {value}");
                if !parts.iter().any(|part| *part == named || part == value) {
                    parts.push(if value.parse::<f64>().is_ok() { named } else { value.to_owned() });
                }
            }
            let setting = (!parts.is_empty()).then(|| parts.join(" / "));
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
        parts = parts.iter().flat_map(|rows| split_by(rows, value)).map(|it| Cow::Owned(it.1)).collect();
    }
    parts
}

/// The parts of a group's name that no breakdown spans. Going by the name also serves an export, whose
/// groups are stated.
fn lasting_parts(study: &Study, config: &Config, spanned_tags: &[Symbol]) -> Vec<String> {
    let (dataset, row) = (study.dataset, &config.requests[0]);
    let label = |value: Option<Symbol>| value.map(|it| dataset.strings.get(it).to_owned());
    let tags =
        spanned_tags.iter().map(|&key| (dataset.strings.get(key), label(dataset.tags.value(row.tags, key))));
    let columns = [
        ("date", label(row.date)),
        ("run", label(row.run)),
        ("batch", row.batch.map(|it| it.to_string())),
        ("max_tokens", row.max_tokens.map(|it| it.to_string())),
    ];
    let mut spanned = Vec::new();
    for (key, value) in tags.chain(columns) {
        spanned.push(format!("{key} {}", value.as_deref().unwrap_or("unknown")));
        // A bare number in a stated group's name may be anything.
        spanned.extend(value.filter(|value| value.parse::<f64>().is_err()));
    }
    let parts = config.group.into_iter().flat_map(|group| group.split(" / "));
    parts.map(str::to_owned).filter(|part| !spanned.contains(part)).collect()
}
