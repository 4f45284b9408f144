//! `draftfit place`, which only the Python package runs. It lets `Report.write` replace a report as safely as `-o` does.

use std::io;
use std::path::PathBuf;

use clap::Args;

use crate::Error;

#[derive(Args)]
pub(super) struct Arguments {
    /// The folder for the files on standard input, which holds a JSON list of relative paths with their texts
    folder: PathBuf,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    let files: Vec<(String, String)> = serde_json::from_reader(io::stdin().lock()).map_err(|cause| {
        Error::Input(format!("standard input holds no list of a report's files: {cause}"))
    })?;
    crate::report::output::write(&arguments.folder, &files)
}
