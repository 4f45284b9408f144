//! What a check is given, and what it returns.

use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::dataset::{Key, Symbol};
use crate::model::configs::ConfigResult;
use crate::model::row::{Row, add};
use crate::model::study::{Config, Study};

/// One config under inspection.
pub(super) struct Subject<'s, 'a> {
    pub study: &'s Study<'a>,
    pub config: &'s Config<'a>,
    pub result: &'s ConfigResult,
    /// The input's columns and tags that hold a setting.
    pub settings: &'s [Key],
    /// Its other tags that may split the results.
    pub tags: &'s [Symbol],
}

pub(super) struct Suspicion {
    pub count: usize,
    /// Ranks the configs that share a code: the worst has the most.
    pub weight: f64,
    pub message: String,
}

impl<'a> Subject<'_, 'a> {
    pub fn rows(&self) -> &[Row<'a>] {
        &self.config.requests
    }

    pub fn name(&self) -> String {
        self.result.quoted()
    }

    /// `3 of 40 requests` of this config.
    pub fn some_rows(&self, count: usize) -> String {
        let noun = if self.result.levels.prompts.is_some() { "request" } else { "observation" };
        if self.rows().len() == 1 {
            return format!("the only {noun} of {}", self.name());
        }
        format!("{} of {} of {}", thousands(count as u64), counted(self.rows().len(), noun), self.name())
    }

    /// A suspicion of `count` rows, weighted by their share of the config's. `None` without any.
    pub fn suspect(&self, count: usize, message: impl FnOnce() -> String) -> Option<Suspicion> {
        (count > 0).then(|| Suspicion {
            count,
            weight: count as f64 / self.rows().len() as f64,
            message: message(),
        })
    }

    /// Tokens per round of the rows that are not suspect.
    pub fn without(&self, is_suspect: impl Fn(&Row) -> bool) -> Option<f64> {
        let others = self.rows().iter().filter(|row| !is_suspect(row));
        others.filter_map(Row::kept).reduce(add).map(|[accepted, rounds]| 1.0 + accepted / rounds)
    }

    /// A clause with tokens per round with the suspect rows and without; empty when no other row is left.
    pub fn with_and_without(&self, is_suspect: impl Fn(&Row) -> bool) -> String {
        self.beside_own(self.without(is_suspect))
    }

    /// The same clause, where the figure without them is known.
    pub fn beside_own(&self, without: Option<f64>) -> String {
        let Some((with, without)) = self.result.levels.tokens_per_round.zip(without) else {
            return String::new();
        };
        format!("; tokens per round is {:.2} with them and {without:.2} without", with.value)
    }

    /// The first few rows, by file and line.
    pub fn places<'r>(&self, rows: impl IntoIterator<Item = &'r Row<'r>>) -> String {
        let path = |row: &Row| self.study.dataset.sources[row.source.0 as usize].path.as_str();
        let mut places: Vec<_> = rows.into_iter().map(|row| (path(row), row.line)).collect();
        places.sort_unstable();
        places.dedup();
        let described = places.iter().enumerate().map(|(index, &(path, line))| match line {
            0 => quoted(path),
            _ if index > 0 && places[index - 1].0 == path => format!("line {line}"),
            _ => format!("{} line {line}", quoted(path)),
        });
        listed(described, 3)
    }
}
