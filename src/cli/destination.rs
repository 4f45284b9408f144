//! Writes a report or a table without ever leaving half of one, or replacing an input.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::console;
use super::progress;
use crate::dataset::Readings;
use crate::dataset::words::counted;
use crate::load::export::{self, Syntax};
use crate::own_files::replace;
use crate::report::output;
use crate::{Dataset, Error};

/// Where a dataset's files are. The rest of it is freed on another thread, since giving back a million rows takes as
/// long as writing their report.
pub(super) fn free_but_for_paths(mut dataset: Dataset) -> Vec<PathBuf> {
    let paths = std::mem::take(&mut dataset.files);
    rayon::spawn(|| drop(dataset));
    paths
}

/// `inputs` are the files that the report must not replace, and `templates` is the folder that its templates came from.
pub(super) fn write_report(
    report: &crate::Report,
    folder: &Path,
    inputs: &[PathBuf],
    templates: Option<&Path>,
) -> Result<(), Error> {
    progress::stage("Writing");
    let files = report.files()?;
    let templates = templates.into_iter().flat_map(fs::read_dir).flatten().flatten();
    let inputs = inputs.iter().cloned().chain(templates.map(|entry| entry.path()));
    refuse_inputs(files.iter().map(|file| folder.join(&file.0)), inputs)?;
    output::write(folder, &files)
}

/// Fails if writing to one of `targets` would replace one of `inputs`, by whatever path or link.
pub(super) fn refuse_inputs(
    targets: impl IntoIterator<Item = impl AsRef<Path>>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    let has_content = |path: &Path| fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() > 0);
    let targets = targets.into_iter().filter(|path| has_content(path.as_ref()));
    let targets = BTreeMap::from_iter(targets.filter_map(|it| Some((it.as_ref().canonicalize().ok()?, it))));
    let mut inputs = inputs.into_iter().take_while(|_| !targets.is_empty());
    match inputs.find_map(|input| targets.get(&input.as_ref().canonicalize().ok()?)) {
        Some(target) => Err(Error::Usage(format!(
            "{} is one of the inputs; choose another place with -o",
            target.as_ref().display()
        ))),
        None => Ok(()),
    }
}

pub(super) fn write_table(readings: &Readings, path: Option<&Path>) -> Result<(), Error> {
    write_rows(readings.observations.len(), &[], path, |syntax, out| export::write(readings, syntax, out))
}

/// `inputs` are the files that the table must not replace.
pub(super) fn write_rows(
    rows: usize,
    inputs: &[PathBuf],
    path: Option<&Path>,
    write: impl Fn(Syntax, &mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let Some(path) = path.filter(|&path| path != Path::new("-")) else {
        return console::to_stdout(|out| write(Syntax::Csv, out));
    };
    refuse_inputs([path], inputs)?;
    progress::stage("Writing");
    replace(path, |out| write(Syntax::of(path), out)).map_err(Error::io("write", path))?;
    console::tell(&format!("Wrote {} to {}.", counted(rows, "row"), path.display()));
    Ok(())
}
