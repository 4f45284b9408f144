//! Data: what looks suspect, what was left out, and what was read.

use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::dataset::{PassedOver, Skipped, Source};
use crate::report::cell::{count, name, text};
use crate::report::document::Block;
use crate::report::layout::{Page, SectionKind, fold, table};
use crate::report::numbers::{self, Unit};

/// Further findings are folded away.
const MOST_OPEN_FINDINGS: usize = 3;

pub(in crate::report) const SECTION: SectionKind = SectionKind::new("data", "Data", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let analysis = page.analysis;
    let mut blocks = Vec::new();
    if !page.findings.is_empty() {
        let messages: Vec<_> = page
            .findings
            .iter()
            .map(|finding| format!("{}: {}", quoted(finding.code), finding.message))
            .collect();
        let (first, rest) = messages.split_at(messages.len().min(MOST_OPEN_FINDINGS));
        let remedies = Vec::from_iter(
            page.findings.iter().filter(|it| it.remedy.is_some()).map(|it| it.with_its_remedy()),
        );
        blocks.push(Block::List(first.to_vec()));
        blocks.extend(
            (!remedies.is_empty())
                .then(|| fold("What to do about the findings", vec![Block::List(remedies)])),
        );
        blocks.extend(
            (!rest.is_empty())
                .then(|| fold(counted(rest.len(), "more finding"), vec![Block::List(rest.to_vec())])),
        );
        blocks.extend(saturated(page));
    }
    let skipped =
        analysis.sources.iter().flat_map(|file| file.skipped.iter().map(|it| skipped_line(file, it)));
    let skipped = Vec::from_iter(skipped);
    if !skipped.is_empty() {
        blocks.push(fold(
            format!("Rows left out: {}", counted(skipped.len(), "reason")),
            vec![Block::List(skipped)],
        ));
    }
    let row = |source: &Source| {
        let hash = name(source.sha256.get(..12));
        [
            ("File", name(Some(&source.path))),
            ("Read as", text(source.format)),
            ("SHA-256 begins", hash),
            ("Rows", count(Some(source.observations))),
        ]
    };
    blocks.push(
        table(3, analysis.sources.iter().map(row))
            .detail(format!("Inputs: {}", counted(analysis.sources.len(), "file"))),
    );
    if !analysis.passed_over.is_empty() {
        let summary = format!("{} passed over", counted(analysis.passed_over.len(), "file"));
        blocks.push(fold(summary, vec![Block::List(passed_over(&analysis.passed_over))]));
    }
    blocks
}

fn saturated(page: &Page) -> Option<Block> {
    let rows = page.drafting().filter_map(|config| {
        let saturated = config.saturated.as_ref()?;
        Some([
            ("Group", page.names.group_cell(config.group.as_deref())),
            ("Config", page.names.config_cell(Some(&config.levels.name))),
            (
                "Over 90% kept",
                text(format!(
                    "{} of {}",
                    thousands(saturated.requests as u64),
                    thousands(config.levels.observations as u64)
                )),
            ),
            ("Tokens per round with them", Unit::Tokens.cell(config.levels.tokens_per_round.as_ref())),
            ("Without them", Unit::Tokens.cell(saturated.tokens_per_round_without.as_ref())),
        ])
    });
    let table = table(2, rows);
    (!table.rows.is_empty()).then(|| table.detail("With and without the requests that kept nearly all"))
}

/// ` (lines 3, 9 and 12)`, with an ellipsis where there are more. Empty where no line is known.
pub(in crate::report) fn lines(skipped: &Skipped) -> String {
    let numbers = Vec::from_iter(skipped.lines.iter().map(u32::to_string));
    match numbers.len() as u64 {
        0 => String::new(),
        1 if skipped.count == 1 => format!(" (line {})", numbers[0]),
        shown if shown < skipped.count => format!(" (lines {}, …)", numbers.join(", ")),
        _ => format!(" (lines {})", listed(numbers, usize::MAX)),
    }
}

/// The rows that were left out as faulty, by file and reason.
pub(in crate::report) fn bad_rows(sources: &[Source]) -> impl Iterator<Item = (&Source, &Skipped)> {
    sources.iter().flat_map(|source| source.skipped.iter().filter(|it| it.bad).map(move |it| (source, it)))
}

pub(in crate::report) fn skipped_line(source: &Source, skipped: &Skipped) -> String {
    let place = lines(skipped);
    let rows = counted(skipped.count, if skipped.bad { "bad row" } else { "row" });
    format!("{}: {rows}{place} left out: {}.", quoted(&source.path), skipped.reason.trim_end_matches('.'))
}

pub(in crate::report) fn passed_over(files: &[PassedOver]) -> Vec<String> {
    files
        .iter()
        .map(|file| {
            format!("{}: {}.", quoted(&file.path), numbers::capital(file.reason.trim_end_matches('.')))
        })
        .collect()
}
