//! The server starts in one log, each with its settings and its rows.

use std::collections::BTreeSet;

use crate::dataset::words::{counted, quoted};
use crate::dataset::{Covers, Finding, Observation, Readings, SourceId, Speculation, flag};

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
    /// `YYYY-MM-DD`.
    pub date: Option<[u8; 10]>,
    pub row: Observation,
}

pub(in crate::load) struct Starts {
    /// The first stands for whatever comes before a start-up line.
    settings: Vec<Settings>,
    pub rows: Vec<Entry>,
    /// See `Source::stamps`.
    pub stamps: Vec<(u32, u64)>,
}

impl Default for Starts {
    fn default() -> Self {
        Self { settings: vec![Settings::default()], rows: Vec::new(), stamps: Vec::new() }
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

    pub fn followed_by(mut self, mut other: Self) -> Self {
        if self.rows.is_empty() {
            return other;
        }
        other.rows.iter_mut().for_each(|entry| entry.start += self.settings.len());
        self.rows.append(&mut other.rows);
        self.settings.append(&mut other.settings);
        self.stamps.append(&mut other.stamps);
        self.stamps.sort_unstable();
        self
    }

    pub fn push_interval(&mut self, line: u32, date: Option<&str>, mut row: Observation) {
        (row.line, row.covers) = (line, Covers::Interval);
        row.details_mut().sequence = Some(self.rows.len() as u64);
        self.rows.push(Entry {
            start: self.index(),
            date: date.and_then(|it| it.as_bytes().try_into().ok()),
            row,
        });
    }

    /// llama.cpp states its depth only at `-lv 4`. A start's drafts show it, where they are nearly always of one length.
    fn infer_depths(&mut self) {
        for rows in self.rows.chunk_by(|a, b| a.start == b.start) {
            let sum = |count: fn(&Observation) -> Option<u64>| {
                rows.iter().map(|it| Some(count(&it.row)? as f64)).sum::<Option<f64>>()
            };
            let mean = sum(|row| row.drafted.get())
                .zip(sum(|row| row.rounds.get()))
                .map(|(drafted, rounds)| drafted / rounds);
            let full = mean.filter(|mean| *mean >= 0.95 * mean.ceil()).map(|mean| mean.ceil() as f32);
            let settings = &mut self.settings[rows[0].start];
            settings.depth = settings.depth.or(full.filter(|&depth| {
                rows.iter().all(|it| {
                    it.row.accepted.get()
                        <= it.row.rounds.get().map(|rounds| rounds.saturating_mul(depth as u64))
                })
            }));
        }
    }

    pub fn add_to(mut self, readings: &mut Readings, source: SourceId) {
        readings.source_mut(source).stamps = std::mem::take(&mut self.stamps);
        let path = readings.source_mut(source).path.clone();
        let used: BTreeSet<_> = self.rows.iter().map(|entry| entry.start).collect();
        if used.len() > 1 {
            readings.source_mut(source).note(&format!("split into {}", counted(used.len(), "server start")));
        }
        if used.iter().any(|&start| self.settings[start].faked) {
            let message = format!("The server in {} was set to fake its acceptance.", quoted(&path));
            readings.findings.push(Finding::new("faked_acceptance", 1, message));
        }
        if used.len() > 1 {
            self.infer_depths();
        }
        let mut entries = emptying(self.rows).peekable();
        for index in 0.. {
            let Some(start) = entries.peek().map(|entry| entry.start) else { break };
            let settings = &self.settings[start];
            let drafter = settings.drafter();
            let run =
                (used.len() > 1).then(|| readings.label(&format!("{path}, start {}", index + 1))).flatten();
            let tags = readings.tag_set(&[("model", &settings.model), ("method", &settings.method)]);
            let drafter = readings.label(&drafter);
            while let Some(entry) = entries.next_if(|entry| entry.start == start) {
                let date = entry.date.and_then(|date| readings.label(str::from_utf8(&date).ok()?));
                let mut row = Observation { source, run, tags, date, ..entry.row };
                if row.speculation != Speculation::Silent {
                    row.drafter = drafter;
                    row.depth = settings.depth.into();
                    row.simulated = settings.faked;
                }
                if settings.tree {
                    row.details_mut().flags = readings.label(flag::TREE);
                }
                readings.push(row);
            }
        }
    }
}

/// Gives memory back as the items go, so that moving a long log's rows does not hold them twice.
pub(super) fn emptying<T>(mut items: Vec<T>) -> impl Iterator<Item = T> {
    items.reverse();
    std::iter::from_fn(move || {
        if items.len() < items.capacity() / 16 * 15 {
            items.shrink_to_fit();
        }
        items.pop()
    })
}
