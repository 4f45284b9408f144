//! What the names and values in an input mean, whatever its format.
//!
//! `fields` is the only table of our columns. `columns` adds the user's own names, `values` reads one value into a
//! row, `derive` works out what the row leaves out, and `tags`, `labels` and `text` keep prompts, outputs and keys away.

pub(crate) mod columns;
pub(crate) mod condition;
pub(crate) mod date;
pub(crate) mod derive;
pub(crate) mod fields;
pub(crate) mod figure;
pub(crate) mod labels;
pub(crate) mod level;
pub(crate) mod marks;
pub(crate) mod model_name;
pub(crate) mod number;
pub(crate) mod quantity;
pub(crate) mod rounds;
pub(crate) mod segments;
mod spelling;
pub(crate) mod tags;
pub(crate) mod text;
pub(crate) mod values;
pub(crate) mod words;
