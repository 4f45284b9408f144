//! Reads a table's first rows on trial, to see whether its column names mean what they seem to.

use super::builder::Builder;
use super::mapping::Mapping;
use super::raw::Sample;
use crate::dataset::{Observation, Readings, Source, SourceId};
use crate::load::schema::columns::Columns;
use crate::load::schema::fields::Field;
use crate::load::schema::number::Marks;

/// So many rows show whether a loose alias means what it seems to.
const TRIAL_ROWS: usize = 1000;

/// A builder for the rows of a table, which reads its columns as the trial bears out.
pub(crate) fn builder<'a, 'd>(
    sample: &Sample,
    marks: Marks,
    renames: &'a Columns,
    source: SourceId,
    readings: &'d mut Readings,
) -> Builder<'a, 'd> {
    let mapping = Mapping::new(sample, marks, renames, &doubted(sample, marks, renames), readings);
    Builder::new(mapping, source, readings)
}

/// How many of the sample's first rows can be read. `None` where one of them ends the file.
fn rows_read(sample: &Sample, marks: Marks, renames: &Columns, doubted: &[Field]) -> Option<usize> {
    let mut trial = Readings::default();
    let (mapping, source) =
        (Mapping::new(sample, marks, renames, doubted, &mut trial), trial.add_source(Source::default()));
    let mut builder = Builder::new(mapping, source, &mut trial);
    let read =
        sample.rows.iter().take(TRIAL_ROWS).try_for_each(|raw| builder.add(raw, Observation::default()));
    read.ok().map(|()| trial.observations.len())
}

/// Whether nine rows in ten can be true under these names.
pub(crate) fn rows_confirm(sample: &Sample, renames: &Columns) -> bool {
    rows_read(sample, Marks::POINT, renames, &[])
        .is_some_and(|kept| 10 * kept >= 9 * sample.rows.len().min(TRIAL_ROWS))
}

/// The fields whose loose aliases cost the sample some of its rows, as a `k` that is top-k may.
fn doubted(sample: &Sample, marks: Marks, renames: &Columns) -> Vec<Field> {
    let mut doubted = Vec::new();
    let kept = |doubted: &[Field]| rows_read(sample, marks, renames, doubted);
    if sample.header.iter().any(|name| renames.meaning(name).is_some_and(|alias| alias.is_loose)) {
        let mapping = Mapping::new(sample, marks, renames, &[], &mut Readings::default());
        // A trace's counts are all that it has.
        for field in
            mapping.loose_numbers().into_iter().filter(|it| !(mapping.is_trace && it.is_draft_count()))
        {
            if kept(&[&doubted[..], &[field]].concat()) > kept(&doubted) {
                doubted.push(field);
            }
        }
    }
    doubted
}
