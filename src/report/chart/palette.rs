//! Colours and markers.

use plotters::style::RGBColor;

use super::spec::{Chart, Ink};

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

/// From a drafter's shallowest depth to its deepest: how far its colour is mixed with the paper or, below 0, the text.
const SHADES: [f64; 4] = [0.33, 0.12, -0.2, -0.52];

fn shaded(colour: Colour, shade: usize) -> Colour {
    let (share, towards) = (SHADES[shade].abs(), if SHADES[shade] > 0.0 { PAPER } else { TEXT });
    let mix = |own: u8, other: u8| (f64::from(own) * (1.0 - share) + f64::from(other) * share) as u8;
    let [RGBColor(red, green, blue), other] = [colour.light, towards.light];
    let (dark, other_dark) = (colour.dark.to_be_bytes(), towards.dark.to_be_bytes());
    Colour {
        light: RGBColor(mix(red, other.0), mix(green, other.1), mix(blue, other.2)),
        dark: u32::from_be_bytes(std::array::from_fn(|at| mix(dark[at], other_dark[at]))),
    }
}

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
    /// The ink of the depth at this place among so many of a drafter's.
    pub(crate) fn at_depth(hue: usize, place: usize, depths: usize) -> Self {
        match depths {
            ..=1 => Self::Config(hue),
            _ => Self::Shaded {
                hue,
                shade: (2 * place * (SHADES.len() - 1) + depths - 1) / (2 * (depths - 1)),
                marker: hue + place,
            },
        }
    }
    pub(super) fn colour(self) -> Colour {
        match self {
            Self::Neutral => NEUTRAL,
            Self::Config(index) => CONFIGS[index % COLOURS],
            Self::Shaded { hue, shade, .. } => shaded(CONFIGS[hue % COLOURS], shade),
        }
    }

    pub(super) fn corners(self) -> &'static [(f64, f64)] {
        match self {
            Self::Neutral => MARKERS[0],
            Self::Config(index) | Self::Shaded { marker: index, .. } => MARKERS[index % MARKERS.len()],
        }
    }
}

/// Gives another ink to a series that would look like one of another name, as when the colours run out.
pub(super) fn tell_apart(chart: &mut Chart) {
    let look = |ink: Ink| (ink.colour().light, ink.corners());
    let mut given: Vec<(String, Ink, Ink)> = Vec::new();
    for series in chart.series_mut() {
        let (Some(name), wanted) = (&series.name, series.ink) else { continue };
        if let Some(known) = given.iter().find(|it| (&it.0, it.1) == (name, wanted)) {
            series.ink = known.2;
            continue;
        }
        let hue = if let Ink::Config(hue) | Ink::Shaded { hue, .. } = wanted { hue } else { 0 };
        let looks = SHADES.len() * MARKERS.len();
        let others = (0..looks * COLOURS).map(|at| Ink::Shaded {
            hue: hue + at / looks,
            shade: at % SHADES.len(),
            marker: at / SHADES.len(),
        });
        let is_free = |ink: &Ink| given.iter().all(|it| look(it.2) != look(*ink));
        series.ink = [wanted].into_iter().chain(others).find(is_free).unwrap_or(wanted);
        given.push((name.clone(), wanted, series.ink));
    }
}

/// Rules that recolour inline figures, for a page to put under its dark media query.
pub(crate) fn dark_theme_css() -> String {
    let rule = |colour: Colour| {
        let (light, dark) = (colour.hex(), colour.dark);
        format!("[fill=\"{light}\"]{{fill:#{dark:06x}}}[stroke=\"{light}\"]{{stroke:#{dark:06x}}}")
    };
    let shades = CONFIGS.into_iter().flat_map(|colour| (0..SHADES.len()).map(move |it| shaded(colour, it)));
    [PAPER, TEXT, FAINT, GRID, CAUTION, NEUTRAL].into_iter().chain(CONFIGS).chain(shades).map(rule).collect()
}

#[test]
fn every_series_has_a_contrast_of_three_in_the_dark() {
    // WCAG 2's relative luminance and contrast ratio.
    let luminance = |colour: u32| {
        let [_, channels @ ..] = colour.to_be_bytes().map(|it| f64::from(it) / 255.0);
        let linear =
            channels.map(|it| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) });
        0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]
    };
    let shades = CONFIGS.into_iter().flat_map(|colour| (0..SHADES.len()).map(move |it| shaded(colour, it)));
    for colour in shades.chain(CONFIGS).chain([NEUTRAL]) {
        let contrast = (luminance(colour.dark) + 0.05) / (luminance(PAPER.dark) + 0.05);
        assert!(contrast >= 3.0, "{:06x} has {contrast}", colour.dark);
    }
}
