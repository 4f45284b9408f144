//! Colours and markers.

use plotters::style::RGBColor;

use super::spec::Ink;

/// Figures are drawn in the light colour; a dark page swaps it by CSS.
#[derive(Clone, Copy)]
pub(super) struct Colour {
    pub light: RGBColor,
    dark: u32,
}

impl Colour {
    /// The light colour as plotters writes it.
    pub fn hex(self) -> String {
        format!("#{:02X}{:02X}{:02X}", self.light.0, self.light.1, self.light.2)
    }
}

const fn colour(light: u32, dark: u32) -> Colour {
    let [_, red, green, blue] = light.to_be_bytes();
    Colour { light: RGBColor(red, green, blue), dark }
}

pub(super) const PAPER: Colour = colour(0xffffff, 0x14171b);
pub(super) const TEXT: Colour = colour(0x1c2128, 0xe3e6ea);
pub(super) const FAINT: Colour = colour(0x5b6470, 0x9ea7b3);
pub(super) const GRID: Colour = colour(0xe4e7eb, 0x2b3138);
pub(super) const CAUTION: Colour = colour(0x8a5300, 0xe8b459);
const NEUTRAL: Colour = colour(0x69727d, 0xaab2bc);

pub(super) const COLOURS: usize = 7;

/// After Okabe and Ito's set for colour-blind readers, with indigo in place of yellow and black.
const CONFIGS: [Colour; COLOURS] = [
    colour(0x0072b2, 0x4aa8e8),
    colour(0xd55e00, 0xf5853f),
    colour(0x009e73, 0x2fc79b),
    colour(0xc2639c, 0xe394c2),
    colour(0xc98a00, 0xedc13f),
    colour(0x46348f, 0x9d8cf0),
    colour(0x45a5dc, 0xb0e0fa),
];

/// Corners at unit radius; none for a circle. Six markers and seven colours give 42 different pairs.
const MARKERS: [&[(f64, f64)]; 6] = [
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

    pub(super) fn corners(self) -> &'static [(f64, f64)] {
        match self {
            Self::Neutral => MARKERS[0],
            Self::Config(index) => MARKERS[index % MARKERS.len()],
        }
    }
}

/// Rules that recolour inline figures, for a page to put under its dark media query.
pub(crate) fn dark_theme_css() -> String {
    let rule = |colour: Colour| {
        let (light, dark) = (colour.hex(), colour.dark);
        format!("[fill=\"{light}\"]{{fill:#{dark:06x}}}[stroke=\"{light}\"]{{stroke:#{dark:06x}}}")
    };
    [PAPER, TEXT, FAINT, GRID, CAUTION, NEUTRAL].into_iter().chain(CONFIGS).map(rule).collect()
}
