//! Sorts the rows into runs, by what their files state.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::draft::{Draft, Facts};
use super::privacy::Stated;
use super::run::{BATCH, CONFIG, DEPTH, DRAFTER, GROUP, Key, REPEAT, Run, Shows, Text};
use crate::dataset::plan::{By, Decided, Rule};
use crate::dataset::settings::FOUND;
use crate::dataset::{self, BLOCK_ROWS, Covers, Kind, Observation, Speculation, TagSet, Tags, Value};

pub(super) fn into_runs(facts: &Facts) -> Draft {
    let readings = facts.readings;
    let is_setting = HashSet::from_iter(
        readings.tags.keys().into_iter().filter(|&key| facts.privacy.is_setting(readings.strings.get(key))),
    );
    let mut settings = Tags::default();
    let settings_of =
        settings.intern_all(&readings.tags, |key, value| is_setting.contains(&key).then_some((key, value)));
    let named = facts
        .options
        .by
        .iter()
        .chain(&facts.options.group)
        .chain(&facts.options.along)
        .filter_map(|name| readings.key(name).ok());
    let named = Vec::from_iter(named);
    let identity = |row: &Observation, index: u32| Identity {
        stated: Stated::of(row),
        settings: settings_of[row.tags.index()],
        named: named.iter().map(|&key| readings.value(row, key)).collect(),
        own_line: (row.covers == Covers::Run).then_some(index),
    };
    let blocks = readings.observations.par_chunks(BLOCK_ROWS).enumerate();
    let parts =
        Vec::from_par_iter(blocks.map(|(block, rows)| parts(rows, (block * BLOCK_ROWS) as u32, identity)));
    let mut maker = Maker::new(facts);
    let (mut runs, mut places) = (Vec::<Run>::new(), HashMap::default());
    for Part { identity, rows, shows } in parts.into_iter().flatten() {
        let place = *places.entry(identity).or_insert_with_key(|identity| {
            runs.push(maker.run(
                &readings.observations[rows[0] as usize],
                &settings,
                identity.settings,
                &named,
            ));
            runs.len() - 1
        });
        runs[place].rows.extend(rows);
        runs[place].shows = runs[place].shows.max(shows);
    }
    Draft { runs, tentative: maker.tentative, ..Draft::default() }
}

/// What the rows of a run have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    stated: Stated,
    settings: TagSet,
    /// The values of the keys that the options name.
    named: Vec<Value>,
    /// A total is a run by itself.
    own_line: Option<u32>,
}

/// The rows that a run has in one block.
struct Part {
    identity: Identity,
    rows: Vec<u32>,
    shows: Shows,
}

/// In the order of their first rows. The block starts at the index `first`.
fn parts(block: &[Observation], first: u32, identity: impl Fn(&Observation, u32) -> Identity) -> Vec<Part> {
    let (mut parts, mut places, mut place) = (Vec::<Part>::new(), HashMap::default(), 0);
    for (row, index) in block.iter().zip(first..) {
        let identity = identity(row, index);
        if parts.get(place).is_none_or(|last| last.identity != identity) {
            place = *places.entry(identity).or_insert_with_key(|identity| {
                parts.push(Part { identity: identity.clone(), rows: Vec::new(), shows: shows(row) });
                parts.len() - 1
            });
        }
        parts[place].rows.push(index);
        parts[place].shows = parts[place].shows.max(shows(row));
    }
    parts
}

fn shows(row: &Observation) -> Shows {
    match row.speculation {
        Speculation::On => Shows::Drafts,
        Speculation::Silent => Shows::Silence,
        _ if row.drafted_nothing() => Shows::NoDrafts,
        _ if row.shows_acceptance() => Shows::Drafts,
        Speculation::Possible => Shows::Doubt,
        Speculation::Unstated => Shows::Nothing,
    }
}

struct Maker<'a> {
    facts: &'a Facts<'a>,
    /// Each text is held once, however many runs have it.
    texts: HashSet<Text>,
    /// The values that lie beside a file's results, by the id of their list. Only those that vary may be settings.
    found: HashMap<&'a str, Vec<&'a (String, String)>>,
    tentative: BTreeSet<Text>,
}

