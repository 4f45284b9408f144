//! Plain text for a terminal.

use comfy_table::{CellAlignment, presets};
use textwrap::{Options, WordSplitter};
use unicode_width::UnicodeWidthStr;

use super::inline::{plain, typed};
use crate::dataset::words::printable;
use crate::report::cell::Cell;
use crate::report::document::{Answer, Block, Document, Table, Tone};

const COLUMNS: usize = 100;

/// The first screen of the report.
pub(crate) fn text(document: &Document) -> String {
    let mut parts = vec![wrapped(&document.title, "") + &wrapped(&document.subtitle, "")];
    parts[0].extend(document.reading.iter().map(|reading| wrapped(reading, "")));
    parts.extend(document.simulated.iter().map(|notice| wrapped(notice, "! ")));

    let overview = document.overview.as_ref().map(crate::report::abridge::thinned);
    parts.extend(document.summary.iter().map(|summary| wrapped(summary, "")));
    parts.push(document.answers.iter().map(answer).collect());
    parts.extend(overview.map(|it| wrapped(&it.title, "") + &table(&it)));
    separated(parts)
}

fn answer(answer: &Answer) -> String {
    let sign = match answer.tone {
        Tone::Result | Tone::Difference => "* ",
        Tone::CannotTell => "? ",
        Tone::Caution | Tone::Loss => "! ",
    };
    wrapped(&answer.with_its_remedy(), sign)
}

/// Folds are open, and a figure is reduced to its title and caption.
pub(crate) fn text_blocks(blocks: &[Block]) -> String {
    separated(blocks.iter().map(|block| match block {
        Block::Heading(text) => {
            let heading = wrapped(text, "");
            let width = heading.lines().map(UnicodeWidthStr::width).max().unwrap_or(0);
            format!("{heading}{}\n", "=".repeat(width.min(COLUMNS)))
        }
        Block::Paragraph(text) | Block::Prose(text) => wrapped(text, ""),
        Block::Caution(text) => wrapped(text, "! "),
        Block::List(items) => items.iter().map(|item| wrapped(item, "- ")).collect(),
        Block::Command(text) => typed(text).lines().map(|line| format!("    {line}\n")).collect(),
        Block::Table(rows) | Block::Download(rows) => table(rows),
        Block::Finding(finding) => answer(finding),
        Block::Part { title, .. } => wrapped(title, ""),
        Block::Figure(figure) => wrapped(&format!("{}. {}", figure.title, figure.caption.join(" ")), ""),
        Block::Fold { summary, blocks, .. } => separated([wrapped(summary, ""), text_blocks(blocks)]),
    }))
}

fn separated(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// With a hanging indent. Names keep their backticks, which show where they end, and a word that is
/// longer than a line stays whole, so that a path can be copied.
fn wrapped(text: &str, sign: &str) -> String {
    let text: String = text.chars().map(printable).collect();
    let indent = " ".repeat(sign.len());
    let options = Options::new(COLUMNS).initial_indent(sign).subsequent_indent(&indent);
    let options = options.break_words(false).word_splitter(WordSplitter::NoHyphenation);
    if text.trim().is_empty() { String::new() } else { textwrap::fill(text.trim(), options) + "\n" }
}

fn table(table: &Table) -> String {
    let aside = |cell: &Cell| cell.aside().map_or(String::new(), |aside| format!(" ({})", plain(&aside)));
    // The asides in a column of numbers are padded to one width, so that the numbers line up.
    let aside_widths = Vec::from_iter(table.columns.iter().enumerate().map(|(index, column)| {
        let cells = table.rows.iter().filter_map(|row| row.get(index)).filter(|_| column.numeric);
        cells.map(|cell| aside(cell).chars().count()).max().unwrap_or(0)
    }));
    let written = |(cell, &width): (&Cell, &usize)| format!("{}{:width$}", plain(&cell.text()), aside(cell));
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_header(table.columns.iter().map(|column| plain(&column.title)));
    grid.add_rows(table.rows.iter().map(|row| row.iter().zip(&aside_widths).map(written)));
    for (shown, column) in grid.column_iter_mut().zip(&table.columns) {
        let alignment = if column.numeric { CellAlignment::Right } else { CellAlignment::Left };
        shown.set_padding((0, 2)).set_cell_alignment(alignment);
    }
    // comfy-table's own rule would run through the gaps between columns.
    let rule = Vec::from_iter(grid.column_max_content_widths().into_iter().map(|it| "-".repeat(it.into())));
    let mut lines: Vec<_> = grid.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    lines.insert(lines.len().min(1), rule.join("  ") + "\n");
    lines.into_iter().chain(table.notes.iter().chain(&table.remedies).map(|note| wrapped(note, ""))).collect()
}
