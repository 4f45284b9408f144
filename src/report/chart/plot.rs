//! Points, curves and bands on two axes.

use super::Width;
use super::axis::{Extent, Ruler};
use super::canvas::{Align, Canvas, Font, Point, dashes, fill, stroke, tint};
use super::labels::{Area, Placer, axis_title, legend};
use super::palette::{COLOURS, FAINT, GRID, TEXT};
use super::spec::{Plot, Scale, Series};
use crate::dataset::words::thousands;

/// More than these would only add ink and bytes, so a sample is drawn, and the figure says so.
const MOST_DOTS: usize = 1500;
const MOST_THREADS: usize = 400;
const MOST_PANELS: usize = 6;

struct Frame<'a> {
    area: Area,
    x: Ruler<'a>,
    y: Ruler<'a>,
}

impl Frame<'_> {
    fn at(&self, (x, y): Point, shift: f64) -> Option<Point> {
        (self.x.holds(x) && self.y.holds(y)).then(|| (self.x.at(x) + shift, self.y.at(y)))
    }

    fn trace(&self, points: &[Point], shift: f64) -> Vec<Point> {
        points.iter().filter_map(|&point| self.at(point, shift)).collect()
    }
}

/// More series than there are colours make a thicket, so they are dealt out to panels with the same axes.
pub(super) fn draw(canvas: &mut Canvas, plot: &Plot, top: f64, width: Width) -> f64 {
    let total = plot.series.len();
    if total <= COLOURS {
        let height = if width == Width::Phone { 240.0 } else { 300.0 };
        return panel(canvas, plot, &plot.series, top, height, width);
    }
    let drawn = total.min(MOST_PANELS * COLOURS);
    let panels = drawn.div_ceil(COLOURS);
    let which = if drawn < total { format!("first {drawn} of {total}") } else { total.to_string() };
    let words = format!("The {which} series are split over {panels} panels with the same axes.");
    let mut bottom = note(canvas, &words, top);
    for index in 0..panels {
        let series = &plot.series[index * drawn / panels..(index + 1) * drawn / panels];
        bottom = panel(canvas, plot, series, bottom + 10.0, 160.0, width);
    }
    bottom
}

fn note(canvas: &mut Canvas, words: &str, top: f64) -> f64 {
    let lines = Font::SMALL.wrap(words, canvas.width, 4);
    canvas.group(&fill(FAINT), "", |canvas| canvas.lines(&lines, (0.0, top), Font::SMALL, Align::Left));
    top + Font::SMALL.height(&lines)
}

/// Draws `shown` on axes that would hold the whole plot.
fn panel(canvas: &mut Canvas, plot: &Plot, shown: &[Series], top: f64, height: f64, width: Width) -> f64 {
    let top = legend(canvas, shown, top + 2.0);
    let title = Font::BODY.wrap(&plot.y.title, canvas.width, 4);
    canvas.group(&fill(TEXT), "", |canvas| canvas.lines(&title, (0.0, top), Font::BODY, Align::Left));
    let top = top + Font::BODY.height(&title) + 4.0;
    let frame = frame(plot, canvas.width, top, top + height);
    let bottom = axes(canvas, plot, &frame);

    let dodges = dodges(shown, &plot.x.scale, &frame.x);
    // On a continuous axis only the marks step aside; elsewhere the lines that join them follow.
    let discrete = matches!(plot.x.scale, Scale::Categories(_) | Scale::Whole);
    let shifted = || shown.iter().zip(dodges.iter().map(|&dodge| if discrete { dodge } else { 0.0 }));
    let mut notes = Vec::new();
    let mut inked = Vec::new();
    bands(canvas, &frame, shifted().collect());
    notes.extend(threads(canvas, &frame, shifted().collect()));
    notes.extend(dots(canvas, &frame, shifted().collect(), width, &mut inked));
    for (series, shift) in shifted() {
        for (points, pattern) in [(&series.dashed_line, dashes(5.0, 4.0)), (&series.line, String::new())] {
            let points = frame.trace(points, shift);
            inked.extend(points.windows(2).flat_map(|pair| along(pair[0], pair[1])));
            canvas.group(&(stroke(series.ink.colour(), 2.0) + &pattern), "", |canvas| canvas.path(points));
        }
    }
    let radius = if width == Width::Phone { 3.0 } else { 3.6 };
    for (series, dodge) in shown.iter().zip(&dodges) {
        for (x, mark) in &series.marks {
            let Some((x, y)) = frame.at((*x, mark.value), *dodge) else { continue };
            let (low, high) = mark.interval.map_or((y, y), |(low, high)| (frame.y.at(low), frame.y.at(high)));
            inked.extend(along((x, low), (x, high)));
            frame.y.mark(canvas, mark, series.ink, radius, |along, across| (x + across, along));
        }
    }

    let mut placer = Placer::new(frame.area, inked);
    for (y, label) in rules(plot, &frame) {
        placer.by_rule(canvas, label, y);
    }
    for (from, to, label) in spans(plot, &frame) {
        placer.in_span(canvas, label, from, to);
    }
    placer.unplaced.iter().chain(&notes).fold(bottom, |top, words| note(canvas, words, top))
}

