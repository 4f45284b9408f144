//! What the user says of each file: with `--path`, and with the patterns and `set` of a `[[source]]`.

use super::draft::{Decision, Draft, Facts, FileRuns};
use super::files::File;
use super::run::{DEPTH, Key, Shows, Text};
use crate::dataset::plan::By;
use crate::dataset::words::{listed, quoted};
use crate::dataset::{Finding, Observation, Readings, Strings};
use crate::error::Error;
use crate::load::options::LoadOptions;
use crate::load::schema::derive::StandIns;
use crate::load::schema::fields::{Alias, Field};
use crate::load::schema::number::Marks;
use crate::load::schema::values::{Reader, Value};

/// A value as a run holds it, so that `08` and `8` are one batch size. `None` if it does not suit its field.
pub(super) fn spelt(key: &Key, name: &str, text: &str) -> Option<Text> {
    let (&Key::Field(field), Some(alias)) = (key, Alias::find(name)) else { return Some(text.trim().into()) };
    if field.is_label() || field == Field::Flags {
        return Some(text.trim().into());
    }
    let (mut row, mut given) = (Observation::default(), StandIns::default());
    // A path may say `8k` for a length.
    let number =
        crate::load::schema::condition::number(text).filter(|_| text.ends_with('k')).map(|it| it.to_string());
    Reader::new(alias, Marks::POINT).set(number.as_deref().unwrap_or(text), &mut row, &mut given).ok()?;
    Some(Value::of(&row, field, &Strings::default()).map_or(text.into(), |value| value.to_string().into()))
}

/// `{dataset}` gives a workload, and `group` or `where` may go on calling it `dataset`.
pub(super) fn add_aliases(files: &[File], options: &LoadOptions, readings: &mut Readings) {
    let in_paths = files.iter().flat_map(|file| &file.fitted).flat_map(|fitted| &fitted.settings);
    for (name, _) in in_paths.chain(options.sources.iter().flat_map(|source| &source.set)) {
        if let Key::Field(field) = Key::named(name) {
            readings.add_alias(name, field.name());
        }
    }
}

pub(super) fn settings(facts: &Facts, draft: &Draft) -> Result<Vec<Decision>, Error> {
    let (mut decisions, mut unmatched) = (Vec::new(), Vec::new());
    for runs in draft.by_file() {
        let file = &facts.files[runs.file];
        let set = facts.options.description(&file.found).map_or(&[][..], |source| &source.set);
        let fitted = file.fitted.as_ref().map_or(&[][..], |fitted| &fitted.settings);
        unmatched.extend(file.fitted.is_none().then(|| facts.shown(runs.file)));
        for (name, text) in fitted {
            decisions.extend(give(facts, runs, name, text, true)?);
        }
        for (name, text) in set {
            decisions.extend(give(facts, runs, name, text, false)?);
        }
    }
    let Some(pattern) = facts.options.path.as_ref().filter(|_| !unmatched.is_empty()) else {
        return Ok(decisions);
    };
    let (count, files) = (unmatched.len(), listed(unmatched, 3));
    if count == draft.by_file().count() {
        return Err(facts.options.fault(
            "path",
            pattern,
            &format!("it fits the end of no file's path, such as {files}"),
        ));
    }
    let flag = quoted(&format!("--path {pattern}"));
    let message = format!("{flag} does not fit {files}, whose settings are taken from the files alone.");
    decisions.push(Decision::Finding(Finding::new("unmatched_path", count as u64, message)));
    Ok(decisions)
}

fn give(
    facts: &Facts,
    runs: FileRuns,
    name: &str,
    text: &str,
    is_from_path: bool,
) -> Result<Vec<Decision>, Error> {
    let (readings, shown) = (facts.readings, facts.shown(runs.file));
    let fault = |cause: String| {
        facts.options.file_fault(&facts.files[runs.file].found, &format!("in {shown}, {cause}"))
    };
    let key = match Key::named(name) {
        // A length in a path names a rung, where the rows have lengths of their own.
        Key::Field(field) if is_from_path && !field.is_shared() => {
            let is_stated = |row| Value::of(row, field, &readings.strings).is_some();
            let has_own = runs.runs.iter().any(|run| is_stated(run.first(readings)));
            if has_own { Key::tag(name) } else { Key::Field(field) }
        }
        key => key,
    };
    let value = spelt(&key, name, text)
        .ok_or_else(|| fault(format!("{} is no value for `{}`", quoted(text), key.name())))?;
    if key == DEPTH && &*value == "0" && runs.runs.iter().any(|run| run.shows == Shows::Drafts) {
        return Err(fault("`depth` is 0, but its rows have drafts".into()));
    }
    // A baseline may lie in a folder that is named for a depth.
    let is_exempt = |shows| key == DEPTH && is_from_path && shows == Shows::NoDrafts && &*value != "0";
    let given = runs.each().filter(|(_, run)| !is_exempt(run.shows));
    Ok(given.map(|(run, _)| Decision::replace(run, key.clone(), value.clone(), By::Given)).collect())
}
