//! An axis fitted to its data and to its room on the sheet, as a plotters coordinate.

use std::ops::Range;

use plotters::coord::combinators::{IntoLogRange, LogCoord};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::measure::Font;
use super::sheet::{ZOOM, units};
use super::spec::{Axis, Scale};
use super::ticks::{self, Ticks};

/// Beyond this, and below its inverse on a log scale, a value counts as infinite.
const LARGEST: f64 = 1e15;

impl Scale {
    fn is_log(&self) -> bool {
        matches!(self, Self::LogCount | Self::Ratio)
    }

    pub(super) fn holds(&self, value: f64) -> bool {
        match self {
            Self::Categories(names) => value > -0.5 && value < names.len() as f64 - 0.5,
            Self::LogCount | Self::Ratio => (1.0 / LARGEST..=LARGEST).contains(&value),
            _ => value.abs() <= LARGEST,
        }
    }

    /// The logarithm on a log scale, so that equal differences are equal distances. `bend` undoes it.
    fn straighten(&self, value: f64) -> f64 {
        if self.is_log() { value.ln() } else { value }
    }

    fn bend(&self, value: f64) -> f64 {
        if self.is_log() { value.exp() } else { value }
    }
}

/// The range that an axis must show.
#[derive(Clone, Copy)]
pub(super) struct Extent<'a> {
    scale: &'a Scale,
    low: f64,
    high: f64,
}

impl<'a> Extent<'a> {
    /// Takes in every value, and every interval except one so wide that it would squash the others.
    pub fn new(axis: &'a Axis, values: impl IntoIterator<Item = f64>, intervals: &[(f64, f64)]) -> Self {
        let scale = &axis.scale;
        if let Scale::Categories(names) = scale {
            return Self { scale, low: -0.5, high: names.len().max(1) as f64 - 0.5 };
        }
        let straight = |value| scale.holds(value).then(|| scale.straighten(value));
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let values = values.into_iter().chain(axis.include.iter().copied()).filter_map(straight);
        let core = values.fold((f64::INFINITY, f64::NEG_INFINITY), widen);
        let mut widths: Vec<f64> = intervals
            .iter()
            .filter_map(|&(low, high)| Some((straight(high)? - straight(low)?).abs()))
            .collect();
        widths.sort_by(f64::total_cmp);
        let usual = widths.get(widths.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
        let reach = 3.0 * usual.max(core.1 - core.0);
        let ends = intervals.iter().flat_map(|&(low, high)| [low, high]).filter_map(straight);
        let (mut low, mut high) = ends
            .map(|end| match end {
                _ if core.0 > core.1 || reach == 0.0 => end,
                _ if end < core.0 - reach => core.0 - reach / 9.0,
                _ if end > core.1 + reach => core.1 + reach / 9.0,
                _ => end,
            })
            .fold(core, widen);
        if low > high {
            (low, high) = (0.0, 1.0);
        }
        if high - low <= if *scale == Scale::Time { 0.0 } else { 1e-6 * high.abs().max(1e-3) } {
            let half = match scale {
                Scale::LogCount => std::f64::consts::LN_2,
                Scale::Ratio => 0.05,
                Scale::Whole => (high.abs() / 10.0).max(1.0),
                _ if high.abs() < 1e-6 => 1.0,
                _ => high.abs() / 10.0,
            };
            // A count or a share is not given a negative side that it cannot have, nor a share more than all.
            let floor = if low >= 0.0 && !scale.is_log() { 0.0 } else { f64::NEG_INFINITY };
            let ceiling = if *scale == Scale::Percent && high <= 1.0 { 1.0 } else { f64::INFINITY };
            (low, high) = ((low - half).max(floor), (high + half).min(ceiling));
        }
        Self { scale, low: scale.bend(low), high: scale.bend(high) }
    }

    /// An axis from left to right, with the densest ticks whose labels fit on a sheet of this width.
    pub fn across(self, left: f64, right: f64, sheet_width: f64) -> FittedAxis {
        let most = match self.scale {
            Scale::Categories(_) => usize::MAX,
            Scale::Whole => 12,
            Scale::LogCount if self.high / self.low >= 4.0 => 12,
            _ => 9,
        };
        // The axis is shortened where the number at its end would run off the sheet.
        let overhang = |tick: Option<&(f64, String)>| {
            tick.filter(|_| most < usize::MAX).map_or(0.0, |tick| Font::SMALL.width(&tick.1) / 2.0)
        };
        let fitted = |ticks: Ticks| {
            let (from, to) =
                (left.max(overhang(ticks.first())), right.min(sheet_width - overhang(ticks.last())));
            self.with_ticks(ticks, from, to)
        };
        let legible = |axis: &FittedAxis| axis.ticks.len() <= most && axis.labels_fit(sheet_width);
        self.candidates().map(fitted).find(legible).unwrap_or_else(|| fitted(Vec::new()))
    }

    /// An axis from bottom to top, with the densest ticks that stand well apart.
    pub fn upward(self, bottom: f64, top: f64) -> FittedAxis {
        let gap = if matches!(self.scale, Scale::Categories(_)) { 18.0 } else { 34.0 };
        let fitted = |ticks| self.with_ticks(ticks, bottom, top);
        let legible = |axis: &FittedAxis| {
            axis.ticks.windows(2).all(|pair| axis.at(pair[0].0) - axis.at(pair[1].0) >= gap)
        };
        self.candidates().map(fitted).find(legible).unwrap_or_else(|| fitted(Vec::new()))
    }

    fn candidates(self) -> impl Iterator<Item = Ticks> {
        ticks::candidates(self.scale, self.low, self.high).into_iter().map(move |ticks| self.near(ticks))
    }

    fn with_ticks(self, ticks: Ticks, from: f64, to: f64) -> FittedAxis {
        let low = ticks.first().map_or(self.low, |tick| tick.0.min(self.low));
        let high = ticks.last().map_or(self.high, |tick| tick.0.max(self.high));
        FittedAxis { scale: self.scale.clone(), low, high, from, to, ticks }
    }

    /// Keeps a tick outside the range only if it is close, or if fewer than two would be left.
    fn near(self, mut ticks: Ticks) -> Ticks {
        let scale = self.scale;
        let (low, high) = (scale.straighten(self.low), scale.straighten(self.high));
        let beyond = |value| (low - scale.straighten(value)).max(scale.straighten(value) - high);
        ticks.retain(|tick| scale.holds(tick.0));
        let slack = if *scale == Scale::Whole { 0.03 } else { 0.12 } * (high - low);
        while let [first, _, .., last] = ticks.as_slice() {
            let (before, after) = (beyond(first.0), beyond(last.0));
            if before.max(after) <= slack {
                break;
            }
            ticks.remove(if before > after { 0 } else { ticks.len() - 1 });
        }
        ticks
    }
}

/// Runs from the value `low` at the pixel `from` to the value `high` at the pixel `to`.
#[derive(Clone)]
pub(super) struct FittedAxis {
    pub scale: Scale,
    pub low: f64,
    pub high: f64,
    pub from: f64,
    pub to: f64,
    pub ticks: Ticks,
}

impl Ranged for FittedAxis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    /// A value beyond the axis lands on its end.
    fn map(&self, value: &f64, limits: (i32, i32)) -> i32 {
        let value = value.max(self.low).min(self.high);
        if self.scale.is_log() {
            LogCoord::from(self.range().log_scale()).map(&value, limits)
        } else {
            RangedCoordf64::from(self.range()).map(&value, limits)
        }
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().filter(|_| !hint.weight().allow_light_points()).map(|tick| tick.0).collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for FittedAxis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().find(|tick| tick.0 == *value).map_or(String::new(), |tick| tick.1.clone())
    }
}

