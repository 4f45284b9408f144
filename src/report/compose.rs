//! Puts the first screen and the sections together.

use super::document::{Block, Document};
use super::layout::{Page, section};
use super::{comment, sections, summary, terms};
use crate::model::Analysis;

pub(crate) fn document(analysis: &Analysis) -> Document {
    let page = &Page::new(analysis);
    if analysis.configs.is_empty() {
        return cache_only(page);
    }
    let unanswered = terms::unanswered(page);
    let (configs, comparison) = (sections::configs::section(page), sections::comparison::section(page));
    let is_comparison = analysis.metric.is_some();
    let (first, second) = if is_comparison { (comparison, configs) } else { (configs, comparison) };
    let sections = [
        first,
        second,
        sections::length::section(page),
        sections::segments::section(page),
        sections::depth::section(page),
        sections::speed::section(page),
        sections::over_time::section(page),
        sections::breakdowns::section(page),
        sections::cache::section(page),
        section(
            "not-answered",
            "Not answered",
            Vec::from_iter((!unanswered.is_empty()).then_some(Block::List(unanswered))),
        ),
        sections::data::section(page),
        sections::method::section(page),
    ];
    Document {
        answers: summary::answers(page),
        overview: is_comparison
            .then(|| comment::overview(page, false))
            .flatten()
            .or_else(|| Some(summary::overview(page))),
        sections: sections.into_iter().flatten().collect(),
        ..frame(page)
    }
}

/// For input with cache counters and nothing on drafts.
fn cache_only(page: &Page) -> Document {
    let command = Block::Command(page.analysis.command.clone());
    let again =
        Block::Paragraph("With the inputs above in the working folder, this gives the same report:".into());
    let method = section("method", "Method", vec![again, command]);
    Document {
        title: "Prefix cache report".into(),
        subtitle: sections::cache::subtitle(page).unwrap_or_default(),
        answers: [sections::cache::answer(page), summary::doubts(page)].into_iter().flatten().collect(),
        overview: sections::cache::instances(page),
        sections: [sections::cache::section(page), sections::data::section(page), method]
            .into_iter()
            .flatten()
            .collect(),
        ..frame(page)
    }
}

/// What stands above and below any content.
pub(super) fn frame(page: &Page) -> Document {
    let analysis = page.analysis;
    Document {
        title: format!(
            "Speculative decoding {}",
            if analysis.metric.is_some() { "comparison" } else { "report" }
        ),
        subtitle: summary::subtitle(page),
        simulated: analysis
            .simulated
            .then(|| "Simulated data: these figures were not measured on any model.".into()),
        footer: format!("Made with draftfit {}", analysis.version),
        ..Document::default()
    }
}
