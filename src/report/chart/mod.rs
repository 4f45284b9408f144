//! Figures, drawn as SVG with plotters.

mod axis;
mod labels;
mod measure;
mod palette;
mod panel;
mod panels;
mod plot;
mod sheet;
mod spec;
#[cfg(test)]
mod tests;
mod ticks;
mod whiskers;

pub(crate) use palette::dark_theme_css;
pub(crate) use sheet::escaped;
pub(crate) use spec::*;

use plotters::style::text_anchor::HPos;

use crate::error::Error;
use measure::Font;
use palette::{CAUTION, FAINT, TEXT};
use sheet::{Drawn, Sheet};

/// An `<svg>` element for a page, which supplies the visible title and the background.
pub(crate) fn inline(chart: &Chart, title: &str, simulated: bool, width: Width) -> Result<String, Error> {
    let notice = simulated.then_some("Simulated data");
    sheet::svg(title, width.pixels(), 0.0, |sheet| draw(sheet, chart, notice, 0.0, width))
}

/// A file for slides and papers. It has its own title, a line on what it is `about`, its caption and a white background.
pub(crate) fn standalone(
    chart: &Chart,
    title: &str,
    about: &str,
    caption: &str,
    simulated: Option<&str>,
) -> Result<String, Error> {
    sheet::svg(title, Width::Desktop.pixels(), 20.0, |sheet| {
        let top =
            sheet.paragraph(about, sheet.paragraph(title, 0.0, Font::TITLE, TEXT)?, Font::SMALL, FAINT)?
                + 8.0;
        let bottom = draw(sheet, chart, simulated, top, Width::Desktop)?;
        sheet.write(
            &Font::SMALL.wrap(caption, sheet.width, usize::MAX),
            (0.0, bottom + 6.0),
            Font::SMALL,
            FAINT,
            HPos::Left,
        )
    })
}

/// Draws from `top` down, and returns the bottom.
fn draw(sheet: &Sheet, chart: &Chart, notice: Option<&str>, mut top: f64, width: Width) -> Drawn<f64> {
    if let Some(notice) = notice {
        top = sheet.paragraph(notice, top, Font { bold: true, ..Font::SMALL }, CAUTION)? + 4.0;
    }
    let mut chart = chart.clone();
    palette::tell_apart(&mut chart);
    match &chart {
        Chart::Whiskers(chart) => whiskers::draw(sheet, chart, top),
        Chart::Panels(panels) => panels::draw(sheet, panels, top, width),
        Chart::Plot(chart) => plot::draw(sheet, chart, top, width),
    }
}
