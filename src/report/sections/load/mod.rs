//! Load: up to how many users speculation pays, and at which depth.

mod condition;
mod figures;
mod sentences;

use std::collections::BTreeSet;

pub(in crate::report) use sentences::answers;

use self::condition::{Condition, in_words, point_at};
use super::shared::{depths_cell, folded_if_long, gain_cell};
use crate::model::load::{Load, LoadCurve, LoadPoint};
use crate::report::cell::{count, name, text, unknown};
use crate::report::document::{Block, Table};
use crate::report::layout::{MOST_PANELS, Page, SectionKind, table};
use crate::report::numbers::Unit;

/// The first screen's table has at most so many curves.
const MOST_ROWS: usize = 12;

pub(super) const SECTION: SectionKind = SectionKind::new("load", "Load", blocks);

/// Whether most groups lie on a load curve, so that the curves speak for the input.
pub(in crate::report) fn is_sweep(page: &Page) -> bool {
    let points = page.analysis.load_curves.iter().flat_map(|curve| &curve.points);
    let drafting = BTreeSet::from_iter(page.drafting().map(|config| &config.group));
    2 * BTreeSet::from_iter(points.map(|point| &point.config.0)).len() > drafting.len()
}

fn blocks(page: &Page) -> Vec<Block> {
    let conditions = condition::all(page);
    if conditions.is_empty() {
        return vec![];
    }
    let opening = "Speed is what one user sees while decoding, and throughput is what the whole server delivers. \
                   Speed decides with one user, or at a request rate that the server keeps up with. \
                   Otherwise throughput decides, since speed leaves out queueing.";
    let shown = &conditions[..conditions.len().min(MOST_PANELS)];
    let mut blocks = vec![Block::Paragraph(opening.into())];
    blocks.extend(shown.iter().map(|it| figures::speedups(page, it)));
    if shown.len() < conditions.len() {
        let (shown, all) = (shown.len(), conditions.len());
        blocks.push(Block::Paragraph(format!(
            "The figures show {shown} of {all} conditions; the table has all."
        )));
    }
    blocks.push(folded_if_long("The best depth at each load", numbers(page, &conditions)));
    blocks.extend(shown.iter().filter_map(|it| figures::trade_off(page, it)));
    blocks
}

fn curves<'c>(conditions: &'c [Condition]) -> impl Iterator<Item = (Option<&'c str>, &'c LoadCurve)> {
    conditions.iter().flat_map(|it| it.curves.iter().map(|curve| (it.name.as_deref(), curve)))
}

/// The first screen's table: one row for each curve.
pub(in crate::report) fn overview(page: &Page) -> Table {
    let row = |(condition, curve): (Option<&str>, &LoadCurve)| {
        let load = |load: Option<Load>| load.map_or(unknown(), |load| text(in_words(curve.axis, load)));
        let gain = |point: Option<&LoadPoint>| gain_cell(point.map(|it| &it.gain.speedup));
        let depth = |point: Option<&LoadPoint>| count(point.and_then(|it| it.best_depth));
        let (first, limit) = (curve.points.first(), point_at(curve, curve.turn.pays_up_to));
        [
            ("Condition", name(condition)),
            ("Drafter", name(Some(&curve.drafter))),
            ("At lowest load", gain(first)),
            ("Depth", depth(first)),
            ("Pays up to", load(curve.turn.pays_up_to)),
            ("At that load", gain(limit)),
            ("Depth there", depth(limit)),
            ("Loses from", load(curve.turn.loses_from)),
        ]
    };
    let mut table = table(2, curves(&condition::all(page)).take(MOST_ROWS).map(row));
    table
        .notes
        .push("Each speed-up is at the best depth, over the baseline of the same condition and load.".into());
    if page.analysis.load_curves.len() > MOST_ROWS {
        table.notes.push(format!("The section on load has all {} curves.", page.analysis.load_curves.len()));
    }
    table
}

fn numbers(page: &Page, conditions: &[Condition]) -> Table {
    let row = |condition, curve: &LoadCurve, point: &LoadPoint| {
        let config = page.config(&point.config.0, &point.config.1)?;
        let baseline = page.baseline_of(config)?;
        Some([
            ("Condition", name(condition)),
            ("Drafter", name(Some(&curve.drafter))),
            ("Load", text(in_words(curve.axis, point.load))),
            ("Baseline", name(Some(&baseline.levels.name))),
            ("Decided by", text(point.metric.word())),
            ("Best depth", count(point.best_depth)),
            ("Tied with it", depths_cell(&point.tied_depths)),
            ("Speed", gain_cell(config.pace.speedup.as_ref())),
            ("Throughput", gain_cell(config.pace.throughput_speedup.as_ref())),
            ("First token (ms)", Unit::Amount.plain_cell(config.serving.ttft_ms())),
            ("Baseline's (ms)", Unit::Amount.plain_cell(baseline.serving.ttft_ms())),
        ])
    };
    let rows = curves(conditions)
        .flat_map(|(condition, curve)| curve.points.iter().filter_map(move |it| row(condition, curve, it)));
    let mut table = table(5, rows);
    table.notes.push(format!(
        "With under 3 runs of a config, a range includes {:.0}% for noise between runs (`--run-noise`), and for a total an assumed \
         spread between requests. Ties allow more, since the best depth was picked from several.",
        100.0 * page.analysis.run_noise
    ));
    table
}
