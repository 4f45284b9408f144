//! What a format must provide to be read.

use super::json;
use super::source::file::InputFile;
use crate::dataset::{Kind, Readings, SourceId};
use crate::load::schema::columns::Columns;

/// How sure a format is that a file is one of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Confidence {
    No,
    /// It has the format's shape and no measurements. The text says what is missing.
    Lacking(String),
    Shown(Evidence),
}

/// What shows a file to be in a format, weakest first. A file may show several, as when a table quotes a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    /// Words and units that measurements have.
    Words,
    /// Names of counts, which almost any format has.
    Names,
    /// Words and units below the top level of JSON.
    NestedWords,
    /// Names of counts below the top level of JSON, where a flat reading would miss them.
    NestedNames,
    /// Records whose results would be missed by their names alone.
    Records,
    /// An engine's replies, or the keys that the user named.
    Replies,
    /// A line that an engine logs.
    LogLine,
    /// A first line that names counts and holds no number.
    Header,
    /// A header whose results the table format would miss, such as a baseline's speed beside a drafter's.
    Layout,
    /// An engine's counters.
    Series,
    /// The results that a benchmark prints.
    Printout,
    /// Keys or columns that only one tool writes.
    Signature,
    /// Its place in a folder that one tool lays out.
    Folder,
    /// It has a `config` and a figure under our own names, so its other columns may be anything.
    OurNames,
    /// It is no text, whatever text it holds.
    Binary,
}

impl Evidence {
    pub fn when(self, is_shown: bool) -> Confidence {
        if is_shown { Confidence::Shown(self) } else { Confidence::No }
    }
}

/// How to find a log's own lines far into a text.
#[derive(Clone, Copy)]
pub(crate) struct Signs {
    /// Every line for which `wrote` holds has one of these.
    pub marks: &'static [&'static str],
    pub wrote: fn(&str) -> bool,
}

/// A recognised file that cannot be read at all, with the cause and the remedy.
pub(crate) struct Unreadable {
    pub source: SourceId,
    pub reason: String,
}

pub(crate) trait Format: Sync {
    /// The name that `inspect` and `report.json` show.
    fn name(&self) -> &'static str;

    fn kind(&self) -> Kind {
        Kind::Other
    }

    /// How sure the format is of a file, from its head.
    fn confidence(&self, file: &InputFile, columns: &Columns) -> Confidence;

    /// The most that `confidence` can show. A format that is slow to ask states it, and is not asked where it cannot win.
    fn strongest(&self) -> Option<Evidence> {
        None
    }

    /// Reads all the files of this format together, since one observation may span several.
    /// They come sorted by path, each with its entry in `dataset.sources`.
    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable>;

    /// For a log, whose head may hold only its start-up.
    fn signs(&self) -> Option<Signs> {
        None
    }

    /// The names in the file's head that `--column` may refer to. By default, its JSON keys.
    fn column_names(&self, file: &InputFile, _columns: &Columns) -> Vec<String> {
        let keys = if json::is_data(&file.head) { json::outline(&file.head) } else { Vec::new() };
        keys.into_iter().map(|(_, key)| key.to_owned()).collect()
    }
}

/// For a format whose files stand alone: reads each, and gathers the reasons of those that fail.
pub(crate) fn read_each<'a>(
    files: impl IntoIterator<Item = &'a InputFile>,
    mut read: impl FnMut(&'a InputFile) -> Result<(), String>,
) -> Vec<Unreadable> {
    let failure = |file: &'a InputFile| Some(Unreadable { source: file.source, reason: read(file).err()? });
    files.into_iter().filter_map(failure).collect()
}
