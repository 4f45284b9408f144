//! What the library hands back: the report, and its main figures as plain values.

pub(crate) mod report;
pub(crate) mod view;
