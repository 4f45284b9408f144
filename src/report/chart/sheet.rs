//! The surface of one figure: a plotters drawing area, measured in CSS pixels.

use std::cell::RefCell;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::measure::Font;
use super::palette::{Colour, PAPER};
use crate::dataset::words::printable;
use crate::error::Error;

pub(super) type Point = (f64, f64);
pub(super) type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// Plotters has only whole units, so it draws this many to a pixel and the view box scales them down.
pub(super) const ZOOM: f64 = 10.0;
const FAMILY: &str = "-apple-system,BlinkMacSystemFont,'Segoe UI',Roboto,Helvetica,Arial,sans-serif";

pub(super) fn units(pixels: f64) -> i32 {
    (pixels * ZOOM).round() as i32
}

pub(super) fn place((x, y): Point) -> (i32, i32) {
    (units(x), units(y))
}

pub(super) fn stroke(colour: Colour, pixels: f64) -> ShapeStyle {
    colour.light.stroke_width(units(pixels) as u32)
}

pub(super) fn tint(colour: Colour, opacity: f64) -> ShapeStyle {
    colour.light.mix((opacity * 100.0).round() / 100.0).filled()
}

pub(super) fn text_style(font: Font, colour: Colour) -> TextStyle<'static> {
    let weight = if font.bold { FontStyle::Bold } else { FontStyle::Normal };
    // Plotters' SVG back end divides every font size by 1.24.
    FontDesc::new("inherit".into(), font.size * ZOOM * 1.24, weight).color(&colour.light)
}

/// Text that is safe in an element or a quoted attribute, in HTML and in XML.
pub(crate) fn escaped(text: &str) -> String {
    let text: String = text.chars().map(printable).collect();
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub(super) struct Sheet<'a> {
    pub width: f64,
    /// Where it begins in the figure.
    left: f64,
    /// The title of the panel that it holds, for its tooltips.
    panel: Option<String>,
    pub area: DrawingArea<SVGBackend<'a>, Shift>,
    /// Plotters has no tooltips, so they are unpainted rectangles that lie over its drawing.
    tooltips: RefCell<String>,
}

impl Sheet<'_> {
    /// Lines of text from `top` down. Returns their bottom.
    pub fn write(
        &self,
        lines: &[String],
        (x, top): Point,
        font: Font,
        colour: Colour,
        side: HPos,
    ) -> Drawn<f64> {
        let style = text_style(font, colour).pos(Pos::new(side, VPos::Center));
        for (index, line) in lines.iter().enumerate() {
            self.area.draw_text(line, &style, place((x, top + font.leading() * (index as f64 + 0.6))))?;
        }
        Ok(top + font.height(lines))
    }

    /// Draws on an upright strip of this sheet, as if that were a sheet.
    pub fn strip<T>(
        &self,
        left: f64,
        width: f64,
        title: &str,
        draw: impl FnOnce(&Sheet) -> Drawn<T>,
    ) -> Drawn<T> {
        let area = self.area.clone().shrink((units(left), 0), self.area.dim_in_pixel());
        let strip = Sheet {
            width,
            left: self.left + left,
            panel: Some(title.into()),
            area,
            tooltips: RefCell::default(),
        };
        let drawn = draw(&strip);
        *self.tooltips.borrow_mut() += &strip.tooltips.take();
        drawn
    }

    /// Text wrapped to the whole width. Returns its bottom.
    pub fn paragraph(&self, text: &str, top: f64, font: Font, colour: Colour) -> Drawn<f64> {
        self.write(&font.wrap(text, self.width, 6), (0.0, top), font, colour, HPos::Left)
    }

    pub fn shade(&self, from: Point, to: Point, style: ShapeStyle) -> Drawn {
        self.area.draw(&Rectangle::new([place(from), place(to)], style))
    }

    /// Shows `text` to a pointer that is within `reach` of the box with these corners.
    pub fn tooltip(&self, text: &str, from: Point, to: Point, reach: f64) {
        let (x, y) = place((self.left + from.0.min(to.0) - reach, from.1.min(to.1) - reach));
        let (width, height) =
            place(((to.0 - from.0).abs() + 2.0 * reach, (to.1 - from.1).abs() + 2.0 * reach));
        if !text.is_empty() {
            *self.tooltips.borrow_mut() += &format!(
                "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"><title>{}</title></rect>\n",
                escaped(&self.panel.as_ref().map_or(text.into(), |panel| format!("{panel}: {text}")))
            );
        }
    }
}

/// An `<svg>` element with what `draw` puts on a sheet; `draw` returns the height that it used.
/// With a margin, the figure brings its own background.
pub(super) fn svg(
    label: &str,
    width: f64,
    margin: f64,
    draw: impl FnOnce(&Sheet) -> Drawn<f64>,
) -> Result<String, Error> {
    let (label, mut drawing) = (escaped(label), String::new());
    let (height, tooltips) = {
        // The height is not known until all is drawn, and plotters clamps points to its area.
        let area = SVGBackend::with_string(&mut drawing, (1 << 30, 1 << 30)).into_drawing_area();
        let sheet = Sheet { width, left: 0.0, panel: None, area, tooltips: RefCell::default() };
        let failed = |cause| Error::Render(format!("cannot draw the figure \"{label}\": {cause}"));
        (draw(&sheet).map_err(failed)?, sheet.tooltips.take())
    };
    // Plotters' root element gives way to one with the true size and an accessible name.
    let shapes = drawing.split_once('>').map_or("", |it| it.1).trim_end_matches("</svg>\n");
    let (width, height) = (width + 2.0 * margin, height + 2.0 * margin);
    let (origin, (across, down)) = (-units(margin), place((width, height)));
    let paper = format!(
        "<rect x=\"{origin}\" y=\"{origin}\" width=\"{across}\" height=\"{down}\" fill=\"{}\"/>",
        PAPER.hex()
    );
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"{origin} {origin} {across} {down}\" role=\"img\" aria-label=\"{label}\" font-family=\"{FAMILY}\" \
         stroke-linejoin=\"round\">{}{shapes}<g fill=\"none\" pointer-events=\"all\">\n{tooltips}</g></svg>",
        if margin > 0.0 { &paper } else { "" }
    ))
}
