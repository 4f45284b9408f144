//! Where each run stands on the axis.

use super::numbers::{Number, in_cell, numbers, word_before};
use crate::dataset::words::folded;
use crate::load::plan::draft::{Draft, Facts};
use crate::load::plan::groups::value;
use crate::load::plan::run::{Key, Run, Text};

/// Where a run's place on the axis is written.
pub(super) enum Axis<'k> {
    Setting(Key),
    /// After this word in its config's name, as in `checkpoint-1000`.
    Word(&'k str),
}

impl<'k> Axis<'k> {
    pub fn of(facts: &Facts, draft: &Draft, name: &'k str) -> Result<Self, String> {
        let is_in_names = || draft.runs.iter().any(|run| Self::Word(name).place(run) != Ok(None));
        match draft.key(facts.readings, name) {
            Ok(key) => Ok(Self::Setting(key)),
            Err(_) if is_in_names() => Ok(Self::Word(name)),
            Err(cause) => Err(cause),
        }
    }

    /// `None` for a run that has no value. The error is a value that is no number.
    pub fn place(&self, run: &Run) -> Result<Option<f64>, Text> {
        match self {
            Self::Setting(key) => {
                let Some(text) = value(run, key) else { return Ok(None) };
                in_cell(&text).map(Some).ok_or(text)
            }
            Self::Word(word) => {
                let name = run.arm();
                let is_after_word = |number: &Number| folded(word_before(&name, number)) == folded(word);
                numbers(&name)
                    .into_iter()
                    .find(is_after_word)
                    .map(|number| number.value.ok_or(name))
                    .transpose()
            }
        }
    }
}
