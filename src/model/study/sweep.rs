//! Works out depth settings from counts, and which configs are one drafter at several depths.

use std::collections::BTreeMap;

use super::config::Config;
use crate::model::row::{Row, add, total};

/// Drafts shrink near the token limit, so a fixed depth measures a little under its setting.
const FULL_DRAFTS: f64 = 0.9;

/// A fixed depth varies less than this from request to request, as a share of itself.
const FIXED_WITHIN: f64 = 0.04;

/// Whether drafts are often shorter than the setting.
pub(super) fn picks_its_length(rows: &[Row]) -> bool {
    let lengths = |row: &Row| {
        Some([row.drafted? as f64, row.setting.map_or(f64::INFINITY, f64::from) * row.kept()?[1]])
    };
    rows.iter().filter_map(lengths).reduce(add).is_some_and(|[drafted, full]| drafted < FULL_DRAFTS * full)
}

/// Gives a setting to the rows of one config that state none, unless the drafter picks its own length.
pub(super) fn infer_settings(rows: &mut [Row]) {
    let measured = |row: &Row| row.draft_length().filter(|_| row.depth.is_none() && !row.drafted_nothing());
    let mean_of = |rows: &[Row], value: &dyn Fn(f64) -> f64| {
        let weighted = |row: &Row| Some([value(measured(row)?) * row.kept()?[1], row.kept()?[1]]);
        total(rows, weighted).map(|[sum, rounds]| sum / rounds)
    };
    let Some(pooled) = mean_of(rows, &|length| length) else { return };
    let deviation = mean_of(rows, &|length| (length - pooled).abs()).unwrap_or_default();
    let is_fixed =
        deviation <= FIXED_WITHIN * pooled && (pooled / pooled.round() - 1.0).abs() <= 1.0 - FULL_DRAFTS;
    let is_fixed = is_fixed
        && total(rows, |row| measured(row).and(row.kept()))
            .is_some_and(|[accepted, rounds]| accepted <= pooled.round() * rounds);
    let is_mixed = are_several_depths(&rows.iter().filter_map(measured).collect::<Vec<_>>());
    for row in rows.iter_mut().filter(|_| is_fixed || is_mixed) {
        if let Some(length) = measured(row) {
            row.setting = Some(if is_mixed { length } else { pooled }.round() as f32);
        }
    }
}

/// Whether the draft lengths sit on several whole numbers: exactly, or nearly and often on each.
fn are_several_depths(lengths: &[f64]) -> bool {
    let mut counts = BTreeMap::<u64, usize>::new();
    lengths.iter().for_each(|length| *counts.entry(length.round() as u64).or_default() += 1);
    let is_near =
        |length: &&f64| (-0.02..=(0.03 * **length).min(0.35)).contains(&(length.round() - **length));
    let are_near = 10 * lengths.iter().filter(is_near).count() >= 9 * lengths.len();
    let are_exact = lengths.iter().all(|length| length.fract() == 0.0);
    counts.len() > 1
        && !counts.contains_key(&0)
        && (are_exact || are_near && counts.values().all(|&count| count >= 3))
}

/// Takes configs of one group whose names differ only in their depth for one drafter, such as `mtp-k*`.
pub(super) fn assume_drafters(configs: &mut [Config], any_is_stated: bool) {
    let is_stated =
        |config: &Config| any_is_stated && config.requests.iter().any(|row| row.drafter.is_some());
    let patterns = Vec::from_iter(configs.iter().map(|it| if is_stated(it) { vec![] } else { patterns(it) }));
    let mut uses = BTreeMap::<&String, usize>::new();
    patterns.iter().flatten().for_each(|pattern| *uses.entry(pattern).or_default() += 1);
    let sharing = |pattern: &String| uses[pattern];
    for (config, own) in configs.iter_mut().zip(&patterns) {
        if let Some(pattern) = own.iter().max_by_key(|it| sharing(it)).filter(|it| sharing(it) > 1) {
            config.drafter = pattern.clone();
            config.is_drafter_assumed = true;
        }
    }
}

/// The name with a star for each number in it that equals the depth.
fn patterns(config: &Config) -> Vec<String> {
    let Some(depth) = config.setting.filter(|_| !config.is_baseline) else { return vec![] };
    let (name, mut start) = (config.name, 0);
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.filter_map(|run| {
        let end = start + run.len();
        let (before, number) = (&name[..start], &name[start..end]);
        start = end;
        (number.parse() == Ok(depth)).then(|| format!("{before}*{}", &name[end..]))
    })
    .collect()
}
