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
        String::from("# Tables\n\nThe report's tables, in its order and as it rounds them.\n\n"),
    );
    if let Some(notice) = &document.simulated {
        index += &format!("**{}**\n\n", inline::markdown(notice));
    }
    for section in &document.sections {
        let mut tables = Vec::new();
        gather(&section.blocks, section.title, &mut tables);
        for ((place, table), number) in tables.into_iter().zip(1..) {
            let name = format!("{}-{number}.csv", section.id);
            index += &format!("- [{name}]({name}): {}\n", inline::markdown(&place));
            files.push((format!("{TABLES}/{name}"), csv(table, document.simulated.is_some())));
        }
    }
    files.push((TABLE_INDEX.into(), format!("{index}\n{}\n", marker(TABLE_INDEX))));
    files
}

/// Each table with the headings that it stands under.
fn gather<'a>(blocks: &'a [Block], above: &str, tables: &mut Vec<(String, &'a Table)>) {
    let mut place = above.to_owned();
    for block in blocks {
        match block {
            Block::Heading(heading) => place = format!("{above}; {heading}"),
            Block::Table(table) => tables.push((place.clone(), table)),
            Block::Fold { summary, blocks, is_heading } => {
                gather(blocks, &format!("{}; {summary}", if *is_heading { above } else { &place }), tables)
            }
            _ => {}
        }
    }
}

/// Text that a spreadsheet will not run as a formula.
fn inert(text: &str) -> String {
    match inline::plain(text) {
        formula if formula.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{formula}"),
        plain => plain,
    }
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

fn csv(table: &Table, is_simulated: bool) -> String {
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
