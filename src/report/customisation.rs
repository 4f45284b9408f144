//! A user's title, prose and choice of sections, applied to a document.

use super::document::{Block, Document, Image, Section, Tone};
use super::sections::ALL;
use crate::sorting::ShortList;

#[derive(Default)]
pub(crate) struct Customisation {
    pub title: Option<String>,
    pub intro: Option<String>,
    pub images: Vec<Image>,
    /// Those to show, in this order.
    pub sections: Option<Vec<&'static str>>,
    pub notes: Vec<(&'static str, String)>,
}

impl Customisation {
    pub fn apply(self, document: &mut Document) {
        document.title = self.title.unwrap_or(std::mem::take(&mut document.title));
        (document.intro, document.images) = (self.intro, self.images);
        let place = |id| ALL.iter().position(|kind| kind.id == id);
        for (id, note) in self.notes {
            match document.sections.iter_mut().find(|section| section.id == id) {
                Some(section) => section.blocks.insert(0, Block::Prose(note)),
                // A section with no data is added for its note, which may explain why there is none.
                None => {
                    let at = document.sections.partition_point(|section| place(section.id) < place(id));
                    let title = place(id).map_or(id, |index| ALL[index].title);
                    document.sections.insert(at, Section { id, title, blocks: vec![Block::Prose(note)] });
                }
            }
        }
        if let Some(shown) = self.sections {
            document.sections.retain(|section| shown.contains(&section.id));
            document.sections.order_by_key(|section| shown.iter().position(|&id| id == section.id));
            // An answer is dropped with the section that supports it, unless it is a warning.
            document.answers.retain(|answer| answer.tone == Tone::Caution || shown.contains(&answer.section));
        }
    }
}
