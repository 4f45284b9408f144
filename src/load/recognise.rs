//! Decides from its first bytes what a file is.

use std::io;
use std::ops::ControlFlow;

use super::description::Description;
use super::format::{Confidence, Evidence};
use super::formats::FORMATS;
use super::json;
use super::plan::Hinter;
use super::source::discover::Found;
use super::source::file::InputFile;
use super::source::progress::Progress;
use super::source::{parts, skim, wrapped};
use crate::dataset::{HOMEMADE, Kind};
use crate::limits;
use crate::load::schema::columns::Columns;
use crate::own_files::ESTIMATES_HEADER;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reader {
    /// An entry of `FORMATS`.
    Known(usize),
    /// As its `[[source]]` block says.
    Described,
}

/// What recognition has beside the file.
pub(super) struct Context<'a> {
    pub columns: &'a Columns,
    pub source: Option<&'a Description>,
    pub hinter: &'a Hinter,
    pub progress: &'a Progress,
    pub reads_documents: bool,
}

pub(super) enum Verdict {
    Read(Reader, Box<InputFile>),
    /// Its tables would mostly restate any measurements beside it.
    Document,
    /// Not a file of measurements.
    Unrelated(String),
    Unreadable(String),
}

/// What the file is, and the column names that it has.
pub(super) fn recognise(found: &Found, context: &Context) -> (Verdict, Vec<String>) {
    let Context { columns, source, hinter, progress, reads_documents } = *context;
    let prepared = |reader, file| prepared(reader, file, progress);
    let mut file = match opened(found, columns) {
        Ok(file) => file,
        Err(cause) => return (Verdict::Unreadable(cause.to_string()), Vec::new()),
    };
    hinter.hint(found, &mut file);
    if let Some(reason) = not_input(found, &file) {
        return (Verdict::Unrelated(reason.into()), Vec::new());
    }
    if !reads_documents && !found.is_explicit() && is_document(found) && is_prose(found, &file.head) {
        return (Verdict::Document, Vec::new());
    }
    let (mut index, mut confidence) = surest(&file, columns);
    if let Some(source) = source {
        let named = FORMATS
            .iter()
            .position(|format| Some(format.name()) == source.format)
            .filter(|&named| named != index);
        if let Some(named) =
            named.or(source.format.filter(|_| !matches!(confidence, Confidence::Shown(_))).map(|_| index))
        {
            (index, confidence) = (named, Confidence::Shown(Evidence::Signature));
        }
        let is_text_table = FORMATS[index].name() == "table";
        let is_homemade = FORMATS[index].name() == HOMEMADE;
        let is_unknown = !matches!(confidence, Confidence::Shown(_));
        // A folder's other files, and a log that shows nothing in its head, go the usual way.
        let may_be_rows = json::is_data(&file.head) || confidence != Confidence::No;
        // In JSON, the block's columns say what a row is, unless an engine's own format does.
        let is_generic = is_text_table
            || (source.format.is_none() && FORMATS[index].kind() == Kind::Replies && source.names_speed());
        if source.places_rows()
            || (is_homemade
                && source.format.is_none()
                && (!source.columns.is_empty() || source.shapes_rows()))
            || (is_unknown && may_be_rows && found.is_explicit())
            || (is_generic && !is_unknown && (source.shapes_rows() || !is_text_table || is_document(found)))
        {
            return (prepared(Reader::Described, file), Vec::new());
        }
    }
    let has_columns = !columns.renames().is_empty() && confidence != Confidence::No;
    let names = if has_columns { FORMATS[index].column_names(&file, columns) } else { Vec::new() };
    let reason = match confidence {
        Confidence::Shown(Evidence::Folder) if found.archive.is_some() => {
            return (
                Verdict::Unreadable(
                    "it is read with the files beside it, so unpack its archive first".into(),
                ),
                names,
            );
        }
        Confidence::Shown(evidence) => {
            file.is_printout = evidence == Evidence::Printout;
            return (prepared(Reader::Known(index), file), names);
        }
        Confidence::Lacking(reason) => reason,
        Confidence::No => "it is no engine's output that draftfit knows, and no table with a header".into(),
    };
    match log_beyond_head(&file) {
        Ok(Some(index)) => (prepared(Reader::Known(index), file), Vec::new()),
        Ok(None) if is_benchmark_output(&file.head) => (Verdict::Unreadable(reason), names),
        Ok(None) => (Verdict::Unrelated(reason), names),
        Err(cause) => (Verdict::Unreadable(cause.to_string()), names),
    }
}

