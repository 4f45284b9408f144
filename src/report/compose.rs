//! Puts the first screen and the sections together.

use super::document::{Block, Document};
use super::layout::Page;
use super::sections::{self, cache, recommendation};
use super::summary::{self, verdicts};
use crate::model::Analysis;

pub(crate) fn document(analysis: &Analysis) -> Document {
    let page = &Page::new(analysis);
    let mut document = with_names_as_given(page);
    page.names.apply(&mut document);
    document
}

/// How `tune` ends: why it stopped, and what to paste.
pub(crate) fn closing(analysis: &Analysis, ending: &str) -> String {
    let page = &Page::new(analysis);
    let mut blocks = recommendation::commands(page);
    blocks.iter_mut().for_each(|block| page.names.apply_to(block));
    blocks.insert(0, Block::Paragraph(ending.into()));
    super::render::text_blocks(&blocks)
}

fn with_names_as_given(page: &Page) -> Document {
    let analysis = page.analysis;
    let document = Document { sections: sections::build(page), ..frame(page) };
    // The input has cache counters and nothing on drafts.
    if analysis.configs.is_empty() {
        return Document {
            title: "Prefix cache report".into(),
            subtitle: cache::subtitle(page).unwrap_or_default(),
            answers: [cache::answer(page), summary::doubts(page)].into_iter().flatten().collect(),
            overview: cache::instances(page),
            ..document
        };
    }
    let compared = analysis.metric.and_then(|_| verdicts::overview(page));
    Document {
        answers: summary::answers(page),
        leads: summary::leading_figures(page),
        overview: compared.or_else(|| recommendation::table(page)).or_else(|| Some(summary::overview(page))),
        ..document
    }
}

/// A document with only its title, notice and footer.
pub(super) fn frame(page: &Page) -> Document {
    let analysis = page.analysis;
    Document {
        title: summary::title(page),
        subtitle: summary::subtitle(page),
        reading: super::reading::sentence(&analysis.plan, &analysis.sources),
        simulated: analysis
            .simulated
            .then(|| "Simulated data: these figures were not measured on any model.".into()),
        footer: format!("Made with draftfit {}", analysis.version),
        ..Document::default()
    }
}
