//! Makes observations of rows of named values, whatever syntax they came in.
//!
//! A format fills `raw` rows, `mapping` gives each column its part, and `builder` reads each row by the schema.
//! `trial` tests a mapping on the first rows, and `parallel` shares a long table among the threads.
//! `picking` finds the cells that `--column` names, for the formats that fill in their observations themselves.

pub(super) mod builder;
pub(super) mod delimited;
mod failures;
pub(super) mod grid;
mod json_rows;
pub(super) mod mapping;
pub(super) mod parallel;
pub(super) mod picking;
pub(super) mod raw;
pub(super) mod syntax;
pub(super) mod tally;
pub(super) mod totals;
mod trace;
pub(super) mod trial;
mod values;