impl FittedAxis {
    /// An upward axis without ticks, whose values are pixels above `bottom`.
    pub fn pixels(bottom: f64, top: f64) -> Self {
        Self { scale: Scale::Linear, low: 0.0, high: bottom - top, from: bottom, to: top, ticks: Vec::new() }
    }

    /// The same axis continued to other ends, so that every value stays where it is.
    pub fn extended(self, from: f64, to: f64) -> Self {
        let (low, high) = (self.moved(self.low, from - self.from), self.moved(self.high, to - self.to));
        Self { low, high, from, to, ..self }
    }

    /// The value that lies some pixels to the right of another, or below it.
    pub fn moved(&self, value: f64, pixels: f64) -> f64 {
        let [value, low, high] = [value, self.low, self.high].map(|it| self.scale.straighten(it));
        self.scale.bend(value + pixels * (high - low) / (self.to - self.from))
    }

    pub fn at(&self, value: f64) -> f64 {
        f64::from(self.map(&value, (units(self.from), units(self.to)))) / ZOOM
    }

    pub fn reaches(&self, value: f64) -> bool {
        let slack = 1e-9 * (self.high - self.low).min(self.high.abs());
        self.scale.holds(value) && (self.low - slack..=self.high + slack).contains(&value)
    }

    fn labels_fit(&self, sheet_width: f64) -> bool {
        let mut edge = f64::NEG_INFINITY;
        self.ticks.iter().all(|(value, label)| {
            let width = Font::SMALL.width(label);
            let (width, gap) = match self.scale {
                // Names wrap, so they need room only for a word or two.
                Scale::Categories(_) => (width.min(76.0), 8.0),
                Scale::Whole => (width, 16.0),
                _ => (width.max(30.0), 14.0),
            };
            let centre = self.label_centre(*value, width, sheet_width);
            let clear = centre - width / 2.0 >= edge + gap;
            edge = centre + width / 2.0;
            clear
        })
    }

    fn label_centre(&self, value: f64, width: f64, sheet_width: f64) -> f64 {
        self.at(value).min(sheet_width - width / 2.0).max(width / 2.0)
    }

    /// The centre and the lines of each category's name.
    pub fn wrapped_names(&self, sheet_width: f64) -> impl Iterator<Item = (f64, Vec<String>)> {
        let room = match &self.ticks[..] {
            [first, second, ..] => self.at(second.0) - self.at(first.0) - 8.0,
            _ => self.to - self.from,
        };
        self.ticks.iter().map(move |(value, name)| {
            // A name near the edge of the sheet is pushed inward, and must still keep clear of its neighbour.
            let to_edge = self.at(*value).min(sheet_width - self.at(*value));
            let lines =
                Font::SMALL.wrap(name, room.min(2.0 * to_edge.max(38.0)).min(to_edge + room / 2.0), 4);
            (self.label_centre(*value, Font::SMALL.widest(&lines), sheet_width), lines)
        })
    }
}
