//! A user's title, prose and choice of sections, applied to a document.

use super::document::{Block, Document, Image, Section, Tone};
use super::sections::{ALL, NOT_ANSWERED, prepend, slo};
use crate::sorting::ShortList;

#[derive(Default)]
pub(crate) struct Customisation {
    pub title: Option<String>,
    pub intro: Option<String>,
    /// Takes the place of the opening that would be written.
    pub summary: Option<String>,
    /// The id of the figure for the first screen.
    pub figure: Option<String>,
    pub images: Vec<Image>,
    /// Those to show, in this order.
    pub sections: Option<Vec<&'static str>>,
    pub notes: Vec<(&'static str, String)>,
}

impl Customisation {
    /// Fails with the ids of the figures, if `figure` is none of them.
    pub fn apply(self, document: &mut Document) -> Result<(), Vec<String>> {
        document.title = self.title.unwrap_or(std::mem::take(&mut document.title));
        (document.intro, document.images) = (self.intro, self.images);
        // A section with no data is added for its note, which may explain why there is none.
        for (id, note) in self.notes {
            if let Some(kind) = ALL.iter().find(|kind| kind.id == id) {
                prepend(&mut document.sections, kind, Block::Prose(note));
            }
        }
        if let Some(shown) = self.sections {
            document.sections.retain(|section| shown.contains(&section.id));
            document.sections.order_by_key(|section| shown.iter().position(|&id| id == section.id));
            // An answer is dropped with the section that supports it, unless it is a warning.
            document.answers.retain(|answer| {
                answer.tone == Tone::Caution
                    || answer.section == slo::SECTION.id
                    || shown.contains(&answer.section)
            });
        }
        if self.summary.is_some() {
            // Warnings stay in view, and the other answers head their sections.
            let moved = Vec::from_iter(document.answers.extract_if(.., |answer| !answer.is_warning()));
            for answer in moved.iter().rev() {
                if let Some(kind) =
                    ALL.iter().find(|kind| kind.id == answer.section && kind.id != NOT_ANSWERED)
                {
                    prepend(&mut document.sections, kind, Block::Finding(answer.clone()));
                }
            }
            document.summed_up.splice(0..0, moved);
            document.summary = self.summary;
        }
        let Some(figure) = self.figure else { return Ok(()) };
        let known =
            Vec::from_iter(document.sections.iter().flat_map(Section::figures).map(|it| it.id.clone()));
        document.leads.insert(0, figure.trim_end_matches(".svg").into());
        if known.contains(&document.leads[0]) { Ok(()) } else { Err(known) }
    }
}
