//! The words around and inside a plot, placed so that none covers another.

use plotters::prelude::PathElement;
use plotters::style::text_anchor::HPos;

use super::measure::Font;
use super::palette::{FAINT, TEXT};
use super::panel::marker;
use super::sheet::{Drawn, Point, Sheet, place, stroke, tint};
use super::spec::{Ink, Series};

/// Centres a title under a horizontal axis, and returns its bottom.
pub(super) fn axis_title(sheet: &Sheet, title: &str, centre: f64, top: f64) -> Drawn<f64> {
    let lines = Font::BODY.wrap(title, sheet.width, 4);
    let half = Font::BODY.widest(&lines) / 2.0;
    let centre = centre.min(sheet.width - half).max(half);
    Ok(sheet.write(&lines, (centre, top + 3.0), Font::BODY, TEXT, HPos::Center)? + 2.0)
}

/// Entries in one row, or in as many columns as fit. Returns the bottom.
/// Plotters' own legend is one column inside the plot, where it would cover data.
pub(super) fn legend(sheet: &Sheet, series: &[Series], top: f64) -> Drawn<f64> {
    const KEY: f64 = 28.0;
    const GAP: f64 = 14.0;
    let entries: Vec<_> = series
        .iter()
        .filter_map(|series| Some((series, Font::SMALL.wrap(series.name.as_ref()?, sheet.width - KEY, 4))))
        .collect();
    let widths: Vec<f64> = entries.iter().map(|(_, lines)| KEY + Font::SMALL.widest(lines) + GAP).collect();
    let one_row = widths.iter().sum::<f64>() - GAP <= sheet.width;
    // Columns suit most names; a much longer one spans several.
    let mut sorted = widths.clone();
    sorted.sort_by(f64::total_cmp);
    let usual = sorted.get(sorted.len() / 2).map_or(0.0, |median| 1.5 * median);
    let column = sorted.into_iter().filter(|&width| width <= usual).fold(KEY, f64::max);
    let (mut x, mut y, mut bottom) = (0.0, top, top);
    for ((series, lines), width) in entries.iter().zip(widths) {
        if x > 0.0 && x + width - GAP > sheet.width {
            (x, y) = (0.0, bottom);
        }
        key(sheet, series, (x + 11.0, y + Font::SMALL.leading() / 2.0))?;
        sheet.write(lines, (x + KEY, y), Font::SMALL, TEXT, HPos::Left)?;
        bottom = bottom.max(y + Font::SMALL.height(lines).max(Font::SMALL.leading()) + 2.0);
        x += if one_row { width } else { (width / column).ceil() * column };
    }
    Ok(if entries.is_empty() { top } else { bottom + 8.0 })
}

/// From the end of a line to its name.
const LEADER: f64 = 16.0;

/// The width that names need at the ends of their lines; 0 where a legend has to do, as for long names, bare markers
/// or lines that do not run from left to right.
pub(super) fn room_for_names(series: &[Series], width: f64) -> f64 {
    let named = || series.iter().filter(|it| it.name.is_some());
    let room = LEADER + Font::SMALL.widest(named().filter_map(|it| it.name.as_ref()));
    let are_lines = named().next().is_some()
        && named()
            .all(|it| it.line.len() + it.dashed_line.len() > 1 && it.line.is_sorted_by(|a, b| a.0 <= b.0));
    if are_lines && room <= 0.3 * width { room } else { 0.0 }
}

pub(super) struct LineEnd<'a> {
    pub name: &'a str,
    pub ink: Ink,
    pub at: Point,
}

