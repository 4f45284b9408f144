//! Writes a report or a table without ever leaving half of one, or replacing an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::dataset::words::counted;
use crate::table::{self, Syntax};
use crate::{Dataset, Error};

pub(super) fn write_report(report: &crate::Report, folder: &Path, dataset: &Dataset) -> Result<(), Error> {
    refuse_input(&folder.join("report.json"), dataset)?;
    report.write(folder)
}

fn refuse_input(path: &Path, dataset: &Dataset) -> Result<(), Error> {
    let Ok(target) = path.canonicalize() else { return Ok(()) };
    if dataset.files.iter().any(|file| file.canonicalize().is_ok_and(|file| file == target)) {
        return Err(Error::Usage(format!(
            "{} is one of the inputs; choose another place with -o",
            path.display()
        )));
    }
    Ok(())
}

pub(super) fn write_table(dataset: &Dataset, path: Option<&Path>) -> Result<(), Error> {
    let Some(path) = path.filter(|&path| path != Path::new("-")) else {
        return super::to_stdout(|out| table::write(dataset, Syntax::Csv, out));
    };
    refuse_input(path, dataset)?;
    replace(path, |out| table::write(dataset, Syntax::of(path), out)).map_err(Error::io("write", path))?;
    super::tell(&format!("Wrote {} to {}.", counted(dataset.observations.len(), "row"), path.display()));
    Ok(())
}

pub(super) fn replace(path: &Path, write: impl Fn(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let write_to = |path: &Path| {
        let mut file = BufWriter::new(File::create(path)?);
        write(&mut file)?;
        file.flush()
    };
    // A device or a pipe must be written to, not renamed over.
    if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
        return write_to(path);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    path.parent().map(fs::create_dir_all).transpose()?;
    let staged = path.with_file_name(format!(".draftfit-{}.partial", std::process::id()));
    write_to(&staged)
        .and_then(|()| fs::rename(&staged, &path))
        .inspect_err(|_| drop(fs::remove_file(&staged)))
}
