//! The table format.
//!
//! `rows::syntax` finds the header and splits the text into rows. A long text is cut into
//! `pieces`, which are read in parallel.

mod format;

mod pieces;
pub(in crate::load) mod reading;

#[cfg(test)]
mod tests;

pub(super) use format::Table;
