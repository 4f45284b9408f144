//! Keeps the rows that meet `--where`. Groups are chosen first, so that a filter never merges them.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::files::File;
use super::run::{self, Run};
use crate::dataset::groups::{Groups, JOINT};
use crate::dataset::requests::{self, Joined};
use crate::dataset::settings::{UNFILTERED, WHOLE_RUN};
use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::dataset::{
    Covers, Finding, Key, Observation, Owner, Readings, Symbol, Value, flag, natural_order,
};
use crate::error::Error;
use crate::load::options::LoadOptions;
use crate::load::schema::condition::{Condition, Held, Wanted};
use crate::sorting::ShortList;

/// The config that each row has in the report. Until it is filtered, it has the name that the files gave.
pub(super) struct Arms {
    pub rows: Vec<Symbol>,
    pub failed: Vec<Symbol>,
}

pub(super) fn select(
    readings: &mut Readings,
    arms: Arms,
    groups: &Groups,
    files: &[File],
    options: &LoadOptions,
) -> Result<(), Error> {
    let is_split = options.selects() && readings.any(|row| row.segment.is_some());
    let joined = if is_split { requests::join(&readings.observations) } else { vec![] };
    let mut kept =
        Kept { rows: vec![true; readings.observations.len()], failed: vec![true; readings.failed.len()] };
    for (block, source) in options.sources.iter().enumerate() {
        let is_listed =
            |file: usize| files[file].found.listing.as_ref().is_some_and(|listing| listing.block == block);
        for text in &source.conditions {
            let applies = |row: &Observation| {
                is_listed(row.source.0 as usize) && !readings.source(row.source).tested.contains(text)
            };
            if readings.observations.iter().any(applies) {
                let narrowed = kept.narrow(readings, text, groups, &joined, applies);
                narrowed.map_err(|cause| source.fault(&format!("`where` {}: {cause}", quoted(text))))?;
            }
        }
    }
    let before = kept.count();
    for text in &options.conditions {
        kept.narrow(readings, text, groups, &joined, |_| true)
            .map_err(|cause| options.fault("where", text, &cause))?;
    }
    if let removed @ 1.. = before - kept.count() {
        let flags =
            listed(options.conditions.iter().map(|text| quoted(&format!("--where {text}"))), usize::MAX);
        let message =
            format!("{flags} left out {} of {}.", counted(removed, "row"), thousands(before as u64));
        readings.findings.push(Finding::new("filtered", removed as u64, message));
    }
    for [reasoning, answer] in joined.iter().map(|request| request.parts) {
        let place = |index: usize| (kept.rows[index], arms.rows[index], readings.observations[index].group);
        if place(reasoning) != place(answer) {
            readings.add_flag(answer, flag::CONTINUED);
        }
    }
    readings.observations.par_iter_mut().zip(arms.rows).for_each(|(row, arm)| row.config = Some(arm));
    readings.failed.iter_mut().zip(arms.failed).for_each(|(row, arm)| row.config = Some(arm));
    if kept.rows.contains(&false) || kept.failed.contains(&false) {
        kept.remove_others(readings);
    }
    Ok(())
}

/// False where a run's own settings show that no row of it will be kept.
pub(super) fn may_keep(options: &LoadOptions, run: &Run) -> bool {
    options.conditions.iter().flat_map(|text| Condition::parse(text)).all(|condition| {
        let value = run.get(&run::Key::named(&condition.key));
        value.is_none_or(|text| condition.passes(Held { text: Some(text), number: text.parse().ok() }))
    })
}

struct Kept {
    rows: Vec<bool>,
    failed: Vec<bool>,
}

impl Kept {
    fn count(&self) -> usize {
        self.rows.iter().filter(|&&kept| kept).count()
    }

    /// Applies one condition to some of the rows.
    fn narrow(
        &mut self,
        readings: &Readings,
        text: &str,
        groups: &Groups,
        joined: &[Joined],
        applies: impl Fn(&Observation) -> bool,
    ) -> Result<(), String> {
        let test = Test::new(readings, text, groups)?;
        let mut passes =
            Vec::from_iter(readings.observations.iter().map(|row| !applies(row) || test.passes(row)));
        // Only a condition on the segment may cut a request in two.
        let keeps_whole = !["segment", "group"].contains(&readings.key_name(test.key));
        for request in joined.iter().filter(|request| keeps_whole && applies(&request.whole)) {
            request.parts.iter().for_each(|&part| passes[part] = test.passes(&request.whole));
        }
        self.rows.iter_mut().zip(passes).for_each(|(kept, passes)| *kept &= passes);
        // A failed request has no counts or times to test, and must not vanish for that.
        let fails =
            |row| applies(row) && readings.value(row, test.key) != Value::Unknown && !test.passes(row);
        self.failed.iter_mut().zip(&readings.failed).for_each(|(kept, row)| *kept &= !fails(row));
        if !readings.observations.iter().zip(&self.rows).any(|(row, &kept)| kept && applies(row)) {
            return Err(format!("no observation is left; {}", test.choices()));
        }
        test.unmatched()
            .map_or(Ok(()), |value| Err(format!("no row has {}; {}", quoted(value), test.choices())))
    }

