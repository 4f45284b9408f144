//! Checks the `[[source]]` blocks of a campaign file, so that each mistake has its line.

use toml::{Spanned, Value};

use super::CampaignFile;
use super::keys::{Name, Source};
use crate::dataset::settings::{Setting, is_known, is_total};
use crate::dataset::words::{folded, quoted};
use crate::error::Error;
use crate::load::schema::columns::TAG_PREFIX;
use crate::load::schema::condition::Condition;
use crate::load::schema::fields::{Alias, FIELDS};
use crate::load::{Description, Pattern, reader_named};

/// A name that is this like one of our columns is more likely mistyped than a setting.
const MISTYPED: f64 = 0.9;

impl CampaignFile {
    pub(super) fn description(&self, block: &Spanned<Source>) -> Result<Description, Error> {
        let (start, source) = (block.span().start, block.get_ref());
        let at = |name: &Name, cause: &str| self.fault(name.span().start, cause);
        if source.files.0.is_empty() {
            return Err(self.fault(start, "the block names no files; add `files = \"results/*.json\"`"));
        }
        for pattern in source
            .files
            .0
            .iter()
            .filter(|it| it.get_ref().contains('{') && !self.folder().join(it.get_ref()).exists())
        {
            Pattern::new(pattern.get_ref())
                .map_err(|cause| at(pattern, &format!("{}: {cause}", quoted(pattern.get_ref()))))?;
        }
        for condition in &source.conditions.0 {
            Condition::parse(condition.get_ref())
                .map_err(|cause| at(condition, &format!("{}: {cause}", quoted(condition.get_ref()))))?;
        }
        if let Some(table) = source.table.as_ref().filter(|table| *table.get_ref() == 0) {
            return Err(self.fault(table.span().start, "`table` counts from 1"));
        }
        let column = |(ours, theirs): (&Name, &String)| {
            let prefix = if self.is_setting(ours)? { TAG_PREFIX } else { "" };
            Ok((format!("{prefix}{ours}"), theirs.trim().to_owned()))
        };
        let constant = |(name, value): (&Name, &Value)| {
            self.is_setting(name)?;
            let text = match value {
                Value::String(text) if !text.trim().is_empty() => text.clone(),
                Value::Integer(number) => number.to_string(),
                Value::Float(number) => number.to_string(),
                Value::Boolean(truth) => truth.to_string(),
                Value::Datetime(date) => date.to_string(),
                _ => {
                    return Err(at(
                        name,
                        &format!("{} must be set to a word or a number", quoted(name.get_ref())),
                    ));
                }
            };
            Ok((name.to_string(), text))
        };
        let format = |name: &Name| reader_named(name.get_ref()).map_err(|cause| at(name, &cause));
        Ok(Description {
            place: self.place(start),
            format: source.format.as_ref().map(format).transpose()?,
            rows: source.rows.clone(),
            table: source.table.as_ref().map(|table| *table.get_ref()),
            transpose: source.transpose,
            columns: source.columns.iter().map(column).collect::<Result<_, Error>>()?,
            set: source.set.iter().map(constant).collect::<Result<_, Error>>()?,
            conditions: source.conditions.0.iter().map(Name::to_string).collect(),
        })
    }

    /// Whether a name is that of a setting or a total, and does not say so yet.
    fn is_setting(&self, name: &Name) -> Result<bool, Error> {
        let text = name.get_ref();
        if text.starts_with(TAG_PREFIX) || Alias::find(text).is_some() {
            return Ok(false);
        }
        let likeness = |ours: &&str| strsim::jaro_winkler(&folded(text), &folded(ours));
        let nearest =
            FIELDS.map(|field| field.name()).into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        match nearest.filter(|ours| likeness(ours) > MISTYPED) {
            Some(ours) if Setting::find(text).is_none() && !is_total(text) && !is_known(text) => {
                let [name_shown, ours, tag] =
                    [text.as_str(), ours, &format!("\"{TAG_PREFIX}{text}\"")].map(quoted);
                let cause = format!(
                    "there is no column {name_shown}; did you mean {ours}? For a setting of that name, write {tag}"
                );
                Err(self.fault(name.span().start, &cause))
            }
            _ => Ok(true),
        }
    }
}
