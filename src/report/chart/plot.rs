//! Points, curves and bands on two axes.

use plotters::prelude::{Color, Polygon};

use super::axis::{Extent, FittedAxis};
use super::labels::{Area, LineEnd, Placer, axis_title, legend, room_for_names};
use super::measure::Font;
use super::palette::{COLOURS, FAINT, TEXT};
use super::panel::{Direction, Panel, shape};
use super::sheet::{Drawn, Point, Sheet, stroke, tint, units};
use super::spec::{Plot, Scale, Series, Width};
use crate::dataset::words::thousands;

/// More than these would only add ink and bytes, so a sample is drawn, and the figure says so.
const MOST_DOTS: usize = 1500;
const MOST_THREADS: usize = 400;
const MOST_PANELS: usize = 6;

/// A series, and how many pixels it is moved to the right.
type Shifted<'a> = (&'a Series, f64);

/// More series than there are colours cannot be distinguished, so they are split over panels with the same axes.
pub(super) fn draw(sheet: &Sheet, plot: &Plot, top: f64, width: Width) -> Drawn<f64> {
    let total = plot.series.len();
    if total <= COLOURS {
        let height = if width == Width::Phone { 220.0 } else { 240.0 };
        return panel(sheet, plot, &plot.series, top, height, width);
    }
    let drawn = total.min(MOST_PANELS * COLOURS);
    let panels = drawn.div_ceil(COLOURS);
    let which = if drawn < total { format!("first {drawn} of {total}") } else { total.to_string() };
    let words = format!("The {which} series are split over {panels} panels with the same axes.");
    (0..panels).try_fold(sheet.paragraph(&words, top, Font::SMALL, FAINT)?, |bottom, index| {
        let series = &plot.series[index * drawn / panels..(index + 1) * drawn / panels];
        panel(sheet, plot, series, bottom + 10.0, 160.0, width)
    })
}

/// Where a plot goes.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub top: f64,
    pub height: f64,
    pub width: Width,
    /// What is kept free at the right for the names of lines; 0 where a legend has them.
    pub for_names: f64,
}

/// Draws `shown` with its legend and titles, on axes that would hold the whole plot.
fn panel(sheet: &Sheet, plot: &Plot, shown: &[Series], top: f64, height: f64, width: Width) -> Drawn<f64> {
    let for_names = room_for_names(shown, sheet.width);
    let top = if for_names > 0.0 { top + 2.0 } else { legend(sheet, shown, top + 2.0)? };
    let top = sheet.paragraph(&plot.y.title, top, Font::BODY, TEXT)? + 4.0;
    let mut notes = Vec::new();
    let bottom = draw_within(sheet, plot, plot, shown, Room { top, height, width, for_names }, &mut notes)?;
    let bottom = axis_title(sheet, &plot.x.title, sheet.width / 2.0, bottom)?;
    notes.extend(sample_notes(plot));
    notes.iter().try_fold(bottom, |top, words| sheet.paragraph(words, top, Font::SMALL, FAINT))
}

