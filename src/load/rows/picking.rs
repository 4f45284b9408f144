//! Finds the cells that `--column` names, in a format that fills in its rows itself. They are read as a table's are.

use std::borrow::Cow;

use super::builder::Builder;
use super::raw::{RawRow, Sample};
use crate::dataset::words::quoted;
use crate::dataset::{Observation, Readings, Skip, Source};
use crate::load::json::Object;
use crate::load::schema::columns::{Columns, Rename};
use crate::load::schema::fields::{Field, Merge};
use crate::load::schema::number::Marks;
use crate::load::schema::text::{self, id_of_set};
use crate::load::schema::values::Reader;

/// One row's value for each `--column`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Picked(Box<[Option<Box<str>>]>);

impl Columns {
    /// Takes each value from the first of `objects` that has its key or path.
    pub(crate) fn pick(&self, objects: &[&Object], source: &mut Source) -> Picked {
        let value = |rename: &Rename| objects.iter().map(|it| it.find(rename)).find(|value| !value.is_null());
        self.pick_by(|rename| value(rename).map(|value| (value.cell(), value.is_nested())), source)
    }

    /// `value` gives a text, and whether that is nested JSON.
    pub(crate) fn pick_by<'t>(
        &self,
        value: impl Fn(&Rename) -> Option<(Cow<'t, str>, bool)>,
        source: &mut Source,
    ) -> Picked {
        let pick = |rename: &Rename| {
            let (text, is_nested) = value(rename).filter(|it| !it.0.trim().is_empty())?;
            if source.renamed.insert(rename.theirs.clone()) {
                let as_tag = || format!("{} is read as {}", quoted(&rename.theirs), quoted(&rename.ours));
                source.note(
                    &rename
                        .alias
                        .map_or_else(as_tag, |it| Reader::new(it, Marks::POINT).note(&rename.theirs)),
                );
            }
            let is_id = matches!(rename.field(), Some(Field::Prompt | Field::Request));
            Some(if is_id { text::id(text.trim(), is_nested).into() } else { text.trim().into() })
        };
        Picked(self.renames().iter().map(pick).collect())
    }

    /// Fills what a batch's own object lacks from its requests, where they all have it.
    pub(crate) fn merge(&self, batch: &Picked, requests: &[&Picked]) -> Picked {
        let value = |index: usize| {
            let texts = requests.iter().map(|picked| picked.0[index].as_deref());
            let texts: Vec<&str> = texts.collect::<Option<_>>()?;
            let sum = || texts.iter().map(|text| text.parse::<f64>().ok()).sum::<Option<f64>>();
            let (first, field) = (*texts.first()?, self.renames()[index].field());
            Some(match field.map_or(Merge::Agree, Field::merge) {
                _ if texts.len() == 1 => first.into(),
                _ if field == Some(Field::Prompt) => id_of_set(texts).into(),
                Merge::Sum => sum()?.to_string().into(),
                Merge::Mean => (sum()? / texts.len() as f64).round().to_string().into(),
                Merge::Agree => texts.iter().all(|&text| text == first).then(|| first.into())?,
            })
        };
        Picked(batch.0.iter().enumerate().map(|(index, own)| own.clone().or_else(|| value(index))).collect())
    }

    pub(crate) fn apply(
        &self,
        picked: &Picked,
        row: &mut Observation,
        readings: &mut Readings,
    ) -> Result<(), Skip> {
        let (mut header, mut raw, mut cells) = (Vec::new(), RawRow::default(), Sample::default());
        for (rename, text) in self.renames().iter().zip(&picked.0) {
            if let Some(text) = text {
                raw.push(header.len(), text, false);
                header.push(rename.theirs.clone());
            }
        }
        if header.is_empty() {
            return Ok(());
        }
        cells.add(&header, &raw);
        Builder::read_over(&cells, self, row, readings)
    }
}
