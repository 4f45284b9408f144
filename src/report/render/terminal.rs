//! Plain text for a terminal.

use unicode_width::UnicodeWidthStr;

use super::inline::{plain, typed};
use crate::dataset::words::printable;
use crate::report::document::{Block, Cell, Document, Table, Tone};

const COLUMNS: usize = 100;

/// The first screen of the report.
pub(crate) fn text(document: &Document) -> String {
    let mut parts = vec![wrapped(&document.title, "") + &wrapped(&document.subtitle, "")];
    parts.extend(document.simulated.iter().map(|notice| wrapped(notice, "! ")));
    let answers = document.answers.iter().map(|answer| {
        let sign = match answer.tone {
            Tone::Result => "* ",
            Tone::CannotTell => "? ",
            Tone::Caution => "! ",
        };
        let joint = if answer.detail.is_empty() { "." } else { ": " };
        wrapped(&format!("{}{joint}{}", answer.claim, answer.detail), sign)
    });
    parts.push(answers.collect());
    parts.extend(document.overview.iter().map(table));
    separated(parts)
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
        Block::Table(rows) => table(rows),
        Block::Figure(figure) => wrapped(&format!("{}. {}", figure.title, figure.caption), ""),
        Block::Fold { summary, blocks } => separated([wrapped(summary, ""), text_blocks(blocks)]),
    }))
}

fn separated(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// With a hanging indent. Names keep their backticks, which show where they end, and a word that is
/// longer than a line stays whole, so that a path can be copied.
fn wrapped(text: &str, sign: &str) -> String {
    let text: String = text.chars().map(printable).collect();
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= COLUMNS => *line += &format!(" {word}"),
            Some(_) => lines.push(" ".repeat(sign.len()) + word),
            None => lines.push(format!("{sign}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

fn table(table: &Table) -> String {
    let count = table.rows.iter().map(Vec::len).fold(table.columns.len(), usize::max);
    let columns: Vec<Vec<String>> = (0..count).map(|index| column(table, index)).collect();
    let line = |row: usize| {
        let cells: Vec<&str> = columns.iter().map(|column| column[row].as_str()).collect();
        cells.join("  ").trim_end().to_owned() + "\n"
    };
    (0..table.rows.len() + 2).map(line).chain(table.notes.iter().map(|note| wrapped(note, ""))).collect()
}

/// The title, a rule and the cells, all of one width. Numbers line up, and so do their asides.
fn column(table: &Table, index: usize) -> Vec<String> {
    let (title, numeric) = table
        .columns
        .get(index)
        .map_or((String::new(), false), |column| (plain(&column.title), column.numeric));
    let cells = || table.rows.iter().map(|row| row.get(index));
    let aside = |cell: Option<&Cell>| {
        cell.and_then(|cell| cell.aside.as_ref())
            .map_or(String::new(), |aside| format!(" ({})", plain(aside)))
    };
    let aside_width = if numeric { cells().map(|cell| aside(cell).width()).max().unwrap_or(0) } else { 0 };
    let texts: Vec<String> = cells()
        .map(|cell| {
            cell.map_or(String::new(), |cell| plain(&cell.text)) + &padded(&aside(cell), aside_width, false)
        })
        .collect();
    let width = texts.iter().map(|text| text.width()).fold(title.width(), usize::max);
    [title, "-".repeat(width)].iter().chain(&texts).map(|text| padded(text, width, numeric)).collect()
}

fn padded(text: &str, width: usize, to_the_right: bool) -> String {
    let padding = " ".repeat(width.saturating_sub(text.width()));
    if to_the_right { padding + text } else { format!("{text}{padding}") }
}