/// Draws `shown`, with the rules and spans of `plot`, on axes that would hold `frame`. Labels that find no room are
/// added to `notes`.
pub(super) fn draw_within<'s>(
    sheet: &Sheet,
    frame: &Plot,
    plot: &Plot,
    shown: &'s [Series],
    Room { top, height, width, for_names }: Room,
    notes: &mut Vec<String>,
) -> Drawn<f64> {
    let (x, y) = axes(frame, sheet.width - for_names, top, top + height);
    let area = Area { left: x.from, top, right: x.to, bottom: y.from };
    let spans = plot.spans.iter().filter(|span| !span.0.is_nan() && !span.1.is_nan());
    let spans = Vec::from_iter(spans.map(|(a, b, label)| (x.at(a.min(*b)), x.at(a.max(*b)), label)));
    let rules = || plot.rules.iter().filter(|rule| plot.y.scale.holds(rule.0));
    let panel = &mut Panel::new(sheet, x, y)?;
    for &(from, to, _) in &spans {
        // One without width marks a moment, and would be lost in the grid.
        sheet.shade(
            (from, top),
            (to.max(from + 2.0), area.bottom),
            tint(FAINT, if to == from { 0.7 } else { 0.1 }),
        )?;
    }
    panel.grid(Direction::Upward)?;
    let bottom = panel.x_axis(true)?;
    for &(y, _) in rules() {
        panel.line(vec![(panel.x.low, y), (panel.x.high, y)], stroke(FAINT, 1.0), Some(4.0))?;
    }

    let shifted = Vec::from_iter(shown.iter().zip(dodges(shown, panel)));
    // The pixels that show data, for labels to avoid.
    let mut inked = Vec::new();
    bands(panel, &shifted)?;
    threads(panel, &shifted, total(frame, |it| it.threads.len()))?;
    dots(panel, &shifted, total(frame, |it| it.dots.len()), width, &mut inked)?;
    for &(series, shift) in &shifted {
        for (points, dash) in [(&series.dashed_line, Some(5.0)), (&series.line, None)] {
            let points = trace(panel, points, shift);
            inked.extend(points.windows(2).flat_map(|pair| along(panel.at(pair[0]), panel.at(pair[1]))));
            panel.line(points, stroke(series.ink.colour(), 2.0), dash)?;
        }
    }
    let radius = if width == Width::Phone { 3.0 } else { 3.6 };
    for &(series, dodge) in &shifted {
        for (x, mark) in &series.marks {
            let Some((x, y)) = drawable(panel, (*x, mark.value), dodge) else { continue };
            let (low, high) = mark.interval.unwrap_or((y, y));
            inked.extend(along(panel.at((x, low)), panel.at((x, high))));
            panel.mark(mark, x, Direction::Upward, series.ink, radius)?;
        }
    }

    let mut placer = Placer::new(area, inked);
    if for_names > 0.0 {
        let end = |&(series, shift): &Shifted<'s>| {
            let points = trace(panel, &[&series.line[..], &series.dashed_line].concat(), shift)
                .into_iter()
                .map(|point| panel.at(point));
            Some(LineEnd {
                name: series.name.as_deref()?,
                ink: series.ink,
                at: points.max_by(|a, b| a.0.total_cmp(&b.0))?,
            })
        };
        placer.at_line_ends(sheet, shifted.iter().filter_map(end).collect())?;
    }
    rules().try_for_each(|(y, label)| placer.by_rule(sheet, label, panel.y.at(*y)))?;
    spans.into_iter().try_for_each(|(from, to, label)| placer.in_span(sheet, label, from, to))?;
    notes.extend(placer.unplaced);
    Ok(bottom)
}

/// The point moved `shift` pixels to the right, unless a scale cannot show it.
fn drawable(panel: &Panel, (x, y): Point, shift: f64) -> Option<Point> {
    (panel.x.scale.holds(x) && panel.y.scale.holds(y)).then(|| (panel.x.moved(x, shift), y))
}

fn trace(panel: &Panel, points: &[Point], shift: f64) -> Vec<Point> {
    points.iter().filter_map(|&point| drawable(panel, point, shift)).collect()
}

fn axes(plot: &Plot, width: f64, top: f64, bottom: f64) -> (FittedAxis, FittedAxis) {
    let held = |&(x, y): &Point| plot.x.scale.holds(x) && plot.y.scale.holds(y);
    let mut points: Vec<Point> = Vec::new();
    let mut intervals = Vec::new();
    let mut xs: Vec<f64> = plot.spans.iter().flat_map(|span| [span.0, span.1]).collect();
    for series in &plot.series {
        points.extend(series.dots.iter().map(|dot| (dot.0, dot.1)));
        points.extend(series.threads.iter().flatten().chain(&series.line).chain(&series.dashed_line));
        for (x, mark) in series.marks.iter().filter(|(x, mark)| held(&(*x, mark.value))) {
            points.push((*x, mark.value));
            intervals.extend(mark.interval);
        }
        xs.extend(series.band.iter().map(|slice| slice.0));
        intervals.extend(series.band.iter().map(|slice| (slice.1, slice.2)));
    }
    points.retain(held);
    xs.extend(points.iter().map(|point| point.0));
    let ys = points.iter().map(|point| point.1).chain(plot.rules.iter().map(|rule| rule.0));
    // Marks at the foot of the scale stand clear of the axis line, and labels have room at the top.
    let headroom = if plot.spans.is_empty() && plot.rules.is_empty() { 10.0 } else { 22.0 };
    let y = Extent::new(&plot.y, ys, &intervals).upward(bottom - 8.0, top + headroom);
    let left = Font::SMALL.widest(y.ticks.iter().map(|tick| &tick.1)).min(0.3 * width) + 8.0;
    let inset = if matches!(plot.x.scale, Scale::Categories(_)) { 0.0 } else { 12.0 };
    let x = Extent::new(&plot.x, xs, &[]).across(left + inset, width - 1.0 - inset, width);
    (x.extended(left, width - 1.0), y.extended(bottom, top))
}

fn bands(panel: &mut Panel, shifted: &[Shifted]) -> Drawn {
    let banded = || shifted.iter().filter(|(series, _)| !series.band.is_empty());
    let opacity = (0.5 / banded().count() as f64).clamp(0.04, 0.14);
    let x = &panel.x;
    let band = |&(series, shift): &Shifted| {
        let slices = series.band.iter().filter(|it| x.scale.holds(it.0) && !it.1.is_nan() && !it.2.is_nan());
        let upper = slices.clone().map(|&(at, _, high)| (x.moved(at, shift), high));
        let lower = slices.rev().map(|&(at, low, _)| (x.moved(at, shift), low));
        Polygon::new(Vec::from_iter(upper.chain(lower)), tint(series.ink.colour(), opacity))
    };
    panel.chart.draw_series(banded().map(band)).map(drop)
}

