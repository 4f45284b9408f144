//! An axis fitted to its data and to its room on the canvas.

use plotters::coord::combinators::{IntoLogRange, LogCoord};
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::canvas::{Align, Canvas, Font, Point, ZOOM, dashes, units};
use super::spec::{Axis, Ink, Mark, Scale};
use super::ticks::{self, Ticks};

/// Beyond this, and below its inverse on a log scale, a value counts as infinite.
const LARGEST: f64 = 1e15;

impl Scale {
    fn is_log(&self) -> bool {
        matches!(self, Self::Tokens | Self::Ratio)
    }

    pub(super) fn holds(&self, value: f64) -> bool {
        match self {
            Self::Categories(names) => value > -0.5 && value < names.len() as f64 - 0.5,
            Self::Tokens | Self::Ratio => (1.0 / LARGEST..=LARGEST).contains(&value),
            _ => value.abs() <= LARGEST,
        }
    }

    /// To the space in which equal distances look equal.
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
        if high - low <= 1e-6 * high.abs().max(1e-3) {
            let half = match scale {
                Scale::Tokens => std::f64::consts::LN_2,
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

    /// An axis from left to right, whose labels stay on a canvas of this width.
    pub fn across(self, left: f64, right: f64, canvas_width: f64) -> Ruler<'a> {
        let most = match self.scale {
            Scale::Categories(_) => usize::MAX,
            Scale::Whole => 12,
            Scale::Tokens if self.high / self.low >= 4.0 => 12,
            _ => 9,
        };
        let mut ruler =
            self.fit(left, right, |ruler| ruler.ticks.len() <= most && ruler.labels_fit(canvas_width));
        ruler.label_room = match ruler.ticks.as_slice() {
            _ if !matches!(self.scale, Scale::Categories(_)) => canvas_width,
            [first, second, ..] => ruler.at(second.0) - ruler.at(first.0) - 8.0,
            _ => right - left,
        };
        ruler
    }

    /// An axis from bottom to top.
    pub fn upward(self, bottom: f64, top: f64) -> Ruler<'a> {
        let gap = if matches!(self.scale, Scale::Categories(_)) { 18.0 } else { 34.0 };
        self.fit(bottom, top, |ruler| {
            ruler.ticks.windows(2).all(|pair| ruler.at(pair[0].0) - ruler.at(pair[1].0) >= gap)
        })
    }

    /// The densest ticks that are `legible`.
    fn fit(self, from: f64, to: f64, legible: impl Fn(&Ruler) -> bool) -> Ruler<'a> {
        let bare = Ruler { extent: self, from, to, ticks: Vec::new(), label_room: 0.0 };
        ticks::candidates(self.scale, self.low, self.high)
            .into_iter()
            .map(|ticks| {
                let ticks = self.near(ticks);
                let low = ticks.first().map_or(self.low, |tick| tick.0.min(self.low));
                let high = ticks.last().map_or(self.high, |tick| tick.0.max(self.high));
                Ruler { extent: Self { low, high, ..self }, ticks, ..bare }
            })
            .find(legible)
            .unwrap_or(bare)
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

/// Maps values to pixels.
pub(super) struct Ruler<'a> {
    extent: Extent<'a>,
    from: f64,
    to: f64,
    pub ticks: Ticks,
    label_room: f64,
}

impl Ruler<'_> {
    pub fn holds(&self, value: f64) -> bool {
        self.extent.scale.holds(value)
    }

    /// A value beyond the axis lands on its end.
    pub fn at(&self, value: f64) -> f64 {
        let Extent { scale, low, high } = self.extent;
        let (value, limits) = (value.max(low).min(high), (units(self.from), units(self.to)));
        let mapped = if scale.is_log() {
            LogCoord::from((low..high).log_scale()).map(&value, limits)
        } else {
            RangedCoordf64::from(low..high).map(&value, limits)
        };
        f64::from(mapped) / ZOOM
    }

    fn labels_fit(&self, canvas_width: f64) -> bool {
        let mut edge = f64::NEG_INFINITY;
        self.ticks.iter().all(|(value, label)| {
            let width = Font::SMALL.width(label);
            let (width, gap) = match self.extent.scale {
                // Names wrap, so they need room only for a word or two.
                Scale::Categories(_) => (width.min(76.0), 8.0),
                Scale::Whole => (width, 16.0),
                _ => (width.max(30.0), 14.0),
            };
            let centre = self.label_centre(*value, width, canvas_width);
            let clear = centre - width / 2.0 >= edge + gap;
            edge = centre + width / 2.0;
            clear
        })
    }

    fn label_centre(&self, value: f64, width: f64, canvas_width: f64) -> f64 {
        self.at(value).min(canvas_width - width / 2.0).max(width / 2.0)
    }

    /// Writes the labels of a horizontal axis from `top` down, and returns their bottom.
    pub fn label(&self, canvas: &mut Canvas, top: f64) -> f64 {
        let mut bottom = top;
        for (value, label) in &self.ticks {
            let centre = self.at(*value);
            let to_edge = centre.min(canvas.width - centre);
            let room = match self.extent.scale {
                Scale::Categories(_) => self.label_room.min(2.0 * to_edge.max(38.0)),
                _ => self.label_room,
            };
            // A name pushed in from the edge must still end where its place does.

            let room = room.min(to_edge + self.label_room / 2.0);
            let lines = Font::SMALL.wrap(label, room, 4);
            let centre = self.label_centre(*value, Font::SMALL.widest(&lines), canvas.width);
            canvas.lines(&lines, (centre, top), Font::SMALL, Align::Centre);
            bottom = bottom.max(top + Font::SMALL.height(&lines));
        }
        bottom
    }

    /// Draws a marker and its whisker, which ends in an arrow where it runs off the axis.
    /// `place` turns a pixel along the axis and an offset across it into a point.
    pub fn mark(
        &self,
        canvas: &mut Canvas,
        mark: &Mark,
        ink: Ink,
        radius: f64,
        place: impl Fn(f64, f64) -> Point,
    ) {
        if !self.holds(mark.value) {
            return;
        }
        canvas.group(&ink.paint(mark.tentative), &mark.tooltip, |canvas| {
            if let Some((low, high)) = mark.interval.filter(|(low, high)| !low.is_nan() && !high.is_nan()) {
                let pattern = if mark.tentative { dashes(3.0, 2.5) } else { String::new() };
                canvas.group(&pattern, "", |canvas| {
                    canvas.path([low, high].map(|end| place(self.at(end), 0.0)))
                });
                let slack = 1e-9 * (self.extent.high - self.extent.low).min(self.extent.high.abs());
                for end in [low, high] {
                    let at = self.at(end);
                    if self.holds(end) && (self.extent.low - slack..=self.extent.high + slack).contains(&end)
                    {
                        canvas.path([place(at, -0.8 * radius), place(at, 0.8 * radius)]);
                    } else {
                        let back = at + 6.0 * ((self.from + self.to) / 2.0 - at).signum();
                        canvas.polygon([place(at, 0.0), place(back, -2.5), place(back, 2.5)]);
                    }
                }
            }
            ink.marker(canvas, place(self.at(mark.value), 0.0), radius);
        });
    }
}
