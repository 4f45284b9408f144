//! Puts a report's files in place for the Python package, so that `Report.write` replaces a report as safely as `-o`
//! does. It is no command for users, and so stays out of the help and the completions.

use std::path::Path;
use std::process::ExitCode;
use std::{env, io};

use super::console;
use crate::Error;

/// The first argument. The second is the folder, and standard input has a JSON list of relative paths with their texts.
const PLACE: &str = "--place-files";

pub(super) fn run_if_asked() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    let folder = arguments.next().filter(|first| first == PLACE).and(arguments.next())?;
    Some(place(folder.as_ref()).map_or_else(console::fail, |()| ExitCode::SUCCESS))
}

fn place(folder: &Path) -> Result<(), Error> {
    let files: Vec<(String, String)> = serde_json::from_reader(io::stdin().lock()).map_err(|cause| {
        Error::Input(format!("standard input holds no list of a report's files: {cause}"))
    })?;
    crate::report::output::write(folder, &files)
}
