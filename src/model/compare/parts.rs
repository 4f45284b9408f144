//! A comparison by workload, prompt length and segment, and the prompts that moved most.

use rayon::prelude::*;
use serde::Serialize;

use super::side::Side;
use super::verdict::Verdict;
use crate::dataset::Segment;
use crate::dataset::words::thousands;
use crate::model::arm::{Arm, Metric};
use crate::model::pairing::{Pair, pair};
use crate::model::ratio::{Ratio, ratios};
use crate::model::row::{Rows, split_by};
use crate::model::study::Study;
use crate::sorting::ShortList;
use crate::stats::keep_least;

const MOVERS: usize = 5;
/// With more parts than this, a breakdown is a list of single prompts.
const MOST_PARTS: usize = 50;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Part {
    pub name: String,
    /// For timings, its shortest and its longest prompt in either arm.
    #[serde(skip)]
    pub lengths: Option<(u32, u32)>,
    /// It is better or worse even within the first screen's budget.
    #[serde(skip)]
    pub is_firm: bool,
    #[serde(flatten)]
    pub ratio: Ratio,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Mover {
    pub prompt: String,
    #[serde(rename = "base_value")]
    pub base: f64,
    #[serde(rename = "candidate_value")]
    pub candidate: f64,
    pub ratio: f64,
}

type Split<'a> = Vec<(String, Arm<'a>)>;

/// For each kind of part, the parts of each pair. Each kind is a family whose intervals hold together.
pub(super) fn parts<'a>(
    study: &Study<'a>,
    pairs: &[(&Side<'_, 'a>, &Side<'_, 'a>)],
    metric: Metric,
) -> [Vec<Vec<Part>>; 3] {
    if metric == Metric::Throughput {
        return [(); 3].map(|()| vec![vec![]; pairs.len()]);
    }
    let workloads = |side: &Side<'_, 'a>| {
        let mut parts = side.arm.split_by(|row| row.workload);
        parts.order_by_key(|part| study.rank(Some(part.0)));
        parts.into_iter().map(|(name, arm)| (study.dataset.strings.get(name).to_owned(), arm)).collect()
    };
    let lengths = |side: &Side<'_, 'a>| {
        let ranges = side.arm.split_by(|row| Some(row.prompt_tokens?.max(64).ilog2() / 2));
        ranges.into_iter().map(|(power, arm)| (length_range(power), arm)).collect()
    };
    let segments = |side: &Side<'_, 'a>| {
        let arm = |(segment, rows): (Segment, _)| {
            Some((segment.name().into(), Arm::of(study, Rows::Some(rows), metric)?))
        };
        split_by(&side.config.segments, |row| row.segment).into_iter().filter_map(arm).collect()
    };
    let same_basis =
        |base: &Side, candidate: &Side| base.config.segment_basis() == candidate.config.segment_basis();
    [
        family(study, pairs, metric, &workloads, &|_, _| true),
        family(study, pairs, metric, &lengths, &|_, _| true),
        family(study, pairs, metric, &segments, &same_basis),
    ]
}

/// Ranges are a factor of four wide, and the first takes all that is shorter.
fn length_range(power: u32) -> String {
    let edge = |power: u32| match 4u64.pow(power) {
        tokens @ ..1024 => tokens.to_string(),
        tokens => format!("{}k", thousands(tokens / 1024)),
    };
    if power == 3 { format!("under {}", edge(4)) } else { format!("{} to {}", edge(power), edge(power + 1)) }
}

fn family<'r, 'a>(
    study: &Study<'a>,
    pairs: &[(&Side<'r, 'a>, &Side<'r, 'a>)],
    metric: Metric,
    split: &(dyn Fn(&Side<'r, 'a>) -> Split<'a> + Sync),
    is_allowed: &dyn Fn(&Side, &Side) -> bool,
) -> Vec<Vec<Part>> {
    let mut sides: Vec<&Side> = pairs.iter().flat_map(|pair| [pair.0, pair.1]).collect();
    sides.order_by_key(|side| side.config.name);
    sides.dedup_by_key(|side| side.config.name);
    let arms_of = |side: &&Side<'r, 'a>| {
        Some(split(side)).filter(|parts| (2..=MOST_PARTS).contains(&parts.len())).unwrap_or_default()
    };
    let arms: Vec<_> = sides.par_iter().map(arms_of).collect();
    let arms = |side: &Side| &arms[sides.partition_point(|it| it.config.name < side.config.name)];
    let (mut labels, mut members) = (Vec::new(), Vec::new());
    for (index, &(base, candidate)) in pairs.iter().enumerate().filter(|(_, pair)| is_allowed(pair.0, pair.1))
    {
        for (name, ours) in arms(base) {
            if let Some((_, theirs)) = arms(candidate).iter().find(|part| part.0 == *name) {
                labels.push((index, name));
                members.push((ours, theirs));
            }
        }
    }
    let mut parts = vec![Vec::new(); pairs.len()];
    for (((index, name), ratio), (ours, theirs)) in
        labels.into_iter().zip(ratios(study, &members)).zip(&members)
    {
        let lengths = ours
            .lengths
            .zip(theirs.lengths)
            .map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))
            .filter(|_| metric.is_timed());
        let verdict = Verdict::of(&ratio, pairs[index].0.is_comparable(pairs[index].1, metric));
        parts[index].push(Part { name: name.clone(), lengths, is_firm: false, ratio, verdict });
    }
    parts
}

/// The prompts that lost most, and those that gained most.
pub(super) fn movers(study: &Study, base: &Arm, candidate: &Arm) -> (Vec<Mover>, Vec<Mover>) {
    let paired = pair(base, candidate);
    let most = |direction: f64| {
        let moves = paired.sums.iter().map(|&sums| direction * (Pair::of(sums).ratio() - 1.0)).enumerate();
        let mut largest = Vec::from_iter(moves.filter(|&(_, size)| size > 1e-9));
        keep_least(&mut largest, MOVERS, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mover = |(index, _): (usize, f64)| {
            let row = &base.rows_of(paired.units[index])[0];
            let sums = Pair::of(paired.sums[index]);
            Mover {
                prompt: study.dataset.text(row.prompt).to_owned(),
                base: sums.base(),
                candidate: sums.candidate(),
                ratio: sums.ratio(),
            }
        };
        largest.into_iter().map(mover).collect()
    };
    (most(-1.0), most(1.0))
}
