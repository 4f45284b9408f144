//! bench2: JSON Lines in which a run row holds the server's counts for the request rows of its `run_id`.

mod rows;
mod runs;
#[cfg(test)]
mod segment_tests;
mod segments;
#[cfg(test)]
mod tests;
mod timing;

use foldhash::HashSet;

use self::rows::RequestRow;
use self::runs::{Run, Runs};
use self::segments::{ESTIMATOR_TOLERANCE, Split};
use self::timing::Timing;
use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Basis, Finding, Observation, Readings, Skip, Symbol};
use crate::load::format::{Confidence, Evidence, Format, Unreadable};
use crate::load::formats::common::drafts;
use crate::load::formats::common::streams::{self, SPOILED};
use crate::load::json::{any_leading, for_each_object};
use crate::load::schema::columns::Columns;
use crate::load::source::file::InputFile;

const WHICH_COPY: &str =
    "A copy that reports an error is believed, then the one with more output, then the first.";

pub(in crate::load) struct Bench2;

impl Format for Bench2 {
    fn name(&self) -> &'static str {
        "bench2"
    }

    fn confidence(&self, file: &InputFile, _: &Columns) -> Confidence {
        Evidence::Signature.when(any_leading(&file.head, |record| {
            let kind = record.get("type");
            record.has("run_id")
                && (kind.is_text("run") || kind.is_text("request"))
                && (record.has("config_label") || record.has("request_index"))
        }))
    }

    fn read(&self, files: &[InputFile], columns: &Columns, readings: &mut Readings) -> Vec<Unreadable> {
        let (mut runs, unreadable) = gather(files, columns, readings);
        let first_row = readings.observations.len();
        let mut doubts = Doubts::default();
        for ((source, line), (id, run)) in runs.take() {
            let mut row = Observation { source, line, ..Observation::default() };
            match observe(run, columns, &mut row, readings) {
                Ok(Some(timing)) => push_lone_request(row, id, &timing, &mut doubts, readings),
                Ok(None) => readings.push(row),
                Err(skip) => skip.count_against(readings.source_mut(source), line),
            }
        }
        // Requests of one segment are exact, but belong in one figure with those that were split.
        let rows = &mut readings.observations[first_row..];
        if rows.iter().any(|row| row.basis == Basis::Estimated) {
            rows.iter_mut().filter(|row| row.segment.is_some()).for_each(|row| row.basis = Basis::Estimated);
        }
        runs.repeats.report("run", WHICH_COPY, readings);
        doubts.report(readings);
        drafts::add_findings(files, readings);
        unreadable
    }
}

/// A file that fails part way is dropped, and must not take along the rows that it shares with a sound copy.
/// So the others are then read afresh.
fn gather(files: &[InputFile], columns: &Columns, readings: &mut Readings) -> (Runs, Vec<Unreadable>) {
    let mut unreadable: Vec<Unreadable> = Vec::new();
    loop {
        let (mut runs, failures) = (Runs::default(), unreadable.len());
        let failed: HashSet<_> = unreadable.iter().map(|it| it.source).collect();
        for file in files {
            if !failed.contains(&file.source) {
                readings.source_mut(file.source).skipped.clear();
                let read = for_each_object(file, |line, object| {
                    let added =
                        object.and_then(|object| runs.add(object, (file.source, line), columns, readings));
                    added.unwrap_or_else(|skip| skip.count_against(readings.source_mut(file.source), line));
                });
                unreadable.extend(read.err().map(|reason| Unreadable { source: file.source, reason }));
            }
        }
        if unreadable.len() == failures {
            return (runs, unreadable);
        }
    }
}

