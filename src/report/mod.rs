//! Sentences, figures and pages. Nothing here computes a statistic.

mod cell;
mod chart;
mod comment;
mod compose;
mod customisation;
mod document;
mod inventory;
mod layout;
mod numbers;
pub(crate) mod output;
mod remedy;
pub(crate) mod render;
mod ruler;
mod sections;
mod summary;
mod terms;

pub(crate) use comment::{comment, comparison_text};
pub(crate) use compose::document;
pub(crate) use customisation::Customisation as Dressing;
pub(crate) use document::Document;
pub(crate) use inventory::{inventory, warnings};

/// Each section's id, for the campaign file.
pub(crate) const SECTIONS: [(&str,); sections::ALL.len()] = {
    let (mut ids, mut index) = ([("",); sections::ALL.len()], 0);
    while index < ids.len() {
        ids[index].0 = sections::ALL[index].id;
        index += 1;
    }
    ids
};
