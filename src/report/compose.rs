//! Puts the first screen and the sections together.

use super::document::{Block, Document};
use super::layout::{Page, section};
use super::{sections, summary, terms};
use crate::model::Analysis;

pub(crate) fn document(analysis: &Analysis) -> Document {
    let page = &Page::new(analysis);
    let unanswered = terms::unanswered(page);
    let sections = [
        sections::configs::section(page),
        sections::length::section(page),
        sections::segments::section(page),
        sections::depth::section(page),
        sections::speed::section(page),
        sections::over_time::section(page),
        sections::breakdowns::section(page),
        section(
            "not-answered",
            "Not answered",
            Vec::from_iter((!unanswered.is_empty()).then_some(Block::List(unanswered))),
        ),
        sections::data::section(page),
        sections::method::section(page),
    ];
    Document {
        title: "Speculative decoding report".into(),
        subtitle: summary::subtitle(page),
        simulated: analysis
            .simulated
            .then(|| "Simulated data: these figures were not measured on any model.".into()),
        answers: summary::answers(page),
        overview: Some(summary::overview(page)),
        sections: sections.into_iter().flatten().collect(),
        footer: format!("Made with draftfit {}", analysis.version),
    }
}