    fn remove_others(self, readings: &mut Readings) {
        let rows = || readings.observations.iter().zip(&self.rows);
        let run = |row: &Observation| (row.source, Owner::of(row), row.run, row.batch.get(), row.totals);
        let cut = HashSet::from_iter(
            rows().filter(|(row, kept)| !**kept && row.covers <= Covers::Batch).map(|(row, _)| run(row)),
        );
        let owners = |wanted| {
            HashSet::from_iter(
                rows().filter(|(_, kept)| **kept == wanted).map(|(row, _)| (row.source, Owner::of(row))),
            )
        };
        let gone = &owners(false) - &owners(true);
        let (mut rows, mut failed) = (self.rows.into_iter(), self.failed.into_iter());
        readings.observations.retain(|_| rows.next() == Some(true));
        readings
            .failed
            .retain(|row| failed.next() == Some(true) && !gone.contains(&(row.source, Owner::of(row))));
        // What is left of a run's requests cannot be set against the whole run's time or energy.
        let Readings { observations, totals, strings, .. } = readings;
        let (stated, mut renamed) = (std::mem::take(totals), HashMap::default());
        for row in observations {
            let is_cut = cut.contains(&run(row));
            row.totals = *renamed.entry((row.totals, is_cut)).or_insert_with(|| {
                let mut pairs = stated.pairs(row.totals).to_vec();
                for (key, _) in pairs.iter_mut().filter(|_| is_cut) {
                    if let Some(name) = WHOLE_RUN.into_iter().find(|&name| name == strings.get(*key)) {
                        *key = strings.intern(&format!("{UNFILTERED}{name}"));
                    }
                }
                totals.intern(&pairs)
            });
        }
    }
}

/// A condition with its key found.
struct Test<'r> {
    readings: &'r Readings,
    condition: Condition,
    key: Key,
}

impl<'r> Test<'r> {
    fn new(readings: &'r Readings, text: &str, groups: &Groups) -> Result<Self, String> {
        let mut condition = Condition::parse(text)?;
        let key = readings.key(&condition.key)?;
        let value = &condition.wanted[0].text;
        if readings.key_name(key) == "date" && value.contains(':') {
            return Err("only the day of a time stamp is kept; give a day, as in `date>=2026-10-01`".into());
        }
        let is_numeric = |row: &Observation| matches!(readings.value(row, key), Value::Number(_));
        if condition.wanted.iter().all(|wanted| wanted.number.is_none()) && readings.any(is_numeric) {
            return Err(format!(
                "{} holds numbers, and {} is not one",
                quoted(&condition.key),
                quoted(value)
            ));
        }
        for wanted in condition.wanted.iter_mut().filter(|_| readings.key_name(key) == "group") {
            wanted.text = groups.called(&wanted.text).unwrap_or(&wanted.text).to_owned();
        }
        if readings.key_name(key) == "config"
            && let Some(wanted) = groups_of_configs(readings, &condition)
        {
            condition.wanted = wanted;
            return Ok(Self { readings, condition, key: readings.key("group")? });
        }
        Ok(Self { readings, condition, key })
    }

    fn held(&self, row: &Observation) -> Held<'r> {
        let value = self.readings.value(row, self.key);
        let text = match value {
            Value::Label(symbol) => Some(self.readings.strings.get(symbol)),
            Value::Word(word) => Some(word),
            Value::Number(_) | Value::Unknown => None,
        };
        Held { text, number: self.readings.value_number(value) }
    }

    fn passes(&self, row: &Observation) -> bool {
        self.condition.passes(self.held(row))
    }

    /// A value in a list that no row has, which is most likely mistyped.
    fn unmatched(&self) -> Option<&str> {
        let is_found = |wanted| {
            self.readings.observations.iter().any(|row| self.condition.compares(self.held(row), wanted))
        };
        let (whole, parts) = self.condition.wanted.split_first()?;
        let missing = parts.iter().find(|part| parts.len() > 1 && !is_found(part))?;
        (!is_found(whole)).then_some(&missing.text)
    }

    /// What the key holds, for a condition that no row meets.
    fn choices(&self) -> String {
        let (readings, key) = (self.readings, self.key);
        let values =
            readings.distinct(|row| readings.value(row, key)).into_iter().filter(|&it| it != Value::Unknown);
        let mut values = Vec::from_iter(values.map(|value| readings.value_text(value)));
        values.order_by(|a, b| natural_order(a, b));
        let name = quoted(readings.key_name(key));
        match &values[..] {
            [first, .., last] if values.len() > 12 => {
                format!("{name} runs from {} to {}", quoted(first), quoted(last))
            }
            _ => format!("{name} holds {}", listed(values.iter().map(|value| quoted(value)), 12)),
        }
    }
}

/// Where `compare` made its inputs the configs, each config within them is a part of some groups' names. These are
/// those groups, if a condition on `config` names such configs alone.
fn groups_of_configs(readings: &Readings, condition: &Condition) -> Option<Vec<Wanted>> {
    let names = |key: &str| {
        let key = readings.key(key).ok()?;
        let values = readings.distinct(|row| readings.value(row, key));
        Some(Vec::from_iter(values.into_iter().map(|value| readings.value_text(value).to_string())))
    };
    let (configs, groups) = (names("config")?, names("group")?);
    let mut found = vec![condition.wanted.first()?.clone()];
    for config in &condition.wanted[1..] {
        let as_path = |name: &str| format!("/{}/", name.replace(JOINT, "/"));
        let own = Vec::from_iter(groups.iter().filter(|it| as_path(it).contains(&as_path(&config.text))));
        if own.is_empty() || configs.contains(&config.text) {
            return None;
        }
        found.extend(own.into_iter().map(|group| Wanted { text: group.clone(), number: None }));
    }
    (found.len() > 1).then_some(found)
}
