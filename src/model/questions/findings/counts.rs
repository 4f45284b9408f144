//! Counts that are missing, or that do not agree with each other.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::kind::{Kind, Mismatch};
use super::subject::{Subject, Suspicion};
use crate::dataset::{Basis, Covers};
use crate::model::measure::estimate::NoInterval;
use crate::model::measure::positions::sound_positions;
use crate::model::measure::row::Row;

/// What a last round, cut short by a stop token, may have lost where the depth is unknown.
const LONGEST_CUT: f64 = 16.0;
/// The share by which tokens may be off: a client may count them in the text, and miss control tokens.
const TOKEN_TOLERANCE: f64 = 0.02;
/// A round may stream nothing, so a few events may be missing.
const EVENT_TOLERANCE: f64 = 0.05;
/// Tokens per step is worth a finding below this share of tokens per round.
const WELL_BELOW: f64 = 0.9;

/// One half of a split request holds the whole request's events and positions.
fn is_half(row: &Row) -> bool {
    row.segment.is_some() && row.basis != Basis::Counted
}

/// The client's tokens less the server's; 0 where a cut last round or rounding explains the gap.
fn surplus(row: &Row) -> Option<f64> {
    let ([accepted, rounds], decoded) = (row.kept()?, row.decoded_tokens()?);
    let requests = if row.covers == Covers::Batch { row.batch.get().unwrap_or(1) } else { 1 };
    let cut = f64::from(requests) * (1.0 + row.setting.map_or(LONGEST_CUT, f64::from));
    let gap = decoded - accepted - rounds;
    Some(if gap.abs() > cut + TOKEN_TOLERANCE * decoded { gap } else { 0.0 })
}

/// Whether the events after the first, which prefill sends, number between `least` and `most`.
fn events_within(row: &Row, least: f64, most: f64) -> Option<bool> {
    let events =
        row.details().events.filter(|_| row.covers == Covers::Request && !is_half(row))? as f64 - 1.0;
    let slack = |steps: f64| (EVENT_TOLERANCE * steps).max(2.0);
    Some(least - slack(least) <= events && events <= most + slack(most))
}

/// With one stream event for each round, no step can have been without a draft.
fn every_step_was_a_round(row: &Row) -> bool {
    row.kept().and_then(|[_, rounds]| events_within(row, rounds, rounds)) == Some(true)
}

/// Whether the drafter skips drafting on some steps. If few rows have surplus tokens, they are a miscount instead.
fn skips_steps(subject: &Subject) -> bool {
    let rows = || subject.rows().iter().filter(|row| surplus(row).is_some());
    let skipping = rows().filter(|row| surplus(row) > Some(0.0) && !every_step_was_a_round(row)).count();
    subject.config.picks_its_length || 2 * skipping >= rows().count() || subject.config.idle > 0
}

pub(super) fn counts_disagree(subject: &Subject) -> Option<Suspicion> {
    let skips_steps = LazyCell::new(|| skips_steps(subject));
    let in_tokens = |row: &Row| {
        surplus(row)
            .is_some_and(|gap| gap < 0.0 || gap > 0.0 && (!*skips_steps || every_step_was_a_round(row)))
    };
    // A server may stream a round's tokens one by one, but cannot send fewer events than rounds unmerged.
    let in_events = |row: &Row| {
        let counts = row.kept().zip(row.decoded_tokens());
        counts.and_then(|([_, rounds], tokens)| events_within(row, rounds, tokens)) == Some(false)
    };
    let rows: Vec<_> =
        subject.rows().iter().filter(|row| row.is_request() && (in_tokens(row) || in_events(row))).collect();
    let gap = |row: &Row| surplus(row).map_or(0.0, f64::abs);
    let worst = rows.iter().max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    let ((accepted, rounds), output) = (worst.accepted_and_rounds()?, worst.output_tokens.get()?);
    let worst = match in_tokens(worst) {
        true => Mismatch::Tokens {
            server: output - worst.decoded_tokens()? as u64 + rounds + accepted,
            client: output,
        },
        false => Mismatch::Events { rounds, events: worst.details().events? },
    };
    subject
        .suspect(rows.len(), || Kind::CountsDisagree { worst, places: subject.places(rows.iter().copied()) })
}

