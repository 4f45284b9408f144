//! Conditions side by side, each over its own baseline.

use super::shared::{condition_name, depth_mark, depths_cell, gain_cells};
use crate::dataset::words::{listed, quoted};
use crate::model::{ConfigResult, Peak};
use crate::report::cell::{count, text, unknown};
use crate::report::chart::{Chart, Ink, Plot, Scale, Series, Whiskers};
use crate::report::document::{Block, Table};
use crate::report::layout::{Page, SectionKind, axis, figure, left_out, line, speedup_axis, table, whisker};
use crate::report::names::Names;
use crate::report::numbers::Unit;
use crate::sorting::ShortList;

/// More lines than this cannot be distinguished.
const MOST_LINES: usize = 6;

pub(super) const SECTION: SectionKind = SectionKind::new("conditions", "Conditions", blocks);

/// One drafter under one condition.
struct Entry<'a> {
    condition: String,
    peak: &'a Peak,
    best: &'a ConfigResult,
}

fn blocks(page: &Page) -> Vec<Block> {
    let entries = entries(page);
    if entries.iter().all(|it| it.condition == entries[0].condition) {
        return vec![];
    }
    // The section on load draws a sweep's conditions already.
    let figure = (!super::load::is_sweep(page)).then(|| plot(page, &entries));
    figure.into_iter().chain([numbers(&page.names, &entries).titled("Each condition in numbers")]).collect()
}

/// Each condition at its lowest load, since the section on load has the others.
fn entries<'a>(page: &Page<'a>) -> Vec<Entry<'a>> {
    let entry = |peak: &'a Peak| {
        let best = page.config(&peak.group, &peak.config)?;
        Some(Entry { condition: condition_name(&best.setup.condition)?, peak, best })
    };
    let load = |it: &Entry| [it.best.setup.concurrency(), it.best.setup.request_rate()];
    let all = Vec::from_iter(page.analysis.best_depths.iter().filter_map(entry));
    let is_lowest =
        |it: &Entry| !all.iter().any(|other| other.condition == it.condition && load(other) < load(it));
    let lowest = Vec::from_iter(all.iter().map(is_lowest));
    all.into_iter().zip(lowest).filter_map(|(entry, is_lowest)| is_lowest.then_some(entry)).collect()
}

fn numbers(naming: &Names, entries: &[Entry]) -> Table {
    let row = |Entry { condition, peak, best }: &Entry| {
        let load = condition_name(&best.setup.load_parts);
        let [throughput, per_user] = gain_cells(best);
        let workloads =
            peak.by_workload.iter().map(|it| format!("{} for {}", it.best_depth, quoted(&it.workload)));
        let workloads = Some(listed(workloads, 6)).filter(|it| !it.is_empty());
        [
            ("Condition", naming.group_cell(Some(condition))),
            ("Load", naming.group_cell(load.as_deref())),
            ("Drafter", naming.drafter_cell(Some(&peak.drafter))),
            ("Baseline", naming.config_cell(best.pace.baseline_config.as_deref())),
            ("Best depth by workload", workloads.map_or(unknown(), text)),
            ("Best depth", count(peak.best_depth)),
            ("Tied with it", depths_cell(&peak.others.tied())),
            throughput,
            per_user,
            ("Loses from depth", count(peak.loses_from_depth)),
        ]
    };
    let mut table = table(5, entries.iter().map(row));
    if entries.iter().any(|it| !it.peak.by_workload.is_empty()) {
        table.notes.push("A workload's best depth is its fastest measured. It rests on fewer prompts, and others may be as good.".into());
    }
    table
}

fn plot(page: &Page, entries: &[Entry]) -> Block {
    let value = |it: &Entry| it.peak.gain.ratio.value;
    let drafter = |it: &Entry| page.names.plain_drafter(&it.peak.drafter);
    let has_drafters = entries.iter().any(|it| drafter(it) != drafter(&entries[0]));
    let whose = |it: &Entry| match has_drafters {
        true => format!("{}: {}", page.names.plain_group(&it.condition), drafter(it)),
        false => page.names.plain_group(&it.condition),
    };
    // A figure without an interval must not head those that have one.
    let has_interval = |it: &Entry| it.peak.gain.ratio.interval().is_some();
    let has_intervals = entries.iter().filter(|it| has_interval(it)).count() > 1;
    let mut shown = Vec::from_iter(entries.iter().filter(|it| has_interval(it) || !has_intervals));
    shown.order_by(|a, b| value(b).total_cmp(&value(a)));
    let (most, least) = (shown[0], shown[shown.len() - 1]);
    let [from, to] = [least, most].map(|it| Unit::Times.value(&it.peak.gain.ratio));
    let is_asked_for = |it: &&Entry| it.peak.group.as_deref().is_some_and(|group| page.is_asked_for(group));
    if shown.iter().any(is_asked_for) {
        shown.retain(is_asked_for);
    }
    // The best half and the worst half show the range.
    if shown.len() > MOST_LINES {
        shown.drain(MOST_LINES / 2..shown.len() - MOST_LINES / 2);
    }
    let series = Vec::from_iter(shown.iter().zip(0..).map(|(it, ink)| by_depth(page, it, &whose(it), ink)));
    let speedups = speedup_axis(shown.iter().map(|it| it.peak.metric));
    let chart = if series.iter().any(|it| it.marks.len() > 1) {
        let plot = Plot::new(axis("Draft depth (tokens)", Scale::Whole, &[]), speedups, series);
        Chart::Plot(Plot { rules: vec![(1.0, "no speculation".into())], ..plot })
    } else {
        let row = |it: &&Entry| whisker(&whose(it), Ink::Neutral, Unit::Times, &it.peak.gain.ratio);
        Chart::Whiskers(Whiskers {
            axis: speedups,
            reference: Some(1.0),
            rows: shown.iter().map(row).collect(),
        })
    };
    let caption = [
        "Each condition is divided by its own baseline, at its lowest load.".into(),
        page.whiskers(shown.iter().map(|it| &it.peak.gain.ratio)),
    ];
    let caption = caption.into_iter().chain(left_out(shown.len(), entries.len(), "condition"));
    figure(
        "speedup-by-condition",
        format!("The best speed-up runs from {from} to {to}, depending on the condition"),
        caption,
        chart,
    )
}

fn by_depth(page: &Page, entry: &Entry, label: &str, ink: usize) -> Series {
    let own = page.drafting().filter(|it| it.group == entry.peak.group && it.drafter == entry.peak.drafter);
    let marked = |it: &ConfigResult| {
        Some(depth_mark(label, it.whole_depth()?, true, Unit::Times, &it.pace.gain()?.ratio))
    };
    let mut marks = Vec::from_iter(own.filter_map(marked));
    marks.order_by(|a, b| a.0.total_cmp(&b.0));
    line(label, Ink::Config(ink), marks)
}
