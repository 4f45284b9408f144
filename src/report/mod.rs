//! Sentences, figures and pages. Nothing here computes a statistic.

mod abridge;
mod cell;
mod chart;
mod comment;
mod compose;
mod customisation;
mod document;
mod estimates;
mod findings;
mod inks;
mod inventory;
mod json;
mod layout;
mod merge;
mod names;
mod numbers;
pub(crate) mod output;
mod places;
mod reading;
mod reasons;
mod remedy;
pub(crate) mod render;
mod ruler;
mod sections;
mod summary;
mod terms;

pub(crate) use comment::{comment, comparison_text};
pub(crate) use compose::{closing, document};
pub(crate) use customisation::Customisation;
pub(crate) use document::{Document, Image};
pub(crate) use estimates::estimates;
#[cfg(test)]
pub(crate) use findings::as_named_in_files as findings;
pub(crate) use inventory::{inventory, warnings};
pub(crate) use json::Published;

/// Each section's id, for the campaign file.
pub(crate) fn section_ids() -> Vec<&'static str> {
    sections::ALL.iter().map(|kind| kind.id).collect()
}
