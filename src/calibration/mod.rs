//! Measures how often intervals and verdicts are right, on data with a known truth.
//!
//! `.ci/run` runs each study small. This runs them in full and prints their tables:
//! `DRAFTFIT_TRIALS=2000 cargo test --release --lib calibration -- --include-ignored --nocapture`

mod agreement;
mod along;
mod cliffs;
mod comparisons;
mod coverage;
mod depths;
mod designs;
mod grids;
mod histories;
mod in_time;
mod levels;
mod mixes;
mod population;
mod reference;
mod segments;
mod settling;
mod spec_bench;
mod tables;
mod totals;
mod traffic;
mod tuning;

use std::env;
use std::ops::RangeInclusive;

use rayon::prelude::*;
use statrs::distribution::{Binomial, DiscreteCDF};

use crate::dataset::{Dataset, Readings};
use crate::load::of_named_rows;
use crate::simulate::Truth;

/// From this many trials a cell, a rate is held to its target as it stands.
const FULL_STUDY: u64 = 2000;

/// Trials a cell: `DRAFTFIT_TRIALS`, else the default.
fn trials(default: u64) -> u64 {
    env::var("DRAFTFIT_TRIALS").map_or(default, |text| text.parse().expect("DRAFTFIT_TRIALS is a count"))
}

/// What `trial` gives for each seed from 0, in order.
fn run<T: Send>(trials: u64, trial: impl Fn(u64) -> T + Send + Sync) -> Vec<T> {
    (0..trials).into_par_iter().map(trial).collect()
}

/// What `trial` makes of the data of `draftfit simulate FLAGS --seed N`, for each seed.
fn simulated<T: Send>(flags: &str, trials: u64, trial: impl Fn(&Dataset) -> T + Send + Sync) -> Vec<T> {
    let truth = Truth::from_flags(flags).unwrap();
    run(trials, |seed| trial(&of_named_rows(Truth { seed, ..truth.clone() }.simulate())))
}

/// The dataset that `edit` makes of another's rows.
fn edited(dataset: &Dataset, edit: impl FnOnce(&mut Readings)) -> Dataset {
    let mut readings = Readings::clone(dataset);
    edit(&mut readings);
    of_named_rows(readings)
}

/// How often something happened.
#[derive(Clone, Copy, Debug)]
struct Rate {
    hits: u64,
    of: u64,
}

impl Rate {
    fn of(outcomes: impl IntoIterator<Item = bool>) -> Self {
        let (hits, of) = outcomes.into_iter().fold((0, 0), |(hits, of), hit| (hits + u64::from(hit), of + 1));
        Self { hits, of }
    }

    fn share(self) -> f64 {
        self.hits as f64 / self.of as f64
    }

    fn percent(self) -> String {
        format!("{:.1}%", 100.0 * self.share())
    }

    /// In a small study, a rate misses only if one on target would stray so far under once in 1,000 times.
    fn meets(self, target: RangeInclusive<f64>) -> bool {
        if trials(0) >= FULL_STUDY || self.of == 0 {
            return target.contains(&self.share());
        }
        let at_most = |chance: f64, count| Binomial::new(chance, self.of).unwrap().cdf(count);
        at_most(*target.start(), self.hits).min(at_most(1.0 - target.end(), self.of - self.hits)) > 0.001
    }
}

/// Prints a Markdown table in one piece, since the studies run side by side.
fn print_table(title: &str, header: &[&str], rows: &[Vec<String>]) {
    let lines = [header.join(" | "), vec!["---"; header.len()].join(" | ")];
    let lines = lines.into_iter().chain(rows.iter().map(|row| row.join(" | ")));
    println!("\n{title}\n\n{}", lines.map(|line| format!("| {line} |\n")).collect::<String>());
}