pub(super) fn undrafted_steps(subject: &Subject) -> Option<Suspicion> {
    let levels = &subject.result.levels;
    let per_round = levels.tokens_per_round.filter(|_| !subject.config.is_baseline)?.value;
    let per_step = levels.tokens_per_step.map(|it| it.value).filter(|&it| it < WELL_BELOW * per_round);
    let per_step = per_step.filter(|_| skips_steps(subject));
    let share = per_step
        .map(|it| it / per_round)
        .or(levels.depth.filter(|&length| length < 1.0 - TOKEN_TOLERANCE))?;
    Some(Suspicion {
        count: subject.rows().len(),
        weight: 1.0 - share,
        kind: Kind::UndraftedSteps { per_step },
    })
}

pub(super) fn missing_counts(subject: &Subject) -> Option<Suspicion> {
    const COUNTS: [&str; 6] = ["accepted", "rounds", "drafted", "output_tokens", "prompt_tokens", "decode_s"];
    let lacks = |row: &Row| {
        let [accepted, rounds, drafted] = [row.accepted.get(), row.rounds.get(), row.drafted.get()]
            .map(|it| it.is_none() && !row.drafted_nothing());
        [
            accepted,
            rounds,
            drafted,
            row.output_tokens.is_none(),
            row.prompt_tokens.is_none(),
            // A log times only some of its windows.
            row.decode_s.is_none() && row.covers != crate::dataset::Covers::Interval,
        ]
    };
    let comparable =
        || subject.rows().iter().filter(|row| subject.config.is_baseline || !row.drafted_nothing());
    let (mut lacking, mut all) = ([0; COUNTS.len()], 0);
    for row in comparable() {
        lacking.iter_mut().zip(lacks(row)).for_each(|(count, lacks)| *count += usize::from(lacks));
        all += 1;
    }
    let patchy: Vec<_> = (0..COUNTS.len()).filter(|&index| (1..all).contains(&lacking[index])).collect();
    patchy.first()?;
    let rows: Vec<_> = comparable().filter(|row| patchy.iter().any(|&index| lacks(row)[index])).collect();
    Some(Suspicion {
        count: rows.len(),
        weight: rows.len() as f64 / all as f64,
        kind: Kind::MissingCounts {
            columns: patchy.iter().map(|&index| COUNTS[index]).collect(),
            places: subject.places(rows.iter().copied()),
        },
    })
}

pub(super) fn positions_mismatch(subject: &Subject) -> Option<Suspicion> {
    let has_positions =
        |row: &&Row| !row.details().per_position.is_empty() && row.kept().is_some() && !is_half(row);
    let listing = subject.study.if_detailed(subject.rows()).iter().filter(has_positions);
    let rows: Vec<_> = listing.filter(|row| sound_positions(row).is_none()).collect();
    subject.suspect(rows.len(), || Kind::PositionsMismatch(subject.places(rows.iter().copied())))
}

/// A plain mean of stated ratios moves with what was run, and nothing can be paired to undo that.
pub(super) fn stated_apart(subject: &Subject) -> Option<Suspicion> {
    let levels = &subject.result.levels;
    let mut figures = [levels.tokens_per_round, levels.decode_tokens_per_s].into_iter().flatten();
    figures.any(|it| it.no_interval() == Some(NoInterval::Stated)).then_some(())?;
    let ran = |rows: &[Row]| HashSet::from_iter(rows.iter().map(|row| (row.prompt, row.workload)));
    let own = ran(subject.rows());
    let mut rivals = subject.study.configs.iter().filter(|it| it.group == subject.config.group);
    let other = rivals.find(|it| it.requests.len() > 1 && !ran(&it.requests).is_subset(&own))?;
    Some(Suspicion { count: 1, weight: 1.0, kind: Kind::StatedApart { other: other.name.into() } })
}
