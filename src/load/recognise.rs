//! Decides from its first bytes what a file is.

use std::io;

use super::discover::Found;
use super::file::InputFile;
use super::{FORMATS, logs};
use crate::dataset::words::listed;

pub(super) enum Verdict {
    /// To be read by this entry of `FORMATS`.
    Read(usize, Box<InputFile>),
    /// Not a file of measurements.
    Unrelated(String),
    Unreadable(String),
}

/// What the file is, and the column names that it has.
pub(super) fn recognise(found: &Found, columns: &[(String, String)]) -> (Verdict, Vec<String>) {
    let opened = match found.is_stdin() {
        true => InputFile::from_pipe(found.path.clone(), io::stdin()),
        false => InputFile::new(found.path.clone()),
    };
    let file = match opened {
        Ok(file) => file,
        Err(cause) => return (Verdict::Unreadable(cause.to_string()), Vec::new()),
    };
    if let Some(reason) = not_input(found, &file) {
        return (Verdict::Unrelated(reason.into()), Vec::new());
    }
    let index = match crate::table::is_written(&file.head) {
        true => Some(FORMATS.len() - 1),
        false => FORMATS.iter().position(|format| format.recognises_with(&file, columns)),
    };
    let Some(index) = index else {
        return (Verdict::Unrelated(in_no_format()), Vec::new());
    };
    let names = if columns.is_empty() { Vec::new() } else { FORMATS[index].column_names(&file, columns) };
    let Some(reason) = FORMATS[index].objection(&file, columns) else {
        return (prepared(index, file), names);
    };
    let named = |name| FORMATS.iter().position(|format| format.name() == name);
    match logs::beyond_head(&file).map(|name| name.and_then(named)) {
        Ok(Some(index)) => (prepared(index, file), Vec::new()),
        Ok(None) if is_benchmark_output(&file.head) => (Verdict::Unreadable(reason), names),
        Ok(None) => (Verdict::Unrelated(reason), names),
        Err(cause) => (Verdict::Unreadable(cause.to_string()), names),
    }
}

fn prepared(index: usize, mut file: InputFile) -> Verdict {
    match file.prepare(FORMATS[index].most_piped()) {
        Ok(()) => Verdict::Read(index, Box::new(file)),
        Err(cause) => Verdict::Unreadable(cause.to_string()),
    }
}

/// JSON or a table that names a serving benchmark's latencies. A script may name them too, but not at its start.
fn is_benchmark_output(head: &str) -> bool {
    let head = head.trim_start().to_lowercase();
    let names = if head.starts_with(['{', '[']) { &head } else { head.lines().next().unwrap_or_default() };
    let has = |word| names.contains(word);
    !names.starts_with('#') && has("ttft") && (has("tpot") || has("throughput"))
}

pub(super) fn in_no_format() -> String {
    format!(
        "it is in none of the known formats ({}); a table needs a header that names its columns",
        known_formats()
    )
}

pub(super) fn known_formats() -> String {
    let mut seen = std::collections::BTreeSet::new();
    let names = FORMATS.iter().map(|format| format.name()).filter(|&name| seen.insert(name));
    listed(names.map(String::from), usize::MAX)
}

fn not_input(found: &Found, file: &InputFile) -> Option<&'static str> {
    let head = file.head.as_str();
    let name = found.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let controls = head.bytes().take(4096).filter(|byte| matches!(byte, 0..=6 | 14..=26)).count();
    if head.trim().is_empty() && !file.head_is_whole() {
        Some("its first 256 KiB are blank, which is the limit; remove the blank lines")
    } else if head.trim().is_empty() {
        // A scrape that got no answer leaves an empty file, and its instance is missing.
        (!name.ends_with(".prom")).then_some("it is empty")
    } else if head.starts_with("PK\u{3}\u{4}") {
        Some("it is a zip archive or a workbook; unpack it, or save the sheet as CSV")
    } else if controls * 50 > head.len().min(4096) {
        Some("it is not text; save the measurements as CSV or JSON Lines")
    } else if is_report(head) || (OUR_PAGES.contains(&name.as_str()) && beside_report(found)) {
        Some("it is a report that draftfit wrote; give the files that it was made from")
    } else if !found.is_explicit() && is_licence(&name) {
        Some(LICENCE)
    } else if !found.is_explicit() && name.ends_with(".md") && (name == "readme.md" || is_prose(head)) {
        // Its tables would mostly restate the measurements beside it.
        Some("it is a document; name it to read a table in it")
    } else {
        None
    }
}

pub(super) const LICENCE: &str = "it is a licence";

fn is_licence(name: &str) -> bool {
    let stem = name.trim_end_matches(".txt").trim_end_matches(".md");
    let is_data = [".csv", ".tsv", ".json", ".log", ".prom"].iter().any(|ending| stem.contains(ending));
    !is_data
        && matches!(stem.split(['-', '_', '.']).next(), Some("license" | "licence" | "copying" | "notice"))
}

const OUR_PAGES: [&str; 3] = ["report.md", "report.html", "comment.md"];

fn is_report(head: &str) -> bool {
    let first_key = head.trim_start().strip_prefix('{').map(str::trim_start);
    first_key.is_some_and(|rest| rest.starts_with("\"schema\"") && rest.contains("\"configs\""))
}

fn beside_report(found: &Found) -> bool {
    let path = found.path.with_file_name("report.json");
    path.is_file() && InputFile::new(path).is_ok_and(|file| is_report(&file.head))
}

fn is_prose(head: &str) -> bool {
    head.lines().filter(|line| !line.trim().is_empty() && !line.contains('|')).count() > 3
}