/// A small sample of what the series draws.
fn key(sheet: &Sheet, series: &Series, (x, y): Point) -> Drawn {
    let colour = series.ink.colour();
    if !series.band.is_empty() {
        sheet.shade((x - 11.0, y - 6.0), (x + 11.0, y + 6.0), tint(colour, 0.14))?;
    }
    let strokes: &[[f64; 2]] = match (series.line.is_empty(), series.dashed_line.is_empty()) {
        (false, _) => &[[-11.0, 11.0]],
        (true, false) => &[[-11.0, -6.0], [-2.5, 2.5], [6.0, 11.0]],
        (true, true) => &[],
    };
    for ends in strokes {
        sheet.area.draw(&PathElement::new(ends.map(|end| place((x + end, y))), stroke(colour, 2.0)))?;
    }
    if strokes.is_empty() || !series.marks.is_empty() || !series.dots.is_empty() {
        let is_hollow = !series.marks.is_empty() && series.marks.iter().all(|(_, mark)| mark.tentative);
        marker(&sheet.area, place((x, y)), series.ink, 3.4, is_hollow)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    fn meets(&self, other: &Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    fn covers(&self, (x, y): Point) -> bool {
        (self.left - 4.0..self.right + 4.0).contains(&x) && (self.top - 3.0..self.bottom + 3.0).contains(&y)
    }
}

/// Finds room for labels inside a plot: clear of each other, and over as little data as can be.
pub(super) struct Placer {
    frame: Area,
    data: Vec<Point>,
    taken: Vec<Area>,
    /// Labels for which there was no room, to be printed under the plot.
    pub unplaced: Vec<String>,
}

impl Placer {
    pub fn new(frame: Area, data: Vec<Point>) -> Self {
        Self { frame, data, taken: Vec::new(), unplaced: Vec::new() }
    }

    /// In one column to the right of the lines, in the order of their ends, each tied to its own by a thin line.
    pub fn at_line_ends(&mut self, sheet: &Sheet, mut ends: Vec<LineEnd>) -> Drawn {
        let leading = Font::SMALL.leading();
        ends.sort_by(|a, b| a.at.1.total_cmp(&b.at.1));
        let left = LEADER + ends.iter().map(|end| end.at.0).fold(0.0, f64::max);
        let mut heights = Vec::from_iter(ends.iter().map(|end| end.at.1));
        (1..heights.len()).for_each(|at| heights[at] = heights[at].max(heights[at - 1] + leading));
        let mut floor = self.frame.bottom - leading / 2.0;
        for height in heights.iter_mut().rev() {
            *height = height.min(floor);
            floor = *height - leading;
        }
        for (end, y) in ends.iter().zip(heights) {
            let leader = [(end.at.0 + 5.0, end.at.1), (left - 2.0, y)].map(place);
            sheet.area.draw(&PathElement::new(leader, stroke(end.ink.colour(), 0.8)))?;
            let (name, top) = ([end.name.to_owned()], y - 0.6 * leading);
            sheet.write(&name, (left, top), Font::SMALL, TEXT, HPos::Left)?;
            self.taken.push(Area {
                left,
                top,
                right: left + Font::SMALL.widest(&name),
                bottom: top + leading,
            });
        }
        Ok(())
    }

    /// Just above or below a horizontal line.
    pub fn by_rule(&mut self, sheet: &Sheet, label: &str, y: f64) -> Drawn {
        let Area { left, right, .. } = self.frame;
        let lines = Font::SMALL.wrap(label, right - left - 8.0, 3);
        let sides =
            [(right - 4.0, HPos::Right), (left + 4.0, HPos::Left), ((left + right) / 2.0, HPos::Center)];
        let tops = [y - Font::SMALL.height(&lines) - 1.0, y + 1.0];
        let spots = sides.into_iter().flat_map(|(x, align)| tops.map(|top| ((x, top), align)));
        self.place(sheet, label, &lines, spots)
    }

    /// At the top or the foot of a shaded range, or beside a line that marks a moment.
    pub fn in_span(&mut self, sheet: &Sheet, label: &str, from: f64, to: f64) -> Drawn {
        let Area { left, right, top, bottom } = self.frame;
        let lines = Font::SMALL.wrap(label, (to - from - 6.0).max(130.0), 4);
        let (half, height) = (Font::SMALL.widest(&lines) / 2.0, Font::SMALL.height(&lines));
        let aside = if from == to { (half + 6.0).copysign(right - to - 2.0 * half - 6.0) } else { 0.0 };
        let x = ((from + to) / 2.0 + aside).min(right - half).max(left + half);
        let tops = (0..4).map(|lane| f64::from(lane) * (Font::SMALL.leading() + 1.0) + 2.0);
        let spots = tops.flat_map(|inset| [top + inset, bottom - height - inset]);
        self.place(sheet, label, &lines, spots.map(|top| ((x, top), HPos::Center)))
    }

    fn place(
        &mut self,
        sheet: &Sheet,
        label: &str,
        lines: &[String],
        spots: impl Iterator<Item = (Point, HPos)>,
    ) -> Drawn {
        if lines.is_empty() {
            return Ok(());
        }
        let (width, height) = (Font::SMALL.widest(lines), Font::SMALL.height(lines));
        let best = spots
            .map(|((x, top), align)| {
                let left = match align {
                    HPos::Left => x,
                    HPos::Center => x - width / 2.0,
                    HPos::Right => x - width,
                };
                ((x, top), align, Area { left, top, right: left + width, bottom: top + height })
            })
            .filter(|(_, _, area)| area.top >= self.frame.top && area.bottom <= self.frame.bottom)
            .filter(|(_, _, area)| !self.taken.iter().any(|other| other.meets(area)))
            .min_by_key(|(_, _, area)| self.data.iter().filter(|&&point| area.covers(point)).count());
        match best {
            Some((corner, align, area)) => {
                self.taken.push(area);
                sheet.write(lines, corner, Font::SMALL, FAINT, align)?;
            }
            None => self.unplaced.push(format!("Also marked: {label}")),
        }
        Ok(())
    }
}
