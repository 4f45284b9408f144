//! `draftfit inspect`.

use clap::Args;

use super::arguments;
use super::console;
use super::request::{Request, Sources};
use crate::load::Survey;
use crate::{Error, Input, LoadOptions, load};

const EXAMPLES: &str = "\
Examples:
  draftfit inspect results/
  draftfit inspect --campaign campaign.toml
  draftfit inspect mine.csv --column rounds=n_steps --strict";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Files or folders, as for `report`
    #[arg(required_unless_present = "campaign", value_name = "INPUT", value_parser = arguments::input())]
    inputs: Vec<Input>,
    /// The config that the others are compared with, as for `report`
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    #[command(flatten)]
    sources: Sources,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    let base = arguments.base;
    let Request { inputs, options, .. } = arguments
        .sources
        .request(arguments.inputs, |flags| LoadOptions { has_base: base.is_some(), base, ..flags })?;
    let Survey { dataset, mistake, .. } = load::survey(&inputs, &options)?;
    // The listing is most useful just when something is wrong.
    console::print(&crate::report::inventory(&dataset))?;
    mistake.map_or(Ok(()), Err)?;
    if dataset.observations.is_empty() {
        return Err(Error::Input(format!("no usable input\n{}", load::TO_INIT)));
    }
    match crate::report::warnings(&dataset).first() {
        Some(warning) if options.strict => Err(Error::Input(format!("--strict: {warning}"))),
        _ => Ok(()),
    }
}
