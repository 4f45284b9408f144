//! What a format must provide to be read.

use std::collections::BTreeSet;

use super::file::InputFile;
use crate::dataset::{Dataset, SourceId};

/// A recognised file that cannot be read at all, with the cause and the remedy.
pub(super) struct Unreadable {
    pub source: SourceId,
    pub reason: String,
}

pub(super) trait Format: Sync {
    /// The name that `inspect` and `report.json` show.
    fn name(&self) -> &'static str;

    /// A cheap check of the file's head.
    fn recognises(&self, file: &InputFile) -> bool;

    /// The same, for a format whose files are known only once `--column` has named their keys.
    fn recognises_with(&self, file: &InputFile, _columns: &[(String, String)]) -> bool {
        self.recognises(file)
    }

    /// Why a recognised file holds no measurements, such as a table of something else.
    fn objection(&self, _file: &InputFile, _columns: &[(String, String)]) -> Option<String> {
        None
    }

    /// How many bytes of this format may come through a pipe.
    fn most_piped(&self) -> u64 {
        crate::limits::PIPE_BYTES
    }

    /// The names in the file's head that `--column` may refer to. By default, its JSON keys.
    fn column_names(&self, file: &InputFile, _columns: &[(String, String)]) -> Vec<String> {
        let keys = file.head.split("\":").filter_map(|before| Some(before.rsplit_once('"')?.1));
        keys.collect::<BTreeSet<_>>().into_iter().map(String::from).collect()
    }

    /// Reads all the files of this format together, since one observation may span several.
    /// They come sorted by path, each with its entry in `dataset.sources`. `columns` is `--column`:
    /// pairs of our name and the file's.
    fn read(
        &self,
        files: &[InputFile],
        columns: &[(String, String)],
        dataset: &mut Dataset,
    ) -> Vec<Unreadable>;
}

/// For a format whose files stand alone: reads each, and gathers the reasons of those that fail.
pub(super) fn read_each(
    files: &[InputFile],
    mut read: impl FnMut(&InputFile) -> Result<(), String>,
) -> Vec<Unreadable> {
    let failure = |file: &InputFile| Some(Unreadable { source: file.source, reason: read(file).err()? });
    files.iter().filter_map(failure).collect()
}
