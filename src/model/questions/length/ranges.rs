//! Pooled figures for each range of prompt lengths. The configs of a group share their ranges.

use foldhash::HashSet;
use rayon::prelude::*;

use super::baseline::{AgainstBaseline, Sides, sides};
use crate::model::measure::divide::{Family, contrasts};
use crate::model::measure::estimate::Estimate;
use crate::model::measure::group::Group;
use crate::model::measure::levels::tokens_per_round_from;
use crate::model::measure::points::typical_length;
use crate::model::measure::row::{Row, by_unit, split_and_sum, split_by, total};
use crate::model::measure::study::{Config, Study};
use crate::model::measure::units::UnitSums;

/// Up to this many clusters of lengths each get a range of their own.
const MOST_CLUSTERS: usize = 12;
/// Lengths this close are one rung of a benchmark, give or take a chat template.
const NEIGHBOURS: f64 = 1.05;
const WIDEST_CLUSTER: f64 = 1.25;
const MOST_RANGES: usize = 8;
const LENGTHS_A_RANGE: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct LengthRange {
    pub group: Option<String>,
    pub config: String,
    /// The shortest and longest prompt in the range.
    pub from: u32,
    pub to: u32,
    /// Their geometric mean over the rows.
    pub prompt_tokens: u32,
    /// Unknown for totals and stated ratios.
    pub prompts: Option<usize>,
    pub tokens_per_round: Option<Estimate>,
    pub cached_share: Option<f64>,
    /// Where a baseline was timed in the same range.
    pub speed: Option<AgainstBaseline>,
}

pub(super) fn of_group<'a>(study: &Study<'a>, whole: &Group<'a>) -> Vec<LengthRange> {
    let group = whole.configs;
    let length = |row: &Row| row.prompt_tokens.get().filter(|&tokens| tokens > 0);
    let lengths_of = |config: &Config| HashSet::from_iter(config.requests.iter().filter_map(length));
    let mut distinct: Vec<u32> = group.par_iter().flat_map_iter(lengths_of).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let starts = starts(&distinct);
    if starts.len() < 2 {
        return vec![];
    }
    let place = |row: &Row| length(row).map(|tokens| starts.partition_point(|&start| start <= tokens));
    let baseline =
        study.baseline(group).map(|index| (&group[index], split_by(&group[index].requests, place)));
    let of_config = |config: &Config<'a>| {
        let measure = |(place, (rows, sums)): (usize, (Vec<Row<'a>>, Sums))| {
            let plain = baseline.as_ref().and_then(|(_, plain)| plain.iter().find(|it| it.0 == place));
            Some((range(study, config, &rows, sums)?, plain.and_then(|plain| sides(study, &rows, &plain.1))))
        };
        split_and_sum(&config.requests, place, Sums::add)
            .into_par_iter()
            .filter_map(measure)
            .collect::<Vec<_>>()
    };
    let measured: Vec<_> = group.par_iter().filter(|it| !it.is_baseline).flat_map_iter(of_config).collect();
    // The comparison with the baseline may have these very lengths among its parts.
    let known = |range: &LengthRange| {
        let parts =
            whole.speedup_parts(study, group.iter().position(|config| config.name == range.config)?)?;
        Some(parts.by_length.iter().find(|part| part.lengths == Some((range.from, range.to)))?.contrast)
    };
    let new =
        measured.iter().filter(|(range, _)| known(range).is_none()).filter_map(|(_, sides)| sides.as_ref());
    let pairs = Vec::from_iter(new.map(|sides| sides.arms.each_ref()));
    let family = Family::Of(measured.iter().filter(|(_, sides)| sides.is_some()).count());
    let mut new = contrasts(study, &pairs, family).into_iter().map(|it| it.among(study.group_count));
    let with_speed = |(range, sides): &(LengthRange, Option<Sides>)| {
        let speed = sides.as_ref().zip(baseline.as_ref()).and_then(|(sides, (baseline, _))| {
            let speedup = known(range).or_else(|| new.next())?;
            Some(AgainstBaseline {
                baseline: baseline.name.to_owned(),
                speedup,
                break_even: sides.break_even,
            })
        });
        LengthRange { speed, ..range.clone() }
    };
    measured.iter().map(with_speed).collect()
}

/// What one pass over the rows of a range gives.
#[derive(Default)]
struct Sums {
    kept: UnitSums<2>,
    lengths: Vec<u32>,
    /// Some row is a total, or states only a ratio.
    hides_prompts: bool,
}

impl Sums {
    fn add(&mut self, row: &Row) {
        self.kept.add(row, row.kept());
        self.lengths.extend(row.prompt_tokens.get());
        self.hides_prompts |= !row.is_request() || row.accepted.is_none();
    }
}

fn range<'a>(study: &Study<'a>, config: &Config, rows: &[Row<'a>], sums: Sums) -> Option<LengthRange> {
    Some(LengthRange {
        group: config.group_name(),
        config: config.name.to_owned(),
        from: *sums.lengths.iter().min()?,
        to: *sums.lengths.iter().max()?,
        prompt_tokens: typical_length(&sums.lengths, |&tokens| tokens.into()) as u32,
        prompts: (!sums.hides_prompts).then(|| by_unit(rows).count()),
        tokens_per_round: tokens_per_round_from(study, rows, sums.kept),
        cached_share: total(study.if_detailed(rows), Row::cached_of_prompt).map(|[cached, all]| cached / all),
        speed: None,
    })
}

/// The first length of each range: the benchmark's own rungs if it has any, else even shares by rank.
fn starts(distinct: &[u32]) -> Vec<u32> {
    let within = |factor: f64, a: u32, b: u32| f64::from(b) <= factor * f64::from(a);
    let clusters: Vec<_> = distinct.chunk_by(|&a, &b| within(NEIGHBOURS, a, b)).collect();
    let is_narrow = |cluster: &&[u32]| within(WIDEST_CLUSTER, cluster[0], cluster[cluster.len() - 1]);
    if clusters.len() <= MOST_CLUSTERS && clusters.iter().all(is_narrow) {
        return clusters.iter().map(|cluster| cluster[0]).collect();
    }
    let count = (distinct.len() / LENGTHS_A_RANGE).clamp(2, MOST_RANGES);
    (0..count).map(|range| distinct[range * distinct.len() / count]).collect()
}
