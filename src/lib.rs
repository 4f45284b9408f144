//! Speculative-decoding acceptance with error bars that hold, from the benchmark files you have.
//!
//! [`load`] reads files, [`analyse`] or [`compare`] answers, and the [`Report`] is shown or written.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::create_dir("results")?;
//! # std::fs::write("results/k4.csv", "rounds,drafted,accepted\n10,40,25\n30,120,55\n")?;
//! let dataset = draftfit::load(["results/"], &Default::default())?;
//! let report = draftfit::analyse(&dataset, &Default::default())?;
//! println!("{}", report.text());
//! report.write("draftfit-report")?;
//! # assert!(std::fs::read_to_string("draftfit-report/report.html")?.contains("3.00"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Options start from their defaults, since they may gain fields. The figures are in [`Report::json`].
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # for (name, accepted) in [("main.csv", 200), ("pr.csv", 140)] {
//! #     let rows = (0..8).map(|it| format!("p{it},100,400,{}\n", accepted + 2 * it - 7));
//! #     std::fs::write(name, format!("prompt,rounds,drafted,accepted\n{}", String::from_iter(rows)))?;
//! # }
//! let arms = draftfit::load_arms(["main.csv", "pr.csv"], &Default::default())?;
//! let mut comparing = draftfit::CompareOptions::default();
//! comparing.gate = Some(0.02);
//! let report = draftfit::compare(&arms, &Default::default(), &comparing)?;
//! let figures: serde_json::Value = serde_json::from_str(&report.json()?)?;
//! println!("{:?}: {}", report.gate(), figures["comparisons"][0]["ratio"]["value"]);
//! # assert_eq!(report.gate(), Some(draftfit::Gate::Fail));
//! # assert!((figures["comparisons"][0]["ratio"]["value"].as_f64().unwrap() - 2.4 / 3.0).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]
#![forbid(unsafe_code)]
#![warn(unnameable_types)]

mod acceptance;
#[cfg(test)]
mod calibration;
mod campaign_file;
/// The entry point of the binary. It is not part of the library's interface.
#[doc(hidden)]
pub mod cli;
mod dataset;
mod error;
mod export;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod limits;
mod load;
mod model;
mod options;
mod own_files;
mod progress;
mod record;
mod report;
mod simulate;
mod stats;

use std::path::Path;

pub use dataset::Dataset;
pub use error::Error;
pub use load::Input;
pub use model::{Gate, Metric};
pub use options::{AnalysisOptions, CompareOptions, LoadOptions};

use crate::report::{Document, output, render};

/// Reads files and folders, recognising each file by its content.
///
/// Nothing is printed. Rows and files that were left out are listed in the report, as `sources[].skipped`
/// and `passed_over` in its JSON; [`LoadOptions::strict`] makes a bad row an error.
pub fn load(
    inputs: impl IntoIterator<Item = impl Into<Input>>,
    options: &LoadOptions,
) -> Result<Dataset, Error> {
    let inputs: Vec<_> = inputs.into_iter().map(Into::into).collect();
    let mut dataset = load::read(&inputs, &options.reading())?;
    select(&mut dataset, options)?;
    Ok(dataset)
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
    let mut arms = load::Arms::of(&inputs);
    let mut dataset = load::read_arms(&inputs, &mut arms, options.by.is_empty(), &options.reading())?;
    select(&mut dataset, options)?;
    arms.check_all_have_rows(&dataset)?;
    if options.by.is_empty() {
        dataset.base = arms.base(&dataset);
        if options.group.is_empty() {
            dataset.pool_unless_all_meet();
        }
    }
    Ok(dataset)
}

fn select(dataset: &mut Dataset, options: &LoadOptions) -> Result<(), Error> {
    dataset.arguments.extend(options.flags());
    dataset.select(&options.selection()).map_err(Error::Usage)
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
fn answer(
    dataset: &Dataset,
    options: &AnalysisOptions,
    comparing: Option<&CompareOptions>,
    usual: &AnalysisOptions,
) -> Result<Report, Error> {
    if dataset.observations.is_empty() && !dataset.has_cache_counts() {
        return Err(Error::Input("the dataset is empty; fill one with `draftfit::load`".into()));
    }
    let options = &AnalysisOptions { base: options.base.clone().or(dataset.base.clone()), ..options.clone() };
    dataset.check_limits().map_err(Error::Input)?;
    if comparing.is_some() || options.base.is_some() {
        dataset.check_base(options.base.as_deref()).map_err(Error::Usage)?;
    }
    let name = ["draftfit", if comparing.is_some() { "compare" } else { "report" }].map(String::from);
    let flags = [options.flags(usual), comparing.map(CompareOptions::flags).unwrap_or_default()].concat();
    let question = model::Question {
        command: options::command_line([&name[..], &dataset.arguments, &flags].concat()),
        metric: comparing.map(|it| it.metric),
        gate: comparing.and_then(|it| it.gate),
        ..options.question()?
    };
    let analysis = model::analyse(dataset, question);
    Ok(Report { document: report::document(&analysis), analysis, templates: Default::default() })
}

/// An analysis, ready to be shown in any format.
#[derive(Clone, Debug)]
pub struct Report {
    analysis: model::Analysis,
    document: Document,
    templates: render::Templates,
}

impl Report {
    /// Renders with the templates in a folder, in place of the built-in ones of the same names.
    pub fn with_templates(self, folder: impl AsRef<Path>) -> Result<Self, Error> {
        let report =
            serde_json::to_value(&self.analysis).map_err(|cause| Error::Render(cause.to_string()))?;
        Ok(Self { templates: render::Templates::read(folder.as_ref(), report)?, ..self })
    }

    /// The first screen, for a terminal.
    pub fn text(&self) -> String {
        match self.analysis.metric {
            Some(_) => report::comparison_text(&self.analysis),
            None => render::text(&self.document),
        }
    }

    /// The outcome of the gate, if one was asked for.
    pub fn gate(&self) -> Option<Gate> {
        self.analysis.gate
    }

    /// The comparisons as a pull-request comment, which needs no image and fits GitHub's limit.
    pub fn comment(&self) -> Result<String, Error> {
        report::comment(&self.analysis, &self.templates)
    }

    /// A page that needs no other file.
    pub fn html(&self) -> Result<String, Error> {
        render::html(&self.document, &self.templates)
    }

    /// Markdown that links to the figures in [`Report::files`].
    pub fn markdown(&self) -> Result<String, Error> {
        render::markdown(&self.document, &self.templates)
    }

    /// Every figure of the report, unrounded: `report.json`, which `docs/report.schema.json` in the
    /// repository describes. Later versions add keys.
    pub fn json(&self) -> Result<String, Error> {
        let json = serde_json::to_string_pretty(&self.analysis);
        json.map(|json| json + "\n").map_err(|cause| Error::Render(format!("cannot write JSON: {cause}")))
    }

    /// The relative path and the text of `report.html`, `report.md`, `report.json`, each figure, each table
    /// and, for a comparison, `comment.md`.
    pub fn files(&self) -> Result<Vec<(String, String)>, Error> {
        let mut files = render::pages(&self.document, &self.templates)?;
        files.extend(render::tables(&self.document));
        files.push(("report.json".into(), self.json()?));
        if self.analysis.metric.is_some() {
            files.push(("comment.md".into(), self.comment()?));
        }
        Ok(files)
    }

    /// Writes [`Report::files`] into a folder. If that fails, the report that was there is left whole.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        output::write(folder.as_ref(), &self.files()?)
    }
}
