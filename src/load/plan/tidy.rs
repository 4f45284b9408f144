//! Repairs that need a config's rows side by side.

use foldhash::{HashMap, HashSet};

use crate::dataset::words::{counted, quoted};
use crate::dataset::{Covers, Finding, Observation, Readings, flag, requests};

/// An answer with no reasoning before it holds its request's first token.
pub(super) fn settle_lone_answers(readings: &mut Readings) {
    if !readings.any(|row| row.details().if_alone.is_some()) {
        return;
    }
    let continued = HashSet::from_iter(requests::join(&readings.observations).iter().map(|it| it.parts[1]));
    for place in 0..readings.observations.len() {
        let is_alone =
            !continued.contains(&place) && !readings.has_flag(&readings.observations[place], flag::CONTINUED);
        let row = &mut readings.observations[place];
        let alone = row.details.as_mut().and_then(|details| details.if_alone.take());
        if let Some(alone) = alone.filter(|_| is_alone) {
            row.rounds = alone.rounds.get().or(row.rounds.get()).into();
            row.drafted = alone.drafted.get().or(row.drafted.get()).into();
            row.accepted = alone.accepted.get().or(row.accepted.get()).into();
            row.decode_s = alone.decode_s;
        }
    }
}

/// A run's total beside its own requests would count them twice, so the rows that each cover least are kept.
pub(super) fn keep_finest_rows(readings: &mut Readings) {
    let extent = |row: &Observation| row.covers.max(Covers::Batch);
    if !readings.any(|row| extent(row) != extent(&readings.observations[0])) {
        return;
    }
    let rows = &mut readings.observations;
    // Coarse rows with counts beat fine ones without.
    let merit = |row: &Observation| (row.accepted.is_none(), extent(row));
    let mut finest = HashMap::default();
    for row in rows.iter() {
        let best = finest.entry((row.group, row.config)).or_insert(merit(row));
        *best = merit(row).min(*best);
    }
    let before = rows.len();
    rows.retain(|row| extent(row) == finest[&(row.group, row.config)].1);
    let removed = before - rows.len();
    if removed > 0 {
        let message = format!(
            "Left out {} whose config also has finer rows, which may be the same requests. To keep both, give them different config names.",
            counted(removed, "total")
        );
        readings.findings.push(Finding::new("mixed_grain", removed as u64, message));
    }
}

/// Where ids start again in each workload, one id is several prompts: it gets the workload in front.
pub(super) fn separate_reused_ids(readings: &mut Readings) {
    let mut first = vec![None; readings.strings.len()];
    let mut reused = HashSet::default();
    for row in &readings.observations {
        let (Some(prompt), Some(workload)) = (row.prompt, row.workload) else { continue };
        let seen = first[prompt.index()].get_or_insert((workload, row.prompt_tokens.get()));
        if seen.0 != workload && seen.1 != row.prompt_tokens.get() {
            reused.insert(prompt);
        }
    }
    let mut example = None;
    for index in (0..readings.observations.len()).filter(|_| !reused.is_empty()) {
        let row = &readings.observations[index];
        if row.workload.is_some() && row.prompt.is_some_and(|prompt| reused.contains(&prompt)) {
            let id = format!("{}/{}", readings.text(row.workload), readings.text(row.prompt));
            readings.observations[index].prompt = readings.label(&id);
            example = example.into_iter().chain([id]).min();
        }
    }
    readings.findings.extend(example.map(|example| {
            let message = format!(
                "{} recurred in several workloads with different lengths, and each use was taken for a prompt of its own, such as {}.",
                counted(reused.len(), "prompt id"),
                quoted(&example)
            );
            Finding::new("reused_ids", reused.len() as u64, message)
        }));
}
