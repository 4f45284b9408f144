//! `draftfit report`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::{self, Print, Reporting, Showing};
use super::{console, destination};
use crate::campaign_file::CampaignFile;
use crate::{AnalysisOptions, Error, Input, LoadOptions, Report};

const EXAMPLES: &str = "\
Examples:
  draftfit simulate | draftfit report -                    # try it, on simulated data
  draftfit report results/ -o campaign                      # everything in a folder
  draftfit report old=main.csv new=pr.csv --print json     # name the configs
  draftfit report results/ --where 'prompt_tokens>=8000'   # long prompts only
  draftfit report results/ --traffic prompt_tokens=8k      # what each config would yield there
  draftfit report training.csv --along step                # a curve, its best point and its drops
  draftfit report --campaign campaign.toml                 # with your plan, title and notes";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Files or folders, plain or packed; - is standard input, and NAME=PATH names the config
    #[arg(required_unless_present = "campaign", value_name = "INPUT", value_parser = arguments::input())]
    inputs: Vec<Input>,
    /// The folder for report.html, report.md, report.json, figures/ and tables/
    #[arg(short, long, value_name = "DIR", default_value = "draftfit-report")]
    output: PathBuf,
    /// The config that the others are compared with [default: the baseline, else the first]
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    #[command(flatten)]
    shared: Reporting,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    write(arguments.inputs, &arguments.output, arguments.base, arguments.shared)?;
    tell_place(&arguments.output);
    Ok(())
}

/// Writes the report into a folder, and prints it.
pub(super) fn write(
    inputs: Vec<Input>,
    output: &Path,
    base: Option<String>,
    flags: Reporting,
) -> Result<Report, Error> {
    let Reporting { showing: Showing { traffic, slo, templates, print }, sources, intervals } = flags;
    let mut request =
        sources.request(inputs, |flags| LoadOptions { traffic, has_base: base.is_some(), base, ..flags })?;
    let options =
        AnalysisOptions { base: request.options.base.clone(), ..intervals.options(slo, request.usual())? };
    request.options.figures = options.figures();
    let customisation = request.campaign.as_ref().map(CampaignFile::customisation).transpose()?;
    for warning in customisation.iter().flat_map(|(_, unshown)| unshown) {
        console::tell(&format!("warning: {warning}"));
    }
    let mut dataset = request.load(crate::load)?;
    dataset.compact();
    dataset.arguments.extend(super::templates::flag(templates.as_deref()));
    let mut report = crate::api::answer(&dataset, &options, None, &request.usual())?;
    let inputs = destination::free_but_for_paths(dataset);
    if let Some(((customisation, _), campaign)) = customisation.zip(request.campaign.as_ref())
        && let Err(known) = customisation.apply(&mut report.document)
    {
        campaign.unknown_figure(&known).map_or(Ok(()), Err)?;
    }
    let templates = templates.or(request.campaign.and_then(|campaign| campaign.templates()));
    let report = templates.iter().try_fold(report, Report::with_templates)?;
    destination::write_report(&report, output, &inputs, templates.as_deref())?;
    console::print(&match print {
        Print::Text => report.text(),
        Print::Markdown => report.markdown()?,
        Print::Json => report.json()?,
        Print::Csv => report.csv()?,
    })?;
    Ok(report)
}

pub(super) fn tell_place(output: &Path) {
    console::tell(&format!(
        "\nWrote {}, with report.md and report.json beside it.",
        output.join("report.html").display()
    ));
}
