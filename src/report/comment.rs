//! The pull-request comment: the verdict, one table, and the rest folded away.

use std::collections::BTreeSet;

use super::document::{Block, Document, Section};
use super::layout::{Page, fold};
use super::numbers::{scope, scope_of};
use super::render;
use super::ruler::Ruler;
use super::sections::comparison::tables::Titles;
use super::sections::comparison::{gate, tables, words};
use super::sections::data;
use super::sections::method::AGAIN;
use super::summary::verdicts::{MOST_VERDICTS, answers, judged_pairs, overview};
use crate::dataset::Finding;
use crate::dataset::words::{counted, listed};
use crate::error::Error;
use crate::model::compare::Comparison;
use crate::model::{Analysis, Contrast, FEWEST_RUNS, Metric, Over};

/// GitHub's limit on a comment, in characters. We count bytes, which errs on the safe side.
const MOST_BYTES: usize = 65_536;
/// This many warnings are always shown, and the rest are counted.
const MOST_WARNINGS: usize = 5;

fn warnings(page: &Page) -> Vec<String> {
    let analysis = page.analysis;
    let bad_rows = data::bad_rows(&analysis.sources).map(|(source, it)| data::skipped_line(source, it));
    let gates = analysis.gate_results.iter().filter(|_| analysis.gate_results.len() > 1);
    let reasons = gates.filter_map(|it| {
        Some(format!(
            "{}{}: {}",
            page.names.config(&it.candidate),
            page.names.in_group(&it.group),
            gate::reason(&page.names, it)?
        ))
    });
    let is_compared = |group: &Option<String>| analysis.comparisons.iter().any(|it| &it.group == group);
    let idle = page.groups().map(|configs| &configs[0].group).filter(|group| !is_compared(group));
    let idle = Some(listed(idle.flatten().map(|group| page.names.group(group)), 3))
        .filter(|names| !names.is_empty());
    let idle =
        idle.map(|names| format!("Nothing is compared in {names}, for want of a base or a candidate."));
    let bears_on_verdicts = |it: &&Finding| {
        it.serious
            && [
                "stopped_drafting",
                "possible_clusters",
                "clusters",
                "joined_clusters",
                "estimated_throughput",
                "unnamed_rows",
            ]
            .contains(&it.code)
    };
    let findings = page.findings.iter().filter(bears_on_verdicts).map(|it| it.with_its_remedy());
    findings
        .chain(tables::caveats(&page.names, analysis.comparisons.iter()))
        .chain(idle)
        .chain(reasons)
        .chain(bad_rows)
        .collect()
}

/// What may be dropped, most useful first, each with its name.
fn details(page: &Page) -> Vec<(String, Block)> {
    let pairs = judged_pairs(page);
    let mut details = Vec::new();
    let mut add = |name: String, blocks: Vec<Block>| {
        details.extend((!blocks.is_empty()).then(|| (name.clone(), fold(name, blocks))))
    };
    // Beyond a few pairs the table says enough, and the full report has the parts.
    for pair in pairs.iter().filter(|_| pairs.len() <= MOST_VERDICTS) {
        let Some(lead) = words::leading(page, pair) else { continue };
        let whom = format!("{}{}", page.names.config(&lead.candidate), page.names.in_group(&lead.group));
        for comparison in pair.iter().filter(|it| it.comparable) {
            let name = format!("{whom}: {} in detail", words::metric_name(comparison.metric));
            let ruler = Ruler::fitting([&comparison.contrast.ratio]);
            add(
                name,
                Vec::from_iter(
                    tables::parts(comparison, Titles::of(&page.names, comparison, true), Some(&ruler))
                        .map(Block::Table),
                ),
            );
        }
        add(
            format!("{whom}: prompts that moved most"),
            Vec::from_iter(tables::movers(lead, Titles::of(&page.names, lead, true)).map(Block::Table)),
        );
    }
    let findings: Vec<_> = page.findings.iter().map(|finding| finding.with_its_remedy()).collect();
    add(
        format!("{} on the data", counted(findings.len(), "finding")),
        Vec::from_iter((!findings.is_empty()).then_some(Block::List(findings))),
    );
    let command = Block::Command(page.analysis.command.clone());
    add("Method".into(), vec![Block::Paragraph(method(page, &pairs)), command]);
    details
}

/// How the figures that the comment shows were made.
fn method(page: &Page, pairs: &[Vec<&Comparison>]) -> String {
    let shown: Vec<&Comparison> = match pairs.len() {
        ..=MOST_VERDICTS => pairs.concat(),
        _ => pairs.iter().filter_map(|pair| words::leading(page, pair)).collect(),
    };
    let of_metric = |metric: Metric| {
        let own = Vec::from_iter(shown.iter().filter(|it| it.metric == metric).map(|it| it.judged()));
        let ranges = BTreeSet::from_iter(own.iter().filter_map(|ratio| range_of(page, ratio)));
        let meaning = match metric {
            Metric::TokensPerRound => "Tokens per round is 1 + accepted / rounds, from totals",
            Metric::Speed => "Tokens per second is what one request decodes",
            Metric::Throughput => "Server tokens per second is what all requests of a run get together",
        };
        (!own.is_empty()).then(|| match ranges.is_empty() {
            true => format!("{meaning}; there is too little data for intervals. "),
            false => format!("{meaning}; its ranges are {}. ", listed(ranges, 6)),
        })
    };
    format!(
        "{}“Same” is within 2%. {AGAIN}",
        String::from_iter(Metric::ALL.into_iter().filter_map(of_metric))
    )
}

fn range_of(page: &Page, Contrast { ratio, run_noise, .. }: &Contrast) -> Option<String> {
    ratio.interval()?;
    let own = match ratio.over {
        Over::Runs if ratio.units < FEWEST_RUNS => return Some("an assumed noise between runs".into()),
        Over::AssumedSpread => format!("bounds {}", scope(ratio.over)),
        _ => format!("{}s {}", page.interval_name(), scope_of(ratio)),
    };
    Some(own + if run_noise.is_some() { " with an assumed noise between runs" } else { "" })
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
        overview: overview(page).filter(|_| kept > 0),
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
