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
//! for config in report.configs() {
//!     println!("{}: {:?}", config.name, config.tokens_per_round);
//! }
//! report.write("draftfit-report")?;
//! # assert!(std::fs::read_to_string("draftfit-report/report.html")?.contains("3.00"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Options start from their defaults, since they may gain fields. The main figures are in [`Report::configs`],
//! [`Report::effects`] and [`Report::comparisons`], and all of them in [`Report::json`].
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
//! for comparison in report.comparisons() {
//!     println!("{}: {:.2}, {:?}", comparison.candidate, comparison.ratio.value, comparison.verdict);
//! }
//! # assert_eq!(report.gate(), Some(draftfit::Gate::Fail));
//! # assert!((report.comparisons()[0].ratio.value - 2.4 / 3.0).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]
#![forbid(unsafe_code)]
#![warn(unnameable_types)]

mod acceptance;
mod api;
#[cfg(test)]
mod calibration;
mod campaign_file;
/// The entry point of the binary. It is not part of the library's interface.
#[doc(hidden)]
pub mod cli;
mod dataset;
mod error;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod history;
mod limits;
mod load;
mod model;
mod options;
mod own_files;
mod quoting;
mod record;
mod report;
mod results;
mod simulate;
mod sorting;
mod stats;
mod tune;

pub use api::{analyse, compare, load, load_arms};
pub use dataset::Dataset;
pub use error::Error;
pub use load::{Input, LoadOptions};
pub use model::{Gate, Metric, Term, Trend, Verdict};
pub use options::{AnalysisOptions, CompareOptions};
pub use results::report::Report;
pub use results::view::{Comparison, Config, Effect, Estimate};