fn total(plot: &Plot, count: fn(&Series) -> usize) -> usize {
    plot.series.iter().map(count).sum()
}

fn threads(panel: &mut Panel, shifted: &[Shifted], total: usize) -> Drawn {
    let opacity = if total > 150 { 0.12 } else { 0.22 };
    for &(series, shift) in shifted {
        let style = series.ink.colour().light.mix(opacity).stroke_width(units(0.8) as u32);
        for thread in sample(&series.threads, MOST_THREADS, total) {
            panel.line(trace(panel, thread, shift), style, None)?;
        }
    }
    Ok(())
}

fn dots(panel: &Panel, shifted: &[Shifted], total: usize, width: Width, inked: &mut Vec<Point>) -> Drawn {
    let (radius, opacity) = match total {
        0..=30 => (3.0, 0.6),
        31..=400 => (2.3, 0.4),
        _ => (1.8, 0.28),
    };
    for &(series, shift) in shifted {
        for (x, y, tooltip) in sample(&series.dots, MOST_DOTS, total) {
            let Some(point) = drawable(panel, (*x, *y), shift) else { continue };
            let style = tint(series.ink.colour(), opacity);
            shape(panel.chart.plotting_area(), point, series.ink, radius, style)?;
            let at = panel.at(point);
            inked.push(at);
            // A phone has no pointer to hover with, and a sample is too dense to pick one dot from.
            if width == Width::Desktop && total <= MOST_DOTS {
                panel.sheet.tooltip(tooltip, at, at, radius);
            }
        }
    }
    Ok(())
}

/// About `most` in every `total`. Picking by the golden ratio, and not every nth item, keeps the sample
/// even when the data repeats with some period.
fn sample<T>(items: &[T], most: usize, total: usize) -> impl Iterator<Item = &T> {
    let share = if items.len() <= 20 { 1.0 } else { most as f64 / total as f64 };
    let chosen = move |index: usize| (index as f64 * 0.618_033_988_749_895).fract() < share;
    items.iter().enumerate().filter(move |(index, _)| chosen(*index)).map(|(_, item)| item)
}

/// What to say where only a sample is drawn.
pub(super) fn sample_notes(plot: &Plot) -> impl Iterator<Item = String> {
    let (threads, dots) = (total(plot, |it| it.threads.len()), total(plot, |it| it.dots.len()));
    let series = || plot.series.iter();
    let counts = [
        (series().flat_map(|it| sample(&it.threads, MOST_THREADS, threads)).count(), threads, "thin lines"),
        (series().flat_map(|it| sample(&it.dots, MOST_DOTS, dots)).count(), dots, "dots"),
    ];
    counts.into_iter().filter(|it| it.0 < it.1).map(|(drawn, total, what)| {
        format!(
            "An even sample of {} of the {} {what} is drawn.",
            thousands(drawn as u64),
            thousands(total as u64)
        )
    })
}

/// Points every few pixels along a line.
fn along(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 6.0).ceil().max(1.0);
    (0..=steps as usize).map(move |step| {
        let part = step as f64 / steps;
        (from.0 + (to.0 - from.0) * part, from.1 + (to.1 - from.1) * part)
    })
}

/// How many pixels each series is moved sideways. Marks of one category stand next to each other. A measured x is moved
/// only where a marker would hide one of another series.
fn dodges(shown: &[Series], panel: &Panel) -> Vec<f64> {
    const MARKER: f64 = 6.0;
    let places = Vec::from_iter(shown.iter().map(|series| {
        Vec::from_iter(
            series
                .marks
                .iter()
                .filter_map(|(x, mark)| Some(panel.at(drawable(panel, (*x, mark.value), 0.0)?))),
        )
    }));
    let meet =
        |a: &[Point], b: &[Point]| a.iter().any(|a| b.iter().any(|b| (a.0 - b.0).hypot(a.1 - b.1) < MARKER));
    let coincide = (0..places.len()).any(|at| places[..at].iter().any(|earlier| meet(earlier, &places[at])));
    let step = match panel.x.scale {
        Scale::Categories(_) => (0.6 * (panel.x.at(0.5) - panel.x.at(-0.5)) / shown.len() as f64).min(14.0),
        _ if coincide => (20.0 / shown.len() as f64).min(MARKER),
        _ => 0.0,
    };
    (0..shown.len()).map(|slot| (slot as f64 - (shown.len() - 1) as f64 / 2.0) * step).collect()
}
