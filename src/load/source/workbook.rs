//! The sheets of an .xlsx workbook, each as CSV.

use std::io::{self, Read, Seek};

use calamine::{DataRef, Reader, Xlsx, XlsxError};

use crate::limits;

/// A row, a column and the text there.
type Filled = ((u32, u32), String);

/// Each sheet that holds anything, with its name. A line has the number of its row.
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
    for name in book.sheet_names() {
        let mut cells = match book.worksheet_cells_reader(&name) {
            // A chart may have a sheet to itself.
            Err(XlsxError::NotAWorksheet(_)) => continue,
            cells => cells.map_err(damaged)?,
        };
        let mut filled: Vec<Filled> = Vec::new();
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            let Some(value) = quoted(cell.get_value()) else { continue };
            take_room(value.len() + size_of::<Filled>())?;
            filled.push((cell.get_position(), value));
        }
        drop(cells);
        filled.sort_by_key(|cell| cell.0);
        // A cell that is merged downward holds for each of its rows.
        let (mut copies, last) = (Vec::new(), filled.last().map_or(0, |cell| cell.0.0));
        for merged in book.merge_cells_by_sheet_name(&name).map_err(damaged)? {
            let Ok(top) = filled.binary_search_by_key(&merged.start, |cell| cell.0) else { continue };
            for row in (merged.start.0..=merged.end.0.min(last)).skip(1) {
                take_room(filled[top].1.len() + size_of::<Filled>())?;
                copies.push(((row, merged.start.1), filled[top].1.clone()));
            }
        }
        filled.extend(copies);
        filled.sort_by_key(|cell| cell.0);
        filled.dedup_by_key(|cell| cell.0);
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

fn quoted(value: &DataRef) -> Option<String> {
    let text = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    Some(match value {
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
