//! What the keys of an object mean, and whether they make it a measurement.

use std::cell::RefCell;

use foldhash::HashMap;

use super::stated::WARM_UP;
use crate::dataset::Skip;
use crate::dataset::settings::{Role, Setting};
use crate::dataset::words::has_word;
use crate::load::json::{Json, Object, count, outline};
use crate::load::schema::columns::{Columns, Rename};
use crate::load::schema::fields::{self, Alias, Field};
use crate::load::schema::rounds;
use crate::load::schema::words::says_baseline;

/// Objects that describe the measurements beside them.
pub(super) const DESCRIPTIONS: [&str; 9] =
    ["meta", "metadata", "config", "settings", "params", "args", "sampler", "request", "usage"];

/// Objects that hold the lengths or the times of the one measurement beside them.
pub(super) const OWN_DETAILS: [&str; 4] = ["usage", "timing", "timings", "latency"];

/// SGLang's count of rounds, which makes a measurement without a count of accepted tokens.
const SGLANG_ROUNDS: &str = "spec_verify_ct";

#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub alias: Option<Alias>,
    pub setting: Option<Setting>,
    pub is_renamed: bool,
    /// It numbers the rounds of a request.
    pub is_index: bool,
    pub says_baseline: bool,
    pub is_summary: bool,
    /// Why the counts under it are left out.
    pub left_out: Option<&'static Skip>,
}

fn left_out(key: &str) -> Option<&'static Skip> {
    const SNAPSHOT: &Skip = &Skip::Rule("it is a reading before or after; save the difference of the two");
    if has_word(key, "warmup warmups") || key.contains("warm_up") {
        return Some(const { &WARM_UP });
    }
    // `pre` and `post` alone may be two arms.
    let is_reading = has_word(key, "pre post") && has_word(key, "metrics counters snapshot scrape");
    (is_reading || has_word(key, "before after start end")).then_some(SNAPSHOT)
}

pub(super) fn is_summary(key: &str) -> bool {
    has_word(key, "summary total totals overall aggregate")
}

/// The counts in an object of a harness's own, as far as they can be read.
#[derive(Clone, Default)]
pub(super) struct Counts {
    /// The key that makes it a measurement.
    pub key: String,
    pub rounds: Option<u64>,
    pub drafted: Option<u64>,
    pub accepted: Option<u64>,
}

pub(super) struct Names<'a> {
    pub columns: &'a Columns,
    /// The file's name says that nothing was drafted, so a speed makes a measurement.
    expects_baseline: bool,
    /// A file repeats its keys on every row.
    known: RefCell<HashMap<String, Meaning>>,
}

pub(super) fn last_key(rename: &Rename) -> &str {
    rename.theirs.rsplit('.').next().unwrap_or_default()
}

/// A path to a count may start above the object that holds it.
pub(super) fn renamed_value<'a>(object: &Object<'a>, rename: &Rename) -> Json<'a> {
    let value = object.find(rename);
    if rename.field().is_some_and(Field::is_outcome) {
        value.or(|| object.get(last_key(rename)))
    } else {
        value
    }
}

impl<'a> Names<'a> {
    pub fn new(columns: &'a Columns, expects_baseline: bool) -> Self {
        Self { columns, expects_baseline, known: RefCell::default() }
    }

    pub fn meaning(&self, key: &str) -> Meaning {
        if let Some(&known) = self.known.borrow().get(key) {
            return known;
        }
        let meaning = Meaning {
            alias: self.columns.meaning(key),
            setting: Setting::find(key),
            is_renamed: self.columns.rename(key).is_some(),
            is_index: rounds::is_index(key),
            says_baseline: says_baseline(key),
            is_summary: is_summary(key),
            left_out: left_out(key),
        };
        self.known.borrow_mut().insert(key.to_owned(), meaning);
        meaning
    }

    pub fn renamed_outcomes(&self) -> impl Iterator<Item = (Field, &'a Rename)> {
        self.columns
            .renames()
            .iter()
            .filter_map(|it| Some((it.field().filter(|&field| field.is_outcome())?, it)))
    }

