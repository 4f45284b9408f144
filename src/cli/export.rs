//! `draftfit export`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::Args;

use super::arguments;
use super::request::Sources;
use super::{console, destination};
use crate::dataset::settings::UNFILTERED;
use crate::load::export;
use crate::{Error, Input};

const EXAMPLES: &str = "\
Examples:
  draftfit export results/ -o all.csv
  draftfit export results/ --where 'workload=code' -o code.jsonl";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Files or folders, as for `report`
    #[arg(required_unless_present = "campaign", value_name = "INPUT", value_parser = arguments::input())]
    inputs: Vec<Input>,
    /// The file to write: JSON Lines if it ends in .jsonl, else CSV [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    let dataset = arguments.sources.request(arguments.inputs, |flags| flags)?.load(crate::load)?;
    if dataset.observations.is_empty() {
        let message = "the input holds only cache counters, which a table cannot hold; use `draftfit report`";
        return Err(Error::Input(message.into()));
    }
    let totals = BTreeSet::from_iter(dataset.totals.keys().into_iter().map(|key| dataset.strings.get(key)));
    for tag in totals.into_iter().filter_map(|name| name.strip_prefix(UNFILTERED)) {
        console::tell(&format!(
            "`{tag}` is written as `unfiltered_{tag}`, since it also covers requests that --where left out."
        ));
    }
    let rows = dataset.observations.len();
    destination::write_rows(rows, &dataset.files, arguments.output.as_deref(), |syntax, out| {
        export::write_planned(&dataset, syntax, out)
    })
}
