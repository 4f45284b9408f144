//! A contrast by workload, prompt length and segment, and the prompts that moved most.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::arm::Arm;
use super::contrast::Contrast;
use super::divide::{Family, contrasts};
use super::metric::Metric;
use super::pairing::{Pair, shared_prompts};
use super::row::{Rows, split_by};
use super::study::{Config, Study};
use crate::dataset::{Segment, names};
use crate::sorting::ShortList;

const MOVERS: usize = 5;
/// A ratio that is nearer to 1 differs from it only by rounding.
const LEAST_MOVE: f64 = 1e-9;
/// A report splits a contrast into no more parts than this. `compare` must find a loss among any number.
const MOST_PARTS: usize = 50;

#[derive(Clone, Debug, Default)]
pub(crate) struct Parts {
    pub by_workload: Vec<Part>,
    pub by_length: Vec<Part>,
    pub by_segment: Vec<Part>,
    pub lost_most: Vec<Mover>,
    pub gained_most: Vec<Mover>,
}

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub name: String,
    /// Its shortest and its longest prompt in either arm.
    pub lengths: Option<(u32, u32)>,
    pub contrast: Contrast,
}

#[derive(Clone, Debug)]
pub(crate) struct Mover {
    pub prompt: String,
    pub base: f64,
    pub candidate: f64,
    pub ratio: f64,
}

/// A config, with its rows for one metric.
#[derive(Clone, Copy)]
pub(super) struct Side<'r, 'a> {
    pub config: &'r Config<'a>,
    pub arm: &'r Arm<'a>,
}

type Split<'a> = Vec<(String, Arm<'a>)>;

impl Parts {
    /// Of each pair. Each kind of part is a family whose intervals hold together.
    pub(super) fn of<'a>(study: &Study<'a>, pairs: &[[Side<'_, 'a>; 2]], metric: Metric) -> Vec<Self> {
        if metric == Metric::Throughput {
            return vec![Self::default(); pairs.len()];
        }
        let workloads = |side: &Side<'_, 'a>| {
            let mut parts = side.arm.split_by(|row| row.workload);
            parts.order_by_key(|part| study.rank(Some(part.0)));
            parts.into_iter().map(|(name, arm)| (study.dataset.strings.get(name).to_owned(), arm)).collect()
        };
        let lengths = |side: &Side<'_, 'a>| {
            // Ranges are a factor of four wide, and the first takes all that is shorter.
            let ranges = side.arm.split_by(|row| Some(row.prompt_tokens.get()?.max(64).ilog2() / 2));
            let name =
                |power: u32| names::length_range((power > 3).then(|| 4u64.pow(power)), 4u64.pow(power + 1));
            ranges.into_iter().map(|(power, arm)| (name(power), arm)).collect()
        };
        let segments = |side: &Side<'_, 'a>| {
            let arm = |(segment, rows): (Segment, _)| {
                Some((segment.name().into(), Arm::of(study, Rows::Some(rows), metric)?))
            };
            split_by(&side.config.segments, |row| row.segment).into_iter().filter_map(arm).collect()
        };
        let (movers, [mut workloads, mut lengths, mut segments]) = rayon::join(
            || {
                Vec::from_par_iter(
                    pairs.par_iter().map(|[base, candidate]| movers(study, base.arm, candidate.arm)),
                )
            },
            || {
                [
                    family(study, pairs, &workloads),
                    family(study, pairs, &lengths),
                    family(study, pairs, &segments),
                ]
            },
        );
        let of_pair = |(index, (lost_most, gained_most))| {
            let [base, candidate]: [Side; 2] = pairs[index];
            let has_same_basis = base.config.segment_basis() == candidate.config.segment_basis();
            Self {
                by_workload: std::mem::take(&mut workloads[index]),
                by_length: std::mem::take(&mut lengths[index]),
                by_segment: if has_same_basis { std::mem::take(&mut segments[index]) } else { vec![] },
                lost_most,
                gained_most,
            }
        };
        movers.into_iter().enumerate().map(of_pair).collect()
    }

    pub fn contrasts_mut(&mut self) -> impl Iterator<Item = &mut Contrast> {
        let kinds = [&mut self.by_workload, &mut self.by_length, &mut self.by_segment];
        kinds.into_iter().flatten().map(|part| &mut part.contrast)
    }
}

fn family<'r, 'a>(
    study: &Study<'a>,
    pairs: &[[Side<'r, 'a>; 2]],
    split: &(dyn Fn(&Side<'r, 'a>) -> Split<'a> + Sync),
) -> Vec<Vec<Part>> {
    let most = if study.asked.is_empty() { MOST_PARTS } else { usize::MAX };
    let sides = BTreeMap::from_iter(pairs.iter().flatten().map(|side| (side.config.name, side)));
    let arms_of = |(&name, side): (&&'a str, &&Side<'r, 'a>)| {
        (name, Some(split(side)).filter(|parts| (2..=most).contains(&parts.len())).unwrap_or_default())
    };
    let arms: BTreeMap<_, Split> = sides.par_iter().map(arms_of).collect();
    let (mut labels, mut members) = (Vec::new(), Vec::new());
    for (index, [base, candidate]) in pairs.iter().enumerate() {
        let of_candidate =
            BTreeMap::from_iter(arms[candidate.config.name].iter().map(|(name, arm)| (name, arm)));
        for (name, ours) in &arms[base.config.name] {
            if let Some(&theirs) = of_candidate.get(name) {
                labels.push((index, name));
                members.push([ours, theirs]);
            }
        }
    }
    let mut parts = vec![Vec::new(); pairs.len()];
    let found = contrasts(study, &members, Family::Of(members.len()));
    for (((index, name), contrast), [ours, theirs]) in labels.into_iter().zip(found).zip(members) {
        let lengths = ours.lengths.zip(theirs.lengths).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        parts[index].push(Part { name: name.clone(), lengths, contrast });
    }
    parts
}

/// The prompts that lost most, and those that gained most.
fn movers(study: &Study, base: &Arm, candidate: &Arm) -> (Vec<Mover>, Vec<Mover>) {
    struct Move {
        size: f64,
        unit: u32,
        sums: Pair,
    }
    // The largest come first.
    let (mut lost, mut gained) = (Vec::<Move>::new(), Vec::new());
    shared_prompts(base, candidate, |unit, sums| {
        let (sums, change) = (Pair::of(sums), Pair::of(sums).ratio() - 1.0);
        let (size, most) = (change.abs(), if change < 0.0 { &mut lost } else { &mut gained });
        if size > most.get(MOVERS - 1).map_or(LEAST_MOVE, |last| last.size) {
            most.insert(most.partition_point(|other| other.size >= size), Move { size, unit, sums });
            most.truncate(MOVERS);
        }
    });
    let mover = |Move { unit, sums, .. }| Mover {
        prompt: study.dataset.text(base.rows_of(unit)[0].prompt).to_owned(),
        base: sums.base(),
        candidate: sums.candidate(),
        ratio: sums.ratio(),
    };
    (lost.into_iter().map(mover).collect(), gained.into_iter().map(mover).collect())
}
