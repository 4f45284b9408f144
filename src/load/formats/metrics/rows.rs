//! From snapshots to observations and cache counts.

use std::collections::BTreeMap;

use super::scrape::{RESTARTED, Scrape};
use crate::load::source::hints::Measurement;

use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{CacheSnapshot, Covers, Finding, Observation, Readings, Skip};
use crate::load::json::total;
use crate::load::rows::picking::Picked;
use crate::load::schema::columns::Columns;
use crate::load::schema::model_name::model_name;
use crate::load::source::file::InputFile;

const NO_DRAFTS: Skip =
    Skip::Rule("it has no draft counters: speculation was off, or the server is too old to export them");
const NO_PARTNER: Skip = Skip::Rule("the other folder of the pair has no snapshot of this instance");
/// Each finding's code and message, which the files concerned complete.
type Concern = (&'static str, &'static str);
const RESET: Concern = ("counter_reset", "The server restarted between two snapshots, which leaves out");
const SILENT: Concern = ("missing_instance", "A snapshot is missing, so the totals leave out");
const POSITIONS: Concern = (
    "incomplete_positions",
    "The counts by position do not add up to the accepted tokens, and are not used, in",
);
const GAUGE: Concern = (
    "gauge",
    "SGLang's gauge covers only its last few steps and has no counts behind it. It is shown as stated for",
);
const CUT: Concern = (
    "cut_snapshot",
    "A snapshot ends without a newline, so its last number may be cut short. Check it, or scrape again, for",
);
const ROUNDED: Concern = (
    "rounded_counters",
    "llama.cpp prints its totals to six digits, which leaves the rounds unsure by over 1%. Measure for longer, or from a fresh start, for",
);
const OVERLAP: Concern = (
    "same_server",
    "Snapshots of one server start overlap; name two of them `before` and `after` to subtract them. This concerns",
);

/// What one file holds.
pub(super) struct Snapshot<'a> {
    pub file: &'a InputFile,
    /// Or why the instance gave none.
    pub scrape: Result<Scrape, String>,
    /// An earlier scrape in the same file.
    pub earlier: Option<Scrape>,
    pub picked: Picked,
}

struct Reader<'a> {
    snapshots: &'a [Snapshot<'a>],
    columns: &'a Columns,
    readings: &'a mut Readings,
    concerns: BTreeMap<Concern, Vec<String>>,
}

pub(super) fn add(snapshots: &[Snapshot], columns: &Columns, readings: &mut Readings) {
    let measurements = Vec::from_iter(snapshots.iter().filter_map(|it| it.file.hints.measurement.as_ref()));
    let mut reader = Reader { snapshots, columns, readings, concerns: BTreeMap::new() };
    let mut rows = Vec::new();
    for &measurement in &measurements {
        rows.extend(
            reader.read(measurement, &measurement.instance).into_iter().map(|row| (measurement, row)),
        );
    }
    reader.find_overlaps(&measurements);
    let Reader { readings, concerns, .. } = reader;
    add_rows(rows, readings);
    for ((code, message), names) in concerns {
        let count = names.len() as u64;
        readings.findings.push(Finding::new(code, count, format!("{message} {}.", listed(names, 3))));
    }
}

