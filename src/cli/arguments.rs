//! Flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::request::Sources;
use crate::dataset::words::fraction;
use crate::{AnalysisOptions, Error, Input};

pub(super) const EXIT_CODES: &str = "\
Exit codes:
  0  done, or the gate passed
  1  the gate failed
  2  wrong usage, no usable input, or another error
  3  the gate is inconclusive";

// What `report` and `compare` both take.
#[derive(Args)]
pub(super) struct Reporting {
    #[command(flatten)]
    pub showing: Showing,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub intervals: Intervals,
}

// Those of them that `tune` takes too.
#[derive(Args)]
pub(super) struct Showing {
    /// Predict for these requests: a file with their lengths, or one point, as in 'prompt_tokens=32k,reasoning_share=80%'
    #[arg(long, value_name = "FILE|POINT")]
    pub traffic: Option<String>,
    /// Find the highest load at which each config meets these limits, as in 'p99_tpot_ms<=30,p99_ttft_ms<=500'
    #[arg(long, value_name = "LIMITS")]
    pub slo: Option<String>,
    /// A folder of templates that replace the built-in ones of the same names
    #[arg(long, value_name = "DIR")]
    pub templates: Option<PathBuf>,
    /// What goes to standard output; for `compare`, markdown is the pull-request comment; csv is a table of every estimate
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub print: Print,
}

pub(super) fn input() -> impl TypedValueParser<Value = Input> {
    OsStringValueParser::new().map(|argument| Input::parse(&argument))
}

#[derive(Args, Default)]
#[command(next_help_heading = "Intervals")]
pub(super) struct Intervals {
    #[command(flatten)]
    pub level: Level,
    /// Seeds the resampling [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How far apart two runs of one config may be in speed; allowed for where an arm has under 3 runs [default: 6%]
    #[arg(long, value_name = "SHARE", value_parser = fraction)]
    run_noise: Option<f64>,
}

// `tune` measures the noise between runs, and its `--seed` is that of sampling.
#[derive(Args, Default)]
#[command(next_help_heading = "Intervals")]
pub(super) struct Level {
    /// The level of every interval [default: 0.95]
    #[arg(long, value_name = "LEVEL", value_parser = fraction)]
    confidence: Option<f64>,
    /// Bootstrap resamples for each interval [default: 1999]
    #[arg(long, value_name = "N")]
    resamples: Option<usize>,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (0.001..=1e7).contains(it))
        .map(Duration::from_secs_f64)
        .ok_or("expected a positive number of seconds")
}

impl Intervals {
    pub fn at(level: Level) -> Self {
        Self { level, ..Self::default() }
    }

    /// Checked here, so that a mistake shows before a large input is read.
    pub fn options(&self, slo: Option<String>, usual: AnalysisOptions) -> Result<AnalysisOptions, Error> {
        let options = AnalysisOptions {
            confidence: self.level.confidence.unwrap_or(usual.confidence),
            resamples: self.level.resamples.unwrap_or(usual.resamples),
            seed: self.seed.unwrap_or(usual.seed),
            run_noise: self.run_noise.unwrap_or(usual.run_noise),
            base: usual.base,
            slo: slo.or(usual.slo),
        };
        options.question().map(|_| options)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Print {
    Text,
    Markdown,
    Json,
    Csv,
}
