//! A thin layer over plotters' SVG back end, which has no groups, tooltips or fractional pixels.
//!
//! Plotters draws each shape ten times too large, and the view box scales it down. Paint moves from
//! the shapes to groups, as plain attributes, which slide and drawing programs understand.

use plotters::element::{Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub(super) use super::measure::Font;
use super::palette::Colour;
use crate::dataset::words::printable;
use crate::error::Error;

/// In CSS pixels, from the top left.
pub(super) type Point = (f64, f64);

/// Drawing units to a pixel.
pub(super) const ZOOM: f64 = 10.0;

const FAMILY: &str = "-apple-system,BlinkMacSystemFont,'Segoe UI',Roboto,Helvetica,Arial,sans-serif";
const GEOMETRY: [&str; 9] = ["x", "y", "cx", "cy", "r", "width", "height", "points", "text-anchor"];

#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Centre,
    Right,
}

pub(super) fn units(pixels: f64) -> i32 {
    (pixels * ZOOM).round() as i32
}

fn place((x, y): Point) -> (i32, i32) {
    (units(x), units(y))
}

pub(super) fn fill(colour: Colour) -> String {
    format!(" fill=\"{}\"", colour.light)
}

pub(super) fn tint(colour: Colour, opacity: f64) -> String {
    format!("{} fill-opacity=\"{opacity:.2}\"", fill(colour))
}

pub(super) fn stroke(colour: Colour, pixels: f64) -> String {
    format!(" stroke=\"{}\" stroke-width=\"{}\"", colour.light, units(pixels))
}

pub(super) fn dashes(on: f64, off: f64) -> String {
    format!(" stroke-dasharray=\"{} {}\"", units(on), units(off))
}

/// Text that is safe in an element or a quoted attribute, in HTML and in XML.
pub(crate) fn escaped(text: &str) -> String {
    let text: String = text.chars().map(printable).collect();
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub(super) struct Canvas {
    pub width: f64,
    body: String,
    failure: Option<String>,
}

impl Canvas {
    pub fn new(width: f64) -> Self {
        Self { width, body: String::new(), failure: None }
    }

    /// Whatever `draw` adds takes these attributes and this tooltip. An empty group leaves no trace.
    pub fn group(&mut self, attributes: &str, tooltip: &str, draw: impl FnOnce(&mut Self)) {
        if attributes.is_empty() && tooltip.is_empty() {
            return draw(self);
        }
        let start = self.body.len();
        self.body += &format!("<g{attributes}>");
        if !tooltip.is_empty() {
            self.body += &format!("<title>{}</title>", escaped(tooltip));
        }
        let opened = self.body.len();
        draw(self);
        if self.body.len() == opened {
            self.body.truncate(start);
        } else {
            self.body += "</g>\n";
        }
    }

    /// Its group must have no fill, unless the points lie on one straight line.
    pub fn path(&mut self, points: impl IntoIterator<Item = Point>) {
        let points: Vec<_> = points.into_iter().map(place).collect();
        if points.len() > 1 {
            self.draw(&PathElement::new(points, BLACK));
        }
    }

    pub fn polygon(&mut self, corners: impl IntoIterator<Item = Point>) {
        let corners: Vec<_> = corners.into_iter().map(place).collect();
        if corners.len() > 2 {
            self.draw(&Polygon::new(corners, BLACK));
        }
    }

    pub fn rectangle(&mut self, from: Point, to: Point) {
        self.draw(&Rectangle::new([place(from), place(to)], BLACK.filled()));
    }

    pub fn circle(&mut self, centre: Point, radius: f64) {
        self.draw(&Circle::new(place(centre), units(radius), BLACK.filled()));
    }

    /// Lines of text from `top` down.
    pub fn lines(&mut self, lines: &[String], (x, top): Point, font: Font, align: Align) {
        let side = match align {
            Align::Left => HPos::Left,
            Align::Centre => HPos::Center,
            Align::Right => HPos::Right,
        };
        let style = TextStyle::from(("sans-serif", font.size)).pos(Pos::new(side, VPos::Bottom));
        let mut attributes = String::new();
        if font.size != Font::SMALL.size {
            attributes += &format!(" font-size=\"{}\"", units(font.size));
        }
        if font.bold {
            attributes += " font-weight=\"600\"";
        }
        self.group(&attributes, "", |canvas| {
            for (index, line) in lines.iter().enumerate() {
                let baseline = top + font.leading() * (index as f64 + 0.5) + font.size * 0.35;
                let line: String = line.chars().map(printable).collect();
                canvas.draw(&Text::new(line, place((x, baseline)), &style));
            }
        });
    }

    /// Puts a sheet behind all that is drawn, margins included.
    pub fn underlay(&mut self, colour: Colour, height: f64, margin: f64) {
        let drawn = std::mem::take(&mut self.body);
        let corner = (self.width + 2.0 * margin, height + 2.0 * margin);
        let attributes = format!("{} transform=\"translate({1} {1})\"", fill(colour), -units(margin));
        self.group(&attributes, "", |canvas| canvas.rectangle((0.0, 0.0), corner));
        self.body += &drawn;
    }

    pub fn into_svg(self, label: &str, height: f64, margin: f64) -> Result<String, Error> {
        if let Some(cause) = self.failure {
            return Err(Error::Render(format!("cannot draw the figure \"{}\": {cause}", escaped(label))));
        }
        let (width, height) = (self.width + 2.0 * margin, height + 2.0 * margin);
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"{origin} {origin} {} {}\" role=\"img\" aria-label=\"{}\" font-family=\"{FAMILY}\" \
             font-size=\"{}\" fill=\"none\" stroke-linejoin=\"round\">\n{}</svg>",
            units(width),
            units(height),
            escaped(label),
            units(Font::SMALL.size),
            self.body,
            origin = -units(margin),
        ))
    }

    fn draw<E>(&mut self, element: &E)
    where
        for<'a> &'a E: PointCollection<'a, (i32, i32)>,
        for<'a> E: Drawable<SVGBackend<'a>>,
    {
        // The height is not known until all is drawn, and plotters clamps points to the sheet.
        let sheet = (1 << 30, 1 << 30);
        let mut svg = String::new();
        let outcome = SVGBackend::with_string(&mut svg, sheet).into_drawing_area().draw(element);
        match outcome {
            Ok(()) => self.keep_geometry(&svg),
            Err(cause) => self.failure = Some(cause.to_string()),
        }
    }

    /// Plotters puts each tag and each text on its own line, and escapes `<` and `"` in text.
    fn keep_geometry(&mut self, svg: &str) {
        for line in svg.lines().filter(|line| !line.starts_with("<svg") && *line != "</svg>") {
            let Some((tag, attributes)) = line.split_once(' ').filter(|_| line.starts_with('<')) else {
                self.body += line;
                continue;
            };
            self.body += tag;
            let mut parts = attributes.split('"');
            while let Some(name) = parts.next() {
                let name = name.trim().trim_end_matches('=');
                match parts.next() {
                    Some(value) if GEOMETRY.contains(&name) && value != "start" => {
                        self.body += &format!(" {name}=\"{}\"", value.trim_end());
                    }
                    Some(_) => {}
                    None => self.body += name,
                }
            }
        }
    }
}
