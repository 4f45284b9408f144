//! Figures, drawn as SVG with plotters.

mod axis;
mod canvas;
mod labels;
mod measure;
mod palette;
mod plot;
mod spec;
#[cfg(test)]
mod tests;
mod ticks;
mod whiskers;

pub(crate) use canvas::escaped;
pub(crate) use palette::dark_theme_css;
pub(crate) use spec::*;

use crate::error::Error;
use canvas::{Align, Canvas, Font, fill};
use palette::{CAUTION, PAPER, TEXT};

/// The room that a figure has in the page. Text keeps its size, so each is laid out anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Desktop,
    Phone,
}

impl Width {
    fn pixels(self) -> f64 {
        match self {
            Self::Desktop => 760.0,
            Self::Phone => 344.0,
        }
    }
}

/// An `<svg>` element for a page, which supplies the visible title and the background.
pub(crate) fn inline(chart: &Chart, title: &str, simulated: bool, width: Width) -> Result<String, Error> {
    let mut canvas = Canvas::new(width.pixels());
    let top = if simulated { notice(&mut canvas, "Simulated data", 0.0) } else { 0.0 };
    let bottom = draw(&mut canvas, chart, top, width);
    canvas.into_svg(title, bottom, 0.0)
}

/// A file for slides and papers. It brings its own paper, so it reads on any background.
pub(crate) fn standalone(chart: &Chart, title: &str, simulated: Option<&str>) -> Result<String, Error> {
    let mut canvas = Canvas::new(Width::Desktop.pixels());
    let lines = Font::TITLE.wrap(title, canvas.width, 6);
    canvas.group(&fill(TEXT), "", |canvas| canvas.lines(&lines, (0.0, 0.0), Font::TITLE, Align::Left));
    let mut top = Font::TITLE.height(&lines) + 8.0;
    if let Some(text) = simulated {
        top = notice(&mut canvas, text, top);
    }
    let bottom = draw(&mut canvas, chart, top, Width::Desktop);
    let margin = 20.0;
    canvas.underlay(PAPER, bottom, margin);
    canvas.into_svg(title, bottom, margin)
}

fn notice(canvas: &mut Canvas, text: &str, top: f64) -> f64 {
    let font = Font { bold: true, ..Font::SMALL };
    let lines = font.wrap(text, canvas.width, 4);
    canvas.group(&fill(CAUTION), "", |canvas| canvas.lines(&lines, (0.0, top), font, Align::Left));
    top + font.height(&lines) + 4.0
}

/// Draws from `top` down, and returns the bottom.
fn draw(canvas: &mut Canvas, chart: &Chart, top: f64, width: Width) -> f64 {
    match chart {
        Chart::Whiskers(chart) => whiskers::draw(canvas, chart, top),
        Chart::Plot(chart) => plot::draw(canvas, chart, top, width),
    }
}