impl Reader<'_> {
    fn concern(&mut self, concern: Concern, instance: &str) {
        self.concerns.entry(concern).or_default().push(quoted(instance));
    }

    fn read(&mut self, measurement: &Measurement, instance: &str) -> Vec<Observation> {
        let snapshot = &self.snapshots[measurement.file];
        let source = snapshot.file.source;
        let counted = self.change(measurement, instance).and_then(|scrape| {
            let counts = scrape.cache().unwrap_or_else(|skip| {
                skip.count_against(self.readings.source_mut(source), 0);
                None
            });
            if scrape.may_be_cut {
                self.concern(CUT, instance);
            }
            let has_cache = counts.is_some();
            let counts = counts.ok_or_else(|| "it has no usable prefix-cache counters".into());
            self.readings.caches.push(CacheSnapshot { instance: instance.into(), counts });
            match self.rows(snapshot, &scrape, instance) {
                Err(skip) if skip == NO_DRAFTS && has_cache => {
                    self.readings.source_mut(source).note("it has cache counters, and no draft counters");
                    Ok(Vec::new())
                }
                rows => rows,
            }
        });
        counted.unwrap_or_else(|skip| {
            skip.count_against(self.readings.source_mut(source), 0);
            Vec::new()
        })
    }

    /// What the server counted. An instance for which that is unknown is recorded as missing.
    fn change(&mut self, measurement: &Measurement, instance: &str) -> Result<Scrape, Skip> {
        let after = &self.snapshots[measurement.file];
        let before = measurement.before.map(|index| &self.snapshots[index]);
        let mut note = "its counts run from the server's start, warm-up included".to_owned();
        if let Some(before) = before {
            let [from, to] = [before, after].map(|it| quoted(&self.readings.source_mut(it.file.source).path));
            self.readings.source_mut(before.file.source).note(&format!("subtracted from {to}"));
            note = format!("read as the change since {from}");
        } else if after.earlier.is_some() {
            note = "read as the change between its two sets of counters".into();
        }
        let earlier = before.map(|it| it.scrape.as_ref()).transpose();
        let (concern, reason, skip) = match (earlier, &after.scrape) {
            (Err(why), _) | (_, Err(why)) => {
                (SILENT, format!("no answer: {}", quoted(why)), Skip::Rule("the instance did not answer"))
            }
            _ if measurement.lacks_partner => {
                (SILENT, "only one of its snapshots is there".into(), NO_PARTNER)
            }
            (Ok(earlier), Ok(scrape)) => {
                self.readings.source_mut(after.file.source).note(&note);
                match earlier.or(after.earlier.as_ref()).map_or(Ok(scrape.clone()), |it| scrape.since(it)) {
                    Ok(change) if change.drafts() == Ok(None) && scrape.drafts() != Ok(None) => {
                        let skip =
                            Skip::bad("the earlier snapshot lacks the draft counters of the later one");
                        (SILENT, "its earlier snapshot is incomplete".into(), skip)
                    }
                    Ok(change) => return Ok(change),
                    Err(_) => (RESET, "it restarted between the snapshots".into(), RESTARTED),
                }
            }
        };
        self.concern(concern, instance);
        self.readings.caches.push(CacheSnapshot { instance: instance.into(), counts: Err(reason) });
        Err(skip)
    }

    fn rows(
        &mut self,
        snapshot: &Snapshot,
        scrape: &Scrape,
        instance: &str,
    ) -> Result<Vec<Observation>, Skip> {
        let source = snapshot.file.source;
        let mut row = Observation { source, covers: Covers::Run, ..Observation::default() };
        let models = Vec::from_iter(scrape.models().into_iter().map(model_name)).join(", ");
        row.tags = self.readings.tag_set(&[("model", &models)]);
        let Some(mut drafts) = scrape.drafts()? else {
            self.columns.apply(&snapshot.picked, &mut row, self.readings)?;
            let stated = |length| {
                let mut row = row.clone();
                row.details_mut().stated_tokens_per_round = Some(length);
                row
            };
            let rows: Vec<_> = scrape.stated_lengths().into_iter().map(stated).collect();
            if rows.is_empty() {
                return Err(NO_DRAFTS);
            }
            self.concern(GAUGE, instance);
            return Ok(rows);
        };
        let by_position = total(drafts.per_position.iter().copied().map(Some));
        let is_incomplete = !drafts.per_position.is_empty() && by_position != drafts.accepted;
        if is_incomplete {
            drafts.per_position.clear();
        }
        match (drafts.rounds, drafts.drafted, drafts.accepted) {
            (None, Some(1..), Some(_)) => {
                (row.drafted, row.accepted) = (drafts.drafted.into(), drafts.accepted.into())
            }
            (None, None, Some(_)) => {
                return Err(Skip::bad("the counts of rounds and drafted tokens are missing"));
            }
            _ => drafts.fill(&mut row)?,
        }
        row.details_mut().verified = scrape.verified()?;
        row.estimated = scrape.is_estimated() || scrape.rounding[0] > 0.0;
        self.columns.apply(&snapshot.picked, &mut row, self.readings)?;
        row.check().map_err(Skip::bad)?;
        if scrape.rounding[0] > 0.0 {
            self.readings
                .source_mut(source)
                .note(&format!("its rounds are known to within {}", scrape.rounding[0]));
        }
        if row.rounds.get().is_some_and(|rounds| scrape.rounding[0] > 0.01 * rounds as f64) {
            self.concern(ROUNDED, instance);
        }
        if scrape.is_estimated() {
            self.readings.source_mut(source).note("accepted = generated tokens − requests − rounds");
        }
        if is_incomplete {
            self.concern(POSITIONS, instance);
        }
        Ok(vec![row])
    }

    fn find_overlaps(&mut self, measurements: &[&Measurement]) {
        let mut starts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for measurement in measurements.iter().filter(|it| it.before.is_none()) {
            if let Ok(scrape) = &self.snapshots[measurement.file].scrape {
                starts.entry(scrape.created()).or_default().push(&measurement.instance);
            }
        }
        starts.retain(|created, instances| !created.is_empty() && instances.len() > 1);
        starts.into_values().flatten().for_each(|instance| self.concern(OVERLAP, instance));
    }
}

/// Sums the instances of two paired folders.
fn add_rows(rows: Vec<(&Measurement, Observation)>, readings: &mut Readings) {
    // Instances that differ in model or depth are different configs.
    let kind = |row: &Observation| {
        let known = [row.rounds.get(), row.drafted.get(), row.accepted.get()].map(|count| count.is_some());
        (row.tags, row.config, row.details().per_position.len(), known)
    };
    let mut sets: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (measurement, row) in rows {
        match measurement.folder.filter(|_| row.accepted.is_some()) {
            _ if measurement.before.is_none() => readings.push(row),
            length => {
                let path = &measurement.path[..length.unwrap_or(measurement.path.len())];
                sets.entry(path).or_default().push((measurement, row));
            }
        }
    }
    for set in sets.into_values() {
        if set.iter().any(|(_, row)| row.accepted.is_none() || kind(row) != kind(&set[0].1)) {
            set.into_iter().for_each(|(_, row)| readings.push(row));
            continue;
        }
        if set.len() > 1 {
            let note = format!("summed over {}", counted(set.len(), "instance"));
            set.iter().for_each(|(_, row)| readings.source_mut(row.source).note(&note));
        }
        readings.source_mut(set[0].1.source).sums_its_folder = set[0].0.folder.is_some();
        set.into_iter().map(|it| it.1).reduce(sum).into_iter().for_each(|row| readings.push(row));
    }
}

fn sum(mut row: Observation, other: Observation) -> Observation {
    row.rounds = total([row.rounds.get(), other.rounds.get()]).into();
    row.drafted = total([row.drafted.get(), other.drafted.get()]).into();
    row.accepted = total([row.accepted.get(), other.accepted.get()]).into();
    let details = row.details_mut();
    details.verified = total([details.verified, other.details().verified]);
    details
        .per_position
        .iter_mut()
        .zip(&other.details().per_position)
        .for_each(|(sum, count)| *sum = sum.saturating_add(*count));
    row
}
