//! What a file is to its window, from its path and the window's summary.

use std::path::Path;

use crate::load::json::{Json, Object, mended};
use crate::load::schema::date::day;
use crate::load::source::file::InputFile;

const CHECKS: [&str; 3] = ["greedy", "identity", "warmup"];
const CONTROL_PREFIX: &str = "ctl-";

pub(super) enum Part {
    Summary,
    Cell(WindowCell),
}

pub(super) struct WindowCell {
    pub window: String,
    pub date: String,
    /// None under `cells/`.
    pub start: Option<String>,
    pub role: String,
    pub name: String,
}

impl WindowCell {
    pub fn is_check(&self) -> bool {
        CHECKS.contains(&self.name.strip_prefix(CONTROL_PREFIX).unwrap_or(&self.name))
    }

    /// One server start. Under `cells/`, that is taken to be each role.
    pub fn run(&self) -> String {
        format!("{}/{}", self.window, self.start.as_ref().unwrap_or(&self.role))
    }
}

/// None for a file that is no part of a window.
pub(super) fn locate(path: &Path) -> Option<Part> {
    let name = path.file_name()?.to_str()?;
    let stem = name.strip_suffix(".gz").unwrap_or(name).strip_suffix(".json")?;
    let parent = path.parent()?;
    let in_cells = parent.ends_with("cells");
    let window = if in_cells { parent.parent()? } else { parent }.file_name()?.to_string_lossy().into_owned();
    let date = stamp_date(&window)?;
    let (start, role, name) = if in_cells {
        (None, if stem.starts_with(CONTROL_PREFIX) { "control" } else { "profiled" }.to_owned(), stem)
    } else if stem == "summary" {
        return Some(Part::Summary);
    } else {
        with_starts(path, |starts| {
            let fits =
                starts.entries().filter_map(|it| Some((it, stem.strip_prefix(it.0)?.strip_prefix('-')?)));
            let ((start, entry), cell) = fits.max_by_key(|((start, _), _)| start.len())?;
            let role = entry.object().and_then(|entry| entry.get("role").label());
            Some((Some(start.to_owned()), role.as_deref().unwrap_or(start).to_owned(), cell))
        })??
    };
    Some(Part::Cell(WindowCell { window, date, start, role, name: name.to_owned() }))
}

/// Reads `starts` from the summary beside a cell's file, which need not be among the inputs.
pub(super) fn with_starts<T>(cell: &Path, read: impl FnOnce(&Object) -> T) -> Option<T> {
    with_summary(cell.parent()?, |summary| Some(read(&summary.get("starts").object()?)))
}

/// Whether the summary marks the whole window as simulated.
pub(super) fn is_simulated(path: &Path, cell: &WindowCell) -> bool {
    let window = path.ancestors().nth(if cell.start.is_some() { 1 } else { 2 });
    window.and_then(|it| with_summary(it, |summary| Some(summary.get("simulated").is_set()))) == Some(true)
}

fn with_summary<T>(window: &Path, read: impl FnOnce(&Object) -> Option<T>) -> Option<T> {
    let mut paths = ["summary.json", "summary.json.gz"].into_iter().map(|name| window.join(name));
    let text = text_of(&InputFile::new(paths.find(|path| path.is_file())?).ok()?).ok()?;
    read(&Json::document(&text).ok()?.object()?)
}

pub(super) fn text_of(file: &InputFile) -> Result<String, String> {
    let text = file.whole().map_err(|cause| cause.to_string())?;
    Ok(mended(&text).into_owned())
}

/// The date of the first stamp such as `20261026T140500Z`.
fn stamp_date(name: &str) -> Option<String> {
    const STAMP: &[u8] = b"00000000T000000Z";
    let fits =
        |(&byte, &shape): (&u8, &u8)| if shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    let at = name.as_bytes().windows(STAMP.len()).position(|part| part.iter().zip(STAMP).all(fits))?;
    day(&name[at..at + 8])
}
