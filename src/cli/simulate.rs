//! `draftfit simulate`.

use std::path::PathBuf;

use clap::Args;

use super::destination;
use crate::Error;
use crate::simulate::Truth;

const EXAMPLES: &str = "\
Examples:
  draftfit simulate | draftfit report -
  draftfit simulate --depths 4 --prompts 80 --cliff-at 8000 -o cliff.csv";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The file to write: JSON Lines if it ends in .jsonl, else CSV [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    truth: Truth,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    arguments.truth.check().map_err(Error::Usage)?;
    super::progress::stage("Simulating");
    destination::write_table(&arguments.truth.simulate(), arguments.output.as_deref())
}