fn frame(plot: &Plot, width: f64, top: f64, bottom: f64) -> Frame<'_> {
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
    let marked = plot.series.iter().filter(|series| !series.marks.is_empty()).count();
    let inset = match plot.x.scale {
        Scale::Categories(_) => 0.0,
        _ => 10.0 + (3.5 * marked.min(COLOURS) as f64).min(0.04 * width),
    };
    let x = Extent::new(&plot.x, xs, &[]).across(left + inset, width - 1.0 - inset, width);
    Frame { area: Area { left, top, right: width - 1.0, bottom }, x, y }
}

/// Draws all that lies behind the data, and returns the bottom of the labels.
fn axes(canvas: &mut Canvas, plot: &Plot, frame: &Frame) -> f64 {
    let Area { left, top, right, bottom } = frame.area;
    let level = |canvas: &mut Canvas, y| canvas.path([(left, y), (right, y)]);
    canvas.group(&tint(FAINT, 0.1), "", |canvas| {
        for (from, to, _) in spans(plot, frame) {
            canvas.rectangle((from, top), (to.max(from + 2.0), bottom));
        }
    });
    canvas.group(&stroke(GRID, 1.0), "", |canvas| {
        frame.y.ticks.iter().for_each(|tick| level(canvas, frame.y.at(tick.0)));
    });
    canvas.group(&stroke(FAINT, 0.8), "", |canvas| {
        level(canvas, bottom);
        for x in frame.x.ticks.iter().map(|tick| frame.x.at(tick.0)) {
            canvas.path([(x, bottom), (x, bottom + 4.0)]);
        }
    });
    canvas.group(&(stroke(FAINT, 1.2) + &dashes(2.0, 3.0)), "", |canvas| {
        rules(plot, frame).for_each(|(y, _)| level(canvas, y));
    });
    let mut end = bottom;
    canvas.group(&fill(FAINT), "", |canvas| {
        for (value, label) in &frame.y.ticks {
            let corner = (left - 7.0, frame.y.at(*value) - Font::SMALL.leading() / 2.0);
            canvas.lines(&Font::SMALL.wrap(label, left - 8.0, 1), corner, Font::SMALL, Align::Right);
        }
        end = frame.x.label(canvas, bottom + 5.0);
    });
    axis_title(canvas, &plot.x.title, (left + right) / 2.0, end)
}

fn rules<'a>(plot: &'a Plot, frame: &Frame) -> impl Iterator<Item = (f64, &'a str)> {
    plot.rules.iter().filter(|rule| frame.y.holds(rule.0)).map(|(y, label)| (frame.y.at(*y), label.as_str()))
}

fn spans<'a>(plot: &'a Plot, frame: &Frame) -> impl Iterator<Item = (f64, f64, &'a str)> {
    let known = plot.spans.iter().filter(|span| !span.0.is_nan() && !span.1.is_nan());
    known.map(|(from, to, label)| (frame.x.at(from.min(*to)), frame.x.at(from.max(*to)), label.as_str()))
}

fn bands(canvas: &mut Canvas, frame: &Frame, shifted: Vec<(&Series, f64)>) {
    let count = shifted.iter().filter(|(series, _)| !series.band.is_empty()).count();
    let opacity = (0.5 / count as f64).clamp(0.04, 0.14);
    for (series, shift) in shifted {
        let slices =
            series.band.iter().filter(|(x, low, high)| frame.x.holds(*x) && !low.is_nan() && !high.is_nan());
        let corner = |x, y| (frame.x.at(x) + shift, frame.y.at(y));
        let upper = slices.clone().map(|&(x, _, high)| corner(x, high));
        let lower = slices.rev().map(|&(x, low, _)| corner(x, low));
        canvas.group(&tint(series.ink.colour(), opacity), "", |canvas| canvas.polygon(upper.chain(lower)));
    }
}

