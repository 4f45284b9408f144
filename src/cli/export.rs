//! `draftfit export`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{self, ReadFlags};
use super::{console, destination};
use crate::{Error, Input};

const EXAMPLES: &str = "\
Examples:
  draftfit export results/ -o all.csv
  draftfit export results/ --where 'workload=code' -o code.jsonl";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Files or folders, as for `report`
    #[arg(required = true, value_name = "INPUT", value_parser = arguments::input())]
    inputs: Vec<Input>,
    /// The file to write: JSON Lines if it ends in .jsonl, else CSV [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadFlags,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    let mut dataset = arguments.reading.load(arguments.inputs)?;
    if dataset.observations.is_empty() {
        let message = "the input holds only cache counters, which a table cannot hold; use `draftfit report`";
        return Err(Error::Input(message.into()));
    }
    for tag in dataset.rename_unfiltered_tags() {
        console::tell(&format!(
            "`{tag}` is written as `unfiltered_{tag}`, since it also covers requests that --where left out."
        ));
    }
    destination::write_table(&dataset, arguments.output.as_deref())
}
