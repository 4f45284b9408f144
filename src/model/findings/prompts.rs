//! Results that rest on fewer prompts than they seem to.

use super::{Subject, Suspicion, conditions};
use crate::dataset::words::{counted, quoted, thousands};
use crate::model::estimate::{FEWEST_UNITS, NoInterval};
use crate::model::row::{Row, add, by_unit, pooled_tokens_per_round, total};
use crate::stats;

/// A prompt dominates when it moves tokens per round by this share,
const DOMINANT_SHIFT: f64 = 0.1;
/// and this many times as far as any other does.
const DOMINANT_LEAD: f64 = 3.0;

pub(super) fn all_equal(subject: &Subject) -> Option<Suspicion> {
    let level =
        subject.result.levels.tokens_per_round.filter(|it| it.no_interval == Some(NoInterval::AllEqual))?;
    let message = format!(
        "All {} measurements of {} give exactly {:.2} tokens per round, so there is no interval. Check that the \
         prompts differ and that acceptance is not forced.",
        thousands(level.units as u64),
        subject.name(),
        level.value
    );
    Some(Suspicion { count: level.units, weight: level.units as f64, message })
}

pub(super) fn identical_repeats(subject: &Subject) -> Option<Suspicion> {
    let (mut repeats, mut identical, mut keys) = (0, 0, Vec::new());
    for unit in by_unit(subject.rows()).filter(|unit| unit.len() > 1 && unit[0].prompt.is_some()) {
        keys.clear();
        keys.extend(unit.iter().filter_map(|row| Some((conditions(row), row.accepted_and_rounds()?))));
        keys.sort_unstable();
        repeats += keys.windows(2).filter(|pair| pair[0].0 == pair[1].0).count();
        identical += keys.windows(2).filter(|pair| pair[0] == pair[1]).count();
    }
    (2 * identical > repeats).then_some(())?;
    let levels: Vec<f64> = by_unit(subject.rows()).filter_map(pooled_tokens_per_round).collect();
    let (low, high) = stats::range(levels.iter().copied())?;
    let spread = if low < high { format!("from {low:.2} to {high:.2}") } else { format!("at {low:.2}") };
    let message = format!(
        "{} of {} of {} gave identical counts, which adds no evidence. The result rests on {}, {spread} tokens per \
         round: add prompts, not repeats.",
        thousands(identical as u64),
        counted(repeats, "repeat"),
        subject.name(),
        counted(levels.len(), "distinct prompt")
    );
    Some(Suspicion { count: identical, weight: identical as f64, message })
}

struct Dominant<'a> {
    row: Row<'a>,
    with: f64,
    without: f64,
}

impl<'a> Dominant<'a> {
    fn among(rows: &[Row<'a>]) -> Option<Self> {
        let units = by_unit(rows).filter(|unit| unit[0].is_request());
        let units: Vec<_> = units.filter_map(|unit| Some((&unit[0], total(unit, Row::kept)?))).collect();
        (units.len() >= FEWEST_UNITS).then_some(())?;
        let [accepted, rounds] = units.iter().map(|unit| unit.1).reduce(add)?;
        let with = 1.0 + accepted / rounds;
        let leave_out = |(row, own): &(&Row<'a>, [f64; 2])| Self {
            row: **row,
            with,
            without: 1.0 + (accepted - own[0]) / (rounds - own[1]),
        };
        let worst = units.iter().map(leave_out).max_by(|a, b| a.shift().total_cmp(&b.shift()))?;
        let is_rival =
            |other: Self| other.row.unit != worst.row.unit && DOMINANT_LEAD * other.shift() > worst.shift();
        (worst.shift() >= DOMINANT_SHIFT && !units.iter().map(leave_out).any(is_rival)).then_some(worst)
    }

    fn shift(&self) -> f64 {
        (self.with / self.without - 1.0).abs()
    }
}

pub(super) fn dominant_prompt(subject: &Subject) -> Option<Suspicion> {
    let in_workload = || {
        (subject.result.by_workload.len() > 1).then_some(())?;
        let workloads = subject.study.split_by_label(subject.rows(), |row| row.workload);
        let found = workloads.iter().filter_map(|(name, rows)| {
            Dominant::among(rows).map(|dominant| (dominant, format!(" on {}", quoted(name))))
        });
        found.max_by(|a, b| a.0.shift().total_cmp(&b.0.shift()))
    };
    let (dominant, scope) =
        Dominant::among(subject.rows()).map(|it| (it, String::new())).or_else(in_workload)?;
    let Dominant { row, with, without } = &dominant;
    let culprit = match row.prompt {
        Some(_) => format!("Prompt {}", quoted(subject.study.dataset.text(row.prompt))),
        None => format!("The request at {}", subject.places([row])),
    };
    let message = format!(
        "{culprit} carries the result of {}{scope}: tokens per round is {with:.2} with it and {without:.2} without. \
         Read its output, and add prompts.",
        subject.name()
    );
    // A config's own figure matters more than one workload's.
    Some(Suspicion {
        count: 1,
        weight: dominant.shift() * if scope.is_empty() { 10.0 } else { 1.0 },
        message,
    })
}
