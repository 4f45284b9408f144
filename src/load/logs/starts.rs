//! The server starts in one log, each with its settings and its rows.

use std::collections::{BTreeMap, BTreeSet};

use crate::dataset::words::{counted, quoted};
use crate::dataset::{Covers, Dataset, Finding, Observation, SourceId, flag};

/// What start-up lines state. An empty text is unknown.
#[derive(Clone, Default)]
pub(in crate::load) struct Settings {
    pub model: String,
    pub method: String,
    pub draft_model: String,
    pub depth: Option<f32>,
    pub tree: bool,
    /// The server was told to fake its acceptance.
    pub faked: bool,
}

impl Settings {
    /// A method with no model of its own is a different drafter on each target.
    fn drafter(&self) -> String {
        match (&*self.method, &*self.draft_model, &*self.model) {
            ("", draft, _) | (draft, "", "") => draft.into(),
            (method, draft, model) if draft.is_empty() || draft == model => format!("{method} on {model}"),
            (method, draft, _) => format!("{method} {draft}"),
        }
    }
}

pub(in crate::load) struct Entry {
    pub start: usize,
    pub date: Option<String>,
    pub row: Observation,
}

pub(in crate::load) struct Starts {
    /// The first stands for whatever comes before a start-up line.
    settings: Vec<Settings>,
    pub rows: Vec<Entry>,
    /// See `Source::stamps`.
    pub stamps: BTreeMap<u32, u64>,
}

impl Default for Starts {
    fn default() -> Self {
        Self { settings: vec![Settings::default()], rows: Vec::new(), stamps: BTreeMap::new() }
    }
}

impl Starts {
    pub fn begin(&mut self, settings: Settings) {
        self.settings.push(settings);
    }

    pub fn index(&self) -> usize {
        self.settings.len() - 1
    }

    pub fn current(&mut self) -> &mut Settings {
        let index = self.index();
        &mut self.settings[index]
    }

    pub fn push_interval(&mut self, line: u32, date: Option<&str>, mut row: Observation) {
        (row.line, row.covers) = (line, Covers::Interval);
        row.details_mut().sequence = Some(self.rows.len() as u64);
        self.rows.push(Entry { start: self.index(), date: date.map(String::from), row });
    }

    pub fn add_to(mut self, dataset: &mut Dataset, source: SourceId) {
        dataset.source_mut(source).stamps = std::mem::take(&mut self.stamps);
        let path = dataset.source_mut(source).path.clone();
        let used: BTreeSet<_> = self.rows.iter().map(|entry| entry.start).collect();
        let distinct = |of: fn(&Settings) -> String| {
            BTreeSet::from_iter(used.iter().map(|&start| of(&self.settings[start]))).len() > 1
        };
        let (models_differ, drafters_differ) = (distinct(|it| it.model.clone()), distinct(Settings::drafter));
        let depths_differ = distinct(|it| format!("{:?}", it.depth));
        if used.len() > 1 {
            dataset.source_mut(source).note(&format!("split into {}", counted(used.len(), "server start")));
        }
        if used.iter().any(|&start| self.settings[start].faked) {
            let message = format!("The server in {} was set to fake its acceptance.", quoted(&path));
            dataset.findings.push(Finding::new("faked_acceptance", 1, message));
        }
        for (index, entries) in self.rows.chunk_by_mut(|a, b| a.start == b.start).enumerate() {
            let settings = &self.settings[entries[0].start];
            let drafter = settings.drafter();
            let mut name = Vec::new();
            if models_differ && !drafter.contains(&settings.model) {
                name.push(settings.model.clone());
            }
            name.push(if drafter.is_empty() { "no drafter stated".into() } else { drafter.clone() });
            name.extend(settings.depth.filter(|_| depths_differ).map(|depth| format!("k{depth}")));
            let is_named = models_differ || drafters_differ;
            let config = is_named.then(|| dataset.label(&name.join(" "))).flatten();
            let run =
                (used.len() > 1).then(|| dataset.label(&format!("{path}, start {}", index + 1))).flatten();
            let tags = dataset.tag_set(&[("model", &settings.model), ("method", &settings.method)]);
            let drafter = dataset.label(&drafter);
            for entry in entries {
                let date = entry.date.as_deref().and_then(|date| dataset.label(date));
                let mut row =
                    Observation { source, config, run, tags, date, ..std::mem::take(&mut entry.row) };
                if !row.drafted_nothing() {
                    (row.drafter, row.depth, row.simulated) = (drafter, settings.depth, settings.faked);
                }
                if settings.tree {
                    row.details_mut().flags = dataset.label(flag::TREE);
                }
                dataset.push(row);
            }
        }
    }
}