/// A server's log is read through its wrapping where it can be, as that takes no memory.
fn opened(found: &Found, columns: &Columns) -> io::Result<InputFile> {
    let file = found.open()?;
    let is_log = || surest(&file, columns).1 == Confidence::Shown(Evidence::LogLine);
    if wrapped::is_docker(&file.head) && is_log() { Ok(file) } else { wrapped::unwrapped(file) }
}

/// The entry of `FORMATS` that is surest of a file, and of equals the first.
fn surest(file: &InputFile, columns: &Columns) -> (usize, Confidence) {
    let strength = |confidence: &Confidence| match confidence {
        Confidence::Shown(evidence) => (Some(*evidence), true),
        other => (None, *other != Confidence::No),
    };
    let mut best = (0, Confidence::No);
    for (index, format) in FORMATS.iter().enumerate() {
        if format.strongest().is_some_and(|most| strength(&best.1).0 >= Some(most)) {
            continue;
        }
        let confidence = format.confidence(file, columns);
        if strength(&confidence) > strength(&best.1) {
            best = (index, confidence);
        }
    }
    best
}

/// The format of a log whose head shows nothing of it, as after a long start-up.
fn log_beyond_head(file: &InputFile) -> io::Result<Option<usize>> {
    if file.head_is_whole() || json::is_data(&file.head) {
        return Ok(None);
    }
    let logs = Vec::from_iter(
        FORMATS.iter().enumerate().filter_map(|(index, format)| Some((index, format.signs()?))),
    );
    let marks = Vec::from_iter(logs.iter().flat_map(|log| log.1.marks).copied());
    skim::file(file, &marks, limits::LOG_SEARCH_BYTES, |_, line| {
        logs.iter()
            .find(|log| (log.1.wrote)(line))
            .map_or(ControlFlow::Continue(()), |log| ControlFlow::Break(log.0))
    })
}

fn prepared(reader: Reader, mut file: InputFile, progress: &Progress) -> Verdict {
    // Only a few of a log's lines are kept.
    let is_log = matches!(reader, Reader::Known(index) if FORMATS[index].signs().is_some());
    let most_piped = if is_log { limits::LOG_PIPE_BYTES } else { limits::PIPE_BYTES };
    match file.prepare(most_piped, progress) {
        Ok(()) => Verdict::Read(reader, Box::new(file)),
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

pub(super) fn is_document(found: &Found) -> bool {
    found.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
}

fn not_input(found: &Found, file: &InputFile) -> Option<&'static str> {
    let head = file.head.as_str();
    let name = found.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let controls = head.bytes().take(4096).filter(|byte| matches!(byte, 0..=6 | 14..=26)).count();
    if head.starts_with(parts::MAGIC) {
        None
    } else if head.trim().is_empty() && !file.head_is_whole() {
        Some("its first 256 KiB are blank, which is the limit; remove the blank lines")
    } else if head.trim().is_empty() {
        // A scrape that got no answer leaves an empty file, and its instance is missing.
        (!name.ends_with(".prom")).then_some("it is empty")
    } else if head.starts_with("PK\u{3}\u{4}") {
        Some(
            "it is a workbook or a zip archive that is damaged, piped or inside another; unpack it, or save the sheet as CSV",
        )
    } else if head.match_indices("ustar").next().is_some_and(|it| it.0 < 300 && head[..it.0].contains('\0')) {
        Some("it is a tar archive that is piped or inside another; save it as a file of its own")
    } else if controls * 50 > head.len().min(4096) {
        Some("it is not text, or is UTF-16 without a byte order mark; save it as CSV or JSON Lines in UTF-8")
    } else if is_report(head) || (OUR_PAGES.contains(&name.as_str()) && beside_report(found)) {
        Some("it is a report that draftfit wrote; give the files that it was made from")
    } else if !found.is_explicit() && is_licence(&name) {
        Some(LICENCE)
    } else if !found.is_explicit()
        && [".ipynb", ".py", ".sh", ".r", ".jl", ".js"].iter().any(|end| name.ends_with(end))
    {
        Some("it is a script or a notebook")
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
        || head.starts_with(ESTIMATES_HEADER)
}

fn beside_report(found: &Found) -> bool {
    let path = found.path.with_file_name("report.json");
    path.is_file() && InputFile::new(path).is_ok_and(|file| is_report(&file.head))
}

fn is_prose(found: &Found, head: &str) -> bool {
    found.path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
        || head.lines().filter(|line| !line.trim().is_empty() && !line.contains('|')).count() > 3
}
