//! What a `[[source]]` block says of its files.

use super::schema::fields::{Alias, Field, have_speed};
use crate::error::Error;

#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    /// Its file and line, for an error.
    pub place: String,
    /// The name of a reader.
    pub format: Option<&'static str>,
    /// The way to the rows in JSON.
    pub rows: Option<String>,
    /// A document's table or a workbook's sheet, from 1.
    pub table: Option<usize>,
    pub transpose: bool,
    /// Our name and theirs. The name of a setting starts with `tag:`.
    pub columns: Vec<(String, String)>,
    /// Constants, by our name or a setting's.
    pub set: Vec<(String, String)>,
    pub conditions: Vec<String>,
}

impl Description {
    pub fn fault(&self, cause: &str) -> Error {
        Error::Usage(format!("{}: {cause}", self.place))
    }

    /// Whether it says where the rows are, so that no format's own idea of that is wanted.
    pub fn places_rows(&self) -> bool {
        self.rows.is_some()
            || self.table.is_some()
            || self.transpose
            || self.columns.iter().any(|(_, theirs)| theirs.ends_with("[]"))
    }

    /// Whether two blocks would take the same values from one file.
    pub fn reads_as(&self, other: &Self) -> bool {
        (&self.rows, self.table, self.transpose, &self.columns, &self.conditions)
            == (&other.rows, other.table, other.transpose, &other.columns, &other.conditions)
    }

    /// Whether `set` makes its rows a baseline.
    pub fn drafts_nothing(&self) -> bool {
        let is_depth = |name: &str| Alias::find(name).is_some_and(|alias| alias.field == Field::Depth);
        self.set.iter().any(|(name, text)| is_depth(name) && text.parse() == Ok(0.0))
    }

    pub fn names_speed(&self) -> bool {
        self.columns.iter().any(|(ours, _)| Alias::find(ours).is_some_and(|alias| have_speed(&[alias.field])))
    }

    /// Whether a plain table's reader would need more than `--column` gives it.
    pub fn shapes_rows(&self) -> bool {
        let is_used_twice = |theirs| self.columns.iter().filter(|(_, other)| other == theirs).count() > 1;
        let shapes =
            |(name, _): &(String, String)| Alias::find(name).is_some_and(|alias| !alias.field.is_shared());
        (self.drafts_nothing() && !self.columns.is_empty())
            || !self.conditions.is_empty()
            || self.set.iter().any(shapes)
            || self.columns.iter().any(|(_, theirs)| is_used_twice(theirs))
    }
}
