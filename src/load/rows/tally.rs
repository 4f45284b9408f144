//! What the rows of a file showed, kept until all are read.

use std::collections::{BTreeMap, BTreeSet};

use super::mapping::{Mapping, text_note};
use crate::dataset::plan::ColumnPlan;
use crate::dataset::settings::{FOUND, Setting, is_total};
use crate::dataset::words::{counted, quoted};
use crate::dataset::{Finding, Readings, SourceId};
use crate::load::schema::derive::Derivations;
use crate::load::schema::fields::{are_counts, have_speed};
use crate::load::schema::labels::reads_as_label;
use crate::load::schema::quantity::{Measure, Quantity};

#[derive(Default)]
pub(crate) struct Tally {
    pub derivations: Derivations,
    /// For each cause: how many, and the first line.
    pub unread_dates: BTreeMap<&'static str, (u64, u32)>,
    pub text_columns: BTreeSet<usize>,
    pub hashed_prompts: bool,
}

impl Tally {
    /// Takes in that of the next piece, whose observations follow so many.
    pub fn add(&mut self, piece: Self) {
        piece.derivations.notes.into_iter().for_each(|note| self.derivations.note(note));
        self.derivations.has_rounds_from_output |= piece.derivations.has_rounds_from_output;

        for (cause, (count, line)) in piece.unread_dates {
            self.unread_dates.entry(cause).or_insert((0, line)).0 += count;
        }
        self.text_columns.extend(piece.text_columns);
        self.hashed_prompts |= piece.hashed_prompts;
    }

    /// Writes the file's notes and findings.
    pub fn report(self, mapping: &Mapping, source: SourceId, readings: &mut Readings) {
        let source = readings.source_mut(source);
        source.notes.extend(mapping.notes.iter().cloned());
        source.has_rounds_from_output |= self.derivations.has_rounds_from_output;
        // JSON that is keyed by ids would have those for names.
        let named = mapping.columns.iter().filter(|it| reads_as_label(&it.name) && !it.name.ends_with(FOUND));
        source.columns.extend(named.filter(|it| !it.name.is_empty()).map(|column| ColumnPlan {
            name: column.name.clone(),
            read_as: column.reader.map(|reader| reader.field.name()),
            by: column.by,
        }));
        let fields = Vec::from_iter(mapping.columns.iter().filter_map(|it| Some(it.reader?.field)));
        let is_missed = |name: &str| match Measure::named(name, None).map(|it| it.quantity) {
            _ if Setting::find(name).is_some() || is_total(name) => false,
            Some(quantity) if quantity.is_speed() => !have_speed(&fields) && mapping.figures.is_empty(),
            Some(quantity) if quantity.is_ratio() || quantity == Quantity::Unclear => !are_counts(&fields),
            _ => false,
        };
        let unread = mapping.columns.iter().filter(|it| it.reader.is_none() && reads_as_label(&it.name));
        source.unused.extend(unread.filter(|it| is_missed(&it.name)).map(|it| it.name.clone()));
        let renames = mapping.columns.iter().filter_map(|column| mapping.renames.rename(&column.name));
        source.renamed.extend(renames.map(|rename| rename.theirs.clone()));
        self.text_columns.iter().for_each(|&column| source.note(&text_note(&mapping.columns[column].name)));
        let hashed = self.hashed_prompts.then_some("prompt text is replaced by the start of its SHA-256");
        hashed.into_iter().chain(self.derivations.notes).for_each(|note| source.note(note));
        let path = quoted(&source.path);
        for (cause, (count, line)) in self.unread_dates {
            let rows = counted(count, "row");
            let message = format!(
                "In {path}, the date on line {line} {cause}, which leaves {rows} without one. Write dates as `YYYY-MM-DD`."
            );
            readings.findings.push(Finding::new("unread_date", count, message));
        }
    }
}
