//! `draftfit compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::arguments::{self, Print, Reporting, Showing};
use super::{console, destination};
use crate::dataset::words::fraction;
use crate::{AnalysisOptions, CompareOptions, Error, Gate, Input, LoadOptions, Metric};

const EXAMPLES: &str = "\
Examples:
  draftfit compare main.csv pr.csv --gate 2%        # fail on a loss of over 2%
  draftfit compare sweep.csv --base baseline        # one input with several configs
  draftfit compare main=old/ pr=new/ --print markdown > comment.md";

#[derive(Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", arguments::EXIT_CODES))]
pub(super) struct Arguments {
    /// The base, then the candidates; or one input that holds several configs, with --base
    #[arg(required_unless_present = "campaign", value_name = "INPUT", value_parser = arguments::input())]
    inputs: Vec<Input>,
    /// The config that the others are compared with [default: the first input]
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    /// Test for a loss beyond this margin, as in 2%
    #[arg(long, value_name = "MARGIN", value_parser = fraction)]
    gate: Option<f64>,
    /// What to judge, or several with commas [default: every figure that both sides have]
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    metric: Vec<Judged>,
    /// Exit with 0 or 1, in place of 3, when the gate is inconclusive
    #[arg(long, value_name = "OUTCOME", requires = "gate")]
    on_inconclusive: Option<Fallback>,
    /// Also write the full report, and comment.md, into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    shared: Reporting,
}

#[derive(Clone, Copy, ValueEnum)]
enum Judged {
    #[value(alias = "tokens_per_round")]
    TokensPerRound,
    #[value(alias = "decode_tokens_per_s")]
    Speed,
    Throughput,
}

#[derive(Clone, Copy, ValueEnum)]
enum Fallback {
    Pass,
    Fail,
}

pub(super) fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let Reporting { showing: Showing { traffic, slo, templates, print }, sources, intervals } =
        arguments.shared;
    let base = arguments.base;
    let mut request =
        sources.request(arguments.inputs, |flags| LoadOptions { traffic, has_base: true, base, ..flags })?;
    let options =
        AnalysisOptions { base: request.options.base.clone(), ..intervals.options(slo, request.usual())? };
    request.options.figures = options.figures();
    let mut metrics = arguments.metric.iter().map(|metric| match metric {
        Judged::TokensPerRound => Metric::TokensPerRound,
        Judged::Speed => Metric::Speed,
        Judged::Throughput => Metric::Throughput,
    });
    let metric = metrics.next().unwrap_or_default();
    let comparing = CompareOptions {
        gate: arguments.gate,
        metric,
        more_metrics: metrics.collect(),
        only_named_metrics: !arguments.metric.is_empty(),
    };
    comparing.check()?;
    // The files of a campaign are one experiment, and no sides.
    let mut dataset = request.load(if request.has_inputs { crate::load_arms } else { crate::load })?;
    dataset.compact();
    dataset.arguments.extend(super::templates::flag(templates.as_deref()));

    let report = templates.iter().try_fold(
        crate::api::answer(&dataset, &options, Some(&comparing), &request.usual())?,
        crate::Report::with_templates,
    )?;
    let inputs = destination::free_but_for_paths(dataset);
    if let Some(folder) = &arguments.output {
        destination::write_report(&report, folder, &inputs, templates.as_deref())?;
    }
    console::print(&match print {
        Print::Text => report.text(),
        Print::Markdown => report.comment()?,
        Print::Json => report.json()?,
        Print::Csv => report.csv()?,
    })?;
    if let Some(folder) = &arguments.output {
        console::tell(&format!(
            "\nWrote {}, with the full report beside it.",
            folder.join("comment.md").display()
        ));
    }
    Ok(ExitCode::from(match (report.gate(), arguments.on_inconclusive) {
        (None | Some(Gate::Pass), _) | (Some(Gate::Inconclusive), Some(Fallback::Pass)) => 0,
        (Some(Gate::Fail), _) | (Some(Gate::Inconclusive), Some(Fallback::Fail)) => 1,
        (Some(Gate::Inconclusive), None) => 3,
    }))
}
