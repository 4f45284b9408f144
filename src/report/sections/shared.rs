//! Small parts that several sections use.

use crate::model::{ConfigResult, Estimate, GroupSetting, Metric, Term, Trend};
use crate::report::cell::{Cell, name, text, unknown};
use crate::report::chart::Mark;
use crate::report::layout::{Page, mark};
use crate::report::names::Names;
use crate::report::numbers::Unit;
use crate::report::terms;

/// A hash is known by its first characters.
const HASH_DIGITS: usize = 12;

pub(super) fn prompt_cell(prompt: &str) -> Cell {
    let is_hash = prompt.len() >= 32 && prompt.bytes().all(|byte| byte.is_ascii_hexdigit());
    name(Some(if is_hash { &prompt[..HASH_DIGITS] } else { prompt }))
}

/// A title for configs whose verdicts differ: the commonest clear one, and how many share it.
pub(super) fn commonest_claim(page: &Page, term: Term, group: &Option<String>) -> Option<String> {
    let effects: Vec<_> = page.each(term).into_iter().filter(|it| &it.group == group).collect();
    let tally = [Trend::Flat, Trend::Rises, Trend::Falls].map(|verdict| {
        (verdict, effects.iter().filter(|it| it.verdict() == verdict && !terms::is_hint(it)).count())
    });
    let (verdict, count) = tally.into_iter().filter(|it| it.1 > 0).max_by_key(|it| it.1)?;
    Some(format!("{} for {count} of {} configs", terms::claim(term, verdict), effects.len()))
}

/// A value at a depth. A projected one is hollow and has no whisker.
pub(super) fn depth_mark(
    drafter: &str,
    depth: usize,
    is_measured: bool,
    unit: Unit,
    estimate: &Estimate,
) -> (f64, Mark) {
    let label = format!("{drafter}, depth {depth}{}", if is_measured { "" } else { ", projected" });
    let full = mark(&label, unit, estimate);
    (depth as f64, Mark { tentative: !is_measured, interval: full.interval.filter(|_| is_measured), ..full })
}

pub(in crate::report) fn config_cell(naming: &Names, config: &ConfigResult) -> Cell {
    let remark =
        if config.baseline { Some("baseline") } else { config.levels.estimated.then_some("estimated") };
    naming
        .config_cell(Some(&config.levels.name))
        .remark(remark.filter(|&it| it != naming.plain_config(&config.levels.name)))
}

pub(in crate::report) fn depth_cell(config: &ConfigResult) -> Cell {
    match config.depth_setting.filter(|_| !config.varying_depth) {
        Some(setting) => Unit::Depth.plain_cell(Some(setting)),
        None => Unit::Depth.plain_cell(config.levels.depth).remark(config.levels.depth.map(|_| "mean")),
    }
}

pub(super) fn depths_cell(depths: &[usize]) -> Cell {
    if depths.is_empty() {
        unknown()
    } else {
        text(Vec::from_iter(depths.iter().map(usize::to_string)).join(", "))
    }
}

/// Some parts of a group's name, unless there are none.
pub(super) fn condition_name(parts: &[GroupSetting]) -> Option<String> {
    (!parts.is_empty()).then(|| crate::report::names::joined(parts))
}

pub(in crate::report) const PER_USER_GAIN: &str = "Per-user speed-up";
pub(in crate::report) const THROUGHPUT_GAIN: &str = "Throughput gain";

/// A config's two gains over its baseline, each under its own name.
pub(in crate::report) fn gain_cells(config: &ConfigResult) -> [(&'static str, Cell); 2] {
    let pace = &config.pace;
    let cell = |metric, gain: Option<Estimate>| {
        let cell = Unit::Times.cell(gain.as_ref());
        if pace.decided_by == metric { cell.deciding() } else { cell }
    };
    [
        (THROUGHPUT_GAIN, cell(Metric::Throughput, pace.throughput_speedup())),
        (PER_USER_GAIN, cell(Metric::Speed, pace.speedup())),
    ]
}
