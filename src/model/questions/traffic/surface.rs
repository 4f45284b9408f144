//! A config's pooled figure as a function of workload, segment and prompt length.
//!
//! Rounds, tokens and seconds are each fitted per output token, with rows weighted by their tokens. A weighted mean of
//! such fits is a ratio of totals, so it averages over the spread between prompts as a server's own counters do.

use std::collections::BTreeMap;

use nalgebra::DVector;

use crate::dataset::Segment;
use crate::dataset::traffic::{Slice, Traffic};
use crate::dataset::words::folded;
use crate::model::measure::cases::FEWEST_TOKENS;
use crate::model::measure::curve::ByLength;
use crate::model::measure::estimate::Over;
use crate::model::measure::fitted::Fitted;
use crate::model::measure::row::{FEWEST_UNITS, Row};
use crate::model::measure::study::{Config, Study};
use crate::stats::{self, Design, Regression, Spline};

/// In doublings. A prompt may be 10% beyond the measured lengths, since templates and round numbers differ by that.
const BEYOND_LENGTHS: f64 = 0.14;
/// In doublings. A workload's slope carries it this far beyond its own lengths.
const BEYOND_WORKLOAD: f64 = 1.0;
/// In doublings. Lengths that span less give no slope.
const LEAST_SPAN: f64 = 1.0;
/// A slope through fewer prompts has no error of its own.
const FEWEST_FOR_SLOPE: usize = 3;
/// From so many prompts of a workload, length gets a curve of two columns, and of four.
const FEWEST_FOR_CURVE: [usize; 2] = [20, 200];
/// More workloads than this are pooled.
const MOST_WORKLOADS: usize = 100;
/// The line or curve, a cliff, and the level.
const COLUMNS: usize = 6;

/// What the traffic states, or what of that a config measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Axes {
    pub length: bool,
    pub workload: bool,
    pub segment: bool,
}

impl Axes {
    pub fn of(traffic: &Traffic) -> Self {
        let any = |has: fn(&Slice) -> bool| traffic.slices.iter().any(has);
        Self {
            length: any(|it| it.doublings.is_some()),
            workload: any(|it| it.workload.is_some()),
            segment: any(|it| it.segment.is_some()),
        }
    }
}

/// What a row adds to the two totals whose ratio is wanted, and its output tokens.
pub(super) type Quantity<'q> = &'q dyn Fn(&Row) -> Option<[f64; 3]>;

type Key = (Option<String>, Option<Segment>);

/// The rows of one workload and segment. Each has a fit of its own, since one slope does not suit two levels.
struct Cell {
    /// Sorted by unit.
    points: Vec<Point>,
    lengths: (f64, f64),
    shape: Shape,
}

struct Point {
    unit: u32,
    doublings: f64,
    sums: [f64; 3],
}

pub(super) struct Surface {
    pub axes: Axes,
    over: Over,
    cells: BTreeMap<Key, Cell>,
    lengths: (f64, f64),
}

