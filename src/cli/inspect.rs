//! `draftfit inspect`.

use clap::Args;

use super::arguments::{self, ReadFlags};
use super::console;
use crate::{Error, Input, load};

const EXAMPLES: &str = "\
Examples:
  draftfit inspect results/
  draftfit inspect mine.csv --column rounds=n_steps --strict";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Files or folders, as for `report`
    #[arg(required = true, value_name = "INPUT", value_parser = arguments::input())]
    inputs: Vec<Input>,
    #[command(flatten)]
    reading: ReadFlags,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    let options = arguments.reading.options();
    let mut dataset = load::survey(&arguments.inputs, &options.reading())?;
    let selected = match dataset.observations.is_empty() {
        true => Err(Error::Input("no usable input".into())),
        false => dataset.select(&options.selection()).map_err(Error::Usage),
    };
    // The listing is most useful just when something is wrong.
    console::print(&crate::report::inventory(&dataset))?;
    selected?;
    match crate::report::warnings(&dataset).first() {
        Some(warning) if options.strict => Err(Error::Input(format!("--strict: {warning}"))),
        _ => Ok(()),
    }
}
