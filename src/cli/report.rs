//! `draftfit report`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::arguments::{Intervals, Print, Reading};
use super::destination;
use crate::{Error, Input};

#[derive(Args)]
pub(super) struct Arguments {
    /// Files or folders, plain or gzipped; - is standard input, and NAME=PATH names the config
    #[arg(required = true, value_name = "INPUT", value_parser = super::arguments::input())]
    inputs: Vec<Input>,
    /// The folder for report.html, report.md, report.json and figures/
    #[arg(short, long, value_name = "DIR", default_value = "draftfit-report")]
    output: PathBuf,
    /// The config that the others are compared with [default: the baseline, else the first]
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    /// What goes to standard output
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    print: Print,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    intervals: Intervals,
}

pub(super) fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let options = crate::AnalysisOptions { base: arguments.base, ..arguments.intervals.options()? };
    let dataset = arguments.reading.load(arguments.inputs)?;
    let report = crate::analyse(&dataset, &options)?;
    destination::write_report(&report, &arguments.output, &dataset)?;
    super::print(&match arguments.print {
        Print::Text => report.text(),
        Print::Markdown => report.markdown()?,
        Print::Json => report.json()?,
    })?;
    super::tell(&format!(
        "\nWrote {}, with report.md and report.json beside it.",
        arguments.output.join("report.html").display()
    ));
    Ok(ExitCode::SUCCESS)
}
