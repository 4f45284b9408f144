//! Colours and markers.

use super::canvas::{Canvas, Point, fill, stroke};
use super::spec::Ink;

/// Figures are drawn in the light colour; a dark page swaps it by CSS.
#[derive(Clone, Copy)]
pub(super) struct Colour {
    pub light: &'static str,
    dark: &'static str,
}

const fn colour(light: &'static str, dark: &'static str) -> Colour {
    Colour { light, dark }
}

pub(super) const PAPER: Colour = colour("#fff", "#14171b");
pub(super) const TEXT: Colour = colour("#1c2128", "#e3e6ea");
pub(super) const FAINT: Colour = colour("#5b6470", "#9ea7b3");
pub(super) const GRID: Colour = colour("#e4e7eb", "#2b3138");
pub(super) const CAUTION: Colour = colour("#8a5300", "#e8b459");
const NEUTRAL: Colour = colour("#69727d", "#aab2bc");

pub(super) const COLOURS: usize = 7;

/// After Okabe and Ito's set for colour-blind readers, with indigo in place of yellow and black.
const CONFIGS: [Colour; COLOURS] = [
    colour("#0072b2", "#4aa8e8"),
    colour("#d55e00", "#f5853f"),
    colour("#009e73", "#2fc79b"),
    colour("#c2639c", "#e394c2"),
    colour("#c98a00", "#edc13f"),
    colour("#46348f", "#9d8cf0"),
    colour("#45a5dc", "#b0e0fa"),
];

/// Corners at unit radius; none for a circle. Six markers and seven colours give 42 different pairs.
const MARKERS: [&[Point]; 6] = [
    &[],
    &[(-0.88, -0.88), (0.88, -0.88), (0.88, 0.88), (-0.88, 0.88)],
    &[(0.0, -1.25), (1.15, 0.85), (-1.15, 0.85)],
    &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)],
    &[(0.0, 1.25), (1.15, -0.85), (-1.15, -0.85)],
    &[(0.0, -0.5), (1.1, -1.1), (0.5, 0.0), (1.1, 1.1), (0.0, 0.5), (-1.1, 1.1), (-0.5, 0.0), (-1.1, -1.1)],
];

impl Ink {
    pub(super) fn colour(self) -> Colour {
        match self {
            Self::Neutral => NEUTRAL,
            Self::Config(index) => CONFIGS[index % CONFIGS.len()],
        }
    }

    /// The attributes under which markers and whiskers are drawn.
    pub(super) fn paint(self, hollow: bool) -> String {
        stroke(self.colour(), 1.5) + &fill(if hollow { PAPER } else { self.colour() })
    }

    pub(super) fn marker(self, canvas: &mut Canvas, (x, y): Point, radius: f64) {
        let corners = match self {
            Self::Neutral => MARKERS[0],
            Self::Config(index) => MARKERS[index % MARKERS.len()],
        };
        if corners.is_empty() {
            canvas.circle((x, y), radius);
        } else {
            canvas.polygon(corners.iter().map(|(dx, dy)| (x + dx * radius, y + dy * radius)));
        }
    }
}

/// Rules that recolour inline figures, for a page to put under its dark media query.
pub(crate) fn dark_theme_css() -> String {
    let rule = |Colour { light, dark }| {
        format!("[fill=\"{light}\"]{{fill:{dark}}}[stroke=\"{light}\"]{{stroke:{dark}}}")
    };
    [PAPER, TEXT, FAINT, GRID, CAUTION, NEUTRAL].into_iter().chain(CONFIGS).map(rule).collect()
}
