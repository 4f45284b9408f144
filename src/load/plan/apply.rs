//! Applies a finished plan to the rows.

use foldhash::HashMap;
use rayon::prelude::*;

use super::draft::Draft;
use super::failures::{Failure, Place};
use super::files::File;
use super::privacy::{Privacy, Shown};
use super::run::{Counts, Key, RUN_FIELDS, Run};
use super::{filter, groups, tidy};
use crate::dataset::plan::By;
use crate::dataset::settings::{FOUND, Role, TOKENIZER, role};
use crate::dataset::words::quoted;
use crate::dataset::{Drafts, Observation, Owner, Readings, Speculation, Symbol, TagSet, Tags};
use crate::error::Error;
use crate::load::options::LoadOptions;
use crate::load::schema::derive::{Derivations, StandIns};
use crate::load::schema::fields::{Alias, Field};
use crate::load::schema::labels::reads_as_label;
use crate::load::schema::number::Marks;
use crate::load::schema::values::{Reader, label_mut};

/// The place of a row that the plan leaves out.
const NO_RUN: u32 = u32::MAX;

/// What a run's rows are given.
struct Stamp {
    /// With whether it replaces a row's own.
    labels: Vec<(Field, Symbol, bool)>,
    others: Vec<(Reader, String, bool)>,
    depth: Option<(f32, By)>,
    tags: Vec<(Symbol, Symbol)>,
    arm: Symbol,
    drafts: Drafts,
    logged: Option<Counts>,
    has_rounds_from_output: bool,
}

/// Returns whether each config of each group drafts.
pub(super) fn apply(
    draft: &Draft,
    failed: Vec<Failure>,
    privacy: &Privacy,
    files: &[File],
    options: &LoadOptions,
    readings: &mut Readings,
) -> Result<HashMap<Owner, Drafts>, Error> {
    let stamps = Vec::from_iter(draft.runs.iter().map(|run| Stamp::of(run, readings)));
    let mut run_of = vec![NO_RUN; readings.observations.len()];
    for (run, place) in draft.runs.iter().zip(0..) {
        run.rows.iter().for_each(|&row| run_of[row as usize] = place);
    }
    count_left_out(draft, readings);
    if run_of.contains(&NO_RUN) {
        let mut places = run_of.iter();
        readings.observations.retain(|_| places.next() != Some(&NO_RUN));
        run_of.retain(|&place| place != NO_RUN);
    }
    let stated = set_tags(&stamps, &run_of, privacy, readings);
    let failed_arms = set_failed(&stamps, failed, &stated, privacy, readings);
    let dropped = privacy.columns.iter().filter(|(name, it)| it.shown == Shown::Not && reads_as_label(name));
    readings.private = dropped.map(|(name, _)| name.clone()).collect();
    hide_workloads(&privacy.workloads, readings);
    let faults = readings
        .observations
        .par_iter_mut()
        .zip(&run_of)
        .filter_map(|(row, &run)| Some((row.source, row.line, stamps[run as usize].put_on(row).err()?)));
    if let Some((source, line, cause)) = faults.min() {
        let cause = format!(
            "with what it is given, line {line} of {} has {cause}",
            quoted(&readings.source(source).path)
        );
        return Err(options.file_fault(&files[source.0 as usize].found, &cause));
    }
    tidy::settle_lone_answers(readings);
    draft.notes.iter().for_each(|(file, note)| readings.sources[*file].note(note));
    readings.findings.extend(draft.findings.iter().cloned());
    let arms = Vec::from_iter(run_of.iter().map(|&run| stamps[run as usize].arm));
    filter::select(
        readings,
        filter::Arms { rows: arms, failed: failed_arms },
        &groups::planned(draft),
        files,
        options,
    )?;
    tidy::keep_finest_rows(readings);
    tidy::separate_reused_ids(readings);
    let owner = |stamp: &Stamp| Owner { group: stamp.label(Field::Group), config: Some(stamp.arm) };
    let mut drafts = HashMap::default();
    for stamp in &stamps {
        let known = drafts.entry(owner(stamp)).or_insert(stamp.drafts);
        *known = stamp.drafts.max(*known);
    }
    Ok(drafts)
}

