//! Counters saved as JSON: series as keys, a list of series and values, or three plain totals.

use super::scrape::{Scrape, is_wanted};
use crate::load::formats::common::counters::{ACCEPTED, DRAFTED, ROUNDS};
use crate::load::json::{Json, Object};
use crate::load::schema::marks::{Side, sides};
use crate::sorting::ShortList;

const TOTALS: [(&str, &str); 3] =
    [("draft_batches", ROUNDS), ("draft_tokens", DRAFTED), ("accepted_tokens", ACCEPTED)];

type Series = Vec<(String, f64)>;

/// The counters of a document that holds one set of them, or a set before and a set after.
pub(super) struct Saved {
    before: Option<Series>,
    after: Series,
    /// The keys that lead to the counters.
    pub place: String,
}

impl Saved {
    pub fn find(document: Json) -> Option<Self> {
        let mut found = Vec::new();
        search(document, &mut Vec::new(), &mut found);
        let side_of = |place: &str| sides(place).first().map(|it| it.0);
        found.order_by_key(|(place, _)| side_of(place));
        let order: Vec<_> = found.iter().map(|(place, _)| side_of(place)).collect();
        let (place, after) = found.pop().or_else(|| Some((String::new(), totals(&document.object()?)?)))?;
        let before = found.pop().map(|it| it.1);
        (before.is_none() || order == [Some(Side::Before), Some(Side::After)]).then_some(Self {
            before,
            after,
            place,
        })
    }

    pub fn scrapes(&self) -> Result<(Option<Scrape>, Scrape), String> {
        let scrape = |series: &Series| {
            let mut scrape = Scrape::default();
            series.iter().try_for_each(|(name, value)| scrape.insert(name, *value)).map(|()| scrape)
        };
        Ok((self.before.as_ref().map(scrape).transpose()?, scrape(&self.after)?))
    }
}

fn totals(record: &Object) -> Option<Series> {
    TOTALS.iter().map(|&(key, name)| Some((name.into(), record.get(key).number()?))).collect()
}

/// Lists of other things are not entered: counters in them belong to requests or cells.
fn search(value: Json, keys: &mut Vec<String>, found: &mut Vec<(String, Series)>) {
    let record = value.object().unwrap_or_default();
    let series: Series = match value.items() {
        Some(items) => items.into_iter().filter_map(listed).collect(),
        None => record.entries().map(|(key, it)| (key.into(), it.number().unwrap_or(f64::NAN))).collect(),
    };
    if series.iter().any(|(series, _)| is_wanted(series.split('{').next().unwrap_or_default().trim())) {
        found.push((keys.join("."), series));
    }
    for (key, inner) in record.entries() {
        if keys.len() < crate::limits::NESTING {
            keys.push(key.into());
            search(inner, keys, found);
            keys.pop();
        }
    }
}

fn listed(item: Json) -> Option<(String, f64)> {
    let record = item.object()?;
    let mut series = record.get("series").or(|| record.get("name")).label()?.into_owned();
    if let Some(labels) = record.get("labels").object() {
        let pair = |(key, value): (&str, Json)| format!("{key}={:?}", value.label().unwrap_or_default());
        series = format!("{series}{{{}}}", labels.entries().map(pair).collect::<Vec<_>>().join(","));
    }
    Some((series, record.get("value").number().unwrap_or(f64::NAN)))
}
