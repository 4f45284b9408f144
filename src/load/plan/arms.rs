//! Settles what holds for each config of each group, from the rows that are kept: its depth, drafter and failures.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::depth::{self, Drafted};
use super::drafters;
use crate::dataset::{
    Arm, Covers, Depth, Design, Drafts, Failures, Observation, Owner, Readings, Symbol, requests,
};

/// What the rows of one config differ in.
#[derive(Default)]
struct Variety {
    drafters: BTreeSet<Option<Symbol>>,
    /// Of the rows that drafted: the bits of a stated depth, and whether counts could show one.
    depths: BTreeSet<(Option<u32>, bool)>,
}

pub(super) fn design(readings: &Readings, drafts: &HashMap<Owner, Drafts>) -> Design {
    let mut varieties: BTreeMap<Owner, Variety> = BTreeMap::new();
    let depth = |row: &Observation| {
        (!row.drafted_nothing()).then(|| (row.depth.get().map(f32::to_bits), Drafted::of(row).is_some()))
    };
    for (owner, drafter, depth) in readings.distinct(|row| (Owner::of(row), row.drafter, depth(row))) {
        let variety = varieties.entry(owner).or_default();
        variety.drafters.insert(drafter);
        variety.depths.extend(depth);
    }
    let is_unset =
        varieties.values().flat_map(|variety| &variety.depths).any(|&(_, is_measured)| is_measured);
    let depths = if is_unset { inferred_depths(readings) } else { HashMap::default() };
    let mut arms = HashMap::default();
    for group in Vec::from_iter(varieties).chunk_by(|a, b| a.0.group == b.0.group) {
        let depth_of = |owner| depths.get(owner).copied().unwrap_or_default();
        let names = Vec::from_iter(group.iter().map(|(owner, variety)| {
            let states_drafter = variety.drafters.iter().any(Option::is_some);
            (readings.text(owner.config), variety.setting(depth_of(owner)).filter(|_| !states_drafter))
        }));
        for ((owner, variety), pattern) in group.iter().zip(drafters::by_depth(&names)) {
            let stated = variety.drafters.first().filter(|_| variety.drafters.len() == 1).copied().flatten();
            let arm = Arm {
                drafts: drafts.get(owner).copied().unwrap_or_default(),
                is_drafter_assumed: pattern.is_some(),
                drafter: pattern.unwrap_or_else(|| readings.text(stated.or(owner.config)).to_owned()),
                depth: depth_of(owner),
                setting: variety.setting(depth_of(owner)),
                failures: Failures::default(),
            };
            arms.insert(*owner, arm);
        }
    }
    let unplaced = count_failures(readings, &mut arms);
    Design { arms, unplaced, ..Design::default() }
}

impl Variety {
    /// The depth that all the rows share.
    fn setting(&self, inferred: Depth) -> Option<f32> {
        let of_rows = |&(stated, is_measured): &(Option<u32>, bool)| match (stated, inferred) {
            (Some(bits), _) => Some(f32::from_bits(bits)),
            (None, Depth::Fixed(depth)) if is_measured => Some(depth),
            _ => None,
        };
        let first = of_rows(self.depths.first()?)?;
        self.depths.iter().all(|depth| of_rows(depth) == Some(first)).then_some(first)
    }
}

fn inferred_depths(readings: &Readings) -> HashMap<Owner, Depth> {
    let joined = if readings.any(|row| row.segment.is_some()) {
        requests::join(&readings.observations)
    } else {
        vec![]
    };
    let parts = HashSet::from_iter(joined.iter().flat_map(|request| request.parts));
    let lone = readings.observations.iter().enumerate().filter(|(place, _)| !parts.contains(place));
    let mut all: HashMap<Owner, Vec<Drafted>> = HashMap::default();
    for row in lone.map(|(_, row)| row).chain(joined.iter().map(|request| &request.whole)) {
        all.entry(Owner::of(row)).or_default().extend(Drafted::of(row));
    }
    all.into_iter().map(|(owner, requests)| (owner, depth::inferred(&requests))).collect()
}

/// Returns the failures that belong to no one arm, by name.
fn count_failures(readings: &Readings, arms: &mut HashMap<Owner, Arm>) -> BTreeMap<String, Failures> {
    let mut unplaced: BTreeMap<String, Failures> = BTreeMap::new();
    if readings.failed.is_empty() && readings.strings.find("failed_requests").is_none() {
        return unplaced;
    }
    let (mut runs, mut answered) = (HashSet::default(), HashSet::default());
    for row in &readings.observations {
        let Some(Arm { failures, .. }) = arms.get_mut(&Owner::of(row)) else { continue };
        let (is_request, count) =
            (row.covers <= Covers::Batch, |name| readings.total(row, name).map(|it| it as u64));
        // Each request of a run carries its totals, and the two segments of a request are one.
        if !is_request || runs.insert((row.source, Owner::of(row), row.run, row.totals)) {
            failures.failed = failures.failed.saturating_add(count("failed_requests").unwrap_or(0));
        }
        let id = row.request.filter(|_| row.segment.is_some());
        if id.is_none() || answered.insert((Owner::of(row), row.run, row.prompt, id)) {
            failures.finished =
                failures.finished.saturating_add(count("requests").filter(|_| !is_request).unwrap_or(1));
        }
    }
    let mut listed = HashMap::<Owner, u64>::default();
    for row in &readings.failed {
        if row.covers != Covers::Run && arms.contains_key(&Owner::of(row)) {
            *listed.entry(Owner::of(row)).or_default() += 1;
            continue;
        }
        let (name, source) = (readings.text(row.config), readings.source(row.source));
        let rest = unplaced.entry(name.to_owned()).or_default();
        *if row.covers == Covers::Run { &mut rest.lost_runs } else { &mut rest.failed } += 1;
        let of_name = arms.iter().filter(|(owner, _)| owner.config == row.config);
        // Requests that finished at another load do not make up for these.
        let is_apart = row.batch.is_some() || row.tags != Default::default();
        rest.finished = if is_apart {
            0
        } else if name == source.path {
            source.observations
        } else {
            of_name.map(|(_, arm)| arm.failures.finished).sum()
        };
    }
    // A benchmark may both count its failures and list them.
    for (owner, failed) in listed {
        arms.entry(owner).and_modify(|arm| arm.failures.failed = arm.failures.failed.max(failed));
    }
    unplaced
}
