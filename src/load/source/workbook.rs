//! The sheets of an .xlsx workbook, each as CSV.

use std::io::{self, Read, Seek};

use calamine::{DataRef, Dimensions, Reader, SheetVisible, Style, Xlsx, XlsxError};

use crate::limits;

/// A row, a column and the text there.
type Filled = ((u32, u32), String);

/// Each sheet that shows and holds anything, with its name. A line has the number of its row.
pub(super) fn sheets(bytes: impl Read + Seek) -> io::Result<Vec<(String, Vec<u8>)>> {
    let damaged = |cause: XlsxError| {
        io::Error::other(format!("its workbook is damaged ({cause}); save the sheet as CSV"))
    };
    let mut book = Xlsx::new(bytes).map_err(damaged)?;
    let (mut sheets, mut room) = (Vec::new(), limits::ARCHIVE_BYTES as usize);
    let mut take_room = |bytes: usize| {
        let too_large =
            || limits::exceeded("what its sheets hold", limits::ARCHIVE_BYTES, "save the sheet as CSV");
        room.checked_sub(bytes).map(|left| room = left).ok_or_else(too_large)
    };
    let shown = book.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    for name in Vec::from_iter(shown.map(|sheet| sheet.name.clone())) {
        let mut cells = match book.worksheet_cells_reader(&name) {
            // A chart may have a sheet to itself.
            Err(XlsxError::NotAWorksheet(_)) => continue,
            cells => cells.map_err(damaged)?,
        };
        let mut filled: Vec<Filled> = Vec::new();
        let is_percent =
            |style: &Style| style.number_format.as_ref().is_some_and(|it| it.format_code.ends_with('%'));
        let percents = Vec::from_iter(cells.styles().iter().map(is_percent));
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
            let Some(value) = quoted(cell.get_value(), percents.get(style) == Some(&true)) else { continue };
            take_room(value.len() + size_of::<Filled>())?;
            filled.push((cell.get_position(), value));
        }
        drop(cells);
        if has_only_empty_formulas(&mut book, &name).map_err(damaged)? {
            return Err(io::Error::other(
                "its formulas were never calculated; open it in a spreadsheet program, and save it again",
            ));
        }
        filled.sort_by_key(|cell| cell.0);
        // A cell that is merged downward holds for each of its rows.
        let (mut copies, last) = (Vec::new(), filled.last().map_or(0, |cell| cell.0.0));
        let merges = book.merge_cells_by_sheet_name(&name).map_err(damaged)?;
        for merged in &merges {
            let Ok(top) = filled.binary_search_by_key(&merged.start, |cell| cell.0) else { continue };
            for row in (merged.start.0..=merged.end.0.min(last)).skip(1) {
                take_room(filled[top].1.len() + size_of::<Filled>())?;
                copies.push(((row, merged.start.1), filled[top].1.clone()));
            }
        }
        filled.extend(copies);
        filled.sort_by_key(|cell| cell.0);
        filled.dedup_by_key(|cell| cell.0);
        join_headers(&mut filled, &merges);
        let columns = || filled.iter().map(|cell| cell.0.1 as usize);
        let Some((left, right)) = columns().min().zip(columns().max()) else { continue };
        let (mut text, mut line) = (String::new(), 0);
        for cells in filled.chunk_by(|a, b| a.0.0 == b.0.0) {
            let blank = (cells[0].0.0 - std::mem::replace(&mut line, cells[0].0.0)) as usize;
            take_room(blank + right - left)?;
            let mut row = vec![""; right - left + 1];
            cells.iter().for_each(|((_, column), value)| row[*column as usize - left] = value);
            text.extend(["\n".repeat(blank), row.join(",")]);
        }
        sheets.push((name, (text + "\n").into_bytes()));
    }
    Ok(sheets)
}

/// A script that writes a formula stores nothing or 0 as its result.
fn has_only_empty_formulas(book: &mut Xlsx<impl Read + Seek>, sheet: &str) -> Result<bool, XlsxError> {
    let (mut cells, mut has_formulas) = (book.worksheet_cells_reader(sheet)?, false);
    while let Some(cell) = cells.next_cell_with_formula_metadata()? {
        match cell.value {
            _ if cell.formula.is_none() => {}
            DataRef::Empty | DataRef::Int(0) | DataRef::Float(0.0) => has_formulas = true,
            _ => return Ok(false),
        }
    }
    Ok(has_formulas)
}

/// A heading that is merged over some columns goes before the name of each, as in `reasoning rounds`. One over all is a title.
fn join_headers(filled: &mut Vec<Filled>, merges: &[Dimensions]) {
    let is_text = |cell: &Filled| cell.1.starts_with('"');
    let Some(first_figure) = filled.iter().find(|cell| !is_text(cell)) else { return };
    let Some(upper) = first_figure.0.0.checked_sub(2) else { return };
    let names = filled.iter().filter(|cell| cell.0.0 == upper + 1).count();
    let over = Vec::from_iter(merges.iter().filter(|it| {
        it.start.0 == upper && it.end.0 == upper && ((it.end.1 - it.start.1 + 1) as usize) < names
    }));
    if over.is_empty() {
        return;
    }
    let headings = Vec::from_iter(filled.extract_if(.., |cell| cell.0.0 == upper));
    for ((_, column), heading) in headings {
        let end = over.iter().find(|it| it.start.1 == column).map(|it| it.end.1);
        let below = filled.partition_point(|cell| cell.0 < (upper + 1, column))
            ..filled.partition_point(|cell| cell.0 <= (upper + 1, end.unwrap_or(column)));
        if below.is_empty() {
            filled.insert(below.start, ((upper + 1, column), heading));
        } else if end.is_some() {
            filled[below]
                .iter_mut()
                .for_each(|(_, name)| *name = format!("{} {}", heading.trim_end_matches('"'), &name[1..]));
        }
    }
}

/// A cell as it shows.
fn quoted(value: &DataRef, is_percent: bool) -> Option<String> {
    let text = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    Some(match value {
        DataRef::Int(number) if is_percent => format!("{number}00%"),
        DataRef::Float(number) if is_percent => format!("{}%", 100.0 * number),
        DataRef::DateTime(time) if time.is_duration() => {
            format!("{} s", (time.as_f64() * 86_400e6).round() / 1e6)
        }
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        DataRef::String(own) | DataRef::DateTimeIso(own) | DataRef::DurationIso(own) => text(own),
        DataRef::SharedString(shared) => text(shared),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => return None,
    })
}
