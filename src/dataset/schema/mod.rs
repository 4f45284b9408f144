//! What the names and values in an input mean, whatever its format.
//!
//! `fields` and `settings` are the only tables of names. `columns` adds the user's own, `values` reads one value
//! into a row, `derive` works out what the row leaves out, and `tags` and `text` keep prompts, outputs and keys away.

pub(crate) mod columns;
pub(crate) mod date;
pub(crate) mod derive;
pub(crate) mod fields;
pub(crate) mod number;
pub(crate) mod rounds;
pub(crate) mod segments;
pub(crate) mod settings;
mod spelling;
pub(crate) mod tags;
pub(crate) mod text;
pub(crate) mod values;
