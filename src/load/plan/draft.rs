//! The plan while it is being made, and the one place where a decision enters it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::files::File;
use super::privacy::Privacy;
use super::run::{Counts, Key, Run, Text};
use crate::dataset::groups::GroupPart;
use crate::dataset::plan::{By, Decided, Rule};
use crate::dataset::words::{folded, listed, quoted};
use crate::dataset::{Drafts, Finding, Readings, Source, natural_order, settings};
use crate::load::options::LoadOptions;
use crate::sorting::ShortList;

/// What no step can change.
pub(super) struct Facts<'a> {
    pub readings: &'a Readings,
    pub files: &'a [File],
    pub options: &'a LoadOptions,
    pub privacy: &'a Privacy,
}

impl Facts<'_> {
    pub fn source(&self, file: usize) -> &Source {
        &self.readings.sources[file]
    }

    /// A file's path, for a sentence.
    pub fn shown(&self, file: usize) -> String {
        quoted(&self.source(file).path)
    }
}

pub(super) type Step = fn(&Facts, &Draft) -> Vec<Decision>;

/// A `run` is a place in [`Draft::runs`] as they stood before the step.
pub(super) enum Decision {
    /// Gives a run a setting that it lacks.
    Fill {
        run: usize,
        key: Key,
        value: Decided<Text>,
    },
    /// Changes or removes a setting.
    Replace {
        run: usize,
        key: Key,
        value: Option<Decided<Text>>,
    },
    Drafts {
        run: usize,
        drafts: Decided<Drafts>,
    },
    Logged {
        run: usize,
        counts: Counts,
    },
    /// Leaves out rows, by their places among the observations.
    LeaveOut {
        rows: Vec<u32>,
        reason: Text,
    },
    /// A file is no measurement of its own, so its bad rows and its failures do not count.
    Dismiss {
        file: usize,
        reason: Text,
    },
    /// A file names its own configs, so its path adds nothing.
    IsComplete {
        file: usize,
    },
    IsCondition {
        tag: Text,
    },
    /// The keys that the groups are split on, and what each group's name stands for.
    Groups {
        keys: Decided<Vec<String>>,
        parts: BTreeMap<String, Vec<GroupPart>>,
        conditions: BTreeSet<Text>,
    },
    Note {
        file: usize,
        text: String,
    },
    Finding(Finding),
}

impl Decision {
    pub fn guess(run: usize, key: Key, value: impl Into<Text>, rule: Rule) -> Self {
        Self::Fill { run, key, value: Decided::new(value, By::Guessed(rule)) }
    }

    pub fn replace(run: usize, key: Key, value: impl Into<Text>, by: By) -> Self {
        Self::Replace { run, key, value: Some(Decided::new(value, by)) }
    }

    pub fn note(file: usize, text: impl Into<String>) -> Self {
        Self::Note { file, text: text.into() }
    }
}

#[derive(Default)]
pub(super) struct Draft {
    /// In order of file.
    pub runs: Vec<Run>,
    /// Tags that lay beside the results under unknown names. They are kept only if they are conditions.
    pub tentative: BTreeSet<Text>,
    pub complete: BTreeSet<usize>,
    /// The tags that were found to be conditions, beside those that are known to be.
    pub conditions: BTreeSet<Text>,
    pub grouped_by: Decided<Vec<String>>,
    pub group_parts: BTreeMap<String, Vec<GroupPart>>,
    pub left_out: BTreeMap<u32, Text>,
    pub dismissed: BTreeMap<usize, Text>,
    pub notes: Vec<(usize, String)>,
    pub findings: Vec<Finding>,
}

/// What the user gave is final.
fn may_replace(old: By, new: Option<By>) -> bool {
    old != By::Given || new == Some(By::Given)
}

impl Draft {
    pub fn take(&mut self, decisions: Vec<Decision>) {
        let left_out = self.left_out.len();
        decisions.into_iter().for_each(|decision| self.record(decision));
        if self.left_out.len() > left_out {
            for run in &mut self.runs {
                run.rows.retain(|row| !self.left_out.contains_key(row));
            }
            self.runs.retain(|run| !run.rows.is_empty());
        }
    }

