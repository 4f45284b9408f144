//! Flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::console;
use crate::dataset::words::fraction;
use crate::{AnalysisOptions, Dataset, Error, Input, LoadOptions};

pub(super) const EXIT_CODES: &str = "\
Exit codes:
  0  done, or the gate passed
  1  the gate failed
  2  wrong usage, no usable input, or another error
  3  the gate is inconclusive";

/// More warnings than this would bury the result; `inspect` lists them all.
const MOST_WARNINGS: usize = 10;

// What `report` and `compare` both take.
#[derive(Args)]
pub(super) struct Reporting {
    /// Predict for these requests: a file with their lengths, or one point, as in 'prompt_tokens=32k,reasoning_share=80%'
    #[arg(long, value_name = "FILE|POINT")]
    pub traffic: Option<String>,
    /// A folder of templates that replace the built-in ones of the same names
    #[arg(long, value_name = "DIR")]
    pub templates: Option<PathBuf>,
    /// What goes to standard output; for `compare`, markdown is the pull-request comment
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub print: Print,
    #[command(flatten)]
    pub reading: ReadFlags,
    #[command(flatten)]
    pub intervals: Intervals,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub(super) struct ReadFlags {
    /// What counts as a config, in place of the names in the files
    #[arg(long, value_name = "KEY,KEY", value_delimiter = ',')]
    by: Vec<String>,
    /// What separates configs that must not be compared; `none` pools [default: chosen from the data]
    #[arg(long, value_name = "KEY,KEY", value_delimiter = ',')]
    group: Vec<String>,
    /// What prompts share when they belong together, such as a document; `none` for nothing [default: chosen by name]
    #[arg(long, value_name = "KEY")]
    cluster: Option<String>,
    /// Keep only such rows, as in 'workload=code,chat' or 'prompt_tokens>=8000'; may be repeated
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// Read one of our columns from one of yours, as in rounds=n_steps; may be repeated
    #[arg(long = "column", value_name = "OURS=YOURS", value_parser = column)]
    columns: Vec<(String, String)>,
    /// Which part of each file's path is which setting, as in '{model}+{runtime}+{config}.json'
    #[arg(long, value_name = "PATTERN")]
    path: Option<String>,
    /// Stop at a bad row, in place of leaving it out and counting it
    #[arg(long)]
    strict: bool,
}

pub(super) fn input() -> impl TypedValueParser<Value = Input> {
    OsStringValueParser::new().map(|argument| Input::parse(&argument))
}

fn column(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').map(|(ours, theirs)| (ours.trim().to_owned(), theirs.trim().to_owned()));
    pair.filter(|(ours, theirs)| !ours.is_empty() && !theirs.is_empty())
        .ok_or("expected OURS=YOURS, as in rounds=n_steps")
}

impl ReadFlags {
    pub fn options(self) -> LoadOptions {
        let Self { by, group, cluster, conditions, columns, path, strict } = self;
        LoadOptions { columns, by, group, cluster, conditions, path, strict, ..LoadOptions::default() }
    }

    /// Loads the inputs, and warns of what was left out.
    pub fn load(self, inputs: Vec<Input>) -> Result<Dataset, Error> {
        let dataset = crate::load(inputs, &self.options())?;
        warn(&dataset);
        Ok(dataset)
    }
}

pub(super) fn warn(dataset: &Dataset) {
    let warnings = crate::report::warnings(dataset);
    warnings.iter().take(MOST_WARNINGS).for_each(|warning| console::tell(&format!("warning: {warning}")));
    if warnings.len() > MOST_WARNINGS {
        console::tell(&format!(
            "warning: and {} more; `draftfit inspect` lists them all.",
            warnings.len() - MOST_WARNINGS
        ));
    }
}

#[derive(Args)]
#[command(next_help_heading = "Intervals")]
pub(super) struct Intervals {
    /// The level of every interval [default: 0.95]
    #[arg(long, value_name = "LEVEL", value_parser = fraction)]
    confidence: Option<f64>,
    /// Bootstrap resamples for each interval [default: 1999]
    #[arg(long, value_name = "N")]
    resamples: Option<usize>,
    /// Seeds the resampling [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How far apart two runs of one config may be in speed; allowed for where an arm has under 3 runs [default: 6%]
    #[arg(long, value_name = "SHARE", value_parser = fraction)]
    run_noise: Option<f64>,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (0.001..=1e7).contains(it))
        .map(Duration::from_secs_f64)
        .ok_or("expected a positive number of seconds")
}

impl Intervals {
    /// Checked here, so that a mistake shows before a large input is read.
    pub fn options(&self, usual: AnalysisOptions) -> Result<AnalysisOptions, Error> {
        let options = AnalysisOptions {
            confidence: self.confidence.unwrap_or(usual.confidence),
            resamples: self.resamples.unwrap_or(usual.resamples),
            seed: self.seed.unwrap_or(usual.seed),
            run_noise: self.run_noise.unwrap_or(usual.run_noise),
            base: usual.base,
        };
        options.question().map(|_| options)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Print {
    Text,
    Markdown,
    Json,
}
