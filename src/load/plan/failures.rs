//! Gives each failed request to the run that it was sent in.

use foldhash::HashMap;

use super::draft::{Draft, Facts};
use super::inputs::Sides;
use super::privacy::Stated;
use super::run::{GROUP, Run, Text};
use crate::dataset::settings::{Role, role};
use crate::dataset::{Covers, Observation, SourceId};

pub(super) struct Failure {
    pub row: Observation,
    pub place: Place,
}

#[derive(Clone)]
pub(super) enum Place {
    /// This run's, or that of another with the same config and group.
    Run(usize),
    /// All that is known is a name: that of its config if possible, else that of its file.
    Named(Text),
    /// The same, and its settings are those of no run that finished a request.
    Apart(Text),
}

pub(super) fn place(facts: &Facts, draft: &Draft, sides: Option<&Sides>) -> Vec<Failure> {
    let runs_of = HashMap::from_iter(draft.by_file().map(|runs| (runs.file, Vec::from_iter(runs.each()))));
    let mut known = HashMap::default();
    let place = |row: Observation| {
        let file = row.source.0 as usize;
        let runs = runs_of.get(&file).map_or(&[][..], |runs| runs);
        let place =
            known.entry((Stated::of(&row), row.tags)).or_insert_with(|| place_of(facts, &row, runs, sides));
        Failure { place: place.clone(), row }
    };
    all(facts).filter(|row| !draft.dismissed.contains_key(&(row.source.0 as usize))).map(place).collect()
}

/// Those that a reader listed, and an empty row for each that it only counted.
fn all<'f>(facts: &'f Facts) -> impl Iterator<Item = Observation> + 'f {
    let mut listed = HashMap::<_, usize>::default();
    for row in &facts.readings.failed {
        *listed.entry((row.source, row.covers == Covers::Run)).or_default() += 1;
    }
    let unlisted = facts.readings.sources.iter().zip(0..).flat_map(move |(source, id)| {
        let counts =
            [(Covers::Request, source.failed_requests as usize), (Covers::Run, source.lost_runs.len())];
        counts.map(|(covers, count)| {
            let listed = listed.get(&(SourceId(id), covers == Covers::Run)).copied().unwrap_or(0);
            let row = Observation { source: SourceId(id), covers, ..Observation::default() };
            std::iter::repeat_n(row, count.saturating_sub(listed))
        })
    });
    facts.readings.failed.iter().cloned().chain(unlisted.flatten())
}

fn place_of(facts: &Facts, row: &Observation, runs: &[(usize, &Run)], sides: Option<&Sides>) -> Place {
    let (readings, file) = (facts.readings, row.source.0 as usize);
    let mut fitting = Vec::from_iter(runs.iter().filter(|(_, run)| fits(row, run.first(readings))));
    for &(key, value) in readings.tags.pairs(row.tags) {
        let agrees = |(_, run): &&(usize, &Run)| {
            readings.tags.value(run.first(readings).tags, key).is_none_or(|it| it == value)
        };
        let name = readings.strings.get(key);
        // An outcome, such as a status, is what sets a failed request apart from its run.
        let is_binding = role(name).is_some_and(|role| role.splits_runs() || role == Role::Label)
            || facts.options.names(name);
        if is_binding || (facts.privacy.is_setting(name) && fitting.iter().any(agrees)) {
            fitting.retain(agrees);
        }
    }
    let is_one_arm = |runs: &[&(usize, &Run)]| runs.iter().all(|(_, run)| run.arm() == runs[0].1.arm());
    let input = sides.and_then(|sides| sides.name_of(file)).map(|name| name.value.as_str());
    match fitting[..] {
        [&(place, first), ..] if is_one_arm(&fitting) => {
            match fitting.iter().all(|(_, run)| run.get(&GROUP) == first.get(&GROUP)) {
                true => Place::Run(place),
                false => Place::Named(first.arm()),
            }
        }
        _ => {
            let stated = row.config.map(|config| readings.strings.get(config));
            let only = runs.first().filter(|_| is_one_arm(&Vec::from_iter(runs))).map(|(_, run)| run.arm());
            let name = input.or(stated).map(Text::from).or(only);
            let name = name.unwrap_or_else(|| facts.source(file).path.as_str().into());
            if fitting.is_empty() { Place::Apart(name) } else { Place::Named(name) }
        }
    }
}

/// What is not stated may be anything. A failed request's depth of 0 says only that it drafted nothing.
fn fits(failed: &Observation, row: &Observation) -> bool {
    fn agree<T: PartialEq>(ours: Option<T>, theirs: Option<T>) -> bool {
        ours.zip(theirs).is_none_or(|(ours, theirs)| ours == theirs)
    }
    agree(failed.config, row.config)
        && agree(failed.drafter, row.drafter)
        && agree(failed.group, row.group)
        && agree(failed.batch.get(), row.batch.get())
        && agree(
            failed.depth.get().map(f32::round).filter(|&depth| depth > 0.0),
            row.depth.get().map(f32::round),
        )
}
