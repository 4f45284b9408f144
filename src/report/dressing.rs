//! A user's title, prose and choice of sections, put onto a document.

use super::document::{Block, Document, Section, Tone};

/// Every section's id and title, in the usual order.
pub(crate) const SECTIONS: [(&str, &str); 12] = [
    ("configs", "Configurations"),
    ("comparison", "Comparison"),
    ("prompt-length", "Prompt length"),
    ("segments", "Reasoning and answer"),
    ("depth", "Depth"),
    ("speed", "Speed"),
    ("over-time", "Over time"),
    ("breakdowns", "Breakdowns"),
    ("fleet-cache", "Fleet cache"),
    ("not-answered", "Not answered"),
    ("data", "Data"),
    ("method", "Method"),
];

#[derive(Default)]
pub(crate) struct Dressing {
    pub title: Option<String>,
    pub intro: Option<String>,
    /// Those to show, in this order.
    pub sections: Option<Vec<&'static str>>,
    pub notes: Vec<(&'static str, String)>,
}

impl Dressing {
    pub fn apply(self, document: &mut Document) {
        document.title = self.title.unwrap_or(std::mem::take(&mut document.title));
        document.intro = self.intro;
        let place = |id| SECTIONS.iter().position(|section| section.0 == id);
        for (id, note) in self.notes {
            match document.sections.iter_mut().find(|section| section.id == id) {
                Some(section) => section.blocks.insert(0, Block::Prose(note)),
                // A note may be all there is to say, as of a depth that would not run.
                None => {
                    let at = document.sections.partition_point(|section| place(section.id) < place(id));
                    let title = place(id).map_or(id, |index| SECTIONS[index].1);
                    document.sections.insert(at, Section { id, title, blocks: vec![Block::Prose(note)] });
                }
            }
        }
        if let Some(shown) = self.sections {
            document.sections.retain(|section| shown.contains(&section.id));
            document.sections.sort_by_key(|section| shown.iter().position(|&id| id == section.id));
            // A claim goes with its evidence, but a warning stays.
            document.answers.retain(|answer| answer.tone == Tone::Caution || shown.contains(&answer.section));
        }
    }
}
