//! Works out depth settings from counts, and which configs are one drafter at several depths.

use super::row::{Row, total};
use super::study::Config;

/// Drafts shrink near the token limit, so a fixed depth measures a little under its setting.
pub(super) const FULL_DRAFTS: f64 = 0.9;

/// Gives a setting to the rows of one config that state none, unless the drafter picks its own length.
pub(super) fn infer_settings(rows: &mut [Row]) {
    let measured = |row: &Row| row.draft_length().filter(|_| row.depth.is_none() && !row.drafted_nothing());
    let weighted = |row: &Row| Some([measured(row)? * row.kept()?[1], row.kept()?[1]]);
    let Some([drafted, rounds]) = total(rows, weighted) else { return };
    let longest = rows.iter().filter_map(measured).fold(0.0, f64::max).ceil();
    let is_fixed = drafted / rounds >= FULL_DRAFTS * longest;
    let is_whole = |length: f64| length >= 0.98 * length.ceil();
    let lengths: Vec<f64> = rows.iter().filter_map(measured).collect();
    let is_mixed = 5 * lengths.iter().filter(|&&length| is_whole(length)).count() >= 4 * lengths.len();
    for row in rows.iter_mut().filter(|_| is_fixed || is_mixed) {
        if let Some(length) = measured(row) {
            row.setting = Some(if is_fixed { longest } else { length.ceil() } as f32);
        }
    }
}

/// Takes configs of one group whose names differ only in their depth for one drafter, such as `mtp-k*`.
pub(super) fn assume_drafters(configs: &mut [Config]) {
    let patterns: Vec<Vec<String>> = configs.iter().map(patterns).collect();
    let sharing = |pattern: &String| patterns.iter().filter(|others| others.contains(pattern)).count();
    for (config, own) in configs.iter_mut().zip(&patterns) {
        if let Some(pattern) = own.iter().max_by_key(|it| sharing(it)).filter(|it| sharing(it) > 1) {
            config.drafter = pattern.clone();
            config.is_drafter_assumed = true;
        }
    }
}

/// The name with a star for each number in it that equals the depth.
fn patterns(config: &Config) -> Vec<String> {
    let is_stated = config.requests.iter().any(|row| row.drafter.is_some());
    let Some(depth) = config.setting.filter(|_| !is_stated && !config.is_baseline) else { return vec![] };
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