fn threads(canvas: &mut Canvas, frame: &Frame, shifted: Vec<(&Series, f64)>) -> Option<String> {
    let total = shifted.iter().map(|(series, _)| series.threads.len()).sum();
    let opacity = if total > 150 { 0.12 } else { 0.22 };
    let mut drawn = 0;
    for (series, shift) in shifted {
        let attributes = format!("{} stroke-opacity=\"{opacity}\"", stroke(series.ink.colour(), 0.8));
        canvas.group(&attributes, "", |canvas| {
            for thread in sample(&series.threads, MOST_THREADS, total) {
                canvas.path(frame.trace(thread, shift));
                drawn += 1;
            }
        });
    }
    sample_note(drawn, total, "thin lines")
}

fn dots(
    canvas: &mut Canvas,
    frame: &Frame,
    shifted: Vec<(&Series, f64)>,
    width: Width,
    inked: &mut Vec<Point>,
) -> Option<String> {
    let total = shifted.iter().map(|(series, _)| series.dots.len()).sum();
    let (radius, opacity) = match total {
        0..=30 => (3.0, 0.6),
        31..=400 => (2.3, 0.4),
        _ => (1.8, 0.28),
    };
    let mut drawn = 0;
    for (series, shift) in shifted {
        canvas.group(&tint(series.ink.colour(), opacity), "", |canvas| {
            for (x, y, tooltip) in sample(&series.dots, MOST_DOTS, total) {
                drawn += 1;
                let Some(point) = frame.at((*x, *y), shift) else { continue };
                inked.push(point);
                // A phone has no pointer to hover with.
                let tooltip = if width == Width::Phone { "" } else { tooltip };
                canvas.group("", tooltip, |canvas| series.ink.marker(canvas, point, radius));
            }
        });
    }
    sample_note(drawn, total, "dots")
}

/// About `most` in every `total`. Steps of the golden ratio cannot fall in with a period in the data.
fn sample<T>(items: &[T], most: usize, total: usize) -> impl Iterator<Item = &T> {
    let share = if items.len() <= 20 { 1.0 } else { most as f64 / total as f64 };
    let chosen = move |index: usize| (index as f64 * 0.618_033_988_749_895).fract() < share;
    items.iter().enumerate().filter(move |(index, _)| chosen(*index)).map(|(_, item)| item)
}

fn sample_note(drawn: usize, total: usize, what: &str) -> Option<String> {
    let (shown, all) = (thousands(drawn as u64), thousands(total as u64));
    (drawn < total).then(|| format!("An even sample of {shown} of the {all} {what} is drawn."))
}

/// Points every few pixels along a line.
fn along(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 6.0).ceil().max(1.0);
    (0..=steps as usize).map(move |step| {
        let part = step as f64 / steps;
        (from.0 + (to.0 - from.0) * part, from.1 + (to.1 - from.1) * part)
    })
}

/// How many pixels each series steps aside, so that marks at one x stand next to each other.
fn dodges(shown: &[Series], scale: &Scale, ruler: &Ruler) -> Vec<f64> {
    let places: Vec<Vec<f64>> = (shown.iter())
        .map(|series| {
            series.marks.iter().filter(|(x, _)| ruler.holds(*x)).map(|(x, _)| ruler.at(*x)).collect()
        })
        .collect();
    let collide = |a: usize, b: usize| {
        a != b && places[a].iter().any(|x| places[b].iter().any(|y| (x - y).abs() < 3.0))
    };
    let same_ink = |a: usize, b: usize| shown[a].ink == shown[b].ink;
    let all = 0..shown.len();
    // The parts of one config, such as measured and projected, share a slot.
    let mut slots: Vec<Vec<usize>> = Vec::new();
    for index in all.clone().filter(|&index| all.clone().any(|other| collide(index, other))) {
        match slots
            .iter_mut()
            .find(|slot| slot.iter().all(|&other| same_ink(index, other) && !collide(index, other)))
        {
            Some(slot) => slot.push(index),
            None => slots.push(vec![index]),
        }
    }
    let mut xs = places.concat();
    xs.sort_by(f64::total_cmp);
    let gap =
        xs.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap >= 3.0).fold(f64::INFINITY, f64::min);
    let (widest_step, room) = match scale {
        Scale::Categories(_) => (16.0, 0.6 * (ruler.at(0.5) - ruler.at(-0.5))),
        _ => (7.0, (0.6 * gap).clamp(10.0, 40.0)),
    };
    let step = (room / slots.len() as f64).min(widest_step);
    all.map(|index| {
        let own = slots.iter().position(|slot| slot.contains(&index));
        let slot = own.or_else(|| slots.iter().position(|slot| same_ink(index, slot[0])));
        slot.map_or(0.0, |slot| (slot as f64 - (slots.len() - 1) as f64 / 2.0) * step)
    })
    .collect()
}