impl Surface {
    pub fn of(
        study: &Study,
        config: &Config,
        by_length: &ByLength,
        wanted: Axes,
        quantity: Quantity,
    ) -> Option<Self> {
        let segment = wanted.segment && config.segments.iter().any(|row| quantity(row).is_some());
        let rows = if segment { &config.segments } else { &config.requests };
        let mut rows = Vec::from_iter(
            rows.iter().filter_map(|row| Some((row, quantity(row).filter(|it| it[2] > 0.0)?))),
        );
        let over = rows.iter().map(|it| Over::of(it.0)).max()?.in_study(study);
        let workload = wanted.workload
            && rows.iter().any(|it| it.0.workload.is_some())
            && study.workloads.len() <= MOST_WORKLOADS + 1;
        let with_length = rows.iter().filter(|it| it.0.prompt_tokens.get() > Some(0)).count();
        let mut axes = Axes { length: wanted.length && 2 * with_length >= rows.len(), workload, segment };
        rows.retain(|it| !axes.length || it.0.prompt_tokens.get() > Some(0));
        rows.sort_by_key(|it| study.cluster(it.0.unit));

        let mut parts = BTreeMap::<Key, Vec<Point>>::new();
        for (row, sums) in rows {
            let key = axes.key(row.workload.map(|it| study.dataset.strings.get(it)), row.segment);
            let doublings = f64::from(row.prompt_tokens.get().unwrap_or(1).max(1)).log2();
            parts.entry(key).or_default().push(Point { unit: study.cluster(row.unit), doublings, sums });
        }
        // A lone prompt says nothing of its kind, but a total does.
        parts.retain(|_, points| over > Over::Clusters || points.iter().any(|it| it.unit != points[0].unit));
        let is_short =
            |points: &[Point]| stats::mean(points.iter().map(|it| it.sums[2])) < FEWEST_TOKENS as f64;
        parts.retain(|_, points| !segment || !is_short(points));
        let cell = |(key, points): (Key, Vec<Point>)| {
            let lengths = stats::range(points.iter().map(|it| it.doublings))?;
            let prompts = points.chunk_by(|a, b| a.unit == b.unit).count();
            let has_slope = axes.length
                && lengths.1 - lengths.0 >= LEAST_SPAN
                && (prompts >= FEWEST_FOR_SLOPE || over > Over::Clusters);
            let shape = if has_slope { Shape::of(&points, lengths, by_length) } else { Shape::default() };
            Some((key, Cell { points, lengths, shape }))
        };
        let cells = BTreeMap::from_iter(parts.into_iter().filter_map(cell));
        let lengths = stats::range(cells.values().flat_map(|cell| [cell.lengths.0, cell.lengths.1]))?;
        // A total has only a mean length, which does not tell what range it covered.
        axes.length &= over <= Over::Clusters || cells.values().any(|cell| cell.shape.has_slope());
        Some(Self { axes, over, cells, lengths })
    }

    /// Whether something like this slice was measured.
    pub fn holds(&self, slice: &Slice) -> bool {
        let Some(cell) = self.cells.get(&self.key(slice)) else { return false };
        let Some(at) = slice.doublings.filter(|_| self.axes.length) else { return true };
        let is_near = |(low, high): (f64, f64), by: f64| (low - by..=high + by).contains(&at);
        let reach = if cell.shape.reaches_beyond { BEYOND_WORKLOAD } else { BEYOND_LENGTHS };
        is_near(self.lengths, BEYOND_LENGTHS) && is_near(cell.lengths, reach)
    }

    fn key(&self, slice: &Slice) -> Key {
        self.axes.key(slice.workload.as_deref(), slice.segment)
    }

    /// The figure for some slices that it holds, each with its tokens.
    pub fn predict<'s>(&self, slices: impl Iterator<Item = (&'s Slice, f64)>) -> Option<Fitted> {
        let mut wanted = BTreeMap::<Key, DVector<f64>>::new();
        for (slice, tokens) in slices.filter(|it| it.1 > 0.0) {
            let cell = self.cells.get(&self.key(slice))?;
            let (shortest, longest) = if cell.shape.reaches_beyond { self.lengths } else { cell.lengths };
            let columns = cell.shape.columns(slice.doublings.unwrap_or_default().clamp(shortest, longest));
            *wanted.entry(self.key(slice)).or_insert_with(|| DVector::zeros(COLUMNS)) +=
                tokens * DVector::from_row_slice(&columns);
        }
        let fits = Vec::from_iter(wanted.iter().map(|(key, contrast)| {
            let cell = &self.cells[key];
            (cell, contrast, [cell.fit(0), cell.fit(1)])
        }));
        let total =
            |which: usize| fits.iter().map(|(_, contrast, fits)| fits[which].value(contrast)).sum::<f64>();
        let (first, second) = (total(0), total(1));
        (first > 0.0 && second > 0.0).then_some(())?;
        let (mut influences, mut by_workload) = (BTreeMap::<u32, f64>::new(), BTreeMap::<_, [f64; 2]>::new());
        for ((workload, _), (cell, contrast, [above, below])) in wanted.keys().zip(&fits) {
            above.can_estimate(contrast).then_some(())?;
            let parts = above.influences(contrast).into_iter().zip(below.influences(contrast));
            let [variance, prompts] = by_workload.entry(workload).or_default();
            for (unit, (ours, theirs)) in cell.points.chunk_by(|a, b| a.unit == b.unit).zip(parts) {
                let part = ours / first - theirs / second;
                *influences.entry(unit[0].unit).or_default() += part;
                *variance += part * part;
            }
            *prompts = prompts.max(above.effective_clusters(contrast));
        }
        // Satterthwaite's rule, over the workloads.
        let variance: f64 = by_workload.values().map(|[variance, _]| variance).sum();
        let unsteadiness: f64 =
            by_workload.values().map(|[variance, prompts]| variance * variance / prompts).sum();
        let units = influences.len();
        let has_interval = self.over <= Over::Clusters && units >= FEWEST_UNITS;
        let freedom = has_interval.then(|| (variance * variance / unsteadiness).min(units as f64 - 1.0));
        Some(Fitted { value: first / second, over: self.over, influences, units, freedom })
    }
}

