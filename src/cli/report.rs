//! `draftfit report`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{self, Print, Reporting};
use super::{console, destination};
use crate::campaign_file::CampaignFile;
use crate::{AnalysisOptions, Dataset, Error, Input, LoadOptions, Report};

const EXAMPLES: &str = "\
Examples:
  draftfit simulate | draftfit report -                    # try it, on simulated data
  draftfit report results/ -o campaign                      # everything in a folder
  draftfit report old=main.csv new=pr.csv --print json     # name the configs
  draftfit report results/ --where 'prompt_tokens>=8000'   # long prompts only
  draftfit report results/ --traffic prompt_tokens=8k      # what each config would yield there
  draftfit report --campaign campaign.toml                 # with your title and notes";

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
    /// A TOML file with inputs, prose and labels; a flag overrides its key
    #[arg(long, value_name = "FILE")]
    campaign: Option<PathBuf>,
    #[command(flatten)]
    shared: Reporting,
}

pub(super) fn run(arguments: Arguments) -> Result<(), Error> {
    let Reporting { traffic, templates, print, reading, intervals } = arguments.shared;
    let campaign = arguments.campaign.as_deref().map(CampaignFile::read).transpose()?;
    let usual = campaign.as_ref().map(CampaignFile::analysis_options).unwrap_or_default();
    let mut options = intervals.options(usual)?;
    options.base = arguments.base.or(options.base);
    let shown = super::templates::flag(templates.as_deref());
    let flags = LoadOptions { traffic, has_base: options.base.is_some(), ..reading.options() };
    let (dataset, report) = match &campaign {
        Some(campaign) => write_up(campaign, arguments.inputs, flags, &options, &shown)?,
        None => {
            let mut dataset = crate::load(arguments.inputs, &flags)?;
            arguments::warn(&dataset);
            dataset.arguments.extend(shown);
            let report = crate::analyse(&dataset, &options)?;
            (dataset, report)
        }
    };
    let templates = templates.or(campaign.and_then(|it| it.templates()));
    let report = templates.iter().try_fold(report, Report::with_templates)?;
    destination::write_report(&report, &arguments.output, &dataset, templates.as_deref())?;
    console::print(&match print {
        Print::Text => report.text(),
        Print::Markdown => report.markdown()?,
        Print::Json => report.json()?,
    })?;
    console::tell(&format!(
        "\nWrote {}, with report.md and report.json beside it.",
        arguments.output.join("report.html").display()
    ));
    // The process ends here, and the system frees a million rows faster than we would.
    std::mem::forget(dataset);
    Ok(())
}

fn write_up(
    campaign: &CampaignFile,
    inputs: Vec<Input>,
    flags: LoadOptions,
    options: &AnalysisOptions,
    shown: &[String],
) -> Result<(Dataset, Report), Error> {
    let (customisation, unshown) = campaign.customisation()?;
    unshown.iter().for_each(|warning| console::tell(&format!("warning: {warning}")));
    let (has_inputs, given) = (!inputs.is_empty(), flags.flags());
    let merged = campaign.load_options(flags);
    let mut dataset = crate::load(if has_inputs { inputs } else { campaign.inputs()? }, &merged)?;
    arguments::warn(&dataset);
    for warning in campaign.name_configs(&mut dataset, has_inputs || !given.is_empty())? {
        console::tell(&format!("warning: {warning}"));
    }
    // The command that is shown holds the file, and only the flags that overrode it.
    let inputs = dataset.arguments.len() - merged.flags().len();
    dataset.arguments.truncate(if has_inputs { inputs } else { 0 });
    dataset
        .arguments
        .extend(["--campaign".into(), campaign.file_name()].into_iter().chain(given).chain(shown.to_vec()));
    let mut report = crate::api::answer(&dataset, options, None, &campaign.analysis_options())?;
    customisation.apply(&mut report.document);
    Ok((dataset, report))
}
