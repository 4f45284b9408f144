//! Each table as a CSV file that is safe to open in a spreadsheet, and an index of them.

use super::inline;
use crate::own_files::{TABLE_INDEX, TABLES, marker};
use crate::report::cell::{Cell, Number, Value};
use crate::report::document::{Block, Document, Table};
use crate::report::numbers::Notation;

/// Excel reads a file as UTF-8 only when it starts with this.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Each file's relative path and text.
pub(crate) fn tables(document: &Document) -> Vec<(String, String)> {
    let (mut files, mut index) = (
        Vec::new(),
        String::from(
            "# Tables\n\nThe report's tables, as it rounds them, with those that are too long for a page.\n\n",
        ),
    );
    if let Some(notice) = &document.simulated {
        index += &format!("**{}**\n\n", inline::markdown(notice));
    }
    let of_sections =
        document.sections.iter().map(|section| (section.id, section.title, gather(&section.blocks)));
    for (id, title, tables) in of_sections.chain([("summary", "Summary", Vec::from_iter(&document.overview))])
    {
        for (table, number) in tables.into_iter().zip(1..) {
            let path = Table::path(id, number);
            let (name, what) =
                (&path[TABLES.len() + 1..], inline::markdown(&format!("{title}; {}", table.title)));
            index += &format!("- [{name}]({name}): {what}\n");
            files.push((path, csv(table, document.simulated.is_some())));
        }
    }
    files.push((TABLE_INDEX.into(), format!("{index}\n{}\n", marker(TABLE_INDEX))));
    files
}

fn gather(blocks: &[Block]) -> Vec<&Table> {
    blocks
        .iter()
        .flat_map(|block| match block {
            Block::Table(table) => vec![table],
            Block::Fold { blocks, .. } => gather(blocks),
            _ => vec![],
        })
        .collect()
}

/// Text that a spreadsheet will not run as a formula.
fn inert(text: &str) -> String {
    inert_name(inline::plain(text))
}

/// The same for a name as the files have it, in which backticks mean nothing.
pub(crate) fn inert_name(name: String) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name }
}

/// The value, its two bounds and any remark. What is no finite number is written as the page has it.
fn parts(cell: &Cell) -> [String; 4] {
    let value = match &cell.value {
        Value::Unknown => String::new(),
        Value::Count(count) => count.to_string(),
        Value::Number(it) if it.qualifier.is_empty() && it.value.is_finite() => {
            it.write(it.value, Notation::Spreadsheet)
        }
        _ => inert(&cell.text()),
    };
    match cell.value {
        Value::Number(it @ Number { interval: Some((low, high)), .. })
            if low.is_finite() && high.is_finite() =>
        {
            [
                value,
                it.write(low, Notation::Spreadsheet),
                it.write(high, Notation::Spreadsheet),
                String::new(),
            ]
        }
        _ => [value, String::new(), String::new(), inert(&cell.aside().unwrap_or_default())],
    }
}

pub(super) fn csv(table: &Table, is_simulated: bool) -> String {
    let mut columns: Vec<Vec<String>> = Vec::new();
    for (index, column) in table.columns.iter().enumerate() {
        let cells: Vec<_> =
            table.rows.iter().map(|row| row.get(index).map(parts).unwrap_or_default()).collect();
        for (part, ending) in ["", " low", " high", " note"].into_iter().enumerate() {
            if part == 0 || cells.iter().any(|cell| !cell[part].is_empty()) {
                columns.push(
                    [inert(&column.title) + ending]
                        .into_iter()
                        .chain(cells.iter().map(|cell| cell[part].clone()))
                        .collect(),
                );
            }
        }
    }
    columns.extend(
        is_simulated.then(|| [vec!["Simulated".into()], vec!["true".into(); table.rows.len()]].concat()),
    );
    let quote = |cell: &String| {
        if cell.contains([',', '"', ';']) {
            format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell.clone()
        }
    };
    let line =
        |row: usize| columns.iter().map(|column| quote(&column[row])).collect::<Vec<_>>().join(",") + "\n";
    [BYTE_ORDER_MARK.to_owned()].into_iter().chain((0..=table.rows.len()).map(line)).collect()
}
