//! A plotters chart on a sheet: two fitted axes, and what is drawn in their coordinates.

use plotters::coord::CoordTranslate;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::FittedAxis;
use super::measure::Font;
use super::palette::{FAINT, GRID, PAPER};
use super::sheet::{Drawn, Point, Sheet, place, stroke, text_style, tint, units};
use super::spec::{Ink, Mark, Scale};

/// The length of a tick mark. Plotters puts labels twice as far from their axis.
const TICK: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Across,
    Upward,
}

pub(super) struct Panel<'s, 'a> {
    pub sheet: &'s Sheet<'a>,
    pub chart: ChartContext<'a, SVGBackend<'a>, Cartesian2d<FittedAxis, FittedAxis>>,
    pub x: FittedAxis,
    pub y: FittedAxis,
}

impl<'s, 'a> Panel<'s, 'a> {
    /// Fills the part of the sheet that its axes span. Their labels go to the left and below.
    pub fn new(sheet: &'s Sheet<'a>, x: FittedAxis, y: FittedAxis) -> Drawn<Self> {
        let (top, below) = (units(y.to), units(30.0));
        let area = sheet.area.clone().shrink((0, top), (units(x.to) + 1, units(y.from) - top + 1 + below));
        let chart = ChartBuilder::on(&area)
            .y_label_area_size(units(x.from))
            .x_label_area_size(below)
            .build_cartesian_2d(x.clone(), y.clone())?;
        Ok(Self { sheet, chart, x, y })
    }

    /// Where a pair of values lies on the sheet.
    pub fn at(&self, (x, y): Point) -> Point {
        (self.x.at(x), self.y.at(y))
    }

    /// A line at each tick of one axis. Those of the upward axis are labelled.
    pub fn grid(&mut self, of: Direction) -> Drawn {
        let mut mesh = self.chart.configure_mesh();
        match of {
            Direction::Across => mesh.disable_y_mesh().disable_axes(),
            Direction::Upward => mesh.disable_x_mesh().disable_x_axis(),
        };
        mesh.bold_line_style(stroke(GRID, 1.0))
            .axis_style(TRANSPARENT)
            .set_all_tick_mark_size(units(TICK))
            .label_style(text_style(Font::SMALL, FAINT))
            .draw()
    }

    /// Labels the lower edge, with or without the axis's line. Returns the bottom of the labels.
    pub fn x_axis(&mut self, has_line: bool) -> Drawn<f64> {
        // Plotters cannot wrap a label, so names are written here.
        let has_names = matches!(self.x.scale, Scale::Categories(_));
        let labels = text_style(Font::SMALL, FAINT);
        (self.chart.configure_mesh().disable_mesh().disable_y_axis())
            .axis_style(if has_line { stroke(FAINT, 0.8) } else { TRANSPARENT.into() })
            .set_all_tick_mark_size(units(TICK))
            .label_style(if has_names { labels.color(&TRANSPARENT) } else { labels })
            .draw()?;
        let top = self.y.from + TICK;
        let mut bottom = top + Font::SMALL.leading();
        for (centre, lines) in self.x.wrapped_names(self.sheet.width).filter(|_| has_names) {
            bottom = bottom.max(self.sheet.write(&lines, (centre, top), Font::SMALL, FAINT, HPos::Center)?);
        }
        Ok(bottom)
    }

    /// A solid line, or one with dashes of a length in pixels.
    pub fn line(&mut self, points: Vec<Point>, style: ShapeStyle, dash: Option<f64>) -> Drawn {
        match dash {
            _ if points.len() < 2 => Ok(()),
            Some(dash) => self
                .chart
                .draw_series(DashedLineSeries::new(points, units(dash), units(0.8 * dash), style))
                .map(drop),
            None => self.chart.draw_series(LineSeries::new(points, style)).map(drop),
        }
    }

    /// A marker at `key` on the other axis, and its error bar.
    pub fn mark(&mut self, mark: &Mark, key: f64, direction: Direction, ink: Ink, radius: f64) -> Drawn {
        let is_across = direction == Direction::Across;
        let point = |value| if is_across { (value, key) } else { (key, value) };
        let offset = |along, aside| place(if is_across { (along, aside) } else { (aside, -along) });
        let (style, cap) = (stroke(ink.colour(), 1.5), 1.3 * radius);
        let area = self.chart.plotting_area().clone();
        let interval = mark.interval.filter(|(low, high)| !low.is_nan() && !high.is_nan());
        if let Some((low, high)) = interval {
            let reached = [low, high].map(|end| (if is_across { &self.x } else { &self.y }).reaches(end));
            let is_dashed = mark.tentative || mark.is_assumed;
            if is_dashed || reached.contains(&false) {
                // Plotters' error bar can be neither dashed nor end in an arrow where it runs off the axis.
                self.line(vec![point(low), point(high)], style, is_dashed.then_some(3.0))?;
                for (end, inward, is_reached) in [(low, 6.0, reached[0]), (high, -6.0, reached[1])] {
                    let at = EmptyElement::at(point(end));
                    if is_reached {
                        let ends = [offset(0.0, -cap / 2.0), offset(0.0, cap / 2.0)];
                        area.draw(&(at + PathElement::new(ends, style)))?;
                    } else {
                        let corners = [(0, 0), offset(inward, -3.5), offset(inward, 3.5)];
                        area.draw(&(at + Polygon::new(corners, style)))?;
                    }
                }
            } else {
                // The dot in the middle of the bar is small enough for any marker to cover.
                let (style, cap) = (style.filled(), units(cap) as u32);
                if is_across {
                    area.draw(&ErrorBar::new_horizontal(key, low, mark.value, high, style, cap))?;
                } else {
                    area.draw(&ErrorBar::new_vertical(key, low, mark.value, high, style, cap))?;
                }
            }
        }
        let at = self.at(point(mark.value));
        self.sheet.tooltip(&mark.tooltip, at, at, radius + 1.0);
        marker(&area, point(mark.value), ink, radius, mark.tentative)
    }
}

/// An ink's shape at full strength, solid or hollow.
pub(super) fn marker<C: CoordTranslate<From: Copy>>(
    area: &DrawingArea<SVGBackend, C>,
    at: C::From,
    ink: Ink,
    radius: f64,
    is_hollow: bool,
) -> Drawn {
    shape(area, at, ink, radius + 0.8, tint(ink.colour(), 1.0))?;
    if is_hollow { shape(area, at, ink, radius - 0.8, tint(PAPER, 1.0)) } else { Ok(()) }
}

pub(super) fn shape<C: CoordTranslate>(
    area: &DrawingArea<SVGBackend, C>,
    at: C::From,
    ink: Ink,
    radius: f64,
    style: ShapeStyle,
) -> Drawn {
    match Vec::from_iter(ink.corners().iter().map(|(x, y)| place((x * radius, y * radius)))) {
        corners if corners.is_empty() => area.draw(&Circle::new(at, units(radius), style)),
        corners => area.draw(&(EmptyElement::at(at) + Polygon::new(corners, style))),
    }
}