pub(super) fn hide_workloads(stand_ins: &HashMap<Symbol, String>, readings: &mut Readings) {
    let shown = HashMap::from_iter(stand_ins.iter().map(|(&own, text)| (own, readings.strings.intern(text))));
    for row in readings.observations.iter_mut().chain(&mut readings.failed).take_while(|_| !shown.is_empty())
    {
        row.workload = row.workload.map(|own| *shown.get(&own).unwrap_or(&own));
    }
}

fn count_left_out(draft: &Draft, readings: &mut Readings) {
    for (&file, reason) in &draft.dismissed {
        let source = &mut readings.sources[file];
        let skipped = source.skipped.drain(..).map(|skipped| skipped.count).sum();
        (0..skipped).for_each(|_: u64| source.leave_out(0, reason));
    }
    for (&row, reason) in &draft.left_out {
        let row = &readings.observations[row as usize];
        let line = if draft.dismissed.contains_key(&(row.source.0 as usize)) { 0 } else { row.line };
        let source = &mut readings.sources[row.source.0 as usize];
        source.observations = source.observations.saturating_sub(1);
        source.leave_out(line, reason);
    }
}

/// Gives each row its run's tags, and those of its own that may be shown. Returns the tags that the files stated.
fn set_tags(stamps: &[Stamp], run_of: &[u32], privacy: &Privacy, readings: &mut Readings) -> Tags {
    let Readings { observations, tags, strings, .. } = readings;
    let stated = std::mem::take(tags);
    let keys = stated.keys();
    if keys.is_empty() && stamps.iter().all(|stamp| stamp.tags.is_empty()) {
        return stated;
    }
    let is_own = |name: &str| {
        ![FOUND, TOKENIZER].contains(&name)
            && privacy.columns.get(name).is_some_and(|it| !it.is_setting && it.shown != Shown::Not)
    };
    // For each key that rows keep, the stand-ins of its values.
    let own_keys = Vec::from_iter(keys.into_iter().filter(|&key| is_own(strings.get(key))));
    let mut stand_ins = HashMap::from_iter(own_keys.iter().map(|&key| (key, HashMap::default())));
    for (key, value) in stated.all().take_while(|_| !privacy.stand_ins.is_empty()) {
        let text = privacy.stand_ins.get(strings.get(key)).and_then(|all| all.get(strings.get(value)));
        if let Some((shown, text)) = stand_ins.get_mut(&key).zip(text) {
            shown.insert(value, strings.intern(text));
        }
    }

    // By a row's stated tags, the last run that had them and what they became.
    let (mut known, mut pairs) = (vec![(NO_RUN, TagSet::default()); stated.len()], Vec::new());
    for (row, &run) in observations.iter_mut().zip(run_of) {
        let known = &mut known[row.tags.index()];
        if known.0 != run {
            let shared = &stamps[run as usize].tags;
            let own =
                stated.pairs(row.tags).iter().filter(|pair| shared.iter().all(|other| other.0 != pair.0));
            let shown = |&(key, value)| Some((key, *stand_ins.get(&key)?.get(&value).unwrap_or(&value)));
            pairs.clone_from(shared);
            pairs.extend(own.filter_map(shown));
            *known = (run, tags.intern_while_few(&pairs));
        }
        row.tags = known.1;
    }
    stated
}

/// A failed request takes its run's labels and tags. Returns the arm of each.
fn set_failed(
    stamps: &[Stamp],
    failed: Vec<Failure>,
    stated: &Tags,
    privacy: &Privacy,
    readings: &mut Readings,
) -> Vec<Symbol> {
    readings.failed.clear();
    let place = |Failure { row, place }| {
        let own_tags = stated.pairs(row.tags);
        let mut row = Observation { tags: TagSet::default(), totals: Default::default(), ..row.bare() };
        let arm = match place {
            Place::Run(run) => {
                let stamp = &stamps[run];
                row.depth = None.into();
                stamp.put_labels(&mut row);
                (row.config, row.group) = (stamp.label(Field::Config), stamp.label(Field::Group));
                row.tags = readings.tags.intern(&stamp.tags);
                stamp.arm
            }
            Place::Named(name) => {
                row.config = Some(readings.strings.intern(&name));
                row.batch = None.into();
                readings.strings.intern(&name)
            }
            Place::Apart(name) => {
                let own = own_tags
                    .iter()
                    .map(|&(key, value)| (readings.strings.get(key), readings.strings.get(value)));
                let settings = own.filter(|&(key, _)| role(key).is_some_and(Role::splits_runs));
                let shown = settings
                    .filter_map(|(key, value)| Some((key.to_owned(), privacy.shown(key, value)?.to_owned())));
                let shown = Vec::from_iter(shown);
                row.tags =
                    readings.tag_set(&Vec::from_iter(shown.iter().map(|(key, value)| (&**key, &**value))));
                row.config = Some(readings.strings.intern(&name));
                readings.strings.intern(&name)
            }
        };
        readings.failed.push(row);
        arm
    };
    failed.into_iter().map(place).collect()
}

