//! The pull-request comment: the verdict, one table, and the rest folded away.

use std::collections::BTreeSet;

use super::document::{Block, Document, Section};
use super::layout::{Page, fold, in_group};
use super::numbers::scope;
use super::render;
use super::ruler::Ruler;
use super::sections::comparison::{tables, words};
use super::sections::data;
use super::summary::verdicts::{answers, overview};
use crate::dataset::words::{counted, listed, quoted};
use crate::error::Error;
use crate::model::Analysis;

/// GitHub's limit on a comment, in characters. We count bytes, which errs on the safe side.
const MOST_BYTES: usize = 65_536;
/// This many warnings are always shown, and the rest are counted.
const MOST_WARNINGS: usize = 5;

fn warnings(page: &Page) -> Vec<String> {
    let analysis = page.analysis;
    let bad_rows = data::bad_rows(&analysis.sources).map(|(source, it)| data::skipped_line(source, it));
    let gates = analysis.gate_results.iter().filter(|_| analysis.gate_results.len() > 1);
    let reasons = gates.filter_map(|it| {
        Some(format!("{}{}: {}", quoted(&it.candidate), in_group(&it.group), it.reason.as_ref()?))
    });
    let is_compared = |group: &Option<String>| analysis.comparisons.iter().any(|it| &it.group == group);
    let idle = page.groups().map(|configs| &configs[0].group).filter(|group| !is_compared(group));
    let idle = Some(listed(idle.flatten().map(|group| quoted(group)), 3)).filter(|names| !names.is_empty());
    let idle =
        idle.map(|names| format!("Nothing is compared in {names}, for want of a base or a candidate."));
    tables::caveats(analysis.comparisons.iter())
        .into_iter()
        .chain(idle)
        .chain(reasons)
        .chain(bad_rows)
        .collect()
}

/// What may be dropped, most useful first, each with its name.
fn details(page: &Page) -> Vec<(String, Block)> {
    let pairs = page.pairs();
    let mut details = Vec::new();
    let mut add = |name: String, blocks: Vec<Block>| {
        details.extend((!blocks.is_empty()).then(|| (name.clone(), fold(name, blocks))))
    };
    for pair in &pairs {
        let Some(lead) = words::leading(page, pair) else { continue };
        let whom = format!("{}{}", quoted(&lead.candidate), in_group(&lead.group));
        for comparison in
            pair.iter().filter(|it| it.comparable && (pairs.len() > 1 || it.metric != lead.metric))
        {
            let name = format!("{whom}: {} in detail", words::metric_name(comparison.metric));
            let ruler = Ruler::fitting([&comparison.ratio.ratio]);
            add(name, Vec::from_iter(tables::parts(comparison, Some(&ruler)).map(Block::Table)));
        }
        add(
            format!("{whom}: prompts that moved most"),
            Vec::from_iter(tables::movers(lead).map(Block::Table)),
        );
    }
    let findings: Vec<_> = page.analysis.findings.iter().map(|finding| finding.message.clone()).collect();
    add(
        format!("{} on the data", counted(findings.len(), "finding")),
        Vec::from_iter((!findings.is_empty()).then_some(Block::List(findings))),
    );
    let ratios =
        page.analysis.comparisons.iter().map(|it| &it.ratio.ratio).filter(|it| it.interval().is_some());
    let scopes = listed(
        BTreeSet::from_iter(ratios.map(|it| it.over)).into_iter().map(|over| scope(over).to_owned()),
        6,
    );
    let ranges = match scopes.is_empty() {
        true => "There is too little data for intervals.".into(),
        false => format!("Ranges are {}s {scopes}.", page.interval_name()),
    };
    let method =
        format!("{ranges} Tokens per round is 1 + accepted / rounds, from totals. “Same” is within 2%.");
    add("Method".into(), vec![Block::Paragraph(method), Block::Command(page.analysis.command.clone())]);
    details
}

/// The comment's content, with the first `kept` of its optional parts; the table is the first of them.
fn document(page: &Page, details: &[(String, Block)], kept: usize) -> Document {
    let mut warnings = warnings(page);
    if warnings.len() > MOST_WARNINGS {
        let more = counted(warnings.split_off(MOST_WARNINGS).len(), "more warning");
        warnings.push(format!("The full report has {more}."));
    }
    let (shown, dropped) = details.split_at(kept.saturating_sub(1));
    let names = (kept == 0)
        .then(|| "the table".to_owned())
        .into_iter()
        .chain(dropped.iter().map(|it| format!("“{}”", it.0)));
    let notice = Some(listed(names, 2)).filter(|it| !it.is_empty()).map(|names| {
        Block::Paragraph(format!(
            "Left out to fit GitHub's limit on comments: {names}. The full report has everything."
        ))
    });
    let blocks = warnings
        .into_iter()
        .map(Block::Caution)
        .chain(shown.iter().map(|it| it.1.clone()))
        .chain(notice)
        .collect();
    Document {
        answers: answers(page),
        overview: overview(page, true).filter(|_| kept > 0),
        sections: vec![Section { id: "details", title: "Details", blocks }],
        ..super::compose::frame(page)
    }
}

pub(crate) fn comment(analysis: &Analysis, templates: &render::Templates) -> Result<String, Error> {
    let page = &Page::new(analysis);
    let details = details(page);
    let rendered = |kept| render::comment(&document(page, &details, kept), templates);
    let whole = rendered(details.len() + 1)?;
    if whole.len() <= MOST_BYTES {
        return Ok(whole);
    }
    let counts: Vec<_> = (1..=details.len()).collect();
    rendered(counts.partition_point(|&kept| rendered(kept).is_ok_and(|text| text.len() <= MOST_BYTES)))
}

/// The comment's first part, for a terminal.
pub(crate) fn comparison_text(analysis: &Analysis) -> String {
    let page = &Page::new(analysis);
    let head = render::text(&document(page, &[], 1));
    let warnings = warnings(page);
    if warnings.is_empty() {
        head
    } else {
        format!("{head}\n{}", render::text_blocks(&[Block::List(warnings)]))
    }
}
