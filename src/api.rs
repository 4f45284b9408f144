//! The library's functions: from paths to a dataset, and from a dataset to a report.

use crate::dataset::Dataset;
use crate::dataset::plan::{By, Rule};
use crate::dataset::words::{listed, quoted};
use crate::error::Error;
use crate::load::{self, Input, LoadOptions};
use crate::model;
use crate::options::{AnalysisOptions, CompareOptions};
use crate::quoting::command_line;
use crate::results::report::Report;

/// Reads files and folders, recognising each file by its content.
///
/// Nothing is printed. Rows and files that were left out are listed in the report, as `sources[].skipped`
/// and `passed_over` in its JSON; [`LoadOptions::strict`] makes a bad row an error.
pub fn load(
    inputs: impl IntoIterator<Item = impl Into<Input>>,
    options: &LoadOptions,
) -> Result<Dataset, Error> {
    let inputs: Vec<_> = inputs.into_iter().map(Into::into).collect();
    selected(options, |reading| load::read(&inputs, reading))
}

/// Reads each input as one arm of a comparison, whatever its files state. The first is the base.
/// A lone input, or [`LoadOptions::by`], is read as [`load`] does.
pub fn load_arms(
    inputs: impl IntoIterator<Item = impl Into<Input>>,
    options: &LoadOptions,
) -> Result<Dataset, Error> {
    let inputs: Vec<_> = inputs.into_iter().map(Into::into).collect();
    if inputs.len() < 2 {
        return load(inputs, options);
    }
    let mut dataset = selected(options, |options| load::read_sides(&inputs, options))?;
    if dataset.plan().group.by == By::Guessed(Rule::InputName) {
        dataset.arguments.extend(["--group", "none"].map(String::from));
    }
    Ok(dataset)
}

/// The traffic is read first, so that a mistake in it shows before a large input is read.
fn selected(
    options: &LoadOptions,
    read: impl FnOnce(&LoadOptions) -> Result<Dataset, Error>,
) -> Result<Dataset, Error> {
    let traffic = options.traffic.as_ref().map(|it| load::traffic::read(it, &options.columns)).transpose()?;
    let used_elsewhere = traffic.iter().flat_map(|it| it.renamed.clone()).collect();
    let mut dataset = read(&LoadOptions { used_elsewhere, ..options.clone() })?;
    if let Some(load::traffic::ReadTraffic { traffic, files, .. }) = traffic {
        dataset.files.extend(files);
        dataset.traffic = Some(traffic);
    }
    dataset.arguments.extend(options.flags());

    Ok(dataset)
}

/// Answers every question that the dataset can.
pub fn analyse(dataset: &Dataset, options: &AnalysisOptions) -> Result<Report, Error> {
    answer(dataset, options, None, &AnalysisOptions::default())
}

/// Compares each config with [`AnalysisOptions::base`], or else with the first input of [`load_arms`].
/// The report leads with the verdict.
pub fn compare(
    dataset: &Dataset,
    options: &AnalysisOptions,
    comparing: &CompareOptions,
) -> Result<Report, Error> {
    comparing.check()?;
    answer(dataset, options, Some(comparing), &AnalysisOptions::default())
}

/// The command in the report names the options that differ from `usual`.
pub(crate) fn answer(
    dataset: &Dataset,
    options: &AnalysisOptions,
    comparing: Option<&CompareOptions>,
    usual: &AnalysisOptions,
) -> Result<Report, Error> {
    if dataset.observations.is_empty() && !dataset.has_cache_counts() {
        return Err(Error::Input("the dataset is empty; fill one with `draftfit::load`".into()));
    }
    let options =
        &AnalysisOptions { base: options.base.clone().or(dataset.design().base.clone()), ..options.clone() };
    dataset.check_limits().map_err(Error::Input)?;
    if comparing.is_some() || options.base.is_some() {
        dataset.check_base(options.base.as_deref()).map_err(Error::Usage)?;
    }
    let name = ["draftfit", if comparing.is_some() { "compare" } else { "report" }].map(String::from);
    let traffic = dataset.traffic.iter().flat_map(|it| ["--traffic".into(), it.name.clone()]).collect();
    let flags =
        [traffic, options.flags(usual), comparing.map(CompareOptions::flags).unwrap_or_default()].concat();
    let question = model::Question {
        command: command_line([&name[..], &dataset.arguments, &flags].concat()),
        metrics: comparing.map(CompareOptions::metrics).unwrap_or_default(),
        judges_all: comparing.is_some_and(CompareOptions::judges_all),
        gate: comparing.and_then(|it| it.gate),
        ..options.question()?
    };
    let analysis = model::analyse(dataset, question);
    if let Some(Err(unknown)) = &analysis.slo {
        let known = listed(unknown.known.iter().map(|name| quoted(name)), 80);
        return Err(Error::Usage(format!(
            "--slo: the files give no {}. The figures that they give are {known}",
            quoted(&unknown.name)
        )));
    }
    Ok(Report::new(analysis))
}
