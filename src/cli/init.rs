//! `draftfit init`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments;
use super::console;
use super::request::ReadFlags;
use crate::campaign_file::writing;
use crate::quoting::command_line;
use crate::{Error, Input, load};

const EXAMPLES: &str = "\
Examples:
  draftfit init results/ -o mine.toml     # then edit that file
  draftfit inspect --campaign mine.toml   # see what your edits give
  draftfit report --campaign mine.toml";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Files or folders, as for `report`
    #[arg(required = true, value_name = "INPUT", value_parser = arguments::input())]
    inputs: Vec<Input>,
    /// The file to write, which must not exist; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "campaign.toml")]
    output: PathBuf,
    #[command(flatten)]
    reading: ReadFlags,
}

pub(super) fn run(Arguments { inputs, output, reading }: Arguments) -> Result<(), Error> {
    let exists = || {
        Error::Usage(format!("{} exists, and is never replaced; name another file with -o", output.display()))
    };
    let is_printed = output == Path::new("-");
    if inputs.iter().any(Input::is_stdin) {
        return Err(Error::Usage(
            "a campaign file cannot name standard input; save it to a file first".into(),
        ));
    }
    if !is_printed && output.symlink_metadata().is_ok() {
        return Err(exists());
    }
    let options = reading.options();
    let mut survey = load::survey(&inputs, &options)?;
    survey.mistake.take().map_or(Ok(()), Err)?;
    if is_printed {
        return console::print(&writing::text(&survey, &inputs, &options, Path::new("campaign.toml")));
    }
    output.parent().map(std::fs::create_dir_all).transpose().map_err(Error::io("write", &output))?;
    let text = writing::text(&survey, &inputs, &options, &output);
    let has_runs = !survey.dataset.plan().runs.is_empty();
    if !has_runs && !text.contains("[[source]]") {
        return Err(Error::Input("the input holds no results, and no JSON or table to describe; `draftfit inspect` lists its files".into()));
    }
    let written = File::create_new(&output).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| {
        if cause.kind() == ErrorKind::AlreadyExists { exists() } else { Error::io("write", &output)(cause) }
    })?;
    let command =
        command_line(["draftfit", "report", "--campaign", &output.to_string_lossy()].map(String::from));
    let advice = if has_runs {
        "Check its guesses"
    } else {
        "No file could be read as it is, so it is a draft. Complete it"
    };
    console::tell(&format!("Wrote {}. {advice}, then run `{command}`.", output.display()));
    Ok(())
}