impl<'a> Maker<'a> {
    fn new(facts: &'a Facts<'a>) -> Self {
        let lists = || facts.readings.sources.iter().flat_map(|source| &source.found);
        let mut values: HashMap<&str, HashSet<&str>> = HashMap::default();
        for (key, value) in lists().flat_map(|(_, list)| list) {
            values.entry(key).or_default().insert(value);
        }
        let is_wanted = |key: &str| values[key].len() > 1 || facts.options.names(key);
        let varying =
            |list: &'a Vec<(String, String)>| list.iter().filter(|(key, _)| is_wanted(key)).collect();
        let found = lists().map(|(id, list)| (id.as_str(), varying(list))).collect();
        Self { facts, texts: HashSet::default(), found, tentative: BTreeSet::new() }
    }

    fn text(&mut self, text: &str) -> Text {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text = Text::from(text);
            self.texts.insert(text.clone());
            text
        })
    }

    /// A run with the settings of its first row, and no rows yet.
    fn run(&mut self, row: &Observation, tags: &Tags, own_tags: TagSet, named: &[dataset::Key]) -> Run {
        let Facts { readings, privacy, .. } = *self.facts;
        let labels = [(CONFIG, row.config), (DRAFTER, row.drafter), (GROUP, row.group), (REPEAT, row.run)];
        let mut stated = Vec::from_iter(
            labels
                .into_iter()
                .filter_map(|(key, label)| Some((key, self.text(readings.strings.get(label?))))),
        );
        stated.extend(row.depth.get().map(|depth| (DEPTH, self.text(&depth.to_string()))));
        stated.extend(row.batch.get().map(|batch| (BATCH, self.text(&batch.to_string()))));
        let pairs = tags
            .pairs(own_tags)
            .iter()
            .map(|&(key, value)| (readings.strings.get(key), readings.strings.get(value)));
        let (lists, mut pairs): (Vec<_>, Vec<_>) = pairs.partition(|(key, _)| *key == FOUND);
        let lists = lists.iter().flat_map(|(_, ids)| ids.split(' ')).filter_map(|id| self.found.get(id));
        for (key, value) in Vec::from_iter(lists.flatten().copied()) {
            if !privacy.columns.contains_key(key) {
                let key = self.text(key);
                self.tentative.insert(key);
            }
            pairs.extend(
                (readings.tag(row, key).is_none() && pairs.iter().all(|pair| pair.0 != key))
                    .then_some((&**key, &**value)),
            );
        }
        for (key, value) in pairs {
            stated
                .extend(privacy.shown(key, value).map(|value| (Key::Tag(self.text(key)), self.text(value))));
        }
        for &key in named {
            let (name, value) = (readings.key_name(key), readings.value(row, key));
            let text = readings.value_text(value);
            let shown = match (key, value) {
                (_, Value::Unknown) => None,
                (dataset::Key::Tag(_), _) => privacy.shown(name, &text),
                (_, Value::Label(label)) if name == "workload" => {
                    Some(privacy.workloads.get(&label).unwrap_or(&text).as_str())
                }
                _ => Some(&*text),
            };
            stated.extend(shown.map(|text| (Key::OfRows(self.text(name)), self.text(text))));
        }
        let mut settings = BTreeMap::from_iter(
            stated.into_iter().map(|(key, value)| (key, Decided { value, by: By::Stated })),
        );
        // A benchmark's results state a depth only by their counts.
        if row.speculation == Speculation::Silent && readings.source(row.source).kind == Kind::Benchmark {
            settings.insert(DEPTH, Decided::new(self.text("0"), By::Guessed(Rule::NoCounts)));
        }
        Run {
            file: row.source.0 as usize,
            rows: Vec::new(),
            covers: row.covers,
            shows: shows(row),
            settings,
            drafts: Decided::default(),
            stated_failures: readings.total(row, "failed_requests").map(|count| count as u64),
            logged: None,
        }
    }
}