    /// Whether an object with this key may be a measurement.
    pub fn marks(&self, key: &str) -> bool {
        matches!(self.meaning(key).alias.map(|it| it.field), Some(Field::Accepted | Field::AcceptLengths))
            || key == SGLANG_ROUNDS
            || self.renamed_outcomes().any(|(_, rename)| last_key(rename) == key)
    }

    /// Each field that an object has a number or a list for, with its key. Those of `--column` come first.
    fn values<'o>(&self, object: &'o Object) -> Vec<(Field, &'o str, Json<'o>)>
    where
        'a: 'o,
    {
        let renamed =
            self.renamed_outcomes().map(|(field, it)| (field, last_key(it), renamed_value(object, it)));
        let known =
            object.entries().filter_map(|(key, value)| Some((self.meaning(key).alias?.field, key, value)));
        let is_list =
            |field: Field| field.is_outcome() && !matches!(field, Field::Rounds | Field::AcceptanceRate);
        let suits = |&(field, _, value): &(Field, &str, Json)| match is_list(field) {
            true => value.number().is_some() || (value.is_set() && !value.text().contains('{')),
            false => value.number().is_some(),
        };
        renamed.chain(known).filter(suits).collect()
    }

    pub fn is_speed(&self, key: &str) -> bool {
        let Meaning { alias, setting, .. } = self.meaning(key);
        alias.is_some_and(|it| fields::have_speed(&[it.field]))
            || setting.is_some_and(|it| ["output_throughput", "mean_tpot_ms"].contains(&it.name))
    }

    /// Whether rows with these keys could be measurements, if only by a ratio or a speed.
    pub fn suffice<'k>(&self, keys: impl Iterator<Item = &'k str> + Clone) -> bool {
        self.show_drafts(keys.clone()) || (self.expects_baseline && { keys }.any(|key| self.is_speed(key)))
    }

    /// The same without a baseline's, whose speed may be a mean over the rows beside it.
    pub fn show_drafts<'k>(&self, keys: impl Iterator<Item = &'k str>) -> bool {
        self.columns.are_enough(&Vec::from_iter(keys.filter_map(|key| Some(self.meaning(key).alias?.field))))
    }

    /// Whether an object under this key describes the one around it, and is no result of its own.
    pub fn describes(&self, key: &str, object: &Object) -> bool {
        let holds_times = OWN_DETAILS.contains(&key);
        let is_result = |key: &str| {
            let Meaning { alias, setting, .. } = self.meaning(key);
            (!holds_times && self.is_speed(key))
                || alias.is_some_and(|it| it.field.is_outcome())
                || setting.is_some_and(|it| it.role == Role::Outcome)
        };
        DESCRIPTIONS.contains(&key)
            || !(object.is_collection()
                || has_word(key, "warmup before after")
                || outline(object.text()).iter().any(|it| is_result(it.1)))
    }

    /// `None` for an object that does not count its accepted tokens.
    pub fn counts(&self, object: &Object) -> Option<Counts> {
        let values = self.values(object);
        let fields = Vec::from_iter(values.iter().map(|it| it.0));
        let find = |field| values.iter().find(|it| it.0 == field);
        let is_vouched_for =
            |key| key == SGLANG_ROUNDS || self.renamed_outcomes().any(|it| last_key(it.1) == key);
        // A list has an item for each round, and so has a trace.
        let counts_rounds = find(Field::Accepted)
            .is_some_and(|it| it.2.is_nested() || object.keys().any(|key| self.meaning(key).is_index));
        let has_weight = || fields::suffice(&fields) || find(Field::Rounds).is_some();
        if !(counts_rounds
            || fields::are_counts(&fields)
            || (values.iter().any(|it| is_vouched_for(it.1)) && has_weight()))
        {
            return None;
        }
        use Field::*;
        let key = [Accepted, AcceptLengths, TokensPerRound, PerPosition, AcceptanceRate, Rounds]
            .into_iter()
            .find_map(find)?
            .1;
        let whole = |field| find(field).and_then(|it| count(it.2.number()?, it.1).ok());
        Some(Counts {
            key: key.to_owned(),
            rounds: whole(Rounds),
            drafted: whole(Drafted),
            accepted: whole(Accepted),
        })
    }
}
