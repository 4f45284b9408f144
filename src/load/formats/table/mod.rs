//! The table format.
//!
//! `syntax` finds the header, and `rows::delimited` or `json` splits the text into rows. A long text is cut into
//! `pieces`, which are read in parallel.

mod format;
mod json;
mod pieces;
pub(in crate::load) mod reading;
mod syntax;
#[cfg(test)]
mod tests;

pub(super) use format::Table;