impl Cell {
    fn fit(&self, total: usize) -> Regression<'_> {
        let sizes = self.points.chunk_by(|a, b| a.unit == b.unit).map(<[_]>::len);
        let design = Design::new(COLUMNS, false, sizes, move |row, entries| {
            let point = &self.points[row];
            entries.extend((0..).zip(self.shape.columns(point.doublings)));
            point.sums[total] / point.sums[2]
        });
        Regression::new(design.weighted(|row| self.points[row].sums[2]))
    }
}

impl Axes {
    fn key(self, workload: Option<&str>, segment: Option<Segment>) -> Key {
        (workload.filter(|_| self.workload).map(folded), segment.filter(|_| self.segment))
    }
}

/// How the figure may follow prompt length. More prompts afford more freedom.
#[derive(Default)]
struct Shape {
    curve: Curve,
    /// The lengths that a cliff lies between.
    cliff: Option<(f64, f64)>,
    /// It has a slope, and no cliff lies beyond its own lengths.
    reaches_beyond: bool,
}

#[derive(Default)]
enum Curve {
    #[default]
    Level,
    Line,
    Bent(Spline<2>),
    Free(Spline<4>),
}

impl Shape {
    fn has_slope(&self) -> bool {
        !matches!(self.curve, Curve::Level)
    }

    fn of(points: &[Point], (shortest, longest): (f64, f64), by_length: &ByLength) -> Self {
        let mut distinct = Vec::from_iter(points.iter().map(|point| point.doublings));
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        // Lengths within 10% of each other are one length, and no curve can be told between two of those.
        let lengths =
            distinct.chunk_by(|a, b| (a / BEYOND_LENGTHS) as u32 == (b / BEYOND_LENGTHS) as u32).count();
        let prompts = points.chunk_by(|a, b| a.unit == b.unit).count();
        let curve = match lengths {
            12.. if prompts >= FEWEST_FOR_CURVE[1] => Curve::Free(Spline::over(&distinct)),
            5.. if prompts >= FEWEST_FOR_CURVE[0]
                || (by_length.bend.is_some() && prompts >= FEWEST_FOR_CURVE[0] / 2) =>
            {
                Curve::Bent(Spline::over(&distinct))
            }
            _ => Curve::Line,
        };
        let cliff = by_length.cliff.map(|it| (f64::from(it.below).log2(), f64::from(it.above).log2()));
        Self {
            curve,
            cliff,
            reaches_beyond: cliff.is_none_or(|(below, above)| shortest <= below && above <= longest),
        }
    }

    fn columns(&self, at: f64) -> [f64; COLUMNS] {
        let mut columns = [0.0; COLUMNS];
        match &self.curve {
            Curve::Level => {}
            Curve::Line => columns[0] = at,
            Curve::Bent(spline) => columns[..2].copy_from_slice(&spline.columns(at)),
            Curve::Free(spline) => columns[..4].copy_from_slice(&spline.columns(at)),
        }
        columns[4] =
            self.cliff.map_or(0.0, |(below, above)| ((at - below) / (above - below)).clamp(0.0, 1.0));
        columns[5] = 1.0;
        columns
    }
}
