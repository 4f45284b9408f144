//! The options of the public functions, and their spelling as flags.

use crate::Error;
use crate::dataset::Selection;
use crate::load::ReadOptions;
use crate::stats::Resampling;

const RESAMPLES: std::ops::RangeInclusive<usize> = 99..=99_999;

/// How inputs are read, and which rows form which configs. Start from `LoadOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Pairs of draftfit's name for a column and the input's, as in `--column rounds=n_steps`.
    pub columns: Vec<(String, String)>,
    /// The columns or tags that make a config, as in `--by`.
    pub by: Vec<String>,
    /// The columns or tags that make a group, as in `--group`. Empty chooses; `none` pools.
    pub group: Vec<String>,
    /// Conditions that every row must meet, as in `--where`.
    pub conditions: Vec<String>,
    /// Makes a bad row an error, where it would be left out and counted.
    pub strict: bool,
}

/// How intervals are made. Start from `AnalysisOptions::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AnalysisOptions {
    /// The level of every interval, from 0.5 to 0.999. The default is 0.95.
    pub confidence: f64,
    /// Bootstrap resamples for each interval, from 99 to 99,999. The default is 1,999.
    pub resamples: usize,
    /// Seeds the resampling. The default is 0.
    pub seed: u64,
}

impl Default for AnalysisOptions {
    fn default() -> Self {
        let Resampling { confidence, resamples, seed } = Resampling::default();
        Self { confidence, resamples, seed }
    }
}

impl LoadOptions {
    pub(crate) fn reading(&self) -> ReadOptions {
        ReadOptions { columns: self.columns.clone(), strict: self.strict }
    }

    pub(crate) fn selection(&self) -> Selection {
        Selection { by: self.by.clone(), group: self.group.clone(), conditions: self.conditions.clone() }
    }

    pub(crate) fn flags(&self) -> Vec<String> {
        let keys = [("--by", &self.by), ("--group", &self.group)].into_iter().filter(|it| !it.1.is_empty());
        let columns = self.columns.iter().map(|(ours, theirs)| ("--column", format!("{ours}={theirs}")));
        let conditions = self.conditions.iter().map(|condition| ("--where", condition.clone()));
        let flags = columns.chain(keys.map(|(flag, keys)| (flag, keys.join(",")))).chain(conditions);
        flags.flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }
}

impl AnalysisOptions {
    pub(crate) fn resampling(&self) -> Result<Resampling, Error> {
        let Self { confidence, resamples, seed, .. } = *self;
        if !(0.5..=0.999).contains(&confidence) {
            return Err(Error::Usage(format!(
                "--confidence is a fraction from 0.5 to 0.999, such as 0.95; it was {confidence}"
            )));
        }
        // With fewer, the quantile would lie beyond the largest draw.
        let fewest = ((1.0 / (1.0 - confidence)).round() as usize - 1).max(*RESAMPLES.start());
        if !(fewest..=*RESAMPLES.end()).contains(&resamples) {
            return Err(Error::Usage(format!(
                "--resamples must be from {fewest} to {}; it was {resamples}",
                RESAMPLES.end()
            )));
        }
        Ok(Resampling { confidence, resamples, seed })
    }

    /// Those that differ from their defaults.
    pub(crate) fn flags(&self) -> Vec<String> {
        let spelt = |it: &Self| {
            [
                ("--confidence", it.confidence.to_string()),
                ("--resamples", it.resamples.to_string()),
                ("--seed", it.seed.to_string()),
            ]
        };
        let changed =
            spelt(self).into_iter().zip(spelt(&Self::default())).filter(|(own, usual)| own != usual);
        changed.flat_map(|((flag, value), _)| [flag.to_owned(), value]).collect()
    }
}

/// The words as a shell reads them back.
pub(crate) fn command_line(words: impl IntoIterator<Item = String>) -> String {
    let quote = |word: String| {
        let is_plain =
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=,:%+".contains(c));
        if is_plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}
