//! A server's log with a benchmark's results in it. The results have the speeds, and the lines above each its counts.

use super::format::Signs;
use super::formats::FORMATS;
use super::json::total;
use super::source::file::InputFile;
use crate::dataset::words::counted;
use crate::dataset::{Covers, Observation, Readings, Source, Speculation};
use crate::load::schema::columns::Columns;

/// To be called once the file's results are in the dataset.
pub(super) fn add_counts(file: &InputFile, columns: &Columns, readings: &mut Readings) {
    let Some(Ok(head)) = file.is_printout.then(|| file.read_head()) else { return };
    let wrote = |signs: Signs| head.lines().any(signs.wrote);
    let Some(format) = FORMATS.iter().find(|format| format.signs().is_some_and(wrote)) else { return };
    let mut log = Readings::default();
    log.sources.resize_with(file.source.0 as usize + 1, Source::default);
    log.source_mut(file.source).path.clone_from(&readings.source_mut(file.source).path);
    // The results stand by themselves where the lines cannot be read.
    format.read(std::slice::from_ref(file), columns, &mut log);
    let is_result = |row: &&mut Observation| row.source == file.source && row.covers == Covers::Run;
    let mut results = Vec::from_iter(readings.observations.iter_mut().filter(is_result));
    let between = |from, to| log.observations.iter().filter(move |line| (from..to).contains(&line.line));
    let (mut above, mut used) = (0, 0);
    for results in results.chunk_by_mut(|a, b| between(a.line, b.line).next().is_none()) {
        let lines = Vec::from_iter(between(std::mem::replace(&mut above, results[0].line), results[0].line));
        if let Some(with_counts) = shared_out(&lines, results) {
            results.iter_mut().zip(with_counts).for_each(|(row, with_counts)| **row = with_counts);
            used += lines.len();
        }
    }
    if used > 0 && !readings.any(|row| row.details().stated_tokens_per_round.is_some()) {
        readings.findings.retain(|finding| finding.code != "running_average");
    }
    readings.findings.extend(log.findings.drain(..).filter(|_| used > 0));
    let source = readings.source_mut(file.source);
    if used > 0 {
        source.skipped.append(&mut log.source_mut(file.source).skipped);
        source.note(&format!(
            "its results take their counts from the {} above them",
            counted(used, "log line")
        ));
    }
    if let unused @ 1.. = log.observations.len() - used {
        let lines = counted(unused, "log line");
        source
            .note(&format!("it has {lines} that no result needs; in a file of their own they would be read"));
    }
}

/// Results with no line between them share the counts by their output. `None` unless they lack counts of their own.
fn shared_out(lines: &[&Observation], results: &[&mut Observation]) -> Option<Vec<Observation>> {
    let tokens = |row: &Observation| row.output_tokens.get().unwrap_or(1) as f64;
    let all: f64 = results.iter().map(|row| tokens(row)).sum();
    let with_counts = |row: &&mut Observation| {
        let part = |count: fn(&Observation) -> Option<u64>| {
            let sum = total(lines.iter().map(|line| count(line)))?;
            Some((sum as f64 * tokens(row) / all).round() as u64)
        };
        let (rounds, drafted, accepted) =
            (part(|it| it.rounds.get()), part(|it| it.drafted.get()), part(|it| it.accepted.get()));
        let depth = row.depth.get().filter(|&depth| depth > 0.0);
        let simulated = lines.iter().any(|line| line.simulated);
        let mut own = Observation {
            rounds: rounds.into(),
            drafted: drafted.into(),
            accepted: accepted.into(),
            depth: depth.into(),
            simulated,
            estimated: true,
            speculation: Speculation::On,
            ..(*row).clone()
        };
        own.details_mut().stated_tokens_per_round = None;
        (row.rounds.is_none() && own.accepted_and_rounds().is_some() && own.check().is_ok()).then_some(own)
    };
    results.iter().map(with_counts).collect()
}
