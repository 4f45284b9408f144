//! Finds where the whole requests of a recording end, after a kill or a full disk.

use crate::dataset::{Segment, flag};

/// A tag that every recording has, and no other table.
pub(super) const MARK: &str = "counts_from";

pub(super) struct Whole {
    /// In bytes.
    pub length: usize,
    /// The first line, if it is CSV and is kept.
    pub header: String,
}

pub(super) enum Fault {
    NoRecording,
    /// More is amiss than one write explains.
    Edited,
}

pub(super) fn whole(bytes: &[u8]) -> Result<Whole, Fault> {
    let text = String::from_utf8_lossy(bytes);
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let first = lines.first().copied().unwrap_or_default();
    let is_torn_start = !first.ends_with('\n')
        && serde_json::from_str::<serde::de::IgnoredAny>(first).is_err()
        && ["{\"config\":", "config,drafter,group,"]
            .iter()
            .any(|it| first.starts_with(it) || it.starts_with(first));
    if !first.contains(MARK) && !is_torn_start {
        return Err(Fault::NoRecording);
    }
    let is_csv = !first.starts_with('{');
    let cells = |line: &str| {
        csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(line.as_bytes())
            .into_records()
            .next()
            .and_then(Result::ok)
    };
    let header = if is_csv { first } else { "" };
    let place = |wanted| cells(header).and_then(|header| header.iter().position(|name| name == wanted));
    let (column, flags) = (place("e2e_s"), place("flags"));
    // Only a request's last row has its end-to-end time. One that failed has no other row.
    let closes = |line: &str| match cells(line).filter(|_| is_csv) {
        Some(cells) => {
            let cell = |place: Option<usize>| cells.get(place?);
            cell(column).is_some_and(|time| time.parse::<f64>().is_ok()) || cell(flags) == Some(flag::FAILED)
        }
        None => line.contains("\"e2e_s\":") || line.contains(&format!("\"flags\":\"{}\"", flag::FAILED)),
    };
    // One write holds at most a header, a reasoning row and the last row. Anything more is someone's edit.
    lines.pop_if(|line| !line.ends_with('\n'));
    lines.pop_if(|line| !closes(line) && line.contains(Segment::Reasoning.name()) && *line != header);
    lines.pop_if(|line| *line == header && column.is_some());
    if lines.last().is_some_and(|line| !closes(line)) {
        return Err(Fault::Edited);
    }
    let length =
        bytes.split_inclusive(|&byte| byte == b'\n').take(lines.len()).map(<[u8]>::len).sum::<usize>();
    Ok(Whole { length, header: if length > 0 { header.into() } else { String::new() } })
}