/// Fills in `row`. A request that ran alone also gives its timing.
fn observe(
    run: Run,
    columns: &Columns,
    row: &mut Observation,
    readings: &mut Readings,
) -> Result<Option<Timing>, Skip> {
    let head = run.head.ok_or(Skip::Rule("the run has no run row, and so no counts"))?.row?;
    let mut requests = run.requests;
    // So that sums of floats do not depend on the order of the lines.
    requests.sort_by(|(a, _), (b, _)| (a.0, readings.text(a.1)).cmp(&(b.0, readings.text(b.1))));
    let mut requests: Vec<RequestRow> =
        requests.into_iter().map(|(_, it)| it.row).collect::<Result<_, _>>()?;
    if requests.is_empty() {
        return Err(Skip::Rule("the run has no request row"));
    }
    if head.failed {
        return Err(SPOILED);
    }
    let streams: Vec<_> = requests.iter().map(|request| &request.stream).collect();
    streams::describe(&streams, row, readings)?;
    head.drafts.ok_or(Skip::Rule("the run has no `spec`"))?.fill(row)?;
    (row.config, row.workload, row.date, row.tags) = (head.config, head.workload, head.date, head.tags);
    row.simulated = head.simulated || requests.iter().any(|request| request.simulated);
    if let Some(reason) = streams::finish_reason(&streams) {
        let reason = readings.strings.get(reason).to_owned();
        row.tags = readings.with_tag(row.tags, "finish_reason", &reason);
    }
    row.decode_s = streams
        .iter()
        .map(|it| Some(it.decoded_tokens()? as f64 / it.tokens_per_s?))
        .sum::<Option<f64>>()
        .into();
    if let [RequestRow { timing, .. }] = &requests[..] {
        row.decode_s.fill(timing.decode_s);
        let per_round = row.rounds.get().and_then(|rounds| segments::events_are_rounds(timing, rounds));
        row.ttft_s = timing.ttft_s.into();
        let details = row.details_mut();
        details.events = timing.events;
        details.round_ms = timing.gap_ms.filter(|_| per_round == Some(true));
    }
    if let (None, Some(speed)) = (row.decode_s.get(), streams::mean_speed(&streams)) {
        row.details_mut().stated_tokens_per_s = Some(speed);
    }
    let picked: Vec<_> = streams.iter().map(|stream| &stream.picked).collect();
    columns.apply(&columns.merge(&head.picked, &picked), row, readings)?;
    Ok(requests.pop().filter(|_| requests.is_empty() && row.batch.get() == Some(1)).map(|only| only.timing))
}

fn push_lone_request(
    mut row: Observation,
    id: Symbol,
    timing: &Timing,
    doubts: &mut Doubts,
    readings: &mut Readings,
) {
    match segments::split(&row, timing) {
        Split::Two { rows, estimators_disagree } => {
            doubts.estimators_disagree.extend(estimators_disagree.then_some(id));
            readings.source_mut(row.source).note("reasoning and answer are estimated from stream timing");
            for mut part in *rows {
                part.request = Some(id);
                readings.push(part);
            }
            return;
        }
        Split::Single(segment) => row.segment = Some(segment),
        Split::EventsMerged => doubts.events_merged.push(id),
        Split::NoTiming => readings.source_mut(row.source).note(
            "some requests are not split by segment: their timing is missing or does not fit their counts",
        ),
        Split::Unknown => {}
    }
    readings.push(row);
}

/// The runs whose split by segment was refused, or is in doubt.
#[derive(Default)]
struct Doubts {
    events_merged: Vec<Symbol>,
    estimators_disagree: Vec<Symbol>,
}

impl Doubts {
    fn report(self, readings: &mut Readings) {
        let mut add = |code, ids: &[Symbol], message: &dyn Fn(String) -> String| {
            let mut names: Vec<_> = ids.iter().map(|&id| readings.strings.get(id)).collect();
            names.sort_unstable();
            let runs =
                format!("{} ({})", counted(ids.len(), "run"), listed(names.into_iter().map(quoted), 3));
            readings
                .findings
                .extend((!ids.is_empty()).then(|| Finding::new(code, ids.len() as u64, message(runs))));
        };
        add("events_merged", &self.events_merged, &|runs| {
            format!(
                "In {runs}, the streamed events do not match the server's rounds, so events were merged or split on \
                 the way. Their totals are counted, but not divided between reasoning and answer."
            )
        });
        add("segment_estimators_disagree", &self.estimators_disagree, &|runs| {
            format!(
                "In {runs}, a segment's rounds differ by over {:.0}% between counting its streamed events and timing \
                 its tokens. The count of events is used. A stall, or a round time that changed, can cause this.",
                100.0 * ESTIMATOR_TOLERANCE
            )
        });
    }
}
