//! What the names and values in an input mean, whatever its format.
//!
//! `fields` and `settings` are the only tables of names. `columns` adds the user's own, `values` reads one value
//! into a row, `derive` works out what the row leaves out, and `text` keeps prompts and outputs away.

pub(crate) mod columns;
pub(crate) mod date;
pub(crate) mod derive;
pub(crate) mod fields;
pub(crate) mod number;
pub(crate) mod settings;
pub(crate) mod text;
pub(crate) mod values;
