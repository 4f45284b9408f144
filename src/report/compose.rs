//! Puts the first screen and the sections together.

use super::document::{Block, Document, Table};
use super::layout::Page;
use super::sections::{self, along, cache, comparison, configs, recommendation, slo, traffic};
use super::summary::{self, verdicts};
use crate::model::Analysis;

/// How `tune` ends: why it stopped, and what to paste.
pub(crate) fn closing(analysis: &Analysis, ending: &str) -> String {
    let page = &Page::new(analysis);
    let mut blocks = recommendation::commands(page);

    blocks.insert(0, Block::Paragraph(ending.into()));
    super::render::text_blocks(&blocks)
}

pub(crate) fn document(analysis: &Analysis) -> Document {
    let page = &Page::new(analysis);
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
    let mut document =
        summary::with_answers(page, Document { leads: summary::leading_figures(page), ..document });
    let is_report = analysis.metric.is_none();
    // The table of the opening sentence stands under it, and the others go to their sections.
    let mut tables = [
        (comparison::SECTION, analysis.metric.and_then(|_| verdicts::overview(page))),
        (slo::SECTION, slo::table(page).filter(|_| is_report)),
        (along::SECTION, along::overview(page)),
        (
            recommendation::SECTION,
            recommendation::table(page)
                .filter(|_| summary::recommends(page) && traffic::answer(page).is_none()),
        ),
    ]
    .into_iter()
    .filter_map(|(kind, table)| Some((kind, table?)));
    let measured = summary::overview(page);
    match tables.next() {
        Some((_, first)) => {
            document.overview = Some(first);
            tables.for_each(|(kind, table)| sections::prepend(&mut document.sections, &kind, table.into()));
            if let Some(section) =
                document.sections.iter_mut().find(|it| is_report && it.id == configs::SECTION.id)
            {
                section.blocks.push(Table { is_detail: true, ..measured }.into());
            }
        }
        None => document.overview = Some(measured),
    }
    document
}

/// A document with only its title, notice and footer.
pub(super) fn frame(page: &Page) -> Document {
    let analysis = page.analysis;
    Document {
        title: summary::title(page),
        subtitle: summary::subtitle(page),
        reading: super::reading::sentence(&analysis.plan, &analysis.sources, &page.names),
        simulated: analysis
            .simulated
            .then(|| "Simulated data: these figures were not measured on any model.".into()),
        footer: format!("Made with draftfit {}", analysis.version),
        ..Document::default()
    }
}
