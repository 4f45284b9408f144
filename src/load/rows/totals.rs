//! Tells a row that is a whole run's total from one that is a request.

use super::mapping::Mapping;
use super::raw::RawRow;
use crate::dataset::settings::STATED_SPEEDUP;
use crate::dataset::{Covers, Observation};
use crate::load::schema::derive::{Derivations, StandIns};
use crate::load::schema::fields::{Field, Kind};

fn figure(name: &str, raw: &RawRow, mapping: &Mapping) -> Option<f64> {
    let column = *mapping.figures.get(name)?;
    let text = raw.cells().find(|cell| cell.column == column)?.text;
    number(name, text, mapping).filter(|&number| number >= 0.0)
}

/// The value of the total that we call `name`.
pub(super) fn number(name: &str, text: &str, mapping: &Mapping) -> Option<f64> {
    let kind =
        if name.ends_with("requests") || name.starts_with("total_") { Kind::Count } else { Kind::Real };
    let (number, unit) = mapping.marks.parse(text, kind).ok()?;
    // A unit other than the name's own would be off by a thousand.
    (!["s", "ms"].contains(&unit) || name.ends_with(&format!("_{unit}"))).then_some(number)
}

/// Whether the counts bear the names of a server's counters, or of a benchmark's totals.
pub(super) fn names_totals(mapping: &Mapping) -> bool {
    use Field::*;
    let counts = mapping.columns.iter().filter(|it| it.reader.is_some_and(|it| it.field.is_draft_count()));
    let mut aliases =
        [Rounds, Accepted, TokensPerRound, AcceptanceRate].into_iter().filter_map(|it| mapping.alias(it));
    aliases.any(|name| name.starts_with("spec_decode_") || name == "draft_batches")
        || counts.map(|it| &it.name).any(|name| name.contains(':') && mapping.renames.rename(name).is_none())
}

pub(super) fn counts_requests(raw: &RawRow, mapping: &Mapping) -> bool {
    figure("requests", raw, mapping).is_some_and(|requests| requests > 1.0)
}

/// A median of the time per token, with no count of tokens beside it, is taken over requests.
pub(super) fn has_median_alone(row: &Observation, raw: &RawRow, mapping: &Mapping) -> bool {
    row.output_tokens.get().or(row.accepted.get()).is_none() && figure("p50_tpot_ms", raw, mapping).is_some()
}

pub(super) fn has_only_throughput(row: &Observation, raw: &RawRow, mapping: &Mapping) -> bool {
    let has = |name| figure(name, raw, mapping).is_some();
    row.rounds.get().or(row.drafted.get()).is_none() && (has("output_throughput") || has(STATED_SPEEDUP))
}

pub(super) fn check(row: &Observation, raw: &RawRow, mapping: &Mapping) -> Result<(), &'static str> {
    match row.accepted.get().zip(figure("total_output_tokens", raw, mapping)) {
        Some((accepted, output)) if accepted as f64 > output => Err(
            "more tokens accepted than generated; vLLM's retired V0 engine counts so, and so do counters that saw other traffic",
        ),
        _ => Ok(()),
    }
}

/// Takes the lengths and the time that a total lacks from the figures of its run.
pub(super) fn fill(
    row: &mut Observation,
    given: &mut StandIns,
    raw: &RawRow,
    mapping: &Mapping,
    notes: &mut Derivations,
) {
    let figure = |name| figure(name, raw, mapping);
    if let Some(requests) = figure("requests").filter(|&requests| requests >= 1.0) {
        let output = figure("total_output_tokens");
        row.output_tokens.fill(output.map(|tokens| tokens as u64));
        let mean_prompt = figure("total_input_tokens").map(|tokens| (tokens / requests).round() as u32);
        row.prompt_tokens.fill(mean_prompt);
        let timed = figure("mean_tpot_ms")
            .zip(row.output_tokens.get().filter(|&tokens| output.is_some() || tokens as f64 > requests));
        row.decode_s = row
            .decode_s
            .get()
            .or(timed.map(|(each, tokens)| each / 1e3 * (tokens as f64 - requests).max(0.0)))
            .into();
    }
    given.tpot_ms = given.tpot_ms.or(figure("mean_tpot_ms"));
    if row.decode_s.get().or(given.tpot_ms).or(given.tokens_per_s).is_none()
        && let Some(median) = figure("p50_tpot_ms")
    {
        notes.note("the speed is that of the median time per token, as no mean is stated");
        given.tpot_ms = Some(median);
    }
}

/// So many counts in a row seldom rise by chance.
const RISING_ROWS: usize = 5;

/// Refuses counts that only ever rise, as a server's counters do when they are polled.
pub(crate) fn check_not_running(counts: &[Option<u64>]) -> Result<(), String> {
    let rise = counts.len() >= RISING_ROWS && counts[0].is_some() && counts.is_sorted_by(|a, b| a < b);
    match rise {
        true => Err(
            "its accepted counts rise on every line, as running totals do; keep the last line, or save what \
                     each line adds to the one before"
                .into(),
        ),
        false => Ok(()),
    }
}

/// The same for rows that pass for runs of one setup.
pub(super) fn check_are_runs(rows: &[Observation]) -> Result<(), String> {
    let setup = |row: &Observation| {
        (
            row.covers,
            row.config,
            row.drafter,
            row.workload,
            row.batch.get(),
            row.depth.get(),
            row.prompt_tokens.get(),
        )
    };
    let are_alike = rows.iter().all(|row| row.covers == Covers::Run && setup(row) == setup(&rows[0]));
    let rounds_rise =
        rows.is_sorted_by(|a, b| a.rounds.get().or(a.drafted.get()) < b.rounds.get().or(b.drafted.get()));
    let counts = rows.iter().filter(|_| are_alike && rounds_rise).map(|row| row.accepted.get());
    check_not_running(&Vec::from_iter(counts))
}
