//! Sentences, figures and pages. Nothing here computes a statistic.

mod chart;
mod comment;
mod compose;
mod document;
mod dressing;
mod grain;
mod inventory;
mod layout;
mod numbers;
pub(crate) mod output;
pub(crate) mod render;
mod ruler;
mod sections;
mod stand_in;
mod summary;
mod terms;

pub(crate) use comment::{comment, comparison_text};
pub(crate) use compose::document;
pub(crate) use document::Document;
pub(crate) use dressing::{Dressing, SECTIONS};
pub(crate) use inventory::{inventory, warnings};
