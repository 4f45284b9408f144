//! Sentences, figures and pages. Nothing here computes a statistic.

mod chart;
mod compose;
mod document;
mod inventory;
mod layout;
mod numbers;
pub(crate) mod output;
pub(crate) mod render;
mod sections;
mod summary;
mod terms;

pub(crate) use compose::document;
pub(crate) use document::Document;
pub(crate) use inventory::{inventory, warnings};
