//! Load: up to how many users speculation pays, and at which depth.

mod condition;
mod figures;
mod sentences;

use std::collections::BTreeSet;

pub(in crate::report) use sentences::answers;

pub(super) use self::condition::in_words;
use self::condition::{Condition, point_at};
use super::shared::{depths_cell, gain_cells};
use crate::model::Pairing;
use crate::model::load::{Load, LoadCurve, LoadPoint};
use crate::report::cell::{count, text, unknown};
use crate::report::document::{Block, Table};
use crate::report::layout::{Page, SectionKind, table};
use crate::report::names::Names;
use crate::report::numbers::Unit;

/// More depths than this make too wide a table.
const MOST_DEPTHS: usize = 12;

pub(super) const SECTION: SectionKind = SectionKind::new("load", "Load", blocks);

/// Whether most groups lie on a load curve, so that the curves speak for the input.
pub(in crate::report) fn is_sweep(page: &Page) -> bool {
    let points = page.analysis.load_curves.iter().flat_map(|curve| &curve.points);
    let drafting = BTreeSet::from_iter(page.drafting().map(|config| &config.group));
    2 * BTreeSet::from_iter(points.map(|point| &point.peak.group)).len() > drafting.len()
}

fn blocks(page: &Page) -> Vec<Block> {
    let conditions = condition::all(page);
    if conditions.is_empty() {
        return vec![];
    }
    let opening = "Speed is what one user sees while decoding, and throughput is what the whole server delivers. \
                   Speed decides with one user, or at a request rate that the server keeps up with. \
                   Otherwise throughput decides, since speed leaves out queueing, unless the input has no throughput.";
    let figures = [Some(figures::speedups(page, &conditions)), figures::trade_off(page, &conditions)];
    let tables = [
        Some(limits(&page.names, &conditions).titled("Up to which load each drafter pays")),
        Some(numbers(page, &conditions).titled("The best depth at each load")),
        grid(page, &conditions),
    ];
    [Block::Paragraph(opening.into())]
        .into_iter()
        .chain(figures.into_iter().chain(tables).flatten())
        .collect()
}

fn curves<'c>(conditions: &'c [Condition]) -> impl Iterator<Item = (Option<&'c str>, &'c LoadCurve)> {
    conditions.iter().flat_map(|it| it.curves.iter().map(|curve| (it.name.as_deref(), curve)))
}

fn limits(naming: &Names, conditions: &[Condition]) -> Table {
    let row = |(condition, curve): (Option<&str>, &LoadCurve)| {
        let load = |load: Option<Load>| load.map_or(unknown(), |load| text(in_words(curve.axis, load)));
        let gain = |point: Option<&LoadPoint>| Unit::Times.cell(point.map(|it| &it.peak.gain.ratio));
        let depth = |point: Option<&LoadPoint>| count(point.and_then(|it| it.peak.best_depth));
        let (first, limit) = (curve.points.first(), point_at(curve, curve.turn.pays_up_to));
        [
            ("Condition", naming.group_cell(condition)),
            ("Drafter", naming.drafter_cell(Some(&curve.drafter))),
            ("At lowest load", gain(first)),
            ("Depth", depth(first)),
            ("Pays up to", load(curve.turn.pays_up_to)),
            ("At that load", gain(limit)),
            ("Depth there", depth(limit)),
            ("Loses from", load(curve.turn.loses_from)),
        ]
    };
    let mut table = table(2, curves(conditions).map(row));
    table
        .notes
        .push("Each speed-up is at the best depth, over the baseline of the same condition and load.".into());
    table
}

/// The speed-up of every depth at every load.
fn grid(page: &Page, conditions: &[Condition]) -> Option<Block> {
    let depths = BTreeSet::from_iter(page.drafting().filter_map(|config| config.whole_depth()));
    (2..=MOST_DEPTHS).contains(&depths.len()).then_some(())?;
    let row = |condition, curve: &LoadCurve, point: &LoadPoint| {
        let own = Vec::from_iter(
            page.drafting().filter(|it| it.group == point.peak.group && it.drafter == curve.drafter),
        );
        let gain =
            |depth| Some(own.iter().find(|it| it.whole_depth() == Some(depth))?.pace.gain()?.ratio.value);
        let labels = [
            ("Condition", page.names.group_cell(condition)),
            ("Drafter", page.names.drafter_cell(Some(&curve.drafter))),
            ("Load", text(in_words(curve.axis, point.load))),
        ];
        let gains =
            depths.iter().map(|&depth| (format!("Depth {depth}"), Unit::Times.plain_cell(gain(depth))));
        Vec::from_iter(labels.map(|(title, cell)| (title.to_owned(), cell)).into_iter().chain(gains))
    };
    let rows = curves(conditions)
        .flat_map(|(condition, curve)| curve.points.iter().map(move |it| row(condition, curve, it)));
    Some(table(3, rows).titled("The speed-up of every depth at every load"))
}

fn numbers(page: &Page, conditions: &[Condition]) -> Table {
    let row = |condition, curve: &LoadCurve, point: &LoadPoint| {
        let config = page.config(&point.peak.group, &point.peak.config)?;
        let baseline = page.baseline_of(config)?;
        let [throughput, per_user] = gain_cells(config);
        Some([
            ("Condition", page.names.group_cell(condition)),
            ("Drafter", page.names.drafter_cell(Some(&curve.drafter))),
            ("Load", text(in_words(curve.axis, point.load))),
            ("Baseline", page.names.config_cell(Some(&baseline.levels.name))),
            ("Decided by", text(point.peak.metric.word())),
            ("Best drafting depth", count(point.peak.best_depth)),
            ("Tied with it", depths_cell(&point.peak.others.tied())),
            throughput,
            per_user,
            ("First token (ms)", Unit::Amount.plain_cell(config.serving.ttft_ms())),
            ("Baseline's (ms)", Unit::Amount.plain_cell(baseline.serving.ttft_ms())),
        ])
    };
    let rows = curves(conditions)
        .flat_map(|(condition, curve)| curve.points.iter().filter_map(move |it| row(condition, curve, it)));
    let mut table = table(5, rows);
    let places = page.analysis.rankings.iter().flat_map(|it| &it.places).filter_map(|it| it.of_best);
    let is_measured = places.into_iter().any(|it| it.pairing == Pairing::Depths { is_noise_measured: true });
    let of_depths = match is_measured {
        true => {
            " Depths ran the same prompts, so their ties are narrower, and take that noise from the \
                 scatter of the grid."
        }
        false => "",
    };
    table.notes.push(format!(
        "With under 3 runs of a config, a range includes {:.0}% for noise between runs, and for a total an \
         assumed spread between requests.{of_depths}",
        100.0 * page.analysis.run_noise,
    ));
    table.remedies.push("`--run-noise` sets the allowance for noise between runs.".into());
    table
}