    fn record(&mut self, decision: Decision) {
        match decision {
            Decision::Fill { run, key, value } => _ = self.runs[run].settings.entry(key).or_insert(value),
            Decision::Replace { run, key, value } => {
                let run = &mut self.runs[run];
                if run.by(&key).is_none_or(|old| may_replace(old, value.as_ref().map(|new| new.by))) {
                    run.settings.remove(&key);
                    run.settings.extend(value.map(|value| (key, value)));
                }
            }
            Decision::Drafts { run, drafts } if may_replace(self.runs[run].drafts.by, Some(drafts.by)) => {
                self.runs[run].drafts = drafts;
            }
            Decision::Drafts { .. } => {}
            Decision::Logged { run, counts } => self.runs[run].logged = Some(counts),
            Decision::LeaveOut { rows, reason } => {
                self.left_out.extend(rows.into_iter().map(|row| (row, reason.clone())));
            }
            Decision::Dismiss { file, reason } => _ = self.dismissed.insert(file, reason),
            Decision::IsComplete { file } => _ = self.complete.insert(file),
            Decision::IsCondition { tag } => _ = self.conditions.insert(tag),
            Decision::Groups { keys, parts, conditions } => {
                (self.grouped_by, self.group_parts, self.conditions) = (keys, parts, conditions);
            }
            Decision::Note { file, text } => self.notes.push((file, text)),
            Decision::Finding(finding) => self.findings.push(finding),
        }
    }

    /// The runs of each file that has any.
    pub fn by_file(&self) -> impl Iterator<Item = FileRuns<'_>> {
        let mut start = 0;
        self.runs.chunk_by(|a, b| a.file == b.file).map(move |runs| {
            start += runs.len();
            FileRuns { file: runs[0].file, start: start - runs.len(), runs }
        })
    }

    /// Every tag that some run has, in natural order.
    pub fn tag_keys(&self) -> Vec<Text> {
        let keys = HashSet::from_iter(self.runs.iter().flat_map(Run::tags).map(|(key, _)| key));
        let mut keys = Vec::from_iter(keys.into_iter().cloned());
        keys.order_by(|a, b| natural_order(a, b));
        keys
    }

    /// The setting that a flag names, whatever its case and punctuation, or which there are.
    pub fn key(&self, readings: &Readings, name: &str) -> Result<Key, String> {
        let keys = BTreeSet::from_iter(self.runs.iter().flat_map(|run| run.settings.keys()));
        let find = |name: &str| keys.iter().find(|key| folded(key.name()) == folded(name));
        let alias = || find(readings.aliases.iter().find(|alias| folded(&alias.0) == folded(name))?.1);
        let setting = || keys.iter().find(|key| settings::is(key.name(), name));
        find(name).or_else(alias).or_else(setting).map(|&key| key.clone()).ok_or_else(|| {
            let of_rows = readings.keys(|_| true).into_iter().map(|key| readings.key_name(key));
            let names =
                of_rows.chain(keys.iter().map(|key| key.name())).filter(|name| !name.starts_with('('));
            let known = listed(BTreeSet::from_iter(names).into_iter().map(quoted), 40);
            format!("the input has no column or tag {}; it has {known}", quoted(name))
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct FileRuns<'d> {
    pub file: usize,
    start: usize,
    pub runs: &'d [Run],
}

impl<'d> FileRuns<'d> {
    /// Each with its place in the draft.
    pub fn each(self) -> impl Iterator<Item = (usize, &'d Run)> + Clone {
        (self.start..).zip(self.runs)
    }

    pub fn rows(self) -> Vec<u32> {
        self.runs.iter().flat_map(|run| run.rows.iter().copied()).collect()
    }

    pub fn row_count(self) -> usize {
        self.runs.iter().map(|run| run.rows.len()).sum()
    }

    /// Leaves the whole file out.
    pub fn dismiss(self, reason: &str) -> [Decision; 2] {
        let reason = Text::from(reason);
        [
            Decision::LeaveOut { rows: self.rows(), reason: reason.clone() },
            Decision::Dismiss { file: self.file, reason },
        ]
    }
}