impl Stamp {
    fn of(run: &Run, readings: &mut Readings) -> Self {
        let (mut labels, mut others, mut tags) = (Vec::new(), Vec::new(), Vec::new());
        for (key, decided) in &run.settings {
            match key {
                Key::Tag(name) => {
                    tags.push((readings.strings.intern(name), readings.strings.intern(&decided.value)))
                }
                Key::Field(Field::Depth) | Key::OfRows(_) | Key::Arm => {}
                &Key::Field(field) => {
                    let replaces = decided.by == By::Given || RUN_FIELDS.contains(&field);
                    if field.is_label() || field == Field::Flags {
                        labels.push((field, readings.strings.intern(&decided.value), replaces));
                    } else if let Some(alias) = Alias::find(field.name()).filter(|_| decided.by != By::Stated)
                    {
                        others.push((Reader::new(alias, Marks::POINT), decided.value.to_string(), replaces));
                    }
                }
            }
        }
        Self {
            labels,
            others,
            depth: run.depth().zip(run.by(&super::run::DEPTH)).filter(|(_, by)| *by != By::Stated),
            tags,
            arm: readings.strings.intern(&run.arm()),
            drafts: run.drafts.value,
            logged: run.logged,
            has_rounds_from_output: readings.sources[run.file].has_rounds_from_output,
        }
    }

    fn label(&self, wanted: Field) -> Option<Symbol> {
        self.labels.iter().find(|(field, ..)| *field == wanted).map(|&(_, label, _)| label)
    }

    fn put_labels(&self, row: &mut Observation) {
        for &(field, value, replaces) in &self.labels {
            if let Some(label) = label_mut(row, field).filter(|own| replaces || own.is_none()) {
                *label = Some(value);
            }
        }
    }

    /// Fails if the row's counts contradict what the user gave.
    fn put_on(&self, row: &mut Observation) -> Result<(), &'static str> {
        self.put_labels(row);
        for (reader, text, replaces) in &self.others {
            if *replaces || (reader.field == Field::MaxTokens && row.details().max_tokens.is_none()) {
                reader
                    .set(text, row, &mut StandIns::default())
                    .map_err(|_| "a value that does not suit its column")?;
            }
        }
        if let Some(Counts { rounds, drafted, accepted }) = self.logged {
            row.rounds = rounds.into();
            row.drafted = drafted.into();
            row.accepted = accepted.into();
            row.estimated = true;
        }
        match (self.drafts, self.depth) {
            (Drafts::No, depth) => as_baseline(row, depth.is_some()),
            (_, Some((depth, by))) if depth > 0.0 => match self.at_depth(row, depth) {
                Ok(new) => *row = new,
                Err(cause) if by == By::Given => return Err(cause),
                Err(_) => {}
            },
            _ => {}
        }
        row.speculation = Speculation::Unstated;
        if self.others.is_empty() { Ok(()) } else { row.check() }
    }

    /// The row as it would have been worked out had its file stated the depth.
    fn at_depth(&self, row: &Observation, depth: f32) -> Result<Observation, &'static str> {
        let mut new = Observation { depth: Some(depth).into(), ..row.clone() };
        if new.accepted.is_some()
            && !new.drafted_nothing()
            && (new.rounds.is_none() || self.has_rounds_from_output)
        {
            new.rounds = None.into();
            Derivations::default().complete(&mut new, StandIns::default())?;
        }
        new.check().map(|()| new)
    }
}

/// In a run that does not speculate, every request drafted nothing, whether or not its file says so.
fn as_baseline(row: &mut Observation, has_depth: bool) {
    if !row.drafted_nothing() {
        row.depth = (has_depth || row.depth.is_some()).then_some(0.0).into();
        row.drafted = Some(0).into();
        row.accepted = Some(0).into();
        if let Some(details) = &mut row.details {
            (details.stated_tokens_per_round, details.stated_acceptance_rate) = (None, None);
        }
    }
}
