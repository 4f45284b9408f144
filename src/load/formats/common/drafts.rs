//! A server's draft counts over one measurement, and the findings that go with such counts.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Finding, MAX_DEPTH, Observation, Readings, Skip};
use crate::load::json::{Object, count};
use crate::load::source::file::InputFile;

pub(crate) const RESET: Skip = Skip::Rule("a counter went down, so the server restarted meanwhile");

/// Drafts shrink near the token limit, so a fixed depth measures a little under its setting.
const FULL_DEPTH: f64 = 0.95;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Drafts {
    pub rounds: Option<u64>,
    pub drafted: Option<u64>,
    pub accepted: Option<u64>,
    pub per_position: Vec<u64>,
}

impl Drafts {
    /// From a `spec` object, which holds changes in the counters.
    pub(crate) fn from_spec(spec: &Object) -> Result<Self, Skip> {
        const POSITIONS: &str = "accepted_per_position";
        let keys = ["rounds", "proposed_tokens", "accepted_tokens"];
        if keys.iter().any(|key| spec.get(key).number().is_some_and(|change| change < 0.0)) {
            return Err(RESET);
        }
        let per_position = match spec.get(POSITIONS).items() {
            Some(items) => {
                let names: Vec<_> = (0..items.len()).map(|position| position.to_string()).collect();
                Self::positions(names.iter().zip(items).map(|(name, it)| (&**name, it.number())), POSITIONS)?
            }
            None => {
                let positions = spec.get(POSITIONS).object().unwrap_or_default();
                Self::positions(positions.entries().map(|(name, it)| (name, it.number())), POSITIONS)?
            }
        };
        let [rounds, drafted, accepted] = keys.map(|key| spec.count(&[key]));
        Ok(Self { rounds: rounds?, drafted: drafted?, accepted: accepted?, per_position })
    }

    /// Adds up counts by position. Gaps are zeros; one unknown count makes the list unknown.
    pub fn positions<'a>(
        counts: impl Iterator<Item = (&'a str, Option<f64>)>,
        name: &str,
    ) -> Result<Vec<u64>, Skip> {
        let mut list: Vec<u64> = Vec::new();
        for (position, value) in counts {
            let position = position.parse::<usize>().ok().filter(|&it| it < MAX_DEPTH as usize);
            let position = position
                .ok_or_else(|| Skip::Bad(format!("`{name}` has a position outside 0 to 1,023").into()))?;
            let Some(value) = value else { return Ok(Vec::new()) };
            list.resize(list.len().max(position + 1), 0);
            list[position] = list[position].saturating_add(count(value, name)?);
        }
        Ok(list)
    }

    pub fn has_rounds(&self) -> bool {
        self.rounds.is_some_and(|rounds| rounds > 0)
    }

    pub fn fill(self, row: &mut Observation) -> Result<(), Skip> {
        if !self.has_rounds() {
            return Err(Skip::Rule("the counters show no draft rounds"));
        }
        if self.accepted.is_none() {
            return Err(Skip::bad("the count of accepted tokens is missing"));
        }
        row.rounds = self.rounds.into();
        row.drafted = self.drafted.into();
        row.accepted = self.accepted.into();
        if !self.per_position.is_empty() {
            row.details_mut().per_position = self.per_position;
        }
        Ok(())
    }
}

/// Reports restarts and ragged positions in what was read from `files`.
pub(crate) fn add_findings(files: &[InputFile], readings: &mut Readings) {
    let mut resets = 0;
    let mut paths = Vec::new();
    for source in files.iter().map(|file| &readings.sources[file.source.0 as usize]) {
        if let Some(skipped) = source.skipped.iter().find(|skipped| skipped.reason == RESET.reason()) {
            resets += skipped.count;
            paths.push(quoted(&source.path));
        }
    }
    if resets > 0 {
        let message = format!(
            "A counter went down, which means that the server restarted. That leaves out {} in {}.",
            counted(resets, "measurement"),
            listed(paths, 3)
        );
        readings.findings.push(Finding::new("counter_reset", resets, message));
    }
    add_ragged_positions(files, readings);
}

#[derive(Default)]
struct Positions {
    rows: u64,
    longest: usize,
    /// The shortest list whose row is not known to have drafted deeper than the list goes.
    shortest: Option<usize>,
    rounds: f64,
    drafted: f64,
}

impl Positions {
    fn add(&mut self, row: &Observation) {
        let length = row.details().per_position.len();
        self.rows += 1;
        self.longest = self.longest.max(length);
        let counts =
            row.rounds.get().zip(row.drafted.get()).map(|(rounds, drafted)| (rounds as f64, drafted as f64));
        let (rounds, drafted) = counts.unwrap_or_default();
        (self.rounds, self.drafted) = (self.rounds + rounds, self.drafted + drafted);
        // Some harnesses omit the last positions when none was accepted, though all were drafted.
        let reach = if rounds > 0.0 { length.max((drafted / rounds).round() as usize) } else { length };
        self.shortest = Some(self.shortest.map_or(reach, |shortest| shortest.min(reach)));
    }

    fn are_ragged(&self) -> bool {
        self.shortest < Some(self.longest) || self.drafted < FULL_DEPTH * self.longest as f64 * self.rounds
    }
}

fn add_ragged_positions(files: &[InputFile], readings: &mut Readings) {
    let ours: BTreeSet<_> = files.iter().map(|file| file.source).collect();
    let mut configs: HashMap<_, Positions> = HashMap::default();
    // They were read last.
    let first =
        readings.observations.iter().rposition(|row| !ours.contains(&row.source)).map_or(0, |at| at + 1);
    for row in &readings.observations[first..] {
        if !row.details().per_position.is_empty() {
            configs.entry((row.group, row.config.ok_or(row.source))).or_default().add(row);
        }
    }
    configs.retain(|_, positions| positions.are_ragged());
    let names = configs.keys().map(|(_, config)| match *config {
        Ok(config) => quoted(readings.strings.get(config)),
        Err(source) => quoted(&readings.sources[source.0 as usize].path),
    });
    let names: BTreeSet<_> = names.collect();
    if !names.is_empty() {
        let message = format!(
            "Drafts vary in length in {}. A low count at a late position may mean that it was rarely drafted, \
             not rarely accepted.",
            listed(names, 3)
        );
        let rows = configs.values().map(|positions| positions.rows).sum();
        readings.findings.push(Finding::new("ragged_positions", rows, message));
    }
}
