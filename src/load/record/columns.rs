//! `--column` for the JSON formats: a field is taken from a key of the record, over the format's own.

use std::borrow::Cow;

use super::{Record, Skip, count, iso_date, unix_date};
use crate::dataset::words::{folded, quoted};
use crate::dataset::{Dataset, Observation, Source, Symbol};
use crate::load::streams::{digest, identity};

/// A longer prompt label, or one with spaces, is taken for the prompt's text and hashed.
const LONGEST_ID: usize = 80;

/// How the values of a batch's requests become one.
#[derive(Clone, Copy)]
enum Merge {
    Agree,
    Mean,
    Sum,
}

type Setter = fn(&mut Observation, f64, &str) -> Result<(), Skip>;

#[derive(Clone, Copy)]
enum Field {
    Label(fn(&mut Observation) -> &mut Option<Symbol>),
    Prompt,
    Date,
    Number(Merge, Setter),
}

fn field(name: &str) -> Option<Field> {
    macro_rules! counts {
        ($merge:ident, $($place:tt)+) => {
            Field::Number(Merge::$merge, |row, number, key| {
                row.$($place)+ = Some(count(number, key)?);
                Ok(())
            })
        };
    }
    macro_rules! measures {
        ($merge:ident, $($place:tt)+) => {
            Field::Number(Merge::$merge, |row, number, _| {
                row.$($place)+ = Some(number as _);
                Ok(())
            })
        };
    }
    Some(match folded(name).as_str() {
        "config" => Field::Label(|row| &mut row.config),
        "drafter" => Field::Label(|row| &mut row.drafter),
        "group" => Field::Label(|row| &mut row.group),
        "workload" => Field::Label(|row| &mut row.workload),
        "run" => Field::Label(|row| &mut row.run),
        "prompt" => Field::Prompt,
        "date" => Field::Date,
        "depth" => measures!(Agree, depth),
        "rounds" => counts!(Sum, rounds),
        "drafted" => counts!(Sum, drafted),
        "accepted" => counts!(Sum, accepted),
        "verified" => counts!(Sum, details_mut().verified),
        "prompttokens" => counts!(Mean, prompt_tokens),
        "cachedtokens" => counts!(Mean, details_mut().cached_tokens),
        "outputtokens" => counts!(Sum, output_tokens),
        "reasoningtokens" => counts!(Sum, details_mut().reasoning_tokens),
        "maxtokens" => counts!(Agree, max_tokens),
        "batch" => counts!(Agree, batch),
        "events" => counts!(Sum, details_mut().events),
        "decodes" => measures!(Sum, decode_s),
        "ttfts" => measures!(Agree, details_mut().ttft_s),
        "e2es" => measures!(Agree, details_mut().e2e_s),
        "roundms" => measures!(Agree, details_mut().round_ms),
        _ => return None,
    })
}

pub(in crate::load) struct Columns<'a>(Vec<(&'a str, &'a str, Option<Field>)>);

/// One record's value for each mapped column.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::load) struct Picked(Box<[Option<Box<str>>]>);

impl<'a> Columns<'a> {
    pub fn new(pairs: &'a [(String, String)]) -> Self {
        Self(pairs.iter().map(|(ours, theirs)| (ours.as_str(), theirs.as_str(), field(ours))).collect())
    }

    /// Takes each value from the first of `records` that has its key.
    pub fn pick(&self, records: &[&Record], source: &mut Source) -> Picked {
        let value = |&(ours, theirs, field): &(&str, &str, Option<Field>)| {
            let text = records.iter().find_map(|record| record.get(theirs).label())?;
            let outcome =
                if field.is_some() { "is read from" } else { "cannot, in this format, be read from" };
            source.note(&format!("{} {outcome} {}", quoted(ours), quoted(theirs)));
            let is_prose = text.len() > LONGEST_ID || text.contains(char::is_whitespace);
            Some(if matches!(field?, Field::Prompt) && is_prose {
                digest(&[&text]).into()
            } else {
                text.into()
            })
        };
        Picked(self.0.iter().map(value).collect())
    }

    /// Fills what a batch's own record lacks from its requests, where they all have it.
    pub fn merge(&self, batch: &Picked, requests: &[&Picked]) -> Picked {
        let value = |index: usize| {
            let texts = requests.iter().map(|picked| picked.0[index].as_deref());
            let texts: Vec<&str> = texts.collect::<Option<_>>()?;
            let sum = || texts.iter().map(|text| text.parse::<f64>().ok()).sum::<Option<f64>>();
            let first = *texts.first()?;
            Some(match self.0[index].2? {
                _ if texts.len() == 1 => first.into(),
                Field::Prompt => identity(texts).into(),
                Field::Number(Merge::Sum, _) => sum()?.to_string().into(),
                Field::Number(Merge::Mean, _) => (sum()? / texts.len() as f64).round().to_string().into(),
                _ => texts.iter().all(|&text| text == first).then(|| first.into())?,
            })
        };
        Picked(batch.0.iter().enumerate().map(|(index, own)| own.clone().or_else(|| value(index))).collect())
    }

    pub fn apply(&self, picked: &Picked, row: &mut Observation, dataset: &mut Dataset) -> Result<(), Skip> {
        for (&(_, theirs, field), text) in self.0.iter().zip(&picked.0) {
            let (Some(field), Some(text)) = (field, text.as_deref()) else { continue };
            let not =
                |kind| Skip::Bad(format!("{} is not a {kind}; check `--column`", quoted(theirs)).into());
            match field {
                Field::Label(place) => *place(row) = dataset.label(text),
                Field::Prompt => row.prompt = dataset.label(text),
                Field::Date => {
                    let from_seconds = || unix_date(text.parse().ok()?).map(Cow::from);
                    let date = iso_date(text).map(Cow::from).or_else(from_seconds);
                    row.date = dataset.label(&date.ok_or_else(|| not("date"))?);
                }
                Field::Number(_, set) => {
                    let number: f64 = text.parse().map_err(|_| not("number"))?;
                    if number.is_finite() {
                        set(row, number, theirs)?;
                    }
                }
            }
        }
        Ok(())
    }
}
